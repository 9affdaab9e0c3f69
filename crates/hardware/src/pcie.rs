//! Infers the PCIe tree from the topology matrix.

use crate::gpu::SmiIndex;
use crate::link::{Device, LinkType};
use crate::machine::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PcieBridge {
    Host,
    /// Several PCIe switches, one behind another.
    MultipleSwitches,
    Switch,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PcieTree {
    Leaf(Device),
    Branch(PcieBridge, Vec<PcieTree>),
}

/// A tree under construction, with a flat list of its leaves.
struct Subtree {
    devices: Vec<Device>,
    tree: PcieTree,
}

impl PcieBridge {
    /// The matrix cell of two devices whose lowest common ancestor is this bridge.
    fn link_type(self) -> LinkType {
        match self {
            Self::Switch => LinkType::Pix,
            Self::MultipleSwitches => LinkType::Pxb,
            Self::Host => LinkType::Phb,
        }
    }
}

impl Machine {
    /// Returns the GPU that is nearest to NIC `nic_index` within its NUMA node. A tie goes to the
    /// lowest index.
    pub fn find_nearest_gpu_to_nic(&self, nic_index: usize) -> Option<SmiIndex> {
        let (_, nearest_gpu) = self
            .indexed_gpus()
            .filter_map(|(gpu, _)| {
                let link = self.link_type(Device::Nic(nic_index), Device::Gpu(gpu))?;
                Some((get_pcie_distance(link)?, gpu))
            })
            .min()?;
        Some(nearest_gpu)
    }

    /// Lists the NICs that are nearest to `gpu` within its NUMA node. There are several if they tie.
    pub fn list_nearest_nics(&self, gpu: SmiIndex) -> Vec<usize> {
        let get_distance =
            |nic| get_pcie_distance(self.link_type(Device::Nic(nic), Device::Gpu(gpu))?);
        let nics = 0..self.nics.len();
        let Some(min_distance) = nics.clone().filter_map(get_distance).min() else {
            return Vec::new();
        };
        nics.filter(|&nic| get_distance(nic) == Some(min_distance))
            .collect()
    }

    /// Builds the forest of bridges that connect `devices`. A bridge is included only if the matrix
    /// shows two devices that meet at it.
    pub fn build_pcie_trees(&self, devices: &[Device]) -> Vec<PcieTree> {
        let mut subtrees: Vec<Subtree> = devices
            .iter()
            .map(|&device| Subtree {
                devices: vec![device],
                tree: PcieTree::Leaf(device),
            })
            .collect();
        for bridge in [
            PcieBridge::Switch,
            PcieBridge::MultipleSwitches,
            PcieBridge::Host,
        ] {
            subtrees = self.join_subtrees(subtrees, bridge);
        }
        subtrees.into_iter().map(|subtree| subtree.tree).collect()
    }

    /// Puts each connected group of `subtrees` under one `bridge`.
    fn join_subtrees(&self, mut subtrees: Vec<Subtree>, bridge: PcieBridge) -> Vec<Subtree> {
        let mut joined = Vec::new();
        while !subtrees.is_empty() {
            let Subtree { mut devices, tree } = subtrees.remove(0);
            let mut children = vec![tree];
            while let Some(index) = subtrees
                .iter()
                .position(|other| self.has_link(&devices, &other.devices, bridge.link_type()))
            {
                let sibling = subtrees.remove(index);
                devices.extend(sibling.devices);
                children.push(sibling.tree);
            }
            let tree = if children.len() == 1 {
                children.remove(0)
            } else {
                PcieTree::Branch(bridge, children)
            };
            joined.push(Subtree { devices, tree });
        }
        joined
    }

    /// Whether `link` connects any of `sources` to any of `targets`.
    fn has_link(&self, sources: &[Device], targets: &[Device], link: LinkType) -> bool {
        itertools::iproduct!(sources, targets)
            .any(|(&source, &target)| self.link_type(source, target) == Some(link))
    }
}

/// Returns the level of the PCIe tree at which two devices meet. It is `None` across NUMA nodes,
/// and for an NVLink cell, which hides the PCIe path.
fn get_pcie_distance(link: LinkType) -> Option<u32> {
    match link {
        LinkType::Pix => Some(0),
        LinkType::Pxb => Some(1),
        LinkType::Phb => Some(2),
        LinkType::Node => Some(3),
        _ => None,
    }
}
