//! Evaluates a request in each of its partitions, and keeps the best outcome.

use itertools::{Itertools, chain};

use super::outcome::{JobOutcome, JobStatus};
use super::submission::{RouteOutcome, evaluate_in_route};
use crate::job::{Job, PendingReason};
use crate::limits::{check_partition_limits, resolve_node_list};
use crate::policy::{JobPolicy, PolicyNotes, Route, admit_request};
use crate::request::{BindingError, Program, SubmitError};
use crate::state::ClusterState;
use crate::{Cluster, NodeId, ReleaseFeatures, Request};

/// Tries each partition of `request` with each alternative of its `--constraint`. Returns the first
/// outcome that has an allocation, or else one of the highest [rank](rank_outcome).
pub(super) fn evaluate_request(
    request: &Request,
    cluster: &Cluster,
    state: &ClusterState,
) -> JobOutcome {
    let mut notes = PolicyNotes::default();
    let routes = match admit_request(request, cluster, state, &mut notes) {
        Ok(routes) => routes,
        Err(error) => {
            return JobOutcome {
                decisions: notes.into_decisions(false),
                ..JobOutcome::from_error(error)
            };
        }
    };
    let is_queued_first = request.program == Program::Sbatch;
    let outcome = evaluate_routes(&routes, is_queued_first, false, cluster, state);
    // A job that does not start at submission then gets a pass of the main scheduler, which also
    // tries the partitions and alternatives that failed the test at submission.
    if outcome.status == JobStatus::Pending(PendingReason::Resources)
        && (routes.len() > 1
            || (is_queued_first && request.expand_constraint_alternatives().len() > 1))
    {
        let queued_outcome = evaluate_routes(&routes, true, true, cluster, state);
        if !queued_outcome.grants().is_empty() {
            return queued_outcome;
        }
    }
    outcome
}

/// Returns the highest `PriorityTier` among the partitions in which the scheduler queues `request`.
/// It skips those whose own limits exclude the job.
pub(super) fn find_queued_tier(
    request: &Request,
    cluster: &Cluster,
    state: &ClusterState,
) -> Option<u64> {
    let named_nodes = resolve_node_list(request.nodelist.as_deref(), cluster).ok()?;
    let is_queued = |route: &&Route| {
        let (request, slurm_conf) = (&route.request, &cluster.slurm_conf);
        let features = cluster.release.features();
        let limit_reason = Job::new(
            request,
            named_nodes.len() as u64,
            &route.partition,
            slurm_conf,
            features,
        )
        .and_then(|job| check_partition_limits(&job, request, &named_nodes));
        limit_reason == Ok(None)
            && !route
                .policy
                .as_ref()
                .is_some_and(JobPolicy::is_entry_denied)
    };
    let routes = admit_request(request, cluster, state, &mut PolicyNotes::default()).ok()?;
    let route = routes.iter().find(is_queued)?;
    Some(route.partition.priority_tier.into())
}

/// `is_queued` says that the main scheduler tries the `routes`, and not the job's submission.
/// `is_accepted` says that the job has passed the test at submission on some route.
fn evaluate_routes(
    routes: &[Route],
    is_queued: bool,
    is_accepted: bool,
    cluster: &Cluster,
    state: &ClusterState,
) -> JobOutcome {
    let mut best_outcome: Option<JobOutcome> = None;
    let mut busy_nodes: Vec<NodeId> = Vec::new();
    let features = cluster.release.features();
    for (route_index, route) in routes.iter().enumerate() {
        let mut is_busy = false;
        let outcomes = evaluate_alternatives(&busy_nodes, route, is_accepted, cluster, state);
        for (alternative_index, outcome) in outcomes.into_iter().enumerate() {
            match outcome.status {
                JobStatus::Running(_)
                | JobStatus::StepFailed(..)
                | JobStatus::Rejected(SubmitError::ControllerCrash) => return outcome,
                JobStatus::Pending(PendingReason::Resources) => is_busy = true,
                _ => {}
            }
            if (best_outcome.as_ref())
                .is_none_or(|best| replaces_outcome(&outcome, best, alternative_index, features))
            {
                best_outcome = Some(outcome);
            }
        }
        if is_busy && is_queued && route_index + 1 < routes.len() {
            busy_nodes.extend_from_slice(&route.partition.node_indexes);
        }
    }
    best_outcome.unwrap_or_else(|| JobOutcome::from_error(SubmitError::NodeConfigUnavailable(None)))
}

/// Returns an outcome for each alternative of the `--constraint` of `route`, or only that of the
/// first for which nodes are selected. Slurm tries no other, even if a limit then holds the job.
fn evaluate_alternatives(
    busy_nodes: &[NodeId],
    route: &Route,
    is_accepted: bool,
    cluster: &Cluster,
    state: &ClusterState,
) -> Vec<JobOutcome> {
    let evaluate =
        |request: &Request| evaluate_in_route(request, route, is_accepted, cluster, state);
    let mut outcomes = Vec::new();
    for alternative in route.request.expand_constraint_alternatives().iter() {
        let RouteOutcome { outcome, is_held } =
            evaluate_without_nodes(alternative, busy_nodes, cluster, &evaluate)
                .unwrap_or_else(|| evaluate(alternative));
        let is_crash = outcome.status == JobStatus::Rejected(SubmitError::ControllerCrash);
        if is_held
            || is_crash
            || matches!(
                outcome.status,
                JobStatus::Running(_) | JobStatus::StepFailed(..)
            )
        {
            return vec![outcome];
        }
        outcomes.push(outcome);
    }
    outcomes
}

/// Returns the outcome of `request` if it runs without `busy_nodes`. The main scheduler withholds
/// the nodes of a partition in which a job waits, even from that job. Backfill does not.
fn evaluate_without_nodes(
    request: &Request,
    busy_nodes: &[NodeId],
    cluster: &Cluster,
    evaluate: &dyn Fn(&Request) -> RouteOutcome,
) -> Option<RouteOutcome> {
    if busy_nodes.is_empty() {
        return None;
    }
    let hostlist = cluster.format_hostlist(busy_nodes.iter().copied());
    let request = Request {
        exclude: Some(chain(&request.exclude, [&hostlist]).join(",")),
        ..request.clone()
    };
    let result = evaluate(&request);
    (!result.outcome.grants().is_empty()).then_some(result)
}

/// Whether `outcome`, of the alternative at `alternative_index` of a later or the same partition,
/// stands for the job instead of `best`.
fn replaces_outcome(
    outcome: &JobOutcome,
    best: &JobOutcome,
    alternative_index: usize,
    features: &ReleaseFeatures,
) -> bool {
    let rank = rank_outcome(outcome, features);
    let best_rank = rank_outcome(best, features);
    if rank != Rank::Refused || rank != best_rank {
        return rank > best_rank;
    }
    let arbitrary_error = JobStatus::Rejected(BindingError::ArbitraryUnsupported.into());
    // Only the last alternative decides whether the error names the topology.
    let topology_error = JobStatus::Rejected(SubmitError::TopologyUnavailable);
    alternative_index == 0
        || outcome.status == arbitrary_error
        || best.status == topology_error
        || outcome.status == topology_error
}

/// Of the outcomes without an allocation, the one with the highest rank stands for the job.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// Slurm does not test the job in the partition, so that does not save a job that another rejects.
    Skipped,
    /// The last partition that refuses the job decides whether it is pending or rejected.
    Refused,
    /// The job exceeds a limit of the partition. The reason from another partition replaces that.
    Unqueued,
    Blocked,
    Waiting,
}

fn rank_outcome(outcome: &JobOutcome, features: &ReleaseFeatures) -> Rank {
    use PendingReason::*;
    match outcome.status {
        JobStatus::Pending(NodeLimit) if features.tests_oversize_jobs => Rank::Refused,
        JobStatus::Pending(PartitionSize | PartitionCpuCount { .. } | NodeLimit) => Rank::Skipped,
        JobStatus::Pending(TimeLimit | MemoryLimit | PartitionDown) => Rank::Unqueued,
        JobStatus::Pending(Resources | LimitReached) => Rank::Waiting,
        JobStatus::Pending(AccessDenied) => Rank::Refused,
        JobStatus::Pending(_) => Rank::Blocked,
        _ => Rank::Refused,
    }
}
