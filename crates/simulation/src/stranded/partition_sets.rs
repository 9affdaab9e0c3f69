//! The partitions through which jobs reach each node.

use gresmap_slurm::config::{Partition, PartitionState};
use gresmap_slurm::{Cluster, NodeId};
use rustc_hash::FxHashMap;

/// Nodes that are in the same open partitions share one set.
#[derive(Clone, Debug, Default)]
pub(crate) struct PartitionSets {
    /// Indexes into the partitions of slurm.conf, ascending. The first set is empty.
    sets: Vec<Vec<usize>>,
    set_index_by_node: Vec<usize>,
}

/// Whether `partition` starts the jobs of some user without a reservation.
pub(crate) fn is_open_partition(partition: &Partition) -> bool {
    partition.state == PartitionState::Up
        && !partition.access.is_root_only
        && !partition.access.requires_reservation
}

impl PartitionSets {
    pub fn new(cluster: &Cluster) -> Self {
        let mut sets = vec![Vec::new()];
        let mut set_index_by_node = vec![0; cluster.slurm_conf.node_count()];
        let partitions = cluster.slurm_conf.partitions.iter();
        for partition in partitions.filter(|partition| is_open_partition(partition)) {
            let mut extended_indexes: FxHashMap<usize, usize> = FxHashMap::default();
            for &node in &partition.node_indexes {
                let old_index = set_index_by_node[node];
                set_index_by_node[node] = *extended_indexes.entry(old_index).or_insert_with(|| {
                    sets.push([&sets[old_index][..], &[partition.index]].concat());
                    sets.len() - 1
                });
            }
        }
        Self {
            sets,
            set_index_by_node,
        }
    }

    /// Equal for nodes that have the same partitions.
    pub fn get_set_index(&self, node: NodeId) -> usize {
        self.set_index_by_node[node]
    }

    pub fn get_partitions(&self, node: NodeId) -> &[usize] {
        &self.sets[self.get_set_index(node)]
    }
}
