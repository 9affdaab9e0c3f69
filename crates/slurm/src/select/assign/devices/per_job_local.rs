//! The first pass of a per-job total on one node. See "Local devices of a per-job total" in
//! `docs/placement.md`.

use std::iter::once;

use super::selection::{DeviceSelection, NodeWithCores, Precision};
use super::selector::{DeviceSelector, SocketAffinity};
use crate::job::{GpuSelectionRule, Job};

/// Selects devices that are local to the job's cores. `max_count` is the part of the total that is
/// left for this node, and `target_count` is from [`compute_target_count`]. Returns whether the node
/// is preselected: the GPUs of its restricted cores already reach its target.
pub fn select_local_devices(
    selection: &mut DeviceSelection,
    max_count: u64,
    target_count: u64,
) -> bool {
    let job = selection.job;
    let node = selection.target;
    let initial_count = selection.selected_count();
    if initial_count > 0 && initial_count >= target_count {
        return true;
    }
    let Some(selector) = &mut selection.selector else {
        selection.amount = count_free_devices(selection).min(max_count);
        return false;
    };

    if selector.prefers_links() && selector.count_missing(target_count) >= 2 {
        select_first_local_devices(selector, node, u64::MAX);
        if selector.selected_count() > target_count {
            selector.prune_selection_to(target_count);
            selection.rule = GpuSelectionRule::PrunedByLinks;
        }
    } else {
        if job.features.distributes_gpus_by_cores {
            select_socket_quotas(selector, node, target_count);
        }
        select_first_local_devices(selector, node, target_count);
    }
    if !job.enforces_binding && selector.selected_count() == initial_count {
        select_first_remote_device(selector, node);
    }
    false
}

/// The number of devices that `node` should have after this pass. `planned_count` is the device
/// count in its plan.
pub fn compute_target_count(
    job: &Job,
    node: &NodeWithCores,
    max_count: u64,
    planned_count: u64,
) -> u64 {
    let mut target_count = max_count;
    if job.features.limits_job_gpus_per_node {
        target_count = target_count.min(planned_count);
    }
    // Quirk: unlike `Job::cpus_per_device`, this ignores the GRES name and `DefCpuPerGPU`.
    let cpus_for_tasks = job.tasks_per_gpu.map(|count| count * job.cpus_per_task);
    if let Some(cpus_per_device) = job.cpus_per_gpu.or(cpus_for_tasks) {
        let cpu_count = node.core_count() * job.device_cpus_per_core(node.node);
        target_count = target_count.min(cpu_count / cpus_per_device);
    }
    if job.features.distributes_gpus_by_cores {
        target_count = target_count.max(1);
    }
    target_count
}

/// The count of the node's GRES that no other job uses, and that is not drained.
fn count_free_devices(selection: &DeviceSelection) -> u64 {
    let NodeWithCores { node, usage, .. } = selection.target;
    let used_count = usage.used_gres_count(selection.gres_index)
        + usage.count_idle_drained_gres(*node, selection.gres_index, None);
    selection.gres().total_count.saturating_sub(used_count)
}

/// Divides the devices that are missing from `total_count` among the sockets in proportion to the
/// job's cores, and selects up to that many on each.
fn select_socket_quotas(selector: &mut DeviceSelector, node: &NodeWithCores, total_count: u64) {
    for quota in node.divide_by_cores(selector.count_missing(total_count), Precision::Single) {
        let device_count = quota.device_count.min(selector.count_missing(total_count));
        selector.select_lowest_indexes(quota.affinity, device_count);
    }
}

/// Selects devices until there are `total_count`: those with no affinity first, and then those of
/// each local socket.
fn select_first_local_devices(
    selector: &mut DeviceSelector,
    node: &NodeWithCores,
    total_count: u64,
) {
    for affinity in once(SocketAffinity::AllSockets).chain(node.local_sockets()) {
        selector.select_lowest_indexes(affinity, selector.count_missing(total_count));
    }
}

/// Selects the first available device of the lowest remote socket that has one.
fn select_first_remote_device(selector: &mut DeviceSelector, node: &NodeWithCores) {
    let total_count = selector.selected_count() + 1;
    for socket in node.remote_sockets() {
        selector.select_lowest_indexes(socket, selector.count_missing(total_count));
    }
}
