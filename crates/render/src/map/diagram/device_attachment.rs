//! Attaches each GPU to the domain that contains its local cores, and each NIC to the domain of
//! its nearest GPU.

use std::fmt;

use gresmap_base::IdSet;
use gresmap_hardware::{Device, Gpu, Machine, OsCpu, SmiIndex};
use gresmap_slurm::CoreIndex;

use super::device_tree::{DeviceGroup, DeviceTree};
use super::sockets::{NumaDomain, Socket};

/// GPUs with the same affinity that belong to no single domain.
struct DetachedGpus<'a> {
    locality: Locality<'a>,
    cpus: IdSet<OsCpu>,
    gpus: Vec<SmiIndex>,
}

/// The most specific fact that is known about the location of a GPU.
#[derive(PartialEq)]
enum Locality<'a> {
    Cores(&'a IdSet<CoreIndex>),
    NumaNodes(&'a IdSet<u32>),
    Cpus,
    Unknown,
}

impl<'a> Locality<'a> {
    fn new(local_cores: Option<&'a IdSet<CoreIndex>>, gpu: Option<&'a Gpu>) -> Self {
        if let Some(cores) = local_cores {
            return Self::Cores(cores);
        }
        let Some(gpu) = gpu else {
            return Self::Unknown;
        };
        match (&gpu.numa_affinity, &gpu.cpu_affinity) {
            (Some(numa_nodes), _) => Self::NumaNodes(numa_nodes),
            (None, Some(cpus)) if !cpus.is_empty() => Self::Cpus,
            (None, _) => Self::Unknown,
        }
    }
}

impl fmt::Display for Locality<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cores(cores) => write!(formatter, "Near cores {cores}"),
            Self::NumaNodes(numa_nodes) => write!(formatter, "NUMA {numa_nodes}"),
            Self::Cpus => formatter.write_str("Local CPUs"),
            Self::Unknown => formatter.write_str("Locality not known"),
        }
    }
}

/// Fills in the GPUs and PCIe trees of every domain, and appends domains for the GPUs that
/// belong to none. `local_cores` has one entry for each GPU card. Returns the NICs that are near no GPU.
pub(super) fn attach_devices(
    sockets: &mut Vec<Socket>,
    machine: Option<&Machine>,
    local_cores: &[Option<IdSet<CoreIndex>>],
) -> Vec<usize> {
    attach_gpus(sockets, machine, local_cores);
    if let Some(machine) = machine {
        return build_pcie_trees(sockets, machine);
    }
    for domain in sockets.iter_mut().flat_map(|socket| &mut socket.domains) {
        domain.devices.trees = domain.gpus.iter().copied().map(DeviceTree::Gpu).collect();
    }
    Vec::new()
}

fn attach_gpus(
    sockets: &mut Vec<Socket>,
    machine: Option<&Machine>,
    local_cores: &[Option<IdSet<CoreIndex>>],
) {
    let mut detached_groups: Vec<DetachedGpus> = Vec::new();
    for (index, cores) in (0..).map(SmiIndex).zip(local_cores) {
        let gpu = machine.map(|machine| &machine.gpus[index.0 as usize]);
        if let Some(domain) = find_domain(sockets, cores.as_ref(), gpu) {
            domain.gpus.push(index);
            continue;
        }
        let locality = Locality::new(cores.as_ref(), gpu);
        let cpus = gpu
            .and_then(|gpu| gpu.cpu_affinity.clone())
            .unwrap_or_default();
        let existing_group = detached_groups
            .iter_mut()
            .find(|group| group.locality == locality && group.cpus == cpus);
        match existing_group {
            Some(group) => group.gpus.push(index),
            None => detached_groups.push(DetachedGpus {
                locality,
                cpus,
                gpus: vec![index],
            }),
        }
    }
    detached_groups.sort_by_key(|group| group.cpus.first().map_or(u32::MAX, |cpu| cpu.0));
    for group in detached_groups {
        sockets.push(Socket::from_detached_domain(NumaDomain {
            title: group.locality.to_string(),
            cpus: group.cpus,
            gpus: group.gpus,
            ..NumaDomain::default()
        }));
    }
}

/// Returns the node's only domain, or else the first domain that contains all of `local_cores`.
/// If those are not known, it is the NUMA node of `gpu`.
fn find_domain<'a>(
    sockets: &'a mut [Socket],
    local_cores: Option<&IdSet<CoreIndex>>,
    gpu: Option<&Gpu>,
) -> Option<&'a mut NumaDomain> {
    let has_single_domain = matches!(sockets, [socket] if socket.domains.len() == 1);
    let mut domains = sockets.iter_mut().flat_map(|socket| &mut socket.domains);
    if has_single_domain {
        return domains.next();
    }
    if let Some(local_cores) = local_cores {
        return domains.find(|domain| local_cores.is_subset(&domain.cores));
    }
    let gpu = gpu?;
    if let Some(cpus) = gpu.cpu_affinity.as_ref().filter(|cpus| !cpus.is_empty()) {
        return domains.find(|domain| domain.numa_node.is_some() && cpus.is_subset(&domain.cpus));
    }
    let numa_nodes = gpu.numa_affinity.as_ref().filter(|ids| ids.len() == 1)?;
    domains.find(|domain| domain.numa_node == numa_nodes.first())
}

/// Builds the PCIe trees of each domain from its GPUs and the NICs that are nearest to them.
/// Returns the other NICs.
fn build_pcie_trees(sockets: &mut [Socket], machine: &Machine) -> Vec<usize> {
    let nic_indexes = 0..machine.nics.len();
    let nearest_gpus: Vec<Option<SmiIndex>> = nic_indexes
        .clone()
        .map(|nic| machine.find_nearest_gpu_to_nic(nic))
        .collect();
    for domain in sockets.iter_mut().flat_map(|socket| &mut socket.domains) {
        let gpus = domain.gpus.iter().copied().map(Device::Gpu);
        let nics = nic_indexes
            .clone()
            .filter(|&nic| nearest_gpus[nic].is_some_and(|gpu| domain.gpus.contains(&gpu)))
            .map(Device::Nic);
        let devices: Vec<Device> = gpus.chain(nics).collect();
        domain.devices = DeviceGroup::from_pcie_trees(&machine.build_pcie_trees(&devices));
    }
    nic_indexes
        .filter(|&nic| nearest_gpus[nic].is_none())
        .collect()
}
