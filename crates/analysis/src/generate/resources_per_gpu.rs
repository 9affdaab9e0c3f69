//! The maximum cores and memory per GPU that leave no GPU stranded.

use gresmap_hardware::CpuShape;
use gresmap_slurm::config::NodeDefinition;

/// A node's allocatable resources, divided by its GPU count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResourcesPerGpu {
    pub core_count: u64,
    pub cpu_count: u64,
    /// `None` if the node's memory is unknown, or is less than 1 MB per GPU.
    pub memory_mb: Option<u64>,
}

impl ResourcesPerGpu {
    /// Excludes the cores and memory that `definition` reserves. Returns `None` if `gpu_count` is 0.
    pub fn compute(
        shape: CpuShape,
        memory_mb: Option<u64>,
        gpu_count: u64,
        definition: Option<&NodeDefinition>,
    ) -> Option<Self> {
        if gpu_count == 0 {
            return None;
        }
        let reserved_core_count = definition.map_or(0, |node| node.reserved_cores.len() as u64);
        let reserved_memory_mb = definition.map_or(0, |node| node.reserved_memory_mb);
        let core_count =
            u64::from(shape.core_count()).saturating_sub(reserved_core_count) / gpu_count;
        let memory_mb = memory_mb
            .map(|total_mb| total_mb.saturating_sub(reserved_memory_mb) / gpu_count)
            .filter(|&per_gpu_mb| per_gpu_mb > 0);
        Some(Self {
            core_count,
            cpu_count: core_count * u64::from(shape.threads_per_core),
            memory_mb,
        })
    }
}
