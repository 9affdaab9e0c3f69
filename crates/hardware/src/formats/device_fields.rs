//! The properties of a GPU that AMD's and Intel's tools print, in text, JSON and CSV alike.

use gresmap_base::IdSet;

use super::fields::{reject_placeholder, split_field};
use crate::gpu::{Gpu, MinorNumber};
use crate::pci_address::is_pci_address;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Property {
    Name,
    Address,
    RenderNode,
    NumaNode,
    CpuList,
}

impl Property {
    pub fn from_key(key: &str) -> Option<Self> {
        let key = key.trim_start_matches("(Topology) ").to_ascii_lowercase();
        Some(match key.replace('_', " ").as_str() {
            "card series" | "market name" | "device name" => Self::Name,
            "pci bus" | "bdf" | "gpu bdf" | "pci bdf address" => Self::Address,
            "render" | "drm device" => Self::RenderNode,
            "numa node" => Self::NumaNode,
            "local cpu list" => Self::CpuList,
            _ => return None,
        })
    }

    /// Stores `value` in `gpu`. Returns false if it is a placeholder or malformed.
    pub fn apply_value(self, value: &str, gpu: &mut Gpu) -> bool {
        let Some(value) = reject_placeholder(value) else {
            return false;
        };
        match self {
            Self::Name => store_value(&mut gpu.name, Some(value.to_owned())),
            Self::Address => {
                let address = is_pci_address(value).then(|| value.to_ascii_uppercase());
                store_value(&mut gpu.bus_id, address)
            }
            Self::RenderNode => store_value(&mut gpu.minor, parse_render_minor(value)),
            Self::NumaNode => store_value(&mut gpu.numa_affinity, IdSet::parse(value)),
            Self::CpuList => store_value(&mut gpu.cpu_affinity, IdSet::parse(value)),
        }
    }

    pub fn accepts_value(self, value: &str) -> bool {
        self.apply_value(value, &mut Gpu::default())
    }
}

fn store_value<T>(target: &mut Option<T>, value: Option<T>) -> bool {
    let is_valid = value.is_some();
    if is_valid {
        *target = value;
    }
    is_valid
}

/// Splits `Key: value`, or a line of indented JSON such as `"key": "value",`.
pub fn split_member(line: &str) -> Option<(&str, &str)> {
    let (key, value) = split_field(line)?;
    if !key.starts_with('"') {
        return Some((key, value));
    }
    let value = value.trim_end_matches(',');
    Some((key.trim_matches('"'), value.trim_matches('"')))
}

/// Parses text that ends like `renderD128`.
pub fn parse_render_minor(text: &str) -> Option<MinorNumber> {
    let (_, digits) = text.trim().rsplit_once("renderD")?;
    let minor: u16 = digits.parse().ok()?;
    Some(MinorNumber(minor.into()))
}
