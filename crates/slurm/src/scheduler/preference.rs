//! Applies `--prefer`, and the settings that accept features which no node has.

use super::outcome::{JobOutcome, JobStatus};
use super::routes::evaluate_request;
use crate::job::{Decision, NodeChoiceDecision, PendingReason};
use crate::request::{Program, SubmitError};
use crate::state::ClusterState;
use crate::{Cluster, Request};

/// Evaluates `request` with its `--prefer` in place of its `--constraint`, and then as it is.
pub(super) fn evaluate_with_preference(
    request: &Request,
    cluster: &Cluster,
    state: &ClusterState,
) -> JobOutcome {
    if request.node_choice.preferred_features.is_none() {
        return evaluate_with_constraint(request, cluster, state);
    }
    let mut preferred_request = request.clone();
    preferred_request.node_choice.applies_preference = true;
    let preferred = evaluate_request(&preferred_request, cluster, state);
    if let JobStatus::Running(_) | JobStatus::StepFailed(..) = preferred.status {
        // The scheduler's queue has a batch job by tier first, and only then by preference.
        if request.program == Program::Sbatch && request.has_several_partitions() {
            let fallback = evaluate_with_constraint(request, cluster, state);
            if find_tier(&fallback, cluster) > find_tier(&preferred, cluster) {
                return prepend_decision(fallback, NodeChoiceDecision::PreferenceOutranked);
            }
        }
        return prepend_decision(preferred, NodeChoiceDecision::PreferenceMet);
    }

    let fallback = evaluate_with_constraint(request, cluster, state);
    let is_validated = cluster.slurm_conf.policy.node_choice.validates_preference;
    match (&preferred.status, &fallback.status) {
        (_, JobStatus::Rejected(_)) => preferred,
        (JobStatus::Rejected(_), _) if is_validated => {
            prepend_decision(preferred, NodeChoiceDecision::PreferenceUnsatisfiable)
        }
        (_, JobStatus::Pending(_)) => fallback,
        _ => prepend_decision(fallback, NodeChoiceDecision::PreferenceDropped),
    }
}

/// With `ignore_constraint_validation`, a job that only its constraint keeps from running waits.
fn evaluate_with_constraint(
    request: &Request,
    cluster: &Cluster,
    state: &ClusterState,
) -> JobOutcome {
    let mut outcome = evaluate_request(request, cluster, state);
    if !cluster.slurm_conf.policy.node_choice.validates_constraint
        && let JobStatus::Rejected(SubmitError::NodeConfigUnavailable(_)) = outcome.status
    {
        let mut unconstrained_request = request.clone();
        unconstrained_request.constraint = None;
        let unconstrained = evaluate_request(&unconstrained_request, cluster, state);
        if !matches!(unconstrained.status, JobStatus::Rejected(_)) {
            outcome.status = JobStatus::Pending(PendingReason::NeverSchedulable);
        }
    }
    outcome
}

/// The `PriorityTier` of the partition in which `outcome` has an allocation.
fn find_tier(outcome: &JobOutcome, cluster: &Cluster) -> Option<u64> {
    let partition = &cluster.slurm_conf.partitions[outcome.grants().first()?.partition_index];
    Some(partition.priority_tier.into())
}

fn prepend_decision(mut outcome: JobOutcome, decision: NodeChoiceDecision) -> JobOutcome {
    outcome.decisions.insert(0, Decision::NodeChoice(decision));
    outcome
}
