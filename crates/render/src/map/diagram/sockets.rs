//! The sockets of a node and their NUMA domains.

use gresmap_analysis::model::devices::find_local_cores;
use gresmap_base::IdSet;
use gresmap_hardware::{CoreNumbering, CpuShape, Machine, OsCpu, SmiIndex};
use gresmap_slurm::CoreIndex;

use super::device_tree::DeviceGroup;
use super::memory::find_numa_size;

/// With more sockets of one core each, as `CPUs=` alone gives, they are drawn as one box.
const MAX_SINGLE_CORE_SOCKETS: u32 = 4;

pub struct Socket {
    /// `None` for a domain whose socket is not known.
    pub title: Option<String>,
    pub domains: Vec<NumaDomain>,
}

/// A NUMA node, or the part of a socket that no known NUMA node covers.
#[derive(Default)]
pub struct NumaDomain {
    /// It is empty if the NUMA node is not known.
    pub title: String,
    pub numa_node: Option<u32>,
    pub cores: IdSet<CoreIndex>,
    /// `cores`, split by L3 cache. Empty unless each socket is known to have several caches.
    pub cache_groups: Vec<IdSet<CoreIndex>>,
    pub cpus: IdSet<OsCpu>,
    pub memory_mb: Option<u64>,
    /// The card numbers of the attached GPUs.
    pub gpus: Vec<SmiIndex>,
    /// The attached GPUs and NICs, with the bridges above them.
    pub devices: DeviceGroup,
}

impl NumaDomain {
    fn from_numa_node(id: u32, machine: Option<&Machine>) -> Self {
        Self {
            title: format!("NUMA {id}"),
            numa_node: Some(id),
            memory_mb: machine.and_then(|machine| find_numa_size(machine, id)),
            ..Self::default()
        }
    }
}

/// A NUMA node that a GPU reports, with that GPU's local cores.
struct GpuNumaNode {
    id: u32,
    cores: IdSet<CoreIndex>,
}

impl Socket {
    /// Wraps a domain that belongs to no known socket.
    pub(super) fn from_detached_domain(domain: NumaDomain) -> Self {
        Self {
            title: None,
            domains: vec![domain],
        }
    }
}

/// Builds sockets of one domain each, for a node of which only Slurm's `shape` is known.
pub(super) fn build_configured_sockets(shape: CpuShape) -> Vec<Socket> {
    if shape.cores_per_socket == 1 && shape.socket_count > MAX_SINGLE_CORE_SOCKETS {
        let domain = NumaDomain {
            cores: IdSet::from_range(0..shape.socket_count),
            ..NumaDomain::default()
        };
        return vec![Socket {
            title: Some(format!(
                "Sockets 0-{}, of one core each",
                shape.socket_count - 1
            )),
            domains: vec![domain],
        }];
    }
    let mut sockets = Vec::new();
    for number in 0..shape.socket_count {
        let first_core = number * shape.cores_per_socket;
        let domain = NumaDomain {
            cores: IdSet::from_range(first_core..first_core + shape.cores_per_socket),
            ..NumaDomain::default()
        };
        sockets.push(Socket {
            title: Some(format!("Socket {number}")),
            domains: vec![domain],
        });
    }
    sockets
}

/// Builds sockets with one domain for each run of consecutive cores in the same NUMA node.
pub(super) fn build_hardware_sockets(
    numbering: &CoreNumbering,
    machine: Option<&Machine>,
) -> Vec<Socket> {
    let gpu_numa_nodes = machine
        .map(|machine| list_gpu_numa_nodes(numbering, machine))
        .unwrap_or_default();
    let numa_node = |core| find_numa_node(core, numbering, &gpu_numa_nodes);
    let all_cores: Vec<CoreIndex> = (0..numbering.shape.core_count()).map(CoreIndex).collect();
    let cores_by_socket = all_cores.chunks(numbering.shape.cores_per_socket as usize);
    let mut sockets = Vec::new();
    for (number, socket_cores) in (0..).zip(cores_by_socket) {
        let domains = socket_cores
            .chunk_by(|&left, &right| numa_node(left) == numa_node(right))
            .map(|cores| build_domain(cores, numa_node(cores[0]), numbering, machine));
        let has_one_cache = numbering.l3_cache_count == Some(numbering.shape.socket_count);
        let suffix = if has_one_cache { " · one L3" } else { "" };
        sockets.push(Socket {
            title: Some(format!("Socket {number}{suffix}")),
            domains: domains.collect(),
        });
    }
    sockets
}

fn list_gpu_numa_nodes(numbering: &CoreNumbering, machine: &Machine) -> Vec<GpuNumaNode> {
    let mut numa_nodes = Vec::new();
    for gpu in &machine.gpus {
        if let Some(ids) = &gpu.numa_affinity
            && ids.len() == 1
            && let Some(id) = ids.first()
            && let Some(cores) = find_local_cores(numbering, gpu)
        {
            numa_nodes.push(GpuNumaNode { id, cores });
        }
    }
    numa_nodes
}

/// Without lscpu output, the only known NUMA nodes are `gpu_numa_nodes`.
fn find_numa_node(
    core: CoreIndex,
    numbering: &CoreNumbering,
    gpu_numa_nodes: &[GpuNumaNode],
) -> Option<u32> {
    if let Some(id) = numbering.cores[core.0 as usize].numa_node {
        return Some(id);
    }
    let numa_node = gpu_numa_nodes
        .iter()
        .find(|node| node.cores.contains(core))?;
    Some(numa_node.id)
}

fn build_domain(
    cores: &[CoreIndex],
    numa_node: Option<u32>,
    numbering: &CoreNumbering,
    machine: Option<&Machine>,
) -> NumaDomain {
    let cpus = cores
        .iter()
        .flat_map(|core| numbering.cores[core.0 as usize].threads.iter());
    NumaDomain {
        cores: cores.iter().copied().collect(),
        cache_groups: group_by_cache(cores, numbering),
        cpus: cpus.collect(),
        ..numa_node.map_or_default(|id| NumaDomain::from_numa_node(id, machine))
    }
}

/// Builds one domain for each NUMA node that has CPUs, for a machine whose cores are not known.
pub(super) fn build_numa_domains(machine: &Machine) -> Vec<Socket> {
    let numa_nodes = machine
        .cpu_info
        .numa_cpus
        .iter()
        .filter(|(_, cpus)| !cpus.is_empty());
    let domains = numa_nodes.map(|(id, cpus)| NumaDomain {
        cpus: cpus.clone(),
        ..NumaDomain::from_numa_node(*id, Some(machine))
    });
    domains.map(Socket::from_detached_domain).collect()
}

/// Splits `cores` into the runs that share an L3 cache. If only the number of caches is known, each
/// is taken to have the same number of consecutive cores.
fn group_by_cache(cores: &[CoreIndex], numbering: &CoreNumbering) -> Vec<IdSet<CoreIndex>> {
    let Some(cache_size) = count_cores_per_cache(numbering) else {
        return Vec::new();
    };
    let find_cache = |core: CoreIndex| {
        numbering.cores[core.0 as usize]
            .l3_cache
            .unwrap_or(core.0 / cache_size)
    };
    let runs = cores.chunk_by(|&left, &right| find_cache(left) == find_cache(right));
    runs.map(|run| run.iter().copied().collect()).collect()
}

/// Returns `None` unless each socket is known to have several L3 caches.
fn count_cores_per_cache(numbering: &CoreNumbering) -> Option<u32> {
    let cache_count = numbering.l3_cache_count?;
    let core_count = numbering.shape.core_count();
    let has_table = numbering.cores.iter().all(|core| core.l3_cache.is_some());
    let is_known = has_table || core_count.is_multiple_of(cache_count);
    (is_known && cache_count > numbering.shape.socket_count)
        .then(|| core_count.div_ceil(cache_count))
}
