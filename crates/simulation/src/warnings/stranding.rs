//! Warns of a job that strands GPUs.

use gresmap_slurm::Cluster;
use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::state::{ClusterState, IsolatedNode};

use super::warning::PlacementWarning;
use crate::stranded::{GpuProbe, find_cause_index, is_open_partition};

/// Checks `allocations`, which were predicted for `state`.
pub(super) fn check_stranded_gpus(
    allocations: &[NodeAllocation],
    state: &ClusterState,
    cluster: &Cluster,
) -> Option<PlacementWarning> {
    let probe = GpuProbe::new(cluster);
    let mut previous: Option<(&NodeAllocation, Vec<usize>)> = None;
    for allocation in allocations {
        let node_id = allocation.node;
        let usage = state.node_usage(node_id);
        if usage.count_idle_gpus(cluster.node(node_id)) == 0 {
            continue;
        }
        let partitions: Vec<usize> = cluster
            .slurm_conf
            .list_node_partitions(node_id)
            .filter(|partition| is_open_partition(partition))
            .map(|partition| partition.index)
            .collect();
        if let Some((other, other_partitions)) = &previous
            && *other_partitions == partitions
            && is_equivalent(allocation, other, state)
        {
            continue;
        }
        let mut node = IsolatedNode::new(node_id, usage, cluster);
        let held = node.start_job(allocation.clone(), cluster);
        if let Some(stranding) = probe.find_stranding(&node, &partitions) {
            node.end_job(held, cluster);
            let before = probe.find_stranding(&node, &partitions);
            let previous_count = before.map_or(0, |before| before.gpu_count);
            let own_allocations = std::iter::once(allocation);
            if find_cause_index(&stranding, previous_count, own_allocations, cluster).is_some() {
                return Some(PlacementWarning::StrandedGpus {
                    node: node_id,
                    gpu_count: stranding.gpu_count,
                    shortage: stranding.shortage,
                });
            }
        }
        previous = Some((allocation, partitions));
    }
    None
}

/// Whether both hold the same resources on nodes of the same class and usage.
fn is_equivalent(first: &NodeAllocation, second: &NodeAllocation, state: &ClusterState) -> bool {
    std::ptr::eq(state.node_usage(first.node), state.node_usage(second.node))
        && first.cores == second.cores
        && first.memory_mb == second.memory_mb
        && first.gres == second.gres
}
