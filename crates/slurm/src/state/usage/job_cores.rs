//! Adds and removes the cores of jobs, which may overlap under `OverSubscribe`.

use gresmap_base::IdSet;

use super::{FreeResources, NodeUsage, PartitionUsage};
use crate::job::NodeAllocation;
use crate::state::counters::Operation;
use crate::state::rows::RowId;
use crate::state::shared_cores::SharedCores;
use crate::{Cluster, CoreIndex, Node};

impl NodeUsage {
    /// A job's shared cores are in the default row when it is added or removed.
    pub(super) fn update_job_cores(
        &mut self,
        node: Node,
        allocation: &NodeAllocation,
        operation: Operation,
    ) {
        let partition_index = allocation.partition_index;
        if !allocation.sharing.shares_cores {
            return self.update_cores(node, partition_index, &allocation.cores, operation);
        }
        let entry = SharedCores {
            partition_index,
            row: RowId::default(),
            cores: allocation.list_row_cores(node),
        };
        match operation {
            Operation::Add => {
                self.update_cores(node, partition_index, &entry.cores, operation);
                self.shared_cores.0.push(entry);
            }
            Operation::Remove => self.release_shared_cores(node, &entry),
        }
    }

    fn release_shared_cores(&mut self, node: Node, entry: &SharedCores) {
        self.shared_cores.remove_entry(entry);
        self.update_cores(node, entry.partition_index, &entry.cores, Operation::Remove);
    }

    /// Frees the shared cores that do not satisfy `is_retained`. Their jobs keep everything else.
    pub(in crate::state) fn retain_shared_cores(
        &mut self,
        cluster: &Cluster,
        is_retained: &dyn Fn(&SharedCores) -> bool,
    ) -> FreeResources {
        let node = cluster.node(self.class_representative);
        let entries = &self.shared_cores.0;
        let released: Vec<SharedCores> = entries
            .iter()
            .filter(|entry| !is_retained(entry))
            .cloned()
            .collect();
        self.update_without_drain(|usage| {
            for entry in &released {
                usage.release_shared_cores(node, entry);
            }
        });
        self.free_resources(node)
    }

    pub(in crate::state) fn move_shared_cores(&mut self, entry: &SharedCores, new_row: RowId) {
        self.shared_cores.move_entry(entry, new_row);
    }

    /// A core that several jobs hold counts once. `shared_cores` must not list `cores`.
    fn update_cores(
        &mut self,
        node: Node,
        partition_index: usize,
        cores: &IdSet<CoreIndex>,
        operation: Operation,
    ) {
        let existing_index = self
            .partitions
            .iter()
            .position(|partition| partition.partition_index == partition_index);
        let partition = match existing_index {
            Some(index) => &mut self.partitions[index],
            None => self.partitions.push_mut(PartitionUsage {
                partition_index,
                cores_per_socket: vec![0; self.free_cores_per_socket.len()],
            }),
        };
        for core in cores.iter() {
            let socket = (core.0 / node.class.registration.shape.cores_per_socket) as usize;
            if !self
                .shared_cores
                .contains_partition_core(partition_index, core)
            {
                operation.update_used_count(&mut partition.cores_per_socket[socket], 1);
            }
            if self.shared_cores.contains_core(core) {
                continue;
            }
            operation.update_used_count(&mut self.allocated_core_count, 1);
            // A job can hold a specialized core, which is never free.
            if !node.definition.reserved_cores.contains(core) {
                self.cores_in_use[core.0 as usize] = operation == Operation::Add;
                operation.update_free_count(&mut self.free_cores_per_socket[socket], 1);
            }
        }
        self.partitions
            .retain(|partition| partition.cores_per_socket.iter().any(|&count| count > 0));
    }
}
