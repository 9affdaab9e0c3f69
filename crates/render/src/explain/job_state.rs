//! A job's state and reason as squeue prints them, and the headline that is built from them.

use gresmap_slurm::Cluster;
use gresmap_slurm::job::{AccessRule, Decision, NodeChoiceDecision, PendingReason, PolicyDecision};
use gresmap_slurm::request::SubmitError;
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};

use super::outcome::{format_hostlist, format_summary};

/// Returns `None` for a job that Slurm rejects or ends at once, and if the state is not known.
pub fn get_job_state(outcome: &JobOutcome) -> Option<&'static str> {
    match outcome.status {
        JobStatus::Running(_) if !outcome.has_unknown_allocation => Some("RUNNING"),
        JobStatus::Pending(_) => Some("PENDING"),
        _ => None,
    }
}

/// Returns the reason code of a pending job. It is `None` where Slurm prints a sentence instead, or
/// where the code depends on what the outcome does not record.
pub fn format_state_reason(outcome: &JobOutcome) -> Option<String> {
    let JobStatus::Pending(reason) = outcome.status else {
        return None;
    };
    if let Some(violation) = outcome.find_limit_violation() {
        return Some(violation.format_reason());
    }
    if outcome.decisions.iter().any(has_own_reason_text) {
        return None;
    }
    let code = match reason {
        PendingReason::Resources
        | PendingReason::Switches
        | PendingReason::ResourcesDrained
        | PendingReason::NeverSchedulable => "Resources",
        PendingReason::NodesUnavailable => "ReqNodeNotAvail",
        PendingReason::ResourcesReserved if is_kept_from_reserved_nodes(outcome) => {
            "ReqNodeNotAvail"
        }
        PendingReason::ResourcesReserved => "Resources",
        PendingReason::ReservationInactive => "Reservation",
        PendingReason::NodeLimit | PendingReason::PartitionSize => "PartitionNodeLimit",
        PendingReason::PartitionCpuCount { has_own_code: true } => "PartitionCpuLimit",
        PendingReason::PartitionCpuCount { .. } => "PartitionConfig",
        PendingReason::AccessDenied
            if (outcome.decisions)
                .contains(&Decision::Policy(PolicyDecision::DenialUnreported)) =>
        {
            "None"
        }
        PendingReason::AccessDenied => outcome.decisions.iter().find_map(get_denial_code)?,
        PendingReason::TimeLimit => "PartitionTimeLimit",
        PendingReason::MemoryLimit => "MaxMemPerLimit",
        PendingReason::PartitionDown => "PartitionDown",
        PendingReason::LimitExceeded | PendingReason::LimitReached => return None,
    };
    Some(code.to_owned())
}

/// Returns the reason code for the access rule that `decision` records, if it records one. For the
/// lists of a partition, squeue prints a sentence in place of the code.
fn get_denial_code(decision: &Decision) -> Option<&'static str> {
    let Decision::Policy(PolicyDecision::AccessDenied(rule)) = decision else {
        return None;
    };
    Some(match rule {
        AccessRule::AllowQos | AccessRule::DenyQos => "QOSNotAllowed",
        AccessRule::AllowAccounts | AccessRule::DenyAccounts | AccessRule::AllowGroups => {
            "AccountNotAllowed"
        }
        _ => "PartitionConfig",
    })
}

/// Whether reservations hold whole nodes that a job without a reservation could use.
fn is_kept_from_reserved_nodes(outcome: &JobOutcome) -> bool {
    let mut has_reserved_nodes = false;
    for decision in &outcome.decisions {
        match decision {
            Decision::Policy(PolicyDecision::NodesReserved { .. }) => has_reserved_nodes = true,
            Decision::Policy(PolicyDecision::ReservationUsed { .. }) => return false,
            _ => {}
        }
    }
    has_reserved_nodes
}

/// Whether Slurm can report the failure that `decision` records in other words than `Resources`.
fn has_own_reason_text(decision: &Decision) -> bool {
    matches!(
        decision,
        Decision::NoSuitableSwitch
            | Decision::NodeChoice(
                NodeChoiceDecision::NoSuitableBlock { .. }
                    | NodeChoiceDecision::BlockConflict(_)
                    | NodeChoiceDecision::FeatureCountUnmet { .. }
            )
    )
}

/// Whether the job's own `srun` fails, or one of its script.
pub fn has_failed_step(outcome: &JobOutcome) -> bool {
    find_step_failure(outcome).is_some()
}

/// Returns the error of the job's own `srun`, or of the first that fails in its script.
pub fn find_step_failure(outcome: &JobOutcome) -> Option<&SubmitError> {
    match &outcome.status {
        JobStatus::StepFailed(_, error) => Some(error),
        _ => find_step_error(outcome),
    }
}

/// Returns the error of the first step of a script that fails.
fn find_step_error(outcome: &JobOutcome) -> Option<&SubmitError> {
    if outcome.has_unknown_allocation {
        return None;
    }
    let steps = outcome.iter_components().flat_map(|item| &item.steps);
    steps
        .filter(|step| !step.has_unknown_tasks)
        .find_map(|step| step.tasks.as_ref().err())
}

/// Summarises `outcome` in one line that starts with Slurm's state, if it has one.
pub fn format_headline(outcome: &JobOutcome, cluster: &Cluster) -> String {
    let summary = format_summary(outcome, cluster);
    let Some(state) = get_job_state(outcome) else {
        return summary;
    };
    let is_single_job = outcome.array.is_none() && outcome.later_components.is_empty();
    let headline = match format_state_reason(outcome) {
        Some(reason) => format!("{state} ({reason}): {summary}"),
        None if is_single_job && !outcome.grants().is_empty() => {
            format!("{state} on {}", format_hostlist(outcome.grants(), cluster))
        }
        None => format!("{state}: {summary}"),
    };
    match find_step_error(outcome) {
        Some(error) => format!("{headline}, but an srun fails: {error}"),
        None => headline,
    }
}
