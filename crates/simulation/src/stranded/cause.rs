//! Attributes the stranded GPUs of a node to one of its jobs, or to the partition's defaults.

use gresmap_slurm::Cluster;
use gresmap_slurm::job::NodeAllocation;

use super::probe::{Shortage, Stranding};
use crate::timeline::RunningJob;
use crate::usage::count_held_gpus;

#[derive(Clone, Copy, Debug)]
pub enum Cause<'a> {
    /// The node has as many stranded GPUs without its jobs.
    Defaults,
    Job {
        /// `None` for usage that none of the pasted jobs accounts for.
        job: Option<&'a RunningJob>,
        allocation: &'a NodeAllocation,
    },
}

/// Returns the index of the one of `allocations` that causes `stranding`, if any does. Without
/// them, their node has `previous_gpu_count` stranded GPUs.
///
/// It is the one whose share of the scarce resource most exceeds its share of the GPUs. It is a
/// cause if more GPUs are stranded than before, or if it has an excess and no GPU is usable.
pub(crate) fn find_cause_index<'a>(
    stranding: &Stranding,
    previous_gpu_count: u64,
    allocations: impl Iterator<Item = &'a NodeAllocation>,
    cluster: &Cluster,
) -> Option<usize> {
    let (index, excess) = allocations
        .map(|allocation| compute_excess(allocation, stranding.shortage, cluster))
        .enumerate()
        .max_by(|(_, left), (_, right)| left.total_cmp(right))?;
    let exhausts_node = excess > 0.0 && stranding.usable_gpu_count == 0;
    (stranding.gpu_count > previous_gpu_count || exhausts_node).then_some(index)
}

fn compute_excess(allocation: &NodeAllocation, shortage: Shortage, cluster: &Cluster) -> f64 {
    let node = cluster.node(allocation.node);
    let compute_share = |amount: u64, total: u64| amount as f64 / total.max(1) as f64;
    let resource_share = if shortage == Shortage::Memory {
        compute_share(allocation.memory_mb, node.definition.usable_memory_mb())
    } else {
        let core_count = node.class.registration.shape.core_count();
        compute_share(allocation.cores.len() as u64, core_count.into())
    };
    let gpu_count = count_held_gpus(allocation, cluster);
    resource_share - compute_share(gpu_count, node.definition.gres_count("gpu"))
}
