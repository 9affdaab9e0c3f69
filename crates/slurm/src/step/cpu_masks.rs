//! The CPUs of a step on one node, and the result of binding its tasks to them.

use gresmap_base::IdSet;

use super::node::StepNode;
use crate::CoreIndex;
use crate::config::iter_specialization_order;
use crate::job::Job;

/// The CPUs that the tasks of one node are bound to.
pub(super) enum CpuMasks {
    /// Slurm's CPU ids, for each local rank.
    Bound(Vec<IdSet<u32>>),
    /// The tasks have no mask.
    Unbound,
    /// The masks depend on OS CPU ids or NUMA nodes that the input does not give.
    Unknown,
}

/// The CPUs that slurmd lets a step use on one node.
pub(super) struct StepCpus {
    /// In Slurm's numbering.
    pub ids: IdSet<u32>,
    /// The node line has every thread of the hardware's cores.
    pub has_all_threads: bool,
    pub is_whole_node: bool,
}

impl CpuMasks {
    /// Gives every task of `node` all of `cpus`.
    pub fn share(cpus: &IdSet<u32>, node: &StepNode) -> Self {
        Self::Bound(vec![cpus.clone(); node.ranks.len()])
    }

    pub fn as_slice(&self) -> Option<&[IdSet<u32>]> {
        match self {
            Self::Bound(masks) => Some(masks),
            Self::Unbound | Self::Unknown => None,
        }
    }
}

impl StepCpus {
    /// Takes the threads of `cores`, without those of `--thread-spec`.
    pub fn new(job: &Job, node: &StepNode, cores: &IdSet<CoreIndex>) -> Self {
        let shape = node.cpu_shape();
        let threads_per_core = shape.threads_per_core;
        let specialized_cpus: IdSet<u32> = (0..threads_per_core)
            .rev()
            .flat_map(|thread| {
                iter_specialization_order(shape, false)
                    .map(move |core| core.0 * threads_per_core + thread)
            })
            .take(job.specialized_thread_count() as usize)
            .collect();
        let ids: IdSet<u32> = cores
            .iter()
            .flat_map(|core| core.0 * threads_per_core..(core.0 + 1) * threads_per_core)
            .filter(|&cpu| !specialized_cpus.contains(cpu))
            .collect();
        let detected_shape = node.node.class.registration.detected_shape;
        let has_all_threads = !job.features.affinity_uses_hardware_threads
            || detected_shape.is_none_or(|detected| {
                detected.core_count() != shape.core_count()
                    || detected.threads_per_core <= threads_per_core
            });
        Self {
            is_whole_node: has_all_threads && ids.len() == shape.cpu_count() as usize,
            has_all_threads,
            ids,
        }
    }

    pub fn count(&self) -> u64 {
        self.ids.len() as u64
    }

    /// Counts the units of `unit_size` consecutive CPUs in which the step has any.
    pub fn count_units(&self, unit_size: u32) -> u64 {
        let units: IdSet<u32> = self.ids.iter().map(|cpu| cpu / unit_size).collect();
        units.len() as u64
    }
}
