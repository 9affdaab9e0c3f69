//! The resources that a job holds.

use std::sync::Arc;

use gresmap_base::IdSet;

use super::owner::JobOwner;
use super::sharing::JobSharing;
use crate::config::is_shared_gres;
use crate::{Cluster, CoreIndex, GpuIndex, Node, NodeId};

/// The resources that a job holds on one node.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeAllocation {
    pub node: NodeId,
    pub owner: Arc<JobOwner>,
    /// An index into the partitions of slurm.conf.
    pub partition_index: usize,
    pub sharing: JobSharing,
    pub cores: IdSet<CoreIndex>,
    /// Less than the thread count of `cores` only under `CR_CPU`.
    pub cpu_count: u64,
    pub memory_mb: u64,
    pub gres: Vec<GresAllocation>,
    /// `GRES` of `scontrol -d show job`.
    pub gres_text: String,
}

/// The amount of one GRES type that a job holds on one node.
#[derive(Clone, Debug, PartialEq)]
pub struct GresAllocation {
    /// An index into the node's registered GRES.
    pub gres_index: usize,
    pub gres_type: Option<String>,
    pub count: u64,
    /// Empty for a GRES without device files.
    pub devices: Vec<DeviceAllocation>,
}

/// The amount of one device that a job holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceAllocation {
    pub device: GpuIndex,
    /// 1, or the number of shards or MPS shares.
    pub count: u64,
}

impl GresAllocation {
    /// Merges consecutive allocations of one GRES into one without a type.
    pub(crate) fn merge_types(allocations: &[Self]) -> Vec<Self> {
        allocations
            .chunk_by(|left, right| left.gres_index == right.gres_index)
            .map(|group| Self {
                gres_index: group[0].gres_index,
                gres_type: None,
                count: group.iter().map(|allocation| allocation.count).sum(),
                devices: group
                    .iter()
                    .flat_map(|allocation| allocation.devices.iter().copied())
                    .collect(),
            })
            .collect()
    }
}

impl NodeAllocation {
    pub(crate) fn has_mps(&self, cluster: &Cluster) -> bool {
        let node_gres = &cluster.node(self.node).class.registration.gres;
        (self.gres.iter()).any(|allocation| node_gres[allocation.gres_index].name == "mps")
    }

    /// The cores that the job keeps from other jobs in its row. With whole nodes, those include the
    /// cores that `--core-spec` leaves idle.
    pub(crate) fn list_row_cores(&self, node: Node) -> IdSet<CoreIndex> {
        if !self.sharing.takes_whole_nodes {
            return self.cores.clone();
        }
        let cores = (0..node.class.registration.shape.core_count()).map(CoreIndex);
        let reserved_cores = &node.definition.reserved_cores;
        cores
            .filter(|&core| self.cores.contains(core) || !reserved_cores.contains(core))
            .collect()
    }

    /// `CPU_IDs` of `scontrol -d show job`: Slurm's ids for every thread of the allocated cores.
    pub fn cpu_ids(&self, cluster: &Cluster) -> IdSet<u32> {
        let shape = cluster.node(self.node).class.registration.shape;
        let threads_per_core = shape.threads_per_core;
        self.cores
            .iter()
            .flat_map(|core| core.0 * threads_per_core..(core.0 + 1) * threads_per_core)
            .collect()
    }

    /// The GPUs that the job holds, whole or as shards or MPS shares.
    pub fn gpu_indexes(&self, cluster: &Cluster) -> IdSet<GpuIndex> {
        let node_gres = &cluster.node(self.node).class.registration.gres;
        self.gres
            .iter()
            .filter(|allocation| {
                let name = &node_gres[allocation.gres_index].name;
                name == "gpu" || is_shared_gres(name)
            })
            .flat_map(|allocation| &allocation.devices)
            .map(|allocation| allocation.device)
            .collect()
    }
}
