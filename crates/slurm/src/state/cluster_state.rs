//! The usage of every node: now, without jobs, and at registration.

use std::sync::Arc;

use gresmap_base::IdSet;
use rustc_hash::FxHashMap;

use super::charges::Charges;
use super::drain::DrainedResources;
use super::rows::{NodeCores, PartitionRows, RowId, RowMove};
use super::shared_cores::SharedCores;
use super::uncertain_jobs::{SubmittedJobs, UncertainJobs};
use super::usage::NodeUsage;
use super::usage_table::NodeUsageTable;
use crate::job::NodeAllocation;
use crate::{Cluster, CoreIndex, NodeId};

/// The cluster's current usage, and the idle usage that decides whether a job that cannot start is
/// pending or rejected. Clones share their tables until one changes.
#[derive(Clone, Debug, Default)]
pub struct ClusterState {
    current: Arc<NodeUsageTable>,
    without_jobs: Arc<NodeUsageTable>,
    initial: Arc<NodeUsageTable>,
    rows_by_partition: Arc<FxHashMap<usize, PartitionRows>>,
    /// Empty unless the input has accounting records.
    charges: Arc<Charges>,
    /// The submitted jobs that did not start.
    pending_job_count: u64,
    uncertain_jobs: Arc<UncertainJobs>,
}

impl ClusterState {
    pub(crate) fn from_idle_cluster(cluster: &Cluster) -> Self {
        let initial = Arc::new(NodeUsageTable::from_idle_cluster(cluster));
        Self {
            current: Arc::clone(&initial),
            without_jobs: Arc::clone(&initial),
            initial,
            rows_by_partition: Arc::default(),
            charges: Arc::default(),
            pending_job_count: 0,
            uncertain_jobs: Arc::default(),
        }
    }

    /// The current usage of `node`.
    pub fn node_usage(&self, node: NodeId) -> &NodeUsage {
        self.current.node_usage(node)
    }

    /// Whether `node` has a job, or was drained after it registered.
    pub fn is_modified(&self, node: NodeId) -> bool {
        self.node_usage(node).is_modified()
    }

    /// Whether `node` accepts jobs.
    pub fn is_up(&self, node: NodeId) -> bool {
        let entry_index = self.current.entry_index(node);
        self.current.entry_free_resources(entry_index).is_up
    }

    pub(crate) fn current_usage(&self) -> &NodeUsageTable {
        &self.current
    }

    /// The usage after every job has ended. Drained nodes stay drained.
    pub(crate) fn usage_without_jobs(&self) -> &NodeUsageTable {
        &self.without_jobs
    }

    /// The usage when the nodes registered.
    pub(crate) fn initial_usage(&self) -> &NodeUsageTable {
        &self.initial
    }

    pub(crate) fn uncertain_jobs(&self) -> &UncertainJobs {
        &self.uncertain_jobs
    }

    /// Records that Slurm may have started `alternative_jobs` instead of `predicted_jobs`.
    pub(crate) fn add_uncertain_submission(
        &mut self,
        predicted_jobs: SubmittedJobs,
        alternative_jobs: SubmittedJobs,
    ) {
        Arc::make_mut(&mut self.uncertain_jobs).add_submission(predicted_jobs, alternative_jobs);
    }

    /// The jobs that may be pending, including those of the input.
    pub(crate) fn count_pending_jobs(&self, cluster: &Cluster) -> u64 {
        self.pending_job_count + cluster.site_policy.pending_job_count
    }

    pub(crate) fn add_pending_jobs(&mut self, job_count: u64) {
        self.pending_job_count += job_count;
    }

    pub(crate) fn charges(&self) -> &Charges {
        &self.charges
    }

    /// Marks `cores` of `node` as in use. The state then serves only the queries of one job.
    pub(crate) fn withhold_cores(
        &mut self,
        cluster: &Cluster,
        node: NodeId,
        cores: &IdSet<CoreIndex>,
    ) {
        for table in [&mut self.current, &mut self.without_jobs] {
            Arc::make_mut(table)
                .update_view(cluster, &[node], &|usage| usage.withhold_cores(cores));
        }
    }

    /// Adds `offset` to the sort key of `nodes`. The state then serves only the queries of one job.
    pub(crate) fn add_weight(&mut self, cluster: &Cluster, nodes: &[NodeId], offset: u64) {
        if !nodes.is_empty() {
            let table = Arc::make_mut(&mut self.current);
            table.update_view(cluster, nodes, &|usage| usage.add_weight(offset));
        }
    }

    pub(crate) fn drain_node(&mut self, cluster: &Cluster, node: NodeId) {
        for table in [&mut self.current, &mut self.without_jobs] {
            Arc::make_mut(table).update_node(cluster, node, NodeUsage::drain);
        }
    }

    pub(crate) fn set_drained(
        &mut self,
        cluster: &Cluster,
        node: NodeId,
        drained: &DrainedResources,
    ) {
        for table in [&mut self.current, &mut self.without_jobs] {
            Arc::make_mut(table)
                .update_node(cluster, node, |usage| usage.set_drained(drained.clone()));
        }
    }

    /// A restart of slurmctld releases the `no_consume` devices of jobs that have ended.
    pub(crate) fn restart_controller(&mut self, cluster: &Cluster) {
        if !self.current.has_unreleased_devices() {
            return;
        }
        let table = Arc::make_mut(&mut self.current);
        for node in cluster.slurm_conf.node_ids() {
            if table.node_usage(node).has_unreleased_devices() {
                table.update_node(cluster, node, NodeUsage::release_unheld_devices);
            }
        }
    }

    /// The rows of a partition with `OverSubscribe` that have jobs, the fullest first.
    pub(crate) fn list_occupied_rows(&self, partition_index: usize) -> Vec<RowId> {
        let rows = self.rows_by_partition.get(&partition_index);
        rows.map_or_default(PartitionRows::list_occupied_rows)
    }

    /// Starts one job, which has `allocations`.
    pub(crate) fn add_job(&mut self, cluster: &Cluster, allocations: &[NodeAllocation]) {
        for allocation in allocations {
            self.add_allocation(cluster, allocation);
        }
        self.register_job(cluster, allocations);
    }

    /// Call [`Self::register_job`] once all of a job's allocations are added.
    pub(crate) fn add_allocation(&mut self, cluster: &Cluster, allocation: &NodeAllocation) {
        Arc::make_mut(&mut self.current).update_node(cluster, allocation.node, |usage| {
            usage.add_allocation(cluster.node(allocation.node), allocation);
        });
    }

    /// Charges the job of `allocations` to its owner, and puts it in a row if its partition has
    /// several.
    pub(crate) fn register_job(&mut self, cluster: &Cluster, allocations: &[NodeAllocation]) {
        if !cluster.site_policy.database.is_empty() {
            Arc::make_mut(&mut self.charges).add_job(allocations, cluster);
        }
        let Some(first) = allocations.first() else {
            return;
        };
        if first.sharing.row_count.is_none() {
            return;
        }
        let rows_by_partition = Arc::make_mut(&mut self.rows_by_partition);
        let rows = rows_by_partition.entry(first.partition_index).or_default();
        let row_move = rows.add_job(allocations, cluster);
        self.move_job(cluster, first.partition_index, &row_move);
    }

    /// `allocations` must be those of one job that was added, and not removed since.
    pub(crate) fn remove_job(&mut self, cluster: &Cluster, allocations: &[NodeAllocation]) {
        if !self.uncertain_jobs.is_empty() {
            Arc::make_mut(&mut self.uncertain_jobs).remove_job(allocations);
        }
        if !cluster.site_policy.database.is_empty() {
            Arc::make_mut(&mut self.charges).remove_job(allocations, cluster);
        }
        if let Some(first) = allocations.first()
            && let Some(row_count) = first.sharing.row_count
        {
            let rows_by_partition = Arc::make_mut(&mut self.rows_by_partition);
            let rows = rows_by_partition.entry(first.partition_index).or_default();
            for row_move in rows.remove_job(allocations, row_count as usize, cluster) {
                self.move_job(cluster, first.partition_index, &row_move);
            }
        }
        for allocation in allocations {
            Arc::make_mut(&mut self.current).update_node(cluster, allocation.node, |usage| {
                usage.remove_allocation(cluster.node(allocation.node), allocation);
            });
        }
    }

    fn move_job(&mut self, cluster: &Cluster, partition_index: usize, row_move: &RowMove) {
        if row_move.old_row == row_move.new_row {
            return;
        }
        for NodeCores { node, cores } in row_move.nodes.iter() {
            let entry = SharedCores {
                partition_index,
                row: row_move.old_row,
                cores: cores.clone(),
            };
            Arc::make_mut(&mut self.current).update_node(cluster, *node, |usage| {
                usage.move_shared_cores(&entry, row_move.new_row);
            });
        }
    }
}
