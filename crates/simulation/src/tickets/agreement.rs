//! Compares the reason or the error that Slurm printed with the allocator's outcome.

use gresmap_input::logs::Refusal;
use gresmap_slurm::job::PendingReason;
use gresmap_slurm::request::RefusalKind;
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::scontrol::{JobReason, LimitCode, ReasonCode};
use serde::Serialize;

use super::subject::Subject;

/// How gresmap's own result relates to what Slurm printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Agreement {
    /// Both have the same cause.
    Same,
    /// They contradict each other, so the input is incomplete or not of one moment.
    Differs,
    /// Slurm's reason is not about resources or limits, as with `Priority` or `Dependency`.
    Independent,
}

/// Returns `None` if Slurm has printed nothing about `subject`.
pub(super) fn compare_with_slurm(subject: Subject, outcome: &JobOutcome) -> Option<Agreement> {
    let is_same = match subject {
        Subject::Request(_) => return None,
        Subject::Refusal(refusal) => match has_same_error(refusal, outcome) {
            false if !depends_on_request(refusal.kind) => return Some(Agreement::Independent),
            is_same => is_same,
        },
        Subject::Job(job) => match job.reason.as_ref()? {
            JobReason::Limit(code) => has_same_limit(code, outcome),
            JobReason::Code(code) => match has_same_cause(*code, &outcome.status) {
                Some(is_same) => is_same,
                // Slurm accepted the job, whatever else holds it.
                None if matches!(outcome.status, JobStatus::Rejected(_)) => false,
                None => return Some(Agreement::Independent),
            },
            JobReason::Unknown(_) => return Some(Agreement::Independent),
        },
    };
    Some(match is_same {
        true => Agreement::Same,
        false => Agreement::Differs,
    })
}

/// Whether the job would start on other nodes, or on the same ones at another time.
pub(super) fn waits_for_nodes(status: &JobStatus) -> bool {
    use PendingReason::*;
    matches!(
        status,
        JobStatus::Pending(
            Resources
                | Switches
                | NodesUnavailable
                | ResourcesDrained
                | ResourcesReserved
                | NeverSchedulable
        )
    )
}

/// Whether the allocator can tell from a request's options that Slurm gives an error of `kind`.
fn depends_on_request(kind: RefusalKind) -> bool {
    use RefusalKind::*;
    !matches!(
        kind,
        UsageThreshold
            | InvalidWckey
            | Licenses
            | Dependency
            | BurstBuffer
            | Ports
            | X11
            | Nice
            | TooLong
            | SubmissionsDisabled
            | QueueFull
            | StateDirectory
            | Controller
            | Authentication
            | DosLineEndings
            | NotAScript
            | ScriptNotFound
            | Other
    )
}

fn has_same_error(refusal: &Refusal, outcome: &JobOutcome) -> bool {
    let JobStatus::Rejected(error) = &outcome.status else {
        return refusal.kind == RefusalKind::NotImmediate && waits_for_nodes(&outcome.status);
    };
    let limit_code = Subject::Refusal(refusal).get_limit_code();
    RefusalKind::from_error(error) == refusal.kind
        && limit_code.is_none_or(|code| has_same_limit(code, outcome))
}

fn has_same_limit(code: &LimitCode, outcome: &JobOutcome) -> bool {
    outcome.find_limit_violation().is_some_and(|violation| {
        code.to_kind() == Some(violation.limit.kind)
            && code.is_qos == violation.holder.is_qos()
            && code.quantity.matches_tres(&violation.limit.tres)
    })
}

/// Returns `None` if the allocator does not decide what `code` stands for.
fn has_same_cause(code: ReasonCode, status: &JobStatus) -> Option<bool> {
    use PendingReason::*;
    use ReasonCode as Code;
    let reason = match status {
        JobStatus::Pending(reason) => Some(*reason),
        _ => None,
    };
    let exceeds_partition = matches!(
        reason,
        Some(PartitionSize | PartitionCpuCount { .. } | NodeLimit)
    );
    Some(match code {
        Code::Resources | Code::NodesWithheld | Code::ReqNodeNotAvail | Code::NodeDown => {
            waits_for_nodes(status)
        }
        Code::Reservation => reason == Some(ReservationInactive) || waits_for_nodes(status),
        Code::PartitionNodeLimit | Code::PartitionCpuLimit => exceeds_partition,
        Code::PartitionTimeLimit => reason == Some(TimeLimit),
        Code::MaxMemPerLimit => reason == Some(MemoryLimit),
        Code::PartitionDown => reason == Some(PartitionDown),
        Code::AccountNotAllowed | Code::QosNotAllowed => reason == Some(AccessDenied),
        Code::PartitionConfig
        | Code::PartitionInactive
        | Code::BadConstraints
        | Code::InvalidAccount
        | Code::InvalidQos => {
            exceeds_partition
                || matches!(reason, Some(AccessDenied | NeverSchedulable))
                || matches!(status, JobStatus::Rejected(_))
        }
        _ => return None,
    })
}
