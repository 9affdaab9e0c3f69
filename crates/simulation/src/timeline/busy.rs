//! The resources of a `busy` command, which must all exist and be free.

use std::sync::Arc;

use gresmap_base::IdSet;
use gresmap_slurm::job::{JobOwner, NodeAllocation};
use gresmap_slurm::scontrol::GresUsage;
use gresmap_slurm::state::{ExternalAllocation, NodeUsage};
use gresmap_slurm::{CoreIndex, GpuIndex, Node, NodeId};

/// Why a `busy` command cannot hold its resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BusyError {
    #[error("`busy` needs `gpus=`, `cores=` or `mem=`.")]
    NoResources,
    #[error("That node has no GPU with IDX {0}.")]
    UnknownGpu(GpuIndex),
    #[error("That node has no core {0}.")]
    UnknownCore(CoreIndex),
    #[error("GPU IDX {0} is already allocated.")]
    GpuInUse(GpuIndex),
    #[error("Core {0} is already allocated, reserved or drained.")]
    CoreInUse(CoreIndex),
    #[error("That node has only {free_mb} MB of free memory.")]
    InsufficientMemory { free_mb: u64 },
    /// The node's GPUs have no device files, so only their count is tracked.
    #[error("That node has fewer free GPUs than `gpus=` lists.")]
    InsufficientGpus,
}

#[derive(Default)]
pub(super) struct BusyResources {
    pub node: NodeId,
    pub gpus: IdSet<GpuIndex>,
    pub cores: IdSet<CoreIndex>,
    pub memory_mb: u64,
}

impl BusyResources {
    /// Checks the GPUs and cores against `node` and its current `usage`.
    pub fn check_available(&self, node: Node, usage: &NodeUsage) -> Result<(), BusyError> {
        if self.gpus.is_empty() && self.cores.is_empty() && self.memory_mb == 0 {
            return Err(BusyError::NoResources);
        }
        let registration = &node.class.registration;
        let gpu_count = match registration.gpus().len() {
            0 => node.definition.gres_count("gpu"),
            device_count => device_count as u64,
        };
        for gpu in self.gpus.iter() {
            if u64::from(gpu.0) >= gpu_count {
                return Err(BusyError::UnknownGpu(gpu));
            }
            if usage.is_gpu_in_use(node, gpu) {
                return Err(BusyError::GpuInUse(gpu));
            }
        }
        for core in self.cores.iter() {
            if core.0 >= registration.shape.core_count() {
                return Err(BusyError::UnknownCore(core));
            }
            if usage.is_core_in_use(core) {
                return Err(BusyError::CoreInUse(core));
            }
        }
        Ok(())
    }

    /// Checks that `allocation`, which has only what was free, has all the memory and GPUs.
    pub fn check_allocated(&self, allocation: &NodeAllocation) -> Result<(), BusyError> {
        if allocation.memory_mb < self.memory_mb {
            let free_mb = allocation.memory_mb;
            return Err(BusyError::InsufficientMemory { free_mb });
        }
        let gpu_count: u64 = allocation.gres.iter().map(|gres| gres.count).sum();
        if gpu_count < self.gpus.len() as u64 {
            return Err(BusyError::InsufficientGpus);
        }
        Ok(())
    }

    pub fn to_external_allocation(&self) -> ExternalAllocation {
        let indexes: IdSet<u32> = self.gpus.iter().map(|gpu| gpu.0).collect();
        let gres = (!indexes.is_empty()).then(|| GresUsage::from_gpu_indexes(&indexes));
        ExternalAllocation {
            node_index: self.node,
            owner: Arc::new(JobOwner::unknown()),
            cores: self.cores.clone(),
            memory_mb: self.memory_mb,
            gres: Vec::from_iter(gres),
            ..ExternalAllocation::default()
        }
    }
}
