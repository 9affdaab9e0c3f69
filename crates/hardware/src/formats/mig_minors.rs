//! /proc/driver/nvidia-caps/mig-minors: the /dev/nvidia-caps minor number of every possible MIG
//! instance.

use gresmap_base::{Line, MAX_ID};

use crate::gpu::{MigCapability, MinorNumber};
use crate::machine::{Machine, MigMinor};

pub fn matches_line(line: &str) -> bool {
    line == "config 1" || parse_entry(line).is_some()
}

pub fn parse_output(lines: &[Line], machine: &mut Machine) {
    let overrides = lines
        .iter()
        .filter_map(|line| parse_entry(line.text))
        .filter(|entry| entry.capability.default_minor() != u64::from(entry.minor))
        .take(MAX_ID as usize)
        .collect();
    machine.mig_minor_overrides = Some(overrides);
}

/// Parses `gpu0/gi1/access 12` or `gpu0/gi1/ci0/access 13`.
pub fn parse_entry(line: &str) -> Option<MigMinor> {
    let (path, minor) = line.trim().strip_prefix("gpu")?.split_once("/access")?;
    let (gpu_minor, instances) = path.split_once("/gi")?;
    let (gpu_instance, compute_instance) = match instances.split_once("/ci") {
        Some((gpu_instance, id)) => (gpu_instance, Some(id.parse().ok()?)),
        None => (instances, None),
    };
    Some(MigMinor {
        capability: MigCapability {
            gpu_minor: MinorNumber(gpu_minor.parse().ok()?),
            gpu_instance: gpu_instance.parse().ok()?,
            compute_instance,
        },
        minor: minor.trim().parse().ok()?,
    })
}
