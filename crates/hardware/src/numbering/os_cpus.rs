//! Infers which OS CPU ids belong to each core and socket, when the input has no CPU table.
//!
//! Firmware numbers CPUs in one of a few schemes. Each is tested against the input's CPU lists.

use gresmap_base::IdSet;

use crate::cpus::{CpuRow, CpuShape, OsCpu};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OsCpuNumbering {
    shape: CpuShape,
    /// A core's threads have consecutive ids. Otherwise their ids differ by the core count.
    has_adjacent_threads: bool,
    /// Consecutive cores are on different sockets. Otherwise each socket's cores are consecutive.
    has_interleaved_sockets: bool,
}

impl OsCpuNumbering {
    /// Returns the numberings that fit `cpu_lists` best, the most common first.
    pub fn find_candidates(shape: CpuShape, cpu_lists: &[&IdSet<OsCpu>]) -> Vec<Self> {
        // Interleaved sockets are preferred only on the evidence of a strided list.
        let has_interleaved_sockets =
            shape.socket_count > 1 && cpu_lists.iter().any(|cpus| is_strided(cpus));
        let mut common_candidates: Vec<Self> = [false, true]
            .into_iter()
            .map(|has_adjacent_threads| Self {
                shape,
                has_adjacent_threads,
                has_interleaved_sockets,
            })
            .filter(|numbering| numbering.fits_sockets(cpu_lists))
            .collect();
        if !common_candidates.is_empty() {
            // A truncated list lacks some threads, so a fit to whole cores is only preferred.
            let mut exact_candidates = common_candidates.clone();
            exact_candidates.retain(|numbering| numbering.fits_cores(cpu_lists));
            if !exact_candidates.is_empty() {
                common_candidates = exact_candidates;
            }
            return common_candidates;
        }
        let rare_candidate = Self {
            shape,
            has_adjacent_threads: true,
            has_interleaved_sockets: true,
        };
        if rare_candidate.fits_sockets(cpu_lists) && rare_candidate.fits_cores(cpu_lists) {
            return vec![rare_candidate];
        }
        Vec::new()
    }

    /// Returns the core and socket of `cpu`, in a row with no NUMA node or cache.
    pub fn locate_cpu(self, cpu: OsCpu) -> CpuRow {
        let core = if self.has_adjacent_threads {
            cpu.0 / self.shape.threads_per_core
        } else {
            cpu.0 % self.shape.core_count()
        };
        let socket = if self.has_interleaved_sockets {
            core % self.shape.socket_count
        } else {
            core / self.shape.cores_per_socket
        };
        CpuRow {
            cpu,
            core,
            socket,
            numa_node: None,
            l3_cache: None,
        }
    }

    pub fn find_sockets(self, cpus: &IdSet<OsCpu>) -> IdSet<u32> {
        cpus.iter().map(|cpu| self.locate_cpu(cpu).socket).collect()
    }

    /// Whether each list is within one socket or consists of whole sockets, as a NUMA node does.
    fn fits_sockets(self, cpu_lists: &[&IdSet<OsCpu>]) -> bool {
        let cpus_per_socket = (self.shape.cpu_count() / self.shape.socket_count) as usize;
        cpu_lists.iter().all(|cpus| {
            let socket_count = self.find_sockets(cpus).len();
            is_within_shape(cpus, self.shape)
                && (socket_count <= 1 || cpus.len() == socket_count * cpus_per_socket)
        })
    }

    /// Whether each list has every thread of its cores, as a list does unless it is truncated.
    fn fits_cores(self, cpu_lists: &[&IdSet<OsCpu>]) -> bool {
        cpu_lists.iter().all(|cpus| {
            let cores: IdSet<u32> = cpus.iter().map(|cpu| self.locate_cpu(cpu).core).collect();
            cores.len() * self.shape.threads_per_core as usize == cpus.len()
        })
    }
}

/// Whether every id in `cpus` is lower than the CPU count of `shape`.
pub fn is_within_shape(cpus: &IdSet<OsCpu>, shape: CpuShape) -> bool {
    cpus.last()
        .is_none_or(|highest| highest.0 < shape.cpu_count())
}

/// Whether `cpus` has more than two ids and none are consecutive, as in `0,2,4`.
pub fn is_strided(cpus: &IdSet<OsCpu>) -> bool {
    cpus.len() > 2 && cpus.ranges().all(|(first, last)| first == last)
}
