//! The memory that a job gets on each of its nodes.

use super::devices::NodeWithCores;
use crate::config::{ConsumableResource, MemorySpec, SelectType};
use crate::job::Job;

/// The CPUs that a memory per CPU is multiplied by, for each of `nodes`.
pub fn list_memory_cpu_counts(job: &Job, nodes: &[NodeWithCores]) -> Vec<u64> {
    let mut cpu_counts: Vec<u64> = nodes
        .iter()
        .map(|node| count_memory_cpus(job, node))
        .collect();
    if job.is_exclusive
        && job.policy.consumable_resource != ConsumableResource::Cpu
        && job.policy.select_type != SelectType::Linear
        && let Some(job_threads) = job.threads_per_core
    {
        // Quirk: the CPUs of the k-th node with idle threads are divided by its thread count, but
        // the k-th of all nodes is the one that is multiplied by it.
        let thread_counts = nodes
            .iter()
            .map(|target| u64::from(target.node.cpus_per_core()));
        let mut factors = thread_counts.clone().filter(|&count| count > job_threads);
        for (cpu_count, thread_count) in cpu_counts.iter_mut().zip(thread_counts) {
            let divisor = if thread_count > job_threads {
                thread_count
            } else {
                1
            };
            *cpu_count = (*cpu_count * factors.next().unwrap_or(1)).div_ceil(divisor);
        }
    }
    cpu_counts
}

fn count_memory_cpus(job: &Job, target: &NodeWithCores) -> u64 {
    let cpu_count = target.task_counts.cpu_count;
    if job.policy.consumable_resource == ConsumableResource::Cpu || cpu_count == 0 {
        return job.count_usable_cpus(target.node, cpu_count);
    }
    let usable_threads = job.usable_threads_per_core(target.node);
    if job.specialization.is_none() {
        return target.core_count() * usable_threads;
    }
    let cpus_per_core = target.node.cpus_per_core().into();
    if usable_threads < cpus_per_core {
        cpu_count.div_ceil(cpus_per_core) * usable_threads
    } else {
        cpu_count
    }
}

/// The job's memory on a node, or `None` if that much is not free. Memory per GPU is not checked.
pub fn compute_memory_mb(
    job: &Job,
    target: &NodeWithCores,
    cpu_count: u64,
    gpu_count: u64,
) -> Option<u64> {
    if let Some(memory_per_gpu) = job.memory_per_gpu
        && !job.has_explicit_memory
    {
        return Some(memory_per_gpu * gpu_count);
    }
    let memory_mb = match job.memory {
        MemorySpec::PerCpu(memory_per_cpu) => memory_per_cpu * cpu_count,
        MemorySpec::PerNode(memory_mb) => memory_mb,
        MemorySpec::WholeNode => {
            target.node.definition.usable_memory_mb() - target.usage.drained().memory_mb
        }
    };
    (memory_mb <= target.usage.free_memory_mb(target.node)).then_some(memory_mb)
}
