//! `MaxMemPerCPU` and `MaxMemPerNode`. Slurm satisfies the first by giving the job more CPUs.

use crate::Request;
use crate::config::{MemorySpec, Partition};
use crate::request::JobCounts;

/// A job's memory after the partition's defaults and limit are applied.
pub(super) struct ResolvedMemory {
    pub memory: MemorySpec,
    /// The CPUs that each node needs to keep `memory` within `MaxMemPerCPU`.
    pub min_cpus_per_node: u64,
    /// `memory` exceeds `MaxMemPerNode`.
    pub exceeds_limit: bool,
}

/// Resolves the memory of `request`, and raises the CPUs in `counts` as `MaxMemPerCPU` requires.
pub(super) fn resolve_memory(
    request: &Request,
    partition: &Partition,
    counts: &mut JobCounts,
) -> ResolvedMemory {
    let memory = request
        .memory
        .or(partition.defaults.memory)
        .unwrap_or(MemorySpec::WholeNode);
    let mut resolved = ResolvedMemory {
        memory,
        min_cpus_per_node: 1,
        exceeds_limit: false,
    };
    match partition.defaults.max_memory {
        Some(MemorySpec::PerCpu(limit_mb)) => {
            if let MemorySpec::PerCpu(requested_mb) = memory {
                let memory_mb = limit_memory_per_cpu(requested_mb, limit_mb, counts);
                resolved.memory = MemorySpec::PerCpu(memory_mb);
            } else {
                let node_memory_mb = estimate_node_memory_mb(memory, partition, counts);
                resolved.min_cpus_per_node =
                    raise_cpus_per_node(node_memory_mb.div_ceil(limit_mb), counts);
            }
        }
        Some(MemorySpec::PerNode(limit_mb)) => {
            resolved.exceeds_limit = estimate_node_memory_mb(memory, partition, counts) > limit_mb;
        }
        Some(MemorySpec::WholeNode) | None => {}
    }
    resolved
}

/// The memory that the job needs on one node. A request for all memory counts as that of the
/// partition's first node.
fn estimate_node_memory_mb(memory: MemorySpec, partition: &Partition, counts: &JobCounts) -> u64 {
    match memory {
        MemorySpec::PerNode(memory_mb) => memory_mb,
        MemorySpec::WholeNode => partition.first_node_memory_mb,
        MemorySpec::PerCpu(memory_mb) => {
            let average_task_count = match (counts.task_count, counts.max_nodes) {
                (Some(task_count), Some(max_nodes)) => task_count.div_ceil(max_nodes),
                _ => 1,
            };
            average_task_count
                .max(counts.tasks_per_node.unwrap_or(1))
                .saturating_mul(counts.cpus_per_task.unwrap_or(1))
                .saturating_mul(memory_mb)
        }
    }
}

/// Multiplies the CPUs per task by the least factor that brings `requested_mb` per CPU within
/// `limit_mb`. Returns the resulting memory per CPU.
fn limit_memory_per_cpu(requested_mb: u64, limit_mb: u64, counts: &mut JobCounts) -> u64 {
    if requested_mb <= limit_mb {
        return requested_mb;
    }
    let factor = requested_mb.div_ceil(limit_mb);
    let cpus_per_task = counts.cpus_per_task.unwrap_or(1).saturating_mul(factor);
    counts.cpus_per_task = Some(cpus_per_task);
    if let Some(task_count) = counts.task_count {
        counts.min_cpus = task_count.saturating_mul(cpus_per_task);
    }
    requested_mb.div_ceil(factor)
}

/// Raises `counts` until each node has `required_cpu_count` CPUs. Returns the minimum CPUs per
/// node that results, which is 1 if the job's tasks already have enough.
fn raise_cpus_per_node(required_cpu_count: u64, counts: &mut JobCounts) -> u64 {
    let task_cpu_count = counts.cpus_per_task.unwrap_or(1) * counts.tasks_per_node.unwrap_or(1);
    if required_cpu_count <= task_cpu_count {
        return 1;
    }
    counts.min_cpus = counts.min_cpus.max(required_cpu_count);
    if let Some(tasks_per_node) = counts.tasks_per_node {
        counts.cpus_per_task = Some(required_cpu_count.div_ceil(tasks_per_node));
        return required_cpu_count.next_multiple_of(tasks_per_node);
    }
    let (Some(task_count), Some(node_count)) = (counts.task_count, counts.min_nodes) else {
        return required_cpu_count;
    };
    let cpus_per_task = required_cpu_count
        .saturating_mul(node_count)
        .div_ceil(task_count);
    let cpus_per_node = cpus_per_task.saturating_mul(task_count) / node_count;
    counts.cpus_per_task = Some(cpus_per_task);
    counts.min_cpus = cpus_per_node;
    cpus_per_node
}
