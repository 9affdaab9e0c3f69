//! Whether Slurm fails a step that its idle job cannot hold, or lets srun retry it for ever.

use itertools::Itertools;

use super::layout::count_step_cpus;
use super::node::StepNode;
use super::request::StepRequest;
use crate::config::MemorySpec;
use crate::job::Job;
use crate::request::{GresError, SubmitError};

/// What a node lacks for one task.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Shortage {
    Cpus,
    Memory,
}

/// Returns Slurm's error for a `step` that the idle `nodes` of its job refuse with `error`. Slurm
/// takes a node that cannot hold one task for a busy one.
pub(super) fn classify_refusal(
    step: &StepRequest,
    job: &Job,
    nodes: &[StepNode],
    error: SubmitError,
) -> SubmitError {
    use SubmitError::{MemoryUnavailable, NodesBusy, TooManyCpus};
    let exceeds_job_memory = matches!(
        (step.memory, job.memory),
        (Some(MemorySpec::PerNode(step_mb)), MemorySpec::PerNode(job_mb)) if step_mb > job_mb
    );
    if exceeds_job_memory || !matches!(error, MemoryUnavailable | NodesBusy | TooManyCpus) {
        return error;
    }
    let shortages: Vec<Shortage> = nodes
        .iter()
        .filter_map(|node| find_shortage(step, job, node))
        .collect();
    let node_count = step.limit_node_count(nodes.len()) as usize;
    let needs_every_node = step.min_nodes >= nodes.len() as u64;
    match shortages.first() {
        Some(Shortage::Memory)
            if needs_every_node && !job.features.retries_steps_without_memory =>
        {
            MemoryUnavailable
        }
        _ if !(needs_every_node && has_node_without_task(step, job, nodes))
            && let Some(error) = find_node_count_error(step, job, nodes) =>
        {
            error
        }
        Some(Shortage::Memory) if !needs_every_node && step.memory_per_gpu.is_some() => {
            GresError::NotAllocated("gpu".to_owned()).into()
        }
        _ if nodes.len() - shortages.len() < node_count => NodesBusy,
        _ => error,
    }
}

/// Whether one of `nodes` has some CPUs for `step`, but cannot hold one of its tasks.
fn has_node_without_task(step: &StepRequest, job: &Job, nodes: &[StepNode]) -> bool {
    (nodes.iter()).any(|node| {
        count_task_cpus(step, job, node) > 0 && find_shortage(step, job, node).is_some()
    })
}

/// If all `nodes` have the same CPUs, Slurm derives a node count from the CPUs of `step`. Returns the
/// error if that exceeds the step's maximum, or for a packed step the job's nodes.
fn find_node_count_error(step: &StepRequest, job: &Job, nodes: &[StepNode]) -> Option<SubmitError> {
    if step.is_overcommitted || step.cpus_per_gpu.is_some() {
        return None;
    }
    let mut cpu_counts =
        (nodes.iter()).map(|node| job.count_usable_cpus(node.node, node.allocation.cpu_count));
    let node_cpus = cpu_counts.all_equal_value().ok()?.max(1);
    let needed_count = (step.task_count? * step.cpus_per_task.unwrap_or(1)).div_ceil(node_cpus);
    if step
        .distribution
        .minimizes_node_count(job.policy.packs_nodes)
    {
        return (needed_count > nodes.len() as u64).then_some(SubmitError::NodesBusy);
    }
    (needed_count > step.max_nodes.unwrap_or(nodes.len() as u64))
        .then_some(SubmitError::TooManyCpus)
}

/// Quirk: a `step` that needs each of its job's `nodes` fails instead of waiting, if running steps
/// leave a node some CPUs but too few for one task, and too little memory or GRES too. `nodes` have
/// what is free.
pub(super) fn find_contention_error(
    step: &StepRequest,
    job: &Job,
    nodes: &[StepNode],
) -> Option<SubmitError> {
    if !step.is_exact || step.is_overcommitted || step.min_nodes != nodes.len() as u64 {
        return None;
    }
    let partial_counts = 1..step.cpus_per_task.unwrap_or(1);
    let node = (nodes.iter()).find(|node| partial_counts.contains(&node.allocation.cpu_count))?;
    if find_shortage(step, job, node) == Some(Shortage::Memory) {
        return (!job.features.retries_steps_without_memory)
            .then_some(SubmitError::MemoryUnavailable);
    }
    let gres = step
        .gres_requests
        .iter()
        .find(|gres| node.lacks_gres_for_task(gres))?;
    Some(GresError::NotAllocated(gres.name.clone()).into())
}

/// Quirk: a task's CPUs are compared with the node's only if the step has memory or GRES.
fn find_shortage(step: &StepRequest, job: &Job, node: &StepNode) -> Option<Shortage> {
    let cpu_count = count_task_cpus(step, job, node);
    let memory_mb = node.allocation.memory_mb;
    let cpus_with_memory = match step.memory {
        _ if !step.tracks_memory => None,
        Some(MemorySpec::PerCpu(megabytes)) => memory_mb.checked_div(megabytes),
        Some(MemorySpec::PerNode(megabytes)) if megabytes > memory_mb => Some(0),
        Some(MemorySpec::PerNode(_)) => Some(cpu_count),
        None if step.memory_per_gpu > Some(memory_mb) => Some(0),
        Some(MemorySpec::WholeNode) | None => None,
    };
    let min_cpus = match cpus_with_memory {
        None if step.gres_requests.is_empty() => 1,
        _ if step.is_overcommitted => 1,
        _ => step.cpus_per_task.unwrap_or(1),
    };
    match cpus_with_memory {
        Some(count) if count < cpu_count.min(min_cpus) => Some(Shortage::Memory),
        _ => (cpu_count < min_cpus).then_some(Shortage::Cpus),
    }
}

/// The CPUs of `node` that Slurm compares with those of one task of `step`.
fn count_task_cpus(step: &StepRequest, job: &Job, node: &StepNode) -> u64 {
    if job.features.steps_divide_cpus_by_threads {
        count_step_cpus(step, job, node)
    } else {
        node.allocation.cpu_count
    }
}
