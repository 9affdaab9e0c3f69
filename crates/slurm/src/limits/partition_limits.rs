//! Checks a job against the state and the limits of its partition.

use crate::config::PartitionState;
use crate::job::{Job, PendingReason};
use crate::request::SubmitError;
use crate::{NodeId, ReleaseFeatures, Request};

/// A partition limit that a job exceeds.
#[derive(Clone, Copy)]
enum LimitViolation {
    TooManyCpus,
    NodeCountOutOfRange,
    /// `--spread-job` made the task count the maximum node count.
    SpreadBeyondMaxNodes,
    TooManyNodes,
    TimeLimit,
    MemoryLimit,
    NodesOutsidePartition,
}

impl LimitViolation {
    fn to_pending_reason(self, features: &ReleaseFeatures) -> PendingReason {
        match self {
            Self::TooManyCpus => PendingReason::PartitionCpuCount {
                has_own_code: features.has_partition_cpu_reason,
            },
            Self::TooManyNodes | Self::NodesOutsidePartition => PendingReason::PartitionSize,
            Self::NodeCountOutOfRange | Self::SpreadBeyondMaxNodes => PendingReason::NodeLimit,
            Self::TimeLimit => PendingReason::TimeLimit,
            Self::MemoryLimit => PendingReason::MemoryLimit,
        }
    }

    fn to_submit_error(self) -> SubmitError {
        match self {
            Self::TooManyCpus => SubmitError::TooManyCpus,
            Self::NodeCountOutOfRange | Self::TooManyNodes => SubmitError::InvalidNodeCount,
            Self::SpreadBeyondMaxNodes => SubmitError::PartitionConfigUnavailable,
            Self::TimeLimit => SubmitError::InvalidTimeLimit,
            Self::MemoryLimit => SubmitError::MemoryUnavailable,
            Self::NodesOutsidePartition => SubmitError::NodesOutsidePartition,
        }
    }
}

/// Returns the reason for which the job's partition keeps it pending, if there is one. Under
/// `EnforcePartLimits` an exceeded limit is an error. `named_nodes` is the `-w` list.
pub fn check_partition_limits(
    job: &Job,
    request: &Request,
    named_nodes: &[NodeId],
) -> Result<Option<PendingReason>, SubmitError> {
    if job.partition.state == PartitionState::DrainOrInactive {
        return Err(SubmitError::PartitionUnavailable);
    }
    match find_violation(job, request, named_nodes) {
        Some(violation) if job.policy.enforces_partition_limits => Err(violation.to_submit_error()),
        Some(violation) => Ok(Some(violation.to_pending_reason(job.features))),
        None if job.partition.state == PartitionState::Down => {
            Ok(Some(PendingReason::PartitionDown))
        }
        None => Ok(None),
    }
}

fn find_violation(job: &Job, request: &Request, named_nodes: &[NodeId]) -> Option<LimitViolation> {
    let partition = job.partition;
    let node_count = partition.node_indexes.len() as u64;
    let max_cpu_count = match partition.max_cpus_per_node {
        Some(max_cpus) => partition.cpu_count.min(u64::from(max_cpus) * node_count),
        None => partition.cpu_count,
    };
    if job.requested_cpu_count > max_cpu_count {
        return Some(LimitViolation::TooManyCpus);
    }
    let max_nodes = partition.max_nodes.map_or(u64::MAX, u64::from);
    let exceeds_max_nodes = job.max_nodes.is_some_and(|count| count > max_nodes);
    if !(partition.min_nodes.into()..=max_nodes).contains(&job.min_nodes)
        || (exceeds_max_nodes && request.node_range.is_some())
    {
        return Some(LimitViolation::NodeCountOutOfRange);
    }
    if job.min_nodes > node_count {
        return Some(LimitViolation::TooManyNodes);
    }
    if partition.exceeds_max_time(request.time_limit_minutes) {
        return Some(LimitViolation::TimeLimit);
    }
    if job.exceeds_memory_limit {
        return Some(LimitViolation::MemoryLimit);
    }
    if job.policy.enforces_partition_limits
        && named_nodes
            .iter()
            .any(|node| partition.node_indexes.binary_search(node).is_err())
    {
        return Some(LimitViolation::NodesOutsidePartition);
    }
    if exceeds_max_nodes && job.node_choice.spreads_job {
        return Some(LimitViolation::SpreadBeyondMaxNodes);
    }
    None
}
