//! The NUMA nodes that have memory and no CPUs, such as HBM and the GPU memory of Grace Hopper.

use gresmap_base::IdSet;
use gresmap_hardware::{Machine, SmiIndex};

/// One NUMA node without CPUs, or several that nothing distinguishes.
pub struct MemoryNode {
    pub ids: IdSet<u32>,
    /// The size of each.
    pub memory_mb: Option<u64>,
    /// The GPU whose memory it is.
    pub gpu: Option<SmiIndex>,
}

pub(super) fn find_numa_size(machine: &Machine, id: u32) -> Option<u64> {
    let size = machine
        .numa_sizes
        .iter()
        .find(|size| size.numa_node == id)?;
    Some(size.memory_mb)
}

pub(super) fn list_memory_nodes(machine: &Machine) -> Vec<MemoryNode> {
    let mut nodes: Vec<MemoryNode> = Vec::new();
    for id in collect_ids_without_cpus(machine).iter() {
        let memory_mb = find_numa_size(machine, id);
        let owner = machine
            .indexed_gpus()
            .find(|(_, gpu)| gpu.memory_numa_node == Some(id));
        let gpu = owner.map(|(index, _)| index);
        match nodes
            .iter_mut()
            .find(|node| node.memory_mb == memory_mb && node.gpu == gpu)
        {
            Some(node) => node.ids = node.ids.iter().chain([id]).collect(),
            None => nodes.push(MemoryNode {
                ids: IdSet::from_iter([id]),
                memory_mb,
                gpu,
            }),
        }
    }
    nodes
}

fn collect_ids_without_cpus(machine: &Machine) -> IdSet<u32> {
    let cpu_info = &machine.cpu_info;
    let mut ids = Vec::new();
    let mut ids_with_cpus: Vec<u32> = cpu_info
        .rows
        .iter()
        .filter_map(|row| row.numa_node)
        .collect();
    for (id, cpus) in &cpu_info.numa_cpus {
        if cpus.is_empty() {
            ids.push(*id);
        } else {
            ids_with_cpus.push(*id);
        }
    }
    if !cpu_info.rows.is_empty() && cpu_info.rows.iter().all(|row| row.numa_node.is_some()) {
        ids.extend(machine.numa_sizes.iter().map(|size| size.numa_node));
    }
    for gpu in &machine.gpus {
        // Some drivers repeat the node of the GPU's CPUs in this column.
        let is_cpu_node = |&id: &u32| gpu.numa_affinity.as_ref().and_then(IdSet::first) == Some(id);
        ids.extend(gpu.memory_numa_node.filter(|id| !is_cpu_node(id)));
    }
    let ids_with_cpus: IdSet<u32> = ids_with_cpus.into_iter().collect();
    ids.into_iter()
        .filter(|&id| !ids_with_cpus.contains(id))
        .collect()
}
