//! The order in which the steps of a job search its nodes, and where each search starts.

use rustc_hash::FxHashMap;

use super::layout::list_unit_indexes;
use crate::job::{Job, NodeAllocation};
use crate::release::ReleaseFeatures;
use crate::{Cluster, NodeId};

pub(super) struct SearchOrder {
    index_by_node: FxHashMap<NodeId, usize>,
    /// The block or leaf switch at each index, in ascending order.
    unit_indexes: Vec<usize>,
}

impl SearchOrder {
    pub fn new(job: &Job, allocations: &[NodeAllocation], cluster: &Cluster) -> Self {
        let units = list_unit_indexes(job, allocations.len(), cluster);
        let get_unit = |node: &NodeId| units.get(node.index()).copied().unwrap_or(0);
        let mut nodes: Vec<NodeId> = allocations
            .iter()
            .map(|allocation| allocation.node)
            .collect();
        nodes.sort_by_key(get_unit);
        Self {
            unit_indexes: nodes.iter().map(get_unit).collect(),
            index_by_node: nodes.into_iter().zip(0..).collect(),
        }
    }

    /// Returns how many nodes a search from `start_index` visits before `node`.
    pub fn compute_distance(&self, node: NodeId, start_index: usize) -> usize {
        let node_count = self.unit_indexes.len();
        (self.index_by_node[&node] + node_count - start_index) % node_count
    }

    /// Returns where the next search starts, after one from `start_index` has chosen `nodes`.
    pub fn find_next_start(
        &self,
        nodes: impl Iterator<Item = NodeId>,
        start_index: usize,
        features: &ReleaseFeatures,
    ) -> usize {
        // Otherwise the last node is the highest, even if the search wrapped around.
        let origin = if features.rotates_steps_by_topology {
            start_index
        } else {
            0
        };
        let last_node = nodes.max_by_key(|&node| self.compute_distance(node, origin));
        let Some(node) = last_node.filter(|_| features.rotates_step_nodes) else {
            return start_index;
        };
        let last_index = self.index_by_node[&node];
        let next_index = if self.unit_indexes.first() == self.unit_indexes.last() {
            last_index + 1
        } else {
            self.unit_indexes
                .partition_point(|&unit| unit <= self.unit_indexes[last_index])
        };
        next_index % self.unit_indexes.len()
    }
}
