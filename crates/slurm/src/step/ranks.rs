//! The node of each rank of a step, by the first level of `--distribution`.

use std::iter::repeat_n;

use super::request::StepRequest;
use crate::config::MemorySpec;

/// Whether consecutive ranks of `step` are on different nodes.
pub(super) fn is_cyclic_over_nodes(step: &StepRequest, task_count: u64, node_count: usize) -> bool {
    let distribution = step.distribution;
    // srun leaves the default to slurmctld if the step has no amount of memory.
    let lacks_memory = step.memory == Some(MemorySpec::WholeNode) || step.memory_per_gpu.is_some();
    distribution.plane_size.is_some()
        || distribution
            .is_cyclic_over_nodes
            .unwrap_or(task_count <= node_count as u64 && !lacks_memory)
}

/// Returns the index into `capacities` of each rank's node. Once every node is at its capacity,
/// the remaining tasks are distributed round-robin.
pub(super) fn distribute_ranks(
    step: &StepRequest,
    capacities: &[u64],
    task_count: u64,
    packs_nodes: bool,
) -> Vec<usize> {
    let distribution = step.distribution;
    let is_cyclic = is_cyclic_over_nodes(step, task_count, capacities.len());

    let mut node_indexes = Vec::new();
    let mut free_slots = match distribution.plane_size {
        Some(plane_size) => count_plane_tasks(capacities, task_count, plane_size.into()),
        None => capacities.to_vec(),
    };
    let mut remaining_tasks = task_count;
    let mut tasks_per_round = u64::from(distribution.plane_size.unwrap_or(1));
    while remaining_tasks > 0 {
        let is_overcommitted = free_slots.iter().all(|&slot_count| slot_count == 0);
        for (node_index, slot_count) in free_slots.iter_mut().enumerate() {
            let max_tasks = if is_overcommitted {
                1
            } else {
                tasks_per_round.min(*slot_count)
            };
            let assigned_tasks = max_tasks.min(remaining_tasks);
            node_indexes.extend(repeat_n(node_index, assigned_tasks as usize));
            *slot_count = slot_count.saturating_sub(assigned_tasks);
            remaining_tasks -= assigned_tasks;
        }
        // Packing starts once every node has a task.
        if packs_nodes && !is_cyclic {
            tasks_per_round = u64::MAX;
        }
    }
    if !is_cyclic {
        node_indexes.sort();
    }
    node_indexes
}

/// Returns the task counts of a plane distribution: one task for each node, and then rounds that
/// fill a plane on each. Quirk: after a round in which no node took a task and kept a free slot,
/// `capacities` no longer apply.
fn count_plane_tasks(capacities: &[u64], task_count: u64, plane_size: u64) -> Vec<u64> {
    let mut counts: Vec<u64> = (0..capacities.len() as u64)
        .map(|index| u64::from(index < task_count))
        .collect();
    let mut remaining_tasks = task_count.saturating_sub(capacities.len() as u64);
    let mut round_size = plane_size - 1;
    let mut is_limited = true;
    while remaining_tasks > 0 {
        let mut has_kept_slot = false;
        for (count, &capacity) in counts.iter_mut().zip(capacities) {
            let free_slots = capacity.saturating_sub(*count);
            let mut added_count = round_size.min(remaining_tasks);
            if is_limited {
                added_count = added_count.min(free_slots);
            }
            has_kept_slot |= added_count > 0 && free_slots > 1;
            *count += added_count;
            remaining_tasks -= added_count;
        }
        is_limited &= has_kept_slot;
        round_size = plane_size;
    }
    counts
}
