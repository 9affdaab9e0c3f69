//! Converts between Slurm's CPU ids of a node and the OS's CPU ids and NUMA nodes.

use gresmap_base::IdSet;
use gresmap_hardware::{CoreNumbering, OsCpu};

use crate::cluster::NodeClass;

/// The hardware of a node whose cores are those that Slurm counts.
#[derive(Clone, Copy)]
pub struct OsCpuMap<'a> {
    numbering: &'a CoreNumbering,
    /// As registered, which the hardware may exceed.
    threads_per_core: u32,
}

impl<'a> OsCpuMap<'a> {
    /// Returns `None` unless the input determines the NUMA node of each core of `class`.
    pub(super) fn for_numa_nodes(class: &'a NodeClass) -> Option<Self> {
        Self::new(class).filter(|map| map.numbering.numa_node_count.is_some())
    }

    /// Returns `None` if the hardware of `class` is not known.
    pub fn new(class: &'a NodeClass) -> Option<Self> {
        Some(Self {
            numbering: class.matching_core_numbering()?,
            threads_per_core: class.registration.shape.threads_per_core,
        })
    }

    /// Returns Slurm's id for each OS id, or `None` for a thread that Slurm does not count.
    pub(super) fn index_by_os_id(self) -> Vec<Option<u32>> {
        let mut cpus = Vec::new();
        for (cpu, os_cpu) in self.iter_cpus() {
            let index = os_cpu.0 as usize;
            cpus.resize(cpus.len().max(index + 1), None);
            cpus[index] = Some(cpu);
        }
        cpus
    }

    /// Returns the OS's ids for Slurm's `cpus`.
    pub fn list_os_cpus(self, cpus: &IdSet<u32>) -> IdSet<OsCpu> {
        let find_os_cpu = |cpu: u32| {
            let core = &self.numbering.cores[(cpu / self.threads_per_core) as usize];
            core.threads
                .iter()
                .nth((cpu % self.threads_per_core) as usize)
        };
        cpus.iter().filter_map(find_os_cpu).collect()
    }

    /// Formats Slurm's `cpus` as slurmd does: a hexadecimal mask of OS ids, as wide as the node.
    pub fn format_mask(self, cpus: &IdSet<u32>) -> String {
        let mut digits = vec![0; self.numbering.shape.cpu_count().div_ceil(4) as usize];
        for os_cpu in self.list_os_cpus(cpus).iter() {
            // The OS's ids have gaps if some CPUs are offline.
            let index = os_cpu.0 as usize / 4;
            digits.resize(digits.len().max(index + 1), 0);
            digits[index] |= 1_u8 << (os_cpu.0 % 4);
        }
        let digits = digits.iter().rev().map(|digit| format!("{digit:X}"));
        format!("0x{}", digits.collect::<String>())
    }

    /// Returns the CPUs of the NUMA nodes `ids`. An id past the last node wraps around.
    pub(super) fn list_numa_cpus(self, ids: &IdSet<u32>) -> IdSet<u32> {
        let cores = &self.numbering.cores;
        let last_id = cores.iter().filter_map(|core| core.numa_node).max();
        let id_count = last_id.unwrap_or(0).saturating_add(1);
        let ids: IdSet<u32> = ids.iter().map(|id| id % id_count).collect();
        (0..cores.len() as u32 * self.threads_per_core)
            .filter(|&cpu| ids.contains(self.find_numa_node(cpu)))
            .collect()
    }

    /// Returns all CPUs of the NUMA nodes that have any of `cpus`.
    pub(super) fn extend_to_numa_nodes(self, cpus: &IdSet<u32>) -> IdSet<u32> {
        self.list_numa_cpus(&cpus.iter().map(|cpu| self.find_numa_node(cpu)).collect())
    }

    fn find_numa_node(self, cpu: u32) -> u32 {
        let core = &self.numbering.cores[(cpu / self.threads_per_core) as usize];
        core.numa_node.unwrap_or(0)
    }

    /// Iterates over Slurm's CPU ids, each with its OS id.
    fn iter_cpus(self) -> impl Iterator<Item = (u32, OsCpu)> {
        (0..)
            .zip(&self.numbering.cores)
            .flat_map(move |(index, core)| {
                (index * self.threads_per_core..(index + 1) * self.threads_per_core)
                    .zip(core.threads.iter())
            })
    }
}
