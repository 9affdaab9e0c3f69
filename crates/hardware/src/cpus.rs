//! The processors of a machine.

use gresmap_base::{IdSet, id_type};

id_type! {
    /// The id of a logical CPU, as the kernel, `lscpu` and `nvidia-smi` number it.
    OsCpu
}

/// The counts of sockets, cores and threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CpuShape {
    pub socket_count: u32,
    pub cores_per_socket: u32,
    pub threads_per_core: u32,
}

impl CpuShape {
    /// The maximum number of logical CPUs in one machine.
    pub const MAX_CPUS: u32 = 16_384;

    /// Returns `None` if a count is zero, or their product exceeds [`Self::MAX_CPUS`].
    pub fn new(socket_count: u32, cores_per_socket: u32, threads_per_core: u32) -> Option<Self> {
        let cpu_count = socket_count
            .checked_mul(cores_per_socket)?
            .checked_mul(threads_per_core)?;
        if !(1..=Self::MAX_CPUS).contains(&cpu_count) {
            return None;
        }
        Some(Self {
            socket_count,
            cores_per_socket,
            threads_per_core,
        })
    }

    pub fn core_count(self) -> u32 {
        self.socket_count * self.cores_per_socket
    }

    pub fn cpu_count(self) -> u32 {
        self.core_count() * self.threads_per_core
    }
}

/// The location of one logical CPU, as in a row of `lscpu -p`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CpuRow {
    pub cpu: OsCpu,
    pub core: u32,
    pub socket: u32,
    pub numa_node: Option<u32>,
    pub l3_cache: Option<u32>,
}

/// A physical core.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Core {
    /// The socket's index in hwloc's logical order.
    pub socket: u32,
    pub numa_node: Option<u32>,
    /// Equal for the cores of one socket that share an L3 cache. `None` without a table of CPUs.
    pub l3_cache: Option<u32>,
    pub threads: IdSet<OsCpu>,
}

/// What the input states about the processors. Nothing in it is inferred.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CpuInfo {
    pub shape: Option<CpuShape>,
    pub online_cpus: Option<IdSet<OsCpu>>,
    /// The reported number of NUMA nodes, including those without CPUs.
    pub numa_count: Option<u32>,
    /// The CPUs of each NUMA node id, in input order.
    pub numa_cpus: Vec<(u32, IdSet<OsCpu>)>,
    /// The number of L3 caches.
    pub l3_count: Option<u32>,
    pub rows: Vec<CpuRow>,
}

impl CpuInfo {
    /// The kernel's limit on NUMA nodes.
    pub const MAX_NUMA_NODES: usize = 1024;

    /// Returns the id of the first NUMA node whose list contains `cpu`.
    pub(crate) fn find_numa_node(&self, cpu: OsCpu) -> Option<u32> {
        let (id, _) = self.numa_cpus.iter().find(|(_, cpus)| cpus.contains(cpu))?;
        Some(*id)
    }
}
