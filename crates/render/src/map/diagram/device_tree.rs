//! The PCIe trees as they are drawn: each GPU has a column, and a NIC is listed in a bridge.

use gresmap_hardware::{Device, PcieBridge, PcieTree, SmiIndex};

/// The devices directly below a NUMA domain or a bridge.
#[derive(Clone, Default)]
pub struct DeviceGroup {
    /// It includes the NICs behind those bridges that have no GPU.
    pub nics: Vec<usize>,
    pub trees: Vec<DeviceTree>,
}

/// A tree that has at least one GPU.
#[derive(Clone)]
pub enum DeviceTree {
    /// By card number.
    Gpu(SmiIndex),
    Bridge(Bridge),
}

#[derive(Clone)]
pub struct Bridge {
    pub kind: PcieBridge,
    /// It stands for the same bridge as one in an earlier row.
    pub is_continued: bool,
    pub devices: DeviceGroup,
}

impl DeviceGroup {
    pub(super) fn from_pcie_trees(pcie_trees: &[PcieTree]) -> Self {
        let mut group = Self::default();
        for tree in pcie_trees {
            match tree {
                PcieTree::Leaf(Device::Gpu(index)) => group.trees.push(DeviceTree::Gpu(*index)),
                PcieTree::Leaf(Device::Nic(index)) => group.nics.push(*index),
                PcieTree::Branch(kind, children) => {
                    let devices = Self::from_pcie_trees(children);
                    if devices.trees.is_empty() {
                        group.nics.extend(devices.nics);
                        continue;
                    }
                    group.trees.push(DeviceTree::Bridge(Bridge {
                        kind: *kind,
                        is_continued: false,
                        devices,
                    }));
                }
            }
        }
        group
    }

    pub fn count_gpus(&self) -> i32 {
        self.trees.iter().map(DeviceTree::count_gpus).sum()
    }

    /// Splits the group into one or more of at most `max_gpu_count` GPUs. The first has the NICs.
    pub fn split(&self, max_gpu_count: i32) -> Vec<Self> {
        let mut parts = Vec::new();
        let mut part = Self {
            nics: self.nics.clone(),
            trees: Vec::new(),
        };
        for tree in self.trees.iter().flat_map(|tree| tree.split(max_gpu_count)) {
            if !part.trees.is_empty() && part.count_gpus() + tree.count_gpus() > max_gpu_count {
                parts.push(std::mem::take(&mut part));
            }
            part.trees.push(tree);
        }
        parts.push(part);
        parts
    }
}

impl DeviceTree {
    pub fn count_gpus(&self) -> i32 {
        match self {
            Self::Gpu(_) => 1,
            Self::Bridge(bridge) => bridge.devices.count_gpus(),
        }
    }

    fn split(&self, max_gpu_count: i32) -> Vec<Self> {
        let Self::Bridge(bridge) = self else {
            return vec![self.clone()];
        };
        let parts = bridge.devices.split(max_gpu_count).into_iter().enumerate();
        let bridges = parts.map(|(index, devices)| Bridge {
            kind: bridge.kind,
            is_continued: index > 0,
            devices,
        });
        bridges.map(Self::Bridge).collect()
    }
}
