//! Groups the jobs of a partition with `OverSubscribe` into rows, within which no two jobs share a
//! core. A new job must fit beside one row. See "Sharing" in `docs/placement.md`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use gresmap_base::IdSet;
use rustc_hash::FxHashSet;

use crate::job::NodeAllocation;
use crate::{Cluster, CoreIndex, NodeId};

/// Identifies a row within its partition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RowId(pub(super) usize);

/// The rows of one partition.
#[derive(Clone, Debug, Default)]
pub(super) struct PartitionRows {
    rows: RowList,
    jobs: BTreeMap<JobKey, RowJob>,
    added_job_count: u64,
}

/// Orders jobs for repacking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct JobKey {
    first_core: Option<NodeCore>,
    core_count: usize,
    sequence_number: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct NodeCore {
    node: NodeId,
    core: CoreIndex,
}

#[derive(Clone, Debug)]
struct RowJob {
    row: RowId,
    nodes: Arc<[NodeCores]>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct NodeCores {
    pub node: NodeId,
    pub cores: IdSet<CoreIndex>,
}

/// A change of a job's row. A job enters from the default row, and leaves to it.
pub(super) struct RowMove {
    pub nodes: Arc<[NodeCores]>,
    pub old_row: RowId,
    pub new_row: RowId,
}

/// Rows, in the order in which a job tries them.
#[derive(Clone, Debug, Default)]
struct RowList(Vec<Row>);

#[derive(Clone, Debug)]
struct Row {
    id: RowId,
    cores: FxHashSet<NodeCore>,
}

impl PartitionRows {
    /// The rows that have jobs, the fullest first.
    pub fn list_occupied_rows(&self) -> Vec<RowId> {
        let mut rows: Vec<&Row> = self.rows.0.iter().collect();
        rows.sort_by_key(|row| Reverse(row.cores.len()));
        rows.retain(|row| !row.cores.is_empty());
        rows.iter().map(|row| row.id).collect()
    }

    /// Adds a job to the first row in which its cores are free.
    pub fn add_job(&mut self, allocations: &[NodeAllocation], cluster: &Cluster) -> RowMove {
        let nodes = collect_node_cores(allocations, cluster);
        // The search that lets a job overlap its partition's jobs leaves the rows sorted.
        if self.rows.0.iter().any(|row| row.overlaps(&nodes)) {
            self.rows.sort();
        }
        let row = self.rows.insert_job(&nodes);
        let key = JobKey::new(&nodes, self.added_job_count);
        self.added_job_count += 1;
        let job = RowJob {
            row,
            nodes: Arc::clone(&nodes),
        };
        self.jobs.insert(key, job);
        RowMove {
            nodes,
            old_row: RowId::default(),
            new_row: row,
        }
    }

    /// Removes a job, and repacks the others into at most `max_row_count` rows if possible.
    pub fn remove_job(
        &mut self,
        allocations: &[NodeAllocation],
        max_row_count: usize,
        cluster: &Cluster,
    ) -> Vec<RowMove> {
        let Some(job) = self.take_job(allocations, cluster) else {
            return Vec::new();
        };
        let mut moves = self.repack(max_row_count);
        let departure = RowMove {
            nodes: job.nodes,
            old_row: job.row,
            new_row: RowId::default(),
        };
        moves.insert(0, departure);
        moves
    }

    fn take_job(&mut self, allocations: &[NodeAllocation], cluster: &Cluster) -> Option<RowJob> {
        let nodes = collect_node_cores(allocations, cluster);
        let keys = JobKey::new(&nodes, 0)..=JobKey::new(&nodes, u64::MAX);
        let (&key, _) = self.jobs.range(keys).find(|(_, job)| job.nodes == nodes)?;
        let job = self.jobs.remove(&key)?;
        let row = self.rows.0.iter_mut().find(|row| row.id == job.row)?;
        for core in list_cores(&nodes) {
            row.cores.remove(&core);
        }
        Some(job)
    }

    /// Assigns all jobs to rows afresh, unless that takes more than `max_row_count` rows.
    fn repack(&mut self, max_row_count: usize) -> Vec<RowMove> {
        if self.rows.0.len() <= 1 {
            return Vec::new();
        }
        let mut rows = RowList::default();
        let mut row_ids = Vec::with_capacity(self.jobs.len());
        for job in self.jobs.values() {
            row_ids.push(rows.insert_job(&job.nodes));
            rows.sort();
        }
        if rows.0.len() > max_row_count {
            return Vec::new();
        }
        self.rows = rows;
        let mut moves = Vec::new();
        for (job, row) in self.jobs.values_mut().zip(row_ids) {
            moves.push(RowMove {
                nodes: Arc::clone(&job.nodes),
                old_row: std::mem::replace(&mut job.row, row),
                new_row: row,
            });
        }
        moves
    }
}

impl JobKey {
    fn new(nodes: &[NodeCores], sequence_number: u64) -> Self {
        Self {
            first_core: list_cores(nodes).next(),
            core_count: nodes.iter().map(|node| node.cores.len()).sum(),
            sequence_number,
        }
    }
}

impl RowList {
    /// Adds the cores of `nodes` to the first row that has none of them, or else to a new row.
    fn insert_job(&mut self, nodes: &[NodeCores]) -> RowId {
        let new_id = RowId(self.0.len());
        let row = match self.0.iter().position(|row| !row.overlaps(nodes)) {
            Some(index) => &mut self.0[index],
            None => self.0.push_mut(Row {
                id: new_id,
                cores: FxHashSet::default(),
            }),
        };
        row.cores.extend(list_cores(nodes));
        row.id
    }

    fn sort(&mut self) {
        self.0.sort_by_key(|row| Reverse(row.cores.len()));
    }
}

impl Row {
    fn overlaps(&self, nodes: &[NodeCores]) -> bool {
        list_cores(nodes).any(|core| self.cores.contains(&core))
    }
}

fn collect_node_cores(allocations: &[NodeAllocation], cluster: &Cluster) -> Arc<[NodeCores]> {
    allocations
        .iter()
        .map(|allocation| NodeCores {
            node: allocation.node,
            cores: allocation.list_row_cores(cluster.node(allocation.node)),
        })
        .collect()
}

fn list_cores(nodes: &[NodeCores]) -> impl Iterator<Item = NodeCore> {
    nodes.iter().flat_map(|NodeCores { node, cores }| {
        cores.iter().map(|core| NodeCore { node: *node, core })
    })
}
