//! The sockets, cores and threads that slurmd detects and registers.

use gresmap_base::IdSet;
use gresmap_hardware::{CoreNumbering, CpuShape, OsCpu};

use super::input::RegistrationInput;
use crate::CoreIndex;

pub(super) struct NodeCpuTopology {
    /// `None` if the hardware is unknown.
    pub detected_shape: Option<CpuShape>,
    pub registered_shape: CpuShape,
    /// The hardware has fewer CPUs than slurm.conf says.
    pub has_too_few_cpus: bool,
    /// The threads per core that slurmd assumes when it converts OS CPU ids to cores.
    cpu_stride: u32,
}

impl NodeCpuTopology {
    pub fn from_input(input: &RegistrationInput) -> Self {
        let definition = input.definition;
        let features = input.release_features;
        let configured = definition.shape;
        let detected_shape = input.core_numbering.map(|core_numbering| {
            input
                .socket_unit
                .detect_shape(core_numbering, Some(definition))
        });
        let actual = detected_shape.unwrap_or(configured);
        let mut topology = Self {
            detected_shape,
            registered_shape: configured,
            has_too_few_cpus: false,
            cpu_stride: 1,
        };
        if features.treats_bare_cpus_as_sockets
            && definition.has_only_cpu_count
            && definition.cpu_count == actual.cpu_count()
        {
            return topology;
        }

        if !input.has_config_overrides {
            let differs_only_in_sockets = actual.socket_count != configured.socket_count
                && actual.core_count() == configured.core_count();
            if actual.cpu_count() < definition.cpu_count {
                topology.has_too_few_cpus = true;
                topology.registered_shape = actual;
            } else if features.prefers_hardware_sockets && differs_only_in_sockets {
                topology.registered_shape = CpuShape {
                    threads_per_core: configured.threads_per_core,
                    ..actual
                };
            }
        }
        topology.cpu_stride = if features.affinity_uses_hardware_threads {
            actual.threads_per_core
        } else {
            topology.registered_shape.threads_per_core
        };
        topology
    }

    /// The cores to which slurmd converts `cpus`. Like slurmd's, the result is wrong if slurm.conf
    /// has the wrong number of threads.
    pub fn map_cpus_to_cores(
        &self,
        cpus: &IdSet<OsCpu>,
        core_numbering: &CoreNumbering,
    ) -> IdSet<CoreIndex> {
        let cpu_count = core_numbering.shape.cpu_count();
        let core_indexes = 0..self.registered_shape.core_count();
        // A logical index numbers the threads core by core.
        let list_logical_indexes = |core: u32| {
            let threads = 0..self.registered_shape.threads_per_core;
            threads.map(move |thread| (core * self.cpu_stride + thread) % cpu_count)
        };
        let registered_indexes: IdSet<u32> = core_indexes
            .clone()
            .flat_map(list_logical_indexes)
            .collect();

        let mut selected_indexes = Vec::new();
        let os_cpus = core_numbering
            .cores
            .iter()
            .flat_map(|core| core.threads.iter());
        for (logical_index, cpu) in (0..).zip(os_cpus) {
            if cpus.contains(cpu) && (registered_indexes.contains(cpu.0) || cpu.0 >= cpu_count) {
                selected_indexes.push(logical_index);
            }
        }
        let is_selected = |index: u32| selected_indexes.binary_search(&index).is_ok();
        core_indexes
            .filter(|&core| list_logical_indexes(core).any(is_selected))
            .map(CoreIndex)
            .collect()
    }
}
