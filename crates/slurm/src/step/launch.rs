//! Runs the stages of a step, from its request to its tasks.

use gresmap_base::IdSet;
use itertools::izip;

use super::cores::{StepCores, select_cores};
use super::cpu_binding::compute_cpu_masks;
use super::cpu_masks::CpuMasks;
use super::cpu_request::apply_default_binding;
use super::gpus::select_gpus;
use super::layout::compute_step_layout;
use super::node::{StepNode, count_step_tasks};
use super::request::StepRequest;
use super::task::Task;
use super::visible_devices::{DeviceAccess, NodeDevices};
use crate::GpuIndex;
use crate::cluster::Cluster;
use crate::job::{Job, NodeAllocation};
use crate::request::{CpuBind, SubmitError};

/// Returns the tasks of `step` in rank order. `allocations` are the part of `job_allocations` that it
/// may use.
pub(crate) fn launch_step(
    step: &StepRequest,
    job: &Job,
    allocations: &[NodeAllocation],
    job_allocations: &[NodeAllocation],
    cluster: &Cluster,
) -> Result<Vec<Task>, SubmitError> {
    if let Some(step_threads) = step.threads_per_core
        && let Some(job_threads) = job.threads_per_core
        && step_threads > job_threads
    {
        return Err(SubmitError::TooManyThreadsPerCore);
    }
    let nodes = compute_step_layout(step, job, allocations, cluster)?;
    let gpus_by_node = select_gpus(step, job, &nodes)?;
    let binding = apply_default_binding(&step.cpu_bind, job, job_allocations, cluster);
    let step_task_count = count_step_tasks(&nodes);
    let mut ranked_tasks = Vec::new();
    for (node, gpus) in nodes.iter().zip(&gpus_by_node) {
        let cores = select_cores(step, job, node, gpus, step_task_count)?;
        let tasks = bind_tasks(step, job, node, gpus, &cores, &binding)?;
        ranked_tasks.extend(node.ranks.iter().zip(tasks));
    }
    ranked_tasks.sort_by_key(|(rank, _)| **rank);
    Ok(ranked_tasks.into_iter().map(|(_, task)| task).collect())
}

/// Returns the tasks of one node, on which the step has `gpus` and `cores`.
fn bind_tasks(
    step: &StepRequest,
    job: &Job,
    node: &StepNode,
    gpus: &IdSet<GpuIndex>,
    cores: &StepCores,
    binding: &CpuBind,
) -> Result<Vec<Task>, SubmitError> {
    let cpu_masks = compute_cpu_masks(step, job, node, cores, binding)?;
    let has_unknown_cpus = matches!(cpu_masks, CpuMasks::Unknown);
    let devices = NodeDevices::new(step, job.features, node, gpus, cpu_masks.as_slice());
    let unconstrained = devices.compute_visible_devices(DeviceAccess::Unconstrained);
    let constrained = devices.compute_visible_devices(DeviceAccess::Constrained);
    let mut cpu_masks = cpu_masks.as_slice().unwrap_or_default().iter().cloned();
    let tasks = izip!(unconstrained, constrained)
        .map(|(unconstrained_devices, constrained_devices)| Task {
            node_index: node.allocation.node,
            cpu_ids: cpu_masks.next(),
            has_unknown_cpus,
            unconstrained_devices,
            constrained_devices,
            script_gpus: None,
        })
        .collect();
    Ok(tasks)
}
