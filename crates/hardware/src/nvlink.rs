//! Infers the NVLink topology from the topology matrix.

use crate::gpu::SmiIndex;
use crate::link::Device;
use crate::machine::Machine;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NvLinkTopology {
    /// Each linked pair of GPUs, lower index first, with its lane count. The list is sorted, and
    /// is empty on a machine that has only PCIe.
    Direct(Vec<(SmiIndex, SmiIndex, u32)>),
    /// Every GPU has this many lanes to the NVSwitches.
    Switched(u32),
}

impl NvLinkTopology {
    /// The number of lanes that connect the two GPUs directly, which is 0 behind a switch.
    pub fn lane_count_between(&self, first: SmiIndex, second: SmiIndex) -> u32 {
        let Self::Direct(links) = self else {
            return 0;
        };
        let pair = (first.min(second), first.max(second));
        let Ok(index) = links.binary_search_by_key(&pair, |&(low, high, _)| (low, high)) else {
            return 0;
        };
        let (_, _, lane_count) = links[index];
        lane_count
    }
}

impl Machine {
    /// Returns `None` unless the matrix covers every pair of GPUs.
    pub fn infer_nvlink_topology(&self) -> Option<NvLinkTopology> {
        let gpu_count = self.gpus.len() as u32;
        let mut links = Vec::new();
        for first in (0..gpu_count).map(SmiIndex) {
            for second in (first.0 + 1..gpu_count).map(SmiIndex) {
                let link = self.link_type(Device::Gpu(first), Device::Gpu(second))?;
                if link.lane_count() > 0 {
                    links.push((first, second, link.lane_count()));
                }
            }
        }
        // The matrix does not list switches. They show as a uniform full mesh that would need more
        // lanes than a GPU has.
        if let Some(&(_, _, lane_count)) = links.first()
            && gpu_count > 2
            && lane_count > 1
            && links.len() as u32 == gpu_count * (gpu_count - 1) / 2
            && links.iter().all(|&(_, _, count)| count == lane_count)
            && lane_count * (gpu_count - 1) > self.max_lanes_per_gpu()
        {
            return Some(NvLinkTopology::Switched(lane_count));
        }
        Some(NvLinkTopology::Direct(links))
    }

    fn max_lanes_per_gpu(&self) -> u32 {
        match self.gpus.first().and_then(|gpu| gpu.name.as_deref()) {
            Some(name) if name.contains("V100") => 6,
            Some(name) if name.contains("A100") => 12,
            _ => 18,
        }
    }
}
