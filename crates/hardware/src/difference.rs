//! Compares the hardware of two machines.

use std::iter::zip;

use gresmap_base::format_count;
use itertools::Itertools;

use crate::gpu::{Gpu, MigDevice, SmiIndex};
use crate::link::{Device, LinkType};
use crate::machine::Machine;
use crate::merge::{is_memory_within_tolerance, is_same_amd_model};
use crate::numbering::CoreNumbering;

/// One property of two machines, each described in a phrase such as "4 GPUs".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MachineDifference {
    pub actual: String,
    pub expected: String,
}

/// Describes one property of a machine, or returns `None` if the input does not give it.
type PropertyFormatter<'a> = &'a dyn Fn(&Machine) -> Option<String>;

impl Machine {
    /// Whether the two machines have the same hardware, as far as their output shows. Their NVLink
    /// domains may differ.
    pub fn is_equivalent_to(&self, other: &Self) -> bool {
        is_same_memory(self.memory_mb, other.memory_mb)
            && is_same_memory(self.numa_memory_mb, other.numa_memory_mb)
            && self.topology_matrix == other.topology_matrix
            && self.nics == other.nics
            && self.list_nic_files() == other.list_nic_files()
            && self.plan == other.plan
            && self.cpu_info == other.cpu_info
            && self.gpus.len() == other.gpus.len()
            && zip(&self.gpus, &other.gpus).all(|(first, second)| is_same_gpu(first, second))
            && self.mig_minor_overrides == other.mig_minor_overrides
            && self.check_gpu_list() == other.check_gpu_list()
    }

    /// Describes each property that is known for both machines and differs, the most significant
    /// first.
    pub fn list_differences(&self, expected: &Self) -> Vec<MachineDifference> {
        let is_memory_equal = is_same_memory(self.memory_mb, expected.memory_mb);
        let formatters: [PropertyFormatter; _] = [
            &format_gpu_count,
            &|machine| format_gpu_names(machine).filter(|_| !has_same_amd_model(self, expected)),
            &format_cpu_count,
            &format_numa_node_count,
            &|machine| format_first_differing_link(machine, self, expected),
            &format_gpu_numa_nodes,
            &format_minor_numbers,
            &|machine| match machine.memory_mb {
                Some(memory_mb) if !is_memory_equal => Some(format!("{memory_mb} MB of memory")),
                _ => None,
            },
        ];
        formatters
            .into_iter()
            .filter_map(|format_property| {
                Some(MachineDifference {
                    actual: format_property(self)?,
                    expected: format_property(expected)?,
                })
            })
            .filter(|difference| difference.actual != difference.expected)
            .collect()
    }
}

fn is_same_memory(first_mb: Option<u64>, second_mb: Option<u64>) -> bool {
    match (first_mb, second_mb) {
        (Some(first_mb), Some(second_mb)) => is_memory_within_tolerance(first_mb, second_mb),
        _ => first_mb == second_mb,
    }
}

/// Compares everything but the UUIDs, which differ between identical machines.
fn is_same_gpu(first: &Gpu, second: &Gpu) -> bool {
    let Gpu {
        vendor,
        name,
        minor,
        bus_id,
        cpu_affinity,
        numa_affinity,
        memory_numa_node,
        mig_devices,
        planned_mode,
        uuid: _,
    } = first;
    *vendor == second.vendor
        && *name == second.name
        && *minor == second.minor
        && *bus_id == second.bus_id
        && *cpu_affinity == second.cpu_affinity
        && *numa_affinity == second.numa_affinity
        && *memory_numa_node == second.memory_numa_node
        && *planned_mode == second.planned_mode
        && mig_devices.len() == second.mig_devices.len()
        && zip(mig_devices, &second.mig_devices).all(|(first, second)| is_same_slice(first, second))
}

fn is_same_slice(first: &MigDevice, second: &MigDevice) -> bool {
    first.profile == second.profile
        && first.gpu_instance == second.gpu_instance
        && first.compute_instance == second.compute_instance
}

/// Returns `None` if `machine` has no GPU, or `get_value` returns `None` for any.
fn collect_gpu_values<'a, T>(
    machine: &'a Machine,
    get_value: fn(&'a Gpu) -> Option<T>,
) -> Option<Vec<T>> {
    if machine.gpus.is_empty() {
        return None;
    }
    machine.gpus.iter().map(get_value).collect()
}

fn format_gpu_count(machine: &Machine) -> Option<String> {
    if machine.gpus.is_empty() {
        return None;
    }
    Some(format_count(machine.gpus.len(), "GPU"))
}

fn format_gpu_names(machine: &Machine) -> Option<String> {
    let names = collect_gpu_values(machine, Gpu::full_name)?;
    Some(names.into_iter().dedup().join(" and "))
}

fn has_same_amd_model(first: &Machine, second: &Machine) -> bool {
    let mut pairs = zip(&first.gpus, &second.gpus);
    pairs.all(|(first, second)| match (&first.name, &second.name) {
        (Some(first), Some(second)) => is_same_amd_model(first, second),
        _ => false,
    })
}

fn format_cpu_count(machine: &Machine) -> Option<String> {
    let numbering = CoreNumbering::from_machine(machine, None).ok()?;
    Some(format_count(numbering.shape.cpu_count(), "CPU"))
}

fn format_numa_node_count(machine: &Machine) -> Option<String> {
    let numbering = CoreNumbering::from_machine(machine, None).ok()?;
    Some(format_count(numbering.numa_node_count?, "NUMA node"))
}

fn format_gpu_numa_nodes(machine: &Machine) -> Option<String> {
    // On Grace, the first node has the CPUs, and the others are the GPUs' memory.
    let affinities = collect_gpu_values(machine, |gpu| {
        match (&gpu.numa_affinity, gpu.memory_numa_node) {
            (Some(nodes), Some(_)) => Some(nodes.first()?.to_string()),
            (nodes, _) => Some(nodes.as_ref()?.to_string()),
        }
    })?;
    Some(format!(
        "GPUs on NUMA nodes {}",
        affinities.iter().join(" ")
    ))
}

fn format_minor_numbers(machine: &Machine) -> Option<String> {
    let minors = collect_gpu_values(machine, |gpu| gpu.minor)?;
    Some(format!("minor numbers {}", minors.iter().join(",")))
}

/// Describes the link of `machine` between the first two GPUs whose lane count differs between
/// `actual` and `expected`.
fn format_first_differing_link(
    machine: &Machine,
    actual: &Machine,
    expected: &Machine,
) -> Option<String> {
    for (first, _) in machine.indexed_gpus() {
        for (second, _) in machine.indexed_gpus() {
            if let Some(actual_link) = get_gpu_link(actual, first, second)
                && let Some(expected_link) = get_gpu_link(expected, first, second)
                && actual_link.lane_count() != expected_link.lane_count()
            {
                let link = get_gpu_link(machine, first, second)?;
                return Some(format!("{link} between GPU{first} and GPU{second}"));
            }
        }
    }
    None
}

fn get_gpu_link(machine: &Machine, first: SmiIndex, second: SmiIndex) -> Option<LinkType> {
    machine.link_type(Device::Gpu(first), Device::Gpu(second))
}
