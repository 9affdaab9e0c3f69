//! Spreads a per-job total of devices over the job's nodes.

use std::iter::once;

use super::per_job_local::{compute_target_count, select_local_devices};
use super::selection::DeviceSelection;
use super::selector::SocketAffinity;

/// Selects `total_count` devices for the GRES request at `request_index`, in two passes. In the
/// first, each node takes devices that are local to its cores, and leaves one for each later node.
/// In the second, the rest comes from any socket. Returns false if there are too few and the
/// release detects that.
pub fn select_job_total(
    selections: &mut [DeviceSelection],
    request_index: usize,
    total_count: u64,
) -> bool {
    let mut selected_count = 0;
    let mut later_node_count = selections.len() as u64;
    let mut are_all_nodes_preselected = true;
    for selection in selections.iter_mut() {
        later_node_count -= 1;
        let max_count = total_count.saturating_sub(selected_count + later_node_count);
        let planned_count = selection.target.planned_device_counts[request_index];
        let target_count =
            compute_target_count(selection.job, selection.target, max_count, planned_count);
        if !selection.select_required_devices(target_count) {
            return false;
        }
        are_all_nodes_preselected &= select_local_devices(selection, max_count, target_count);
        selected_count += selection.selected_count();
    }
    // Slurm then assumes that the job has all of its GPUs.
    if are_all_nodes_preselected {
        return true;
    }

    for selection in selections {
        let ends_search =
            selection.selector.is_none() && selection.job.features.untracked_node_ends_search;
        if selected_count >= total_count || ends_search {
            return true;
        }
        let other_nodes_count = selected_count - selection.selected_count();
        select_from_any_socket(selection, total_count - other_nodes_count);
        selected_count = other_nodes_count + selection.selected_count();
    }
    selected_count >= total_count
}

/// The second pass on one node: selects devices until the node has `total_count`.
fn select_from_any_socket(selection: &mut DeviceSelection, total_count: u64) {
    let Some(selector) = &mut selection.selector else {
        return;
    };
    let job = selection.job;
    let mut sockets: Vec<SocketAffinity> = selection.target.sockets().collect();
    if job.enforces_binding && job.features.binding_limits_job_gpus {
        sockets = selection.target.local_sockets().collect();
    }
    if job.features.distributes_gpus_by_cores {
        selector.recompute_scores();
        for affinity in sockets.into_iter().chain([SocketAffinity::AllSockets]) {
            selector.select_by_ranking(affinity, selector.count_missing(total_count));
        }
    } else {
        let affinities: Vec<_> = once(SocketAffinity::AllSockets).chain(sockets).collect();
        let lowest_device = selector.selected_devices().iter().copied().min();
        selector.select_most_linked(&affinities, total_count, lowest_device.as_slice());
        selector.select_most_linked(&affinities, total_count, &[]);
    }
}
