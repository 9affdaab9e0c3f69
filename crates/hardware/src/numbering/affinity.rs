//! Completes a GPU's CPU affinity, which the vendor's tools may have truncated.

use gresmap_base::IdSet;

use super::os_cpus::is_strided;
use crate::cpus::{Core, CpuShape, OsCpu};
use crate::gpu::Gpu;

/// The CPUs and cores that are local to a GPU.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GpuAffinity {
    pub cpus: IdSet<OsCpu>,
    /// The indexes in [`crate::CoreNumbering::cores`] of the cores that have a thread in `cpus`.
    pub core_indexes: IdSet<u32>,
    /// The printed list was partial and no NUMA list could complete it, so this is its whole socket.
    pub is_widened_to_socket: bool,
}

impl GpuAffinity {
    /// Returns the whole NUMA nodes that contain the printed CPUs of `gpu`, or else those that its
    /// NUMA affinity names. The NUMA node of each of `cores` must be known.
    pub(super) fn from_numa_nodes(gpu: &Gpu, cores: &[Core]) -> Option<Self> {
        let listed_cores = find_listed_cores(gpu, cores);
        let numa_nodes = if listed_cores.is_empty() {
            gpu.numa_affinity.clone()?
        } else {
            listed_cores
                .iter()
                .filter_map(|core| core.numa_node)
                .collect()
        };
        Self::from_matching_cores(cores, |core| {
            core.numa_node.is_some_and(|id| numa_nodes.contains(id))
        })
    }

    /// Returns the printed CPUs of `gpu` if they could be a whole NUMA node, or else their sockets.
    pub(super) fn from_cpu_list(gpu: &Gpu, cores: &[Core], shape: CpuShape) -> Option<Self> {
        let printed_cpus = gpu.cpu_affinity.as_ref()?;
        let listed_cores = find_listed_cores(gpu, cores);
        let has_whole_cores =
            listed_cores.len() * shape.threads_per_core as usize == printed_cpus.len();
        let divides_socket = (shape.cores_per_socket as usize).is_multiple_of(listed_cores.len());
        if has_whole_cores && divides_socket && !is_strided(printed_cpus) {
            let mut affinity =
                Self::from_matching_cores(cores, |core| core.threads.overlaps(printed_cpus))?;
            affinity.cpus.clone_from(printed_cpus);
            return Some(affinity);
        }
        let sockets: IdSet<u32> = listed_cores.iter().map(|core| core.socket).collect();
        let mut affinity = Self::from_matching_cores(cores, |core| sockets.contains(core.socket))?;
        affinity.is_widened_to_socket = affinity.cpus != *printed_cpus;
        Some(affinity)
    }

    /// Returns `None` if `is_local` accepts none of `cores`.
    fn from_matching_cores(cores: &[Core], is_local: impl Fn(&Core) -> bool) -> Option<Self> {
        let core_indexes: IdSet<u32> = (0..)
            .zip(cores)
            .filter(|(_, core)| is_local(core))
            .map(|(index, _)| index)
            .collect();
        if core_indexes.is_empty() {
            return None;
        }
        let cpus = core_indexes
            .iter()
            .flat_map(|index| cores[index as usize].threads.iter())
            .collect();
        Some(Self {
            cpus,
            core_indexes,
            is_widened_to_socket: false,
        })
    }
}

/// Returns those of `cores` that have a thread in the printed CPU list of `gpu`.
fn find_listed_cores<'a>(gpu: &Gpu, cores: &'a [Core]) -> Vec<&'a Core> {
    let Some(printed_cpus) = &gpu.cpu_affinity else {
        return Vec::new();
    };
    cores
        .iter()
        .filter(|core| core.threads.overlaps(printed_cpus))
        .collect()
}
