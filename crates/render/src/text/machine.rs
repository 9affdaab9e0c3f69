//! Formats the hardware report of one machine.

use gresmap_base::format_count;
use itertools::Itertools;

use super::layout::{format_cell, format_table};
use crate::report::Machine;

const GPU_HEADINGS: &[&str] = &[
    "GPU",
    "Name",
    "File",
    "PCI address",
    "NUMA",
    "OS CPUs",
    "Paths",
];

/// Formats a line of totals, and a table with a row for each GPU.
pub fn format_machine(machine: &Machine) -> String {
    let hostlist = machine.nodes.as_deref().unwrap_or("This node");
    let rows = (0..machine.gpus).map(|gpu_index| build_gpu_row(machine, gpu_index));
    let table = format_table(GPU_HEADINGS, rows);
    format!("{hostlist}: {}\n{table}", format_totals(machine))
}

fn format_totals(machine: &Machine) -> String {
    let mut totals = Vec::new();
    if let Some(count) = machine.sockets {
        totals.push(format_count(count, "socket"));
    }
    if let Some(count) = machine.cores_per_socket {
        totals.push(format_count(count, "core") + " a socket");
    }
    if let Some(count) = machine.threads_per_core {
        totals.push(format_count(count, "thread") + " a core");
    }
    if let Some(count) = machine.numa_nodes {
        totals.push(format_count(count, "NUMA node"));
    }
    if let Some(megabytes) = machine.memory_mb {
        totals.push(format!("{megabytes} MB"));
    }
    if !machine.is_gpu_count_known {
        totals.push("an unknown number of GPUs".to_owned());
    } else {
        totals.push(format_count(machine.gpus, "GPU"));
    }
    totals.push(format_count(machine.nics, "NIC"));
    totals.join(", ")
}

fn build_gpu_row(machine: &Machine, gpu_index: usize) -> Vec<String> {
    let mut name = format_cell(machine.product_names[gpu_index]);
    for &profile in &machine.mig_profiles[gpu_index] {
        name.push_str(&format!(", MIG {}", format_cell(profile)));
    }
    let links = machine
        .gpu_matrix
        .as_ref()
        .map(|matrix| format_links(&matrix[gpu_index]));
    vec![
        gpu_index.to_string(),
        name,
        format_cell(machine.files[gpu_index].as_ref()),
        format_cell(machine.bus_ids[gpu_index]),
        format_cell(machine.numa_affinity[gpu_index].as_ref()),
        format_cell(machine.cpu_affinity[gpu_index].as_ref()),
        format_cell(links),
    ]
}

fn format_links(link_types: &[Option<String>]) -> String {
    link_types
        .iter()
        .map(|link_type| format!("{:4}", format_cell(link_type.as_ref())))
        .join(" ")
}
