//! Classifies the NVLink or XGMI connections of a node by how they are drawn.

use gresmap_hardware::{Machine, NvLinkTopology, SmiIndex};
use gresmap_slurm::NodeClass;
use itertools::Itertools;

use crate::map::registered_gpus::find_link_matrix;

/// With more linked pairs than this, their curves would obscure each other.
const MAX_DRAWN_PAIRS: usize = 128;
/// A full mesh of fewer GPUs is drawn link by link.
const MIN_MESH_GPU_COUNT: usize = 5;

pub enum Interconnect {
    /// Links that are drawn individually. The list is empty on a node with only PCIe.
    Links(Vec<GpuLink>),
    /// Every GPU has `link_count` links to the NVSwitches.
    Switched { link_count: u32 },
    /// Every pair of GPUs has `link_count` links.
    FullMesh { link_count: u32 },
    /// Irregular links that are too many to draw.
    TooManyPairs { pair_count: usize },
}

/// The direct links between two GPUs, which are given by their card numbers.
#[derive(Clone, Copy)]
pub struct GpuLink {
    pub from: SmiIndex,
    pub to: SmiIndex,
    pub link_count: u32,
}

impl Interconnect {
    pub(super) fn from_hardware(machine: &Machine) -> Self {
        match machine.infer_nvlink_topology() {
            None => Self::Links(Vec::new()),
            Some(NvLinkTopology::Switched(link_count)) => Self::Switched { link_count },
            Some(NvLinkTopology::Direct(links)) => {
                let links = links.into_iter().map(|(from, to, link_count)| GpuLink {
                    from,
                    to,
                    link_count,
                });
                Self::from_links(links.collect(), machine.gpus.len())
            }
        }
    }

    pub(super) fn from_configuration(class: &NodeClass) -> Self {
        let gpu_count = class.registration.gpus().len();
        if gpu_count > Machine::MAX_DEVICES {
            return Self::Links(Vec::new());
        }
        let mut links = Vec::new();
        for (from, row) in (0..).zip(find_link_matrix(class).unwrap_or_default()) {
            for (to, &link_count) in (0..).zip(row) {
                if from < to && link_count > 0 {
                    links.push(GpuLink {
                        from: SmiIndex(from),
                        to: SmiIndex(to),
                        link_count: link_count as u32,
                    });
                }
            }
        }
        Self::from_links(links, gpu_count)
    }

    fn from_links(links: Vec<GpuLink>, gpu_count: usize) -> Self {
        let pair_count = links.len();
        if gpu_count >= MIN_MESH_GPU_COUNT
            && pair_count * 2 == gpu_count * (gpu_count - 1)
            && let Ok(link_count) = links.iter().map(|link| link.link_count).all_equal_value()
        {
            return Self::FullMesh { link_count };
        }
        if pair_count > MAX_DRAWN_PAIRS {
            return Self::TooManyPairs { pair_count };
        }
        Self::Links(links)
    }
}

impl GpuLink {
    /// Returns the other end of the link, or `None` if `gpu` is neither end.
    pub fn find_peer(self, gpu: SmiIndex) -> Option<SmiIndex> {
        if gpu == self.from {
            Some(self.to)
        } else if gpu == self.to {
            Some(self.from)
        } else {
            None
        }
    }
}
