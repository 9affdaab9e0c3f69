//! Creates a node's usage, and applies jobs, drains and one job's restrictions to it.

use gresmap_base::IdSet;

use super::NodeUsage;
use crate::job::NodeAllocation;
use crate::state::counters::{GresCounters, Operation};
use crate::state::drain::DrainedResources;
use crate::state::occupants::Occupants;
use crate::state::shared_cores::SharedCoreList;
use crate::{CoreIndex, Node, NodeId};

impl NodeUsage {
    pub(in crate::state) fn from_idle_node(node: Node, all_sharing_names: &[&str]) -> Self {
        let registration = &node.class.registration;
        let mut usage = Self {
            class_representative: node.class.node_indexes[0],
            cores_in_use: Vec::new(),
            free_cores_per_socket: Vec::new(),
            partitions: Vec::new(),
            allocated_core_count: 0,
            shared_cores: SharedCoreList::default(),
            memory_mb: 0,
            occupants: Occupants::default(),
            is_drained: false,
            is_excluded_by_topology: false,
            drained: DrainedResources::default(),
            withheld_cores: Vec::new(),
            gres: registration
                .gres
                .iter()
                .map(|gres| GresCounters::new(gres, all_sharing_names))
                .collect(),
            weight_offset: 0,
        };
        usage.set_specialized_cores(node, &node.definition.reserved_cores);
        usage
    }

    pub(in crate::state) fn class_representative(&self) -> NodeId {
        self.class_representative
    }

    /// Makes `cores` the only cores in use. The node must be idle.
    pub(in crate::state) fn set_specialized_cores(&mut self, node: Node, cores: &IdSet<CoreIndex>) {
        let shape = node.class.registration.shape;
        self.cores_in_use = (0..shape.core_count())
            .map(|core| cores.contains(CoreIndex(core)))
            .collect();
        self.free_cores_per_socket = self
            .cores_in_use
            .chunks(shape.cores_per_socket as usize)
            .map(|socket| socket.iter().filter(|&&is_in_use| !is_in_use).count() as u64)
            .collect();
    }

    pub(in crate::state) fn add_weight(&mut self, offset: u64) {
        self.weight_offset += offset;
    }

    pub(in crate::state) fn withhold_cores(&mut self, cores: &IdSet<CoreIndex>) {
        let socket_size = self.cores_in_use.len() / self.free_cores_per_socket.len();
        for index in cores.iter().map(|core| core.0 as usize) {
            if !std::mem::replace(&mut self.cores_in_use[index], true) {
                self.free_cores_per_socket[index / socket_size] -= 1;
            }
        }
    }

    pub(in crate::state) fn exclude_by_topology(&mut self) {
        self.is_excluded_by_topology = true;
    }

    pub(in crate::state) fn release_unheld_devices(&mut self) {
        self.gres
            .iter_mut()
            .for_each(GresCounters::release_unheld_devices);
    }

    pub(in crate::state) fn drain(&mut self) {
        self.is_drained = true;
    }

    pub(in crate::state) fn set_drained(&mut self, drained: DrainedResources) {
        self.drained = drained;
    }

    /// Runs `update` with only the cores of jobs in use, and then withholds the drained ones again.
    pub(in crate::state) fn update_without_drain(&mut self, update: impl FnOnce(&mut Self)) {
        self.mark_withheld_cores(Operation::Remove);
        update(self);
        let cores = self.drained.cores.iter();
        self.withheld_cores = cores.filter(|&core| !self.is_core_in_use(core)).collect();
        self.mark_withheld_cores(Operation::Add);
    }

    fn mark_withheld_cores(&mut self, operation: Operation) {
        for core in &self.withheld_cores {
            let socket =
                core.0 as usize * self.free_cores_per_socket.len() / self.cores_in_use.len();
            self.cores_in_use[core.0 as usize] = operation == Operation::Add;
            operation.update_free_count(&mut self.free_cores_per_socket[socket], 1);
        }
    }

    pub(in crate::state) fn add_allocation(&mut self, node: Node, allocation: &NodeAllocation) {
        self.update(node, allocation, Operation::Add);
        self.occupants.add_job(allocation);
    }

    pub(in crate::state) fn remove_allocation(&mut self, node: Node, allocation: &NodeAllocation) {
        self.update(node, allocation, Operation::Remove);
        self.occupants.remove_job(allocation);
    }

    fn update(&mut self, node: Node, allocation: &NodeAllocation, operation: Operation) {
        self.update_job_cores(node, allocation, operation);
        for gres_allocation in &allocation.gres {
            let gres = &node.class.registration.gres[gres_allocation.gres_index];
            self.gres[gres_allocation.gres_index].update(gres, gres_allocation, operation);
        }
        operation.update_used_count(&mut self.memory_mb, allocation.memory_mb);
    }
}
