//! The usage of one node, apart from that of its cluster.

use super::external_allocation::ExternalAllocation;
use super::rows::RowId;
use super::shared_cores::SharedCores;
use super::usage::NodeUsage;
use super::usage_table::NodeUsageTable;
use crate::job::NodeAllocation;
use crate::{Cluster, Node, NodeId};

/// A node on which jobs are placed, started and ended at a cost that does not follow the size of
/// the cluster.
#[derive(Clone, Debug)]
pub struct IsolatedNode {
    pub id: NodeId,
    pub(crate) table: NodeUsageTable,
}

/// The allocation of a job that runs on an [`IsolatedNode`].
#[derive(Debug)]
pub struct HeldAllocation {
    pub allocation: NodeAllocation,
    row: RowId,
}

impl IsolatedNode {
    /// `usage` must be that of `id`, or of another node of its class.
    pub fn new(id: NodeId, usage: &NodeUsage, cluster: &Cluster) -> Self {
        let table = NodeUsageTable::from_uniform_usage(usage.clone(), cluster.node(id));
        Self { id, table }
    }

    pub fn usage(&self) -> &NodeUsage {
        self.table.node_usage(self.id)
    }

    /// `allocation` must be free in the current usage.
    pub fn start_job(&mut self, allocation: NodeAllocation, cluster: &Cluster) -> HeldAllocation {
        let node = cluster.node(self.id);
        let row = self.find_free_row(&allocation);
        self.table.update_uniform_usage(node, |usage| {
            usage.add_allocation(node, &allocation);
            move_shared_cores(usage, node, &allocation, RowId::default(), row);
        });
        HeldAllocation { allocation, row }
    }

    /// Starts a job on the part of `external` that is free.
    pub fn start_external_job(
        &mut self,
        external: &ExternalAllocation,
        cluster: &Cluster,
    ) -> HeldAllocation {
        self.start_job(external.to_node_allocation(self.usage(), cluster), cluster)
    }

    /// `held` must have been started on this node.
    pub fn end_job(&mut self, held: HeldAllocation, cluster: &Cluster) {
        let node = cluster.node(self.id);
        self.table.update_uniform_usage(node, |usage| {
            move_shared_cores(usage, node, &held.allocation, held.row, RowId::default());
            usage.remove_allocation(node, &held.allocation);
        });
    }

    /// The rows in which jobs of a partition with `OverSubscribe` have cores of this node.
    pub(crate) fn list_occupied_rows(&self, partition_index: usize) -> Vec<RowId> {
        let mut rows = Vec::new();
        for entry in self.usage().shared_cores() {
            if entry.partition_index == partition_index && !rows.contains(&entry.row) {
                rows.push(entry.row);
            }
        }
        rows
    }

    /// The first row of its partition in which no job has a core of `allocation`.
    fn find_free_row(&self, allocation: &NodeAllocation) -> RowId {
        let is_free = |&row: &RowId| {
            self.usage().shared_cores().iter().all(|entry| {
                entry.partition_index != allocation.partition_index
                    || entry.row != row
                    || !entry.cores.overlaps(&allocation.cores)
            })
        };
        let row_count = allocation.sharing.row_count.unwrap_or(0) as usize;
        (0..row_count).map(RowId).find(is_free).unwrap_or_default()
    }
}

fn move_shared_cores(
    usage: &mut NodeUsage,
    node: Node,
    allocation: &NodeAllocation,
    old_row: RowId,
    new_row: RowId,
) {
    if old_row != new_row {
        let entry = SharedCores {
            partition_index: allocation.partition_index,
            row: old_row,
            cores: allocation.list_row_cores(node),
        };
        usage.move_shared_cores(&entry, new_row);
    }
}
