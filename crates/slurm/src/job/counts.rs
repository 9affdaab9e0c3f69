//! Derives a job's node, task and CPU counts, first as the client does and then as slurmctld does.

use super::resolved::MAX_COUNT;
use crate::config::{Partition, SchedulingPolicy, SlurmConf};
use crate::request::{GresRequest, JobCounts, Program, SubmitError, resolve_gres_requests};
use crate::{ReleaseFeatures, Request};

/// A minimum node count that no partition can meet.
pub(crate) const UNBOUNDED_NODE_COUNT: u32 = u32::MAX;

pub(super) struct ResolvedCounts {
    pub counts: JobCounts,
    pub gres_requests: Vec<GresRequest>,
    /// The client sent the task count.
    pub has_explicit_task_count: bool,
}

/// `named_node_count` is the length of the `-w` list.
pub(super) fn resolve_counts(
    request: &Request,
    named_node_count: u64,
    partition: &Partition,
    slurm_conf: &SlurmConf,
    features: &ReleaseFeatures,
) -> Result<ResolvedCounts, SubmitError> {
    let mut counts = resolve_client_counts(request, named_node_count, slurm_conf, features)?;
    let has_explicit_task_count = counts.task_count.is_some();

    // slurmctld resolves the GRES again, with the partition's minimum node count.
    estimate_task_count(request, &mut counts);
    apply_partition_min_nodes(partition, &slurm_conf.policy, &mut counts)?;
    let gres_requests = resolve_gres(request, &mut counts, slurm_conf, features)?;

    Ok(ResolvedCounts {
        counts,
        gres_requests,
        has_explicit_task_count,
    })
}

/// The counts that the client sends.
pub(super) fn resolve_client_counts(
    request: &Request,
    named_node_count: u64,
    slurm_conf: &SlurmConf,
    features: &ReleaseFeatures,
) -> Result<JobCounts, SubmitError> {
    let mut counts = compute_client_counts(request, named_node_count);
    resolve_gres(request, &mut counts, slurm_conf, features)?;
    Ok(counts)
}

fn resolve_gres(
    request: &Request,
    counts: &mut JobCounts,
    slurm_conf: &SlurmConf,
    features: &ReleaseFeatures,
) -> Result<Vec<GresRequest>, SubmitError> {
    let has_per_task_options = request.gpus_per_task.is_some()
        || request.tres_per_task.is_some()
        || (features.cpus_per_task_is_a_tres && request.cpus_per_task.is_some());
    let gres_types = &slurm_conf.gres_types;
    resolve_gres_requests(request, gres_types, counts, has_per_task_options, features)
}

/// The counts that the client derives from the options other than those for GRES.
fn compute_client_counts(request: &Request, named_node_count: u64) -> JobCounts {
    let mut counts = JobCounts {
        min_nodes: None,
        max_nodes: None,
        task_count: request.task_count.map(u64::from),
        tasks_per_node: request.tasks_per_node.map(u64::from),
        tasks_per_socket: request.tasks_per_socket.map(u64::from),
        sockets_per_node: request.sockets_per_node.map(u64::from),
        cpus_per_task: request.cpus_per_task.map(u64::from),
        min_cpus: 0,
    };
    if let Some(range) = request.node_range {
        counts.min_nodes = Some(range.min.into());
        counts.max_nodes = Some(range.max.into());
    } else if named_node_count > 0 {
        counts.min_nodes = Some(named_node_count);
    }

    let is_srun = request.program == Program::Srun;
    let is_node_count_fixed = counts.max_nodes.is_none() || counts.min_nodes == counts.max_nodes;
    let mut estimated_task_count = 1;
    if let Some(task_count) = counts.task_count {
        limit_nodes_to_tasks(task_count, &mut counts);
    } else if let Some(tasks_per_node) = counts.tasks_per_node
        && (is_node_count_fixed || is_srun)
    {
        estimated_task_count = counts.min_nodes.unwrap_or(1) * tasks_per_node;
        if is_srun {
            counts.task_count = Some(estimated_task_count);
        }
    } else if let Some(node_count) = counts.min_nodes.or(request.node_info_unit.and(Some(1)))
        && is_node_count_fixed
    {
        estimated_task_count = node_count;
        counts.task_count = request
            .derive_topology_task_count(node_count)
            .map(|count| count.min(MAX_COUNT));
    }

    counts.min_cpus = if request.sharing.is_overcommitted {
        counts.min_nodes.unwrap_or(1)
    } else {
        let task_count = counts.task_count.unwrap_or(estimated_task_count);
        task_count.saturating_mul(counts.cpus_per_task.unwrap_or(1))
    };
    counts
}

/// Caps the node range at `task_count`, and derives a missing minimum from the tasks per node.
fn limit_nodes_to_tasks(task_count: u64, counts: &mut JobCounts) {
    match counts.min_nodes {
        Some(min_nodes) if min_nodes > task_count => {
            counts.min_nodes = Some(task_count);
            counts.max_nodes = Some(task_count);
        }
        Some(_) => {}
        None => {
            counts.min_nodes = counts
                .tasks_per_node
                .map(|tasks_per_node| task_count.div_ceil(tasks_per_node));
        }
    }
    counts.max_nodes = counts.max_nodes.map(|max_nodes| max_nodes.min(task_count));
}

/// Supplies a missing task count for the minimum node count, and raises the minimum CPUs to match.
fn estimate_task_count(request: &Request, counts: &mut JobCounts) {
    let tasks_per_gpu = request.tasks_per_gpu.map(u64::from);
    if counts.task_count.is_none()
        && let Some(tasks_per_node) = tasks_per_gpu.or(counts.tasks_per_node)
    {
        counts.task_count = Some(tasks_per_node * counts.min_nodes.unwrap_or(1));
    }
    if let Some(task_count) = counts.task_count
        && task_count > counts.min_cpus
        && !request.sharing.is_overcommitted
    {
        counts.min_cpus = task_count.saturating_mul(counts.cpus_per_task.unwrap_or(1));
    }
}

/// Raises the minimum node count to the partition's `MinNodes`, unless the job's maximum is lower.
fn apply_partition_min_nodes(
    partition: &Partition,
    policy: &SchedulingPolicy,
    counts: &mut JobCounts,
) -> Result<(), SubmitError> {
    let partition_min_nodes = u64::from(partition.min_nodes).max(1);
    if policy.enforces_partition_limits && counts.min_nodes.unwrap_or(1) < partition_min_nodes {
        return Err(SubmitError::InvalidNodeCount);
    }
    let is_within_range = counts
        .max_nodes
        .is_none_or(|max_nodes| max_nodes >= partition_min_nodes);
    counts.min_nodes = Some(match counts.min_nodes {
        Some(min_nodes) if is_within_range => min_nodes.max(partition_min_nodes),
        Some(min_nodes) => min_nodes,
        None => partition_min_nodes,
    });
    Ok(())
}
