//! The devices and cells of the topology matrix.

use std::fmt;

use crate::gpu::SmiIndex;

/// A row or column of the topology matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Gpu(SmiIndex),
    /// An index into [`crate::Machine::nics`].
    Nic(usize),
}

/// The connection between two devices: one cell of the topology matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LinkType {
    SameDevice,
    /// A bonded set of this many lanes.
    NvLink(u32),
    /// Through at most one PCIe switch.
    Pix,
    /// Through several PCIe switches.
    Pxb,
    /// Through a PCIe host bridge.
    Phb,
    /// Between host bridges of one NUMA node.
    Node,
    /// Between NUMA nodes.
    Sys,
    /// What old drivers print for `SYS`.
    Soc,
    /// Grace's chip-to-chip link.
    C2c,
    /// AMD's direct link.
    Xgmi,
    /// AMD's label for any path through PCIe.
    Pcie,
}

impl LinkType {
    /// The label of every type except [`Self::NvLink`].
    pub(crate) const LABELS: [(&str, Self); 10] = [
        ("X", Self::SameDevice),
        ("PIX", Self::Pix),
        ("PXB", Self::Pxb),
        ("PHB", Self::Phb),
        ("NODE", Self::Node),
        ("SYS", Self::Sys),
        ("SOC", Self::Soc),
        ("C2C", Self::C2c),
        ("XGMI", Self::Xgmi),
        ("PCIE", Self::Pcie),
    ];

    /// The number of lanes of a direct link, or 0. AMD's tables give no count, so XGMI has 1.
    pub fn lane_count(self) -> u32 {
        match self {
            Self::NvLink(lane_count) => lane_count,
            Self::Xgmi => 1,
            _ => 0,
        }
    }
}

impl fmt::Display for LinkType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::NvLink(lane_count) = self {
            return write!(formatter, "NV{lane_count}");
        }
        let entry = Self::LABELS.iter().find(|(_, link)| link == self);
        formatter.write_str(entry.map_or("", |(label, _)| label))
    }
}
