//! The GPUs of its job that a step uses on each node.

use gresmap_base::IdSet;

use super::node::StepNode;
use super::request::StepRequest;
use crate::GpuIndex;
use crate::job::{DeviceAllocation, Job};
use crate::request::{GresError, GresRequest, GresScope, SubmitError};

/// Returns the step's GPUs for each of `nodes`.
pub(super) fn select_gpus(
    step: &StepRequest,
    job: &Job,
    nodes: &[StepNode],
) -> Result<Vec<IdSet<GpuIndex>>, SubmitError> {
    let mut gpus_by_node = vec![Vec::new(); nodes.len()];
    for gres in &step.gres_requests {
        let mut remaining_count = gres.per_job;
        let takes_all_devices = job.features.step_gpu_total_underflows
            && gres.effective_scope().0 == GresScope::Job
            && (1..nodes.len() as u64).contains(&gres.per_job);
        for (index, node) in nodes.iter().enumerate() {
            let later_node_count = (nodes.len() - index - 1) as u64;
            let count = if takes_all_devices {
                node.count_allocated_gres(gres)
            } else {
                compute_node_amount(step, gres, node, remaining_count, later_node_count)
            };
            let has_too_few_of_first_type = job.sharing.is_node_exclusive
                && job.features.checks_steps_against_first_type
                && index == 0
                && node
                    .list_allocated_gres(gres)
                    .next()
                    .is_some_and(|first| first.count < gres.per_node);
            if has_too_few_of_first_type {
                return Err(GresError::NotAllocated(gres.name.clone()).into());
            }
            if count > node.count_allocated_gres(gres) {
                return Err(SubmitError::InsufficientGres(gres.name.clone()));
            }
            remaining_count = remaining_count.saturating_sub(count);
            if gres.is_gpu() || gres.is_shared() {
                let mut missing_count = count;
                let mut allocations = rank_devices(step, gres, node);
                if !job.features.steps_follow_gpu_affinity {
                    allocations.sort_by_key(|allocation| allocation.device);
                }
                for allocation in allocations {
                    if missing_count == 0 {
                        break;
                    }
                    missing_count = missing_count.saturating_sub(allocation.count);
                    gpus_by_node[index].push(allocation.device);
                }
            }
        }
    }
    Ok(gpus_by_node.into_iter().map(IdSet::from_iter).collect())
}

/// Returns the step's shares of the shared `gres` on each device of `node`. They can be fewer than
/// the job's.
pub(super) fn list_step_shares(
    step: &StepRequest,
    gres: &GresRequest,
    node: &StepNode,
) -> Vec<DeviceAllocation> {
    let mut missing_count = compute_node_amount(step, gres, node, gres.per_job, 0);
    let mut shares = rank_devices(step, gres, node);
    for share in &mut shares {
        share.count = share.count.min(missing_count);
        missing_count -= share.count;
    }
    shares
}

/// Returns the amount of `gres` that the step needs on `node`. `remaining_count` is the part of
/// the per-job amount that the preceding nodes did not supply.
fn compute_node_amount(
    step: &StepRequest,
    gres: &GresRequest,
    node: &StepNode,
    remaining_count: u64,
    later_node_count: u64,
) -> u64 {
    if gres.per_node > 0 {
        return gres.per_node;
    }
    if gres.per_task > 0 {
        return gres.per_task.saturating_mul(node.task_count());
    }
    if let Some(tasks_per_gpu) = step.tasks_per_gpu {
        return node.task_count() / tasks_per_gpu;
    }
    if gres.per_job == 0 {
        return node.count_allocated_gres(gres);
    }
    if later_node_count == 0 || remaining_count == 0 {
        return remaining_count;
    }
    // Leave one for each later node.
    let max_count = remaining_count.saturating_sub(later_node_count).max(1);
    max_count.min(node.count_allocated_gres(gres))
}

/// Returns the job's devices of `gres` on `node`: those near the job's cores first, then by index.
/// A step gets no `no_consume` device.
fn rank_devices(step: &StepRequest, gres: &GresRequest, node: &StepNode) -> Vec<DeviceAllocation> {
    let mut devices: Vec<DeviceAllocation> = node
        .list_allocated_gres(gres)
        .filter(|allocated| !node.node.class.registration.gres[allocated.gres_index].is_no_consume)
        .flat_map(|allocated| &allocated.devices)
        .copied()
        .collect();
    devices.sort_by_key(|&DeviceAllocation { device, .. }| {
        let is_far = !node.is_gpu_near(device, &node.allocation.cores);
        (is_far && !step.ignores_gpu_affinity, device)
    });
    devices
}
