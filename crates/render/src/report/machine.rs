//! The report of `gresmap hardware`: one machine, as parsed from the input.

use gresmap_analysis::HardwareProfile;
use gresmap_hardware::{CoreNumbering, Device, Gpu};
use serde::Serialize;

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Machine<'a> {
    pub nodes: Option<String>,
    pub gpus: usize,
    /// The vendor's tool failed, so the machine may have more GPUs than `gpus`.
    pub tool_failed: bool,
    /// False if the output lists no GPU, or does not show whether it lists all.
    pub is_gpu_count_known: bool,
    pub nics: usize,
    pub nic_names: &'a [String],
    pub gpu_matrix: Option<Vec<Vec<Option<String>>>>,
    pub cpu_affinity: Vec<Option<String>>,
    pub numa_affinity: Vec<Option<String>>,
    pub product_names: Vec<Option<&'a str>>,
    pub minor_numbers: Vec<Option<u32>>,
    pub files: Vec<Option<String>>,
    pub bus_ids: Vec<Option<&'a str>>,
    pub mig_profiles: Vec<Vec<Option<&'a str>>>,
    pub sockets: Option<u32>,
    pub cores_per_socket: Option<u32>,
    pub threads_per_core: Option<u32>,
    pub numa_nodes: Option<u32>,
    /// Each NUMA node's id and CPUs, where the output lists them.
    pub numa_cpus: Vec<(u32, String)>,
    pub memory_mb: Option<u64>,
}

/// Builds the report of `profile`. Each per-GPU list is in nvidia-smi's index order.
pub fn build_machine(profile: &HardwareProfile) -> Machine<'_> {
    let machine = &profile.machine;
    let cpu_info = &machine.cpu_info;
    let numbering = CoreNumbering::from_machine(machine, None).ok();
    let shape = cpu_info
        .shape
        .or(numbering.as_ref().map(|numbering| numbering.shape));
    let derived_numa_count = numbering.and_then(|numbering| numbering.numa_node_count);
    let numa_cpus = cpu_info
        .numa_cpus
        .iter()
        .map(|(numa_id, cpus)| (*numa_id, cpus.to_string()));
    let gpus = &machine.gpus;
    Machine {
        nodes: profile.format_hostlist(),
        gpus: gpus.len(),
        tool_failed: machine.has_failed_tool(),
        is_gpu_count_known: machine.is_gpu_count_known(),
        nics: machine.nics.len(),
        nic_names: &machine.nics,
        gpu_matrix: build_gpu_matrix(machine),
        cpu_affinity: map_gpus(gpus, |gpu| Some(gpu.cpu_affinity.as_ref()?.to_string())),
        numa_affinity: map_gpus(gpus, |gpu| Some(gpu.numa_affinity.as_ref()?.to_string())),
        product_names: map_gpus(gpus, |gpu| gpu.name.as_deref()),
        minor_numbers: map_gpus(gpus, |gpu| gpu.minor.map(|minor| minor.0)),
        files: map_gpus(gpus, Gpu::device_file),
        bus_ids: map_gpus(gpus, |gpu| gpu.bus_id.as_deref()),
        mig_profiles: map_gpus(gpus, list_mig_profiles),
        sockets: shape.map(|shape| shape.socket_count),
        cores_per_socket: shape.map(|shape| shape.cores_per_socket),
        threads_per_core: shape.map(|shape| shape.threads_per_core),
        numa_nodes: cpu_info.numa_count.or(derived_numa_count),
        numa_cpus: numa_cpus.collect(),
        memory_mb: machine.memory_mb.or(machine.numa_memory_mb),
    }
}

fn map_gpus<'a, T>(gpus: &'a [Gpu], read_value: impl Fn(&'a Gpu) -> T) -> Vec<T> {
    gpus.iter().map(read_value).collect()
}

fn list_mig_profiles(gpu: &Gpu) -> Vec<Option<&str>> {
    gpu.mig_devices
        .iter()
        .map(|slice| slice.profile.as_deref())
        .collect()
}

/// Lists the link type between each pair of GPUs. Returns `None` without a topology matrix.
fn build_gpu_matrix(machine: &gresmap_hardware::Machine) -> Option<Vec<Vec<Option<String>>>> {
    if machine.topology_matrix.is_empty() {
        return None;
    }
    let devices: Vec<Device> = machine
        .indexed_gpus()
        .map(|(index, _)| Device::Gpu(index))
        .collect();
    let mut matrix = Vec::new();
    for &source in &devices {
        let row = devices
            .iter()
            .map(|&target| Some(machine.link_type(source, target)?.to_string()));
        matrix.push(row.collect());
    }
    Some(matrix)
}
