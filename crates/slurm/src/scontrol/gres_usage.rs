//! The lists of allocated GRES in scontrol's output: `gpu:a100:2(IDX:0,2),shard:3(0/4,3/4)`.

use std::fmt;

use gresmap_base::IdSet;
use itertools::Itertools;

use crate::config::parse_gres_count;

/// One item of a list of allocated GRES. `Display` gives a form that parses to the same value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GresUsage {
    pub name: String,
    pub count: u64,
    /// The allocated amount of each device. Empty if the item does not list devices.
    pub device_counts: Vec<DeviceCount>,
}

/// The allocated amount of one device: 1 for a whole device, or a number of shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceCount {
    pub index: u32,
    pub count: u64,
}

impl GresUsage {
    /// Returns the usage of the whole GPUs with these `indexes`.
    pub fn from_gpu_indexes(indexes: &IdSet<u32>) -> Self {
        Self {
            name: "gpu".to_owned(),
            count: indexes.len() as u64,
            device_counts: list_whole_devices(indexes),
        }
    }

    /// Returns the amount that the item lists for the device with `device_index`.
    pub fn get_device_count(&self, device_index: u32) -> Option<u64> {
        let device = self
            .device_counts
            .iter()
            .find(|device| device.index == device_index)?;
        Some(device.count)
    }

    /// Returns the items of `list` whose count is positive.
    pub(super) fn parse_list(list: &str) -> Vec<Self> {
        split_gres_items(list)
            .map(Self::parse_item)
            .filter(|usage| usage.count > 0)
            .collect()
    }

    /// Parses `name[:type][:count][(details)]`.
    fn parse_item(item: &str) -> Self {
        let (head, details) = match item.rsplit_once('(') {
            Some((head, details)) if item.ends_with(')') => (head, details.trim_end_matches(')')),
            _ => (item, ""),
        };
        let device_counts = parse_device_counts(details);
        let count_text = details.strip_prefix("CNT:").or(head.rsplit(':').next());
        Self {
            name: head.split(':').next().unwrap_or(head).to_owned(),
            count: count_text
                .and_then(parse_gres_count)
                .unwrap_or(device_counts.len() as u64),
            device_counts,
        }
    }
}

impl fmt::Display for GresUsage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.name, self.count)?;
        if self.device_counts.is_empty() {
            return Ok(());
        }
        if self.device_counts.iter().all(|device| device.count == 1) {
            let indexes = self.device_counts.iter().map(|device| device.index);
            write!(formatter, "(IDX:{})", indexes.format(","))
        } else {
            let counts = self
                .device_counts
                .iter()
                .map(|device| format!("{}/", device.count));
            write!(formatter, "({})", counts.format(","))
        }
    }
}

fn list_whole_devices(indexes: &IdSet<u32>) -> Vec<DeviceCount> {
    indexes
        .iter()
        .map(|index| DeviceCount { index, count: 1 })
        .collect()
}

/// Parses whole devices (`IDX:0,2`), or the allocated and total shares of each device (`0/4,3/4`).
fn parse_device_counts(details: &str) -> Vec<DeviceCount> {
    if let Some(list) = details.strip_prefix("IDX:") {
        return list_whole_devices(&IdSet::parse(list).unwrap_or_default());
    }
    let mut device_counts = Vec::new();
    for (index, fraction) in (0..).zip(details.split(',')) {
        if let Some((allocated, _)) = fraction.split_once('/')
            && let Ok(count) = allocated.parse::<u32>()
        {
            device_counts.push(DeviceCount {
                index,
                count: count.into(),
            });
        }
    }
    device_counts
}

/// Splits a GRES `list` at the commas that are outside parentheses.
pub fn split_gres_items(list: &str) -> impl Iterator<Item = &str> {
    let mut is_in_parentheses = false;
    list.split(move |c| {
        match c {
            '(' => is_in_parentheses = true,
            ')' => is_in_parentheses = false,
            _ => {}
        }
        c == ',' && !is_in_parentheses
    })
}
