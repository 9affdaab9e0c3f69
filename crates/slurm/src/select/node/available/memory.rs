//! The CPUs of a node that its free memory supports.

use crate::Node;
use crate::config::{ConsumableResource, MemorySpec};
use crate::job::Job;

/// How many of `cpu_count` CPUs a job that needs `memory` can use with `free_memory_mb`.
pub fn limit_cpus_to_memory(
    job: &Job,
    node: Node,
    cpu_count: u64,
    memory: MemorySpec,
    free_memory_mb: u64,
) -> u64 {
    let max_cpus = match memory {
        MemorySpec::PerCpu(memory_per_cpu) => free_memory_mb / memory_per_cpu,
        MemorySpec::PerNode(memory_mb) if memory_mb > free_memory_mb => return 0,
        MemorySpec::PerNode(_) | MemorySpec::WholeNode => return cpu_count,
    };
    if job.is_exclusive && cpu_count > max_cpus {
        return 0;
    }
    let is_charged_by_core = job.policy.consumable_resource != ConsumableResource::Cpu
        && job.tasks_per_core == Some(1)
        && job.cpus_per_task == 1;
    let supported_cpus = if is_charged_by_core {
        // Each of the job's CPUs occupies a core, and every thread of that core is charged.
        cpu_count.min(max_cpus / u64::from(node.cpus_per_core()))
    } else {
        let excess_cpus = cpu_count.saturating_sub(max_cpus);
        cpu_count.saturating_sub(excess_cpus.next_multiple_of(count_unit_cpus(job, node)))
    };
    let task_cpus = supported_cpus - supported_cpus % job.cpus_per_task;
    if task_cpus < job.tasks_per_node.unwrap_or(0) {
        return 0;
    }
    task_cpus
}

/// The CPUs in one unit of the consumable resource.
fn count_unit_cpus(job: &Job, node: Node) -> u64 {
    match job.policy.consumable_resource {
        ConsumableResource::Cpu => 1,
        ConsumableResource::Core => job.cpus_per_core(node),
        ConsumableResource::Socket => {
            let cores_per_socket = node.class.registration.shape.cores_per_socket;
            u64::from(cores_per_socket) * u64::from(node.cpus_per_core())
        }
    }
}
