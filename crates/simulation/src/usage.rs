//! Totals over the node allocations of a job.

use gresmap_slurm::Cluster;
use gresmap_slurm::job::NodeAllocation;

/// Counts the GPUs that `allocations` hold, whole or as shares.
pub fn count_gpus(allocations: &[NodeAllocation], cluster: &Cluster) -> usize {
    allocations
        .iter()
        .map(|allocation| allocation.gpu_indexes(cluster).len())
        .sum()
}

/// Counts the GPUs that `allocation` holds, whole or as shares, with those that have no device file.
pub fn count_held_gpus(allocation: &NodeAllocation, cluster: &Cluster) -> u64 {
    let node_gres = &cluster.node(allocation.node).class.registration.gres;
    let unindexed_count: u64 = (allocation.gres.iter())
        .filter(|held| held.devices.is_empty() && node_gres[held.gres_index].name == "gpu")
        .map(|held| held.count)
        .sum();
    allocation.gpu_indexes(cluster).len() as u64 + unindexed_count
}
