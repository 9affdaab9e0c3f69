//! Starts the recorded jobs under another configuration, and counts the differences.

use std::cmp::Reverse;
use std::ops::Range;

use gresmap_slurm::sacct::JobRecord;
use gresmap_slurm::scheduler::NodeDemand;
use gresmap_slurm::{Cluster, NodeClassId, NodeId};
use rustc_hash::FxHashMap;

use super::defaults::{Location, apply_new_defaults, could_have_default_cpus};
use super::meter::ShapeTotals;
use super::outcome::PolicyEffect;
use super::shares::Share;
use super::track::Track;

pub(super) struct PolicyTrial<'a> {
    pub track: Track<'a>,
    /// For each node of the recorded configuration, the one of its name, if there is one.
    node_ids: Vec<Option<NodeId>>,
    /// The same for each partition.
    partition_indexes: Vec<Option<usize>>,
    resized_demands: FxHashMap<DemandKey, NodeDemand>,
    resized_job_count: u64,
    moved_job_count: u64,
    unfitted_shapes: ShapeTotals<'a>,
}

/// What the result of [`apply_new_defaults`] depends on.
#[derive(PartialEq, Eq, Hash)]
struct DemandKey {
    demand: NodeDemand,
    could_have_default_cpus: bool,
    partition_index: usize,
    recorded_class: NodeClassId,
    new_class: NodeClassId,
}

/// A job as it has started under the recorded configuration.
pub(super) struct StartedJob<'a> {
    pub index: usize,
    pub record: &'a JobRecord,
    pub shares: Vec<Share>,
    pub partition_index: Option<usize>,
}

impl<'a> PolicyTrial<'a> {
    pub fn new(recorded: &Cluster, cluster: &'a Cluster, period: Range<i64>) -> Self {
        let slurm_conf = &cluster.slurm_conf;
        let find_partition = |name: &String| {
            let mut partitions = slurm_conf.partitions.iter();
            partitions.position(|partition| partition.has_name(name))
        };
        let recorded_partitions = recorded.slurm_conf.partitions.iter();
        Self {
            track: Track::new(cluster, period),
            node_ids: (recorded
                .nodes()
                .map(|node| slurm_conf.node_index(node.name)))
            .collect(),
            partition_indexes: recorded_partitions
                .map(|partition| find_partition(&partition.name))
                .collect(),
            resized_demands: FxHashMap::default(),
            resized_job_count: 0,
            moved_job_count: 0,
            unfitted_shapes: ShapeTotals::default(),
        }
    }

    /// Forces a job that the allocator refused under the recorded configuration too, since its
    /// refusal is no effect of the change.
    pub fn force_job(&mut self, mut job: StartedJob) {
        for share in &mut job.shares {
            share.node = share.node.and_then(|node| self.node_ids[node]);
        }
        let partition_index = job
            .partition_index
            .and_then(|index| self.partition_indexes[index]);
        self.track
            .force_job(job.index, &job.shares, partition_index);
    }

    /// Starts `job`, which runs on `recorded_track`, on its own nodes or else on others.
    pub fn start_job(&mut self, job: StartedJob<'a>, recorded_track: &mut Track<'a>) {
        if !self.try_start_job(&job, recorded_track) {
            let seconds = job.record.end_time - job.record.start_time;
            let gpu_seconds = job.record.shape.count_gpus() as f64 * seconds as f64;
            self.unfitted_shapes.add_job(job.record, gpu_seconds);
        }
    }

    fn try_start_job(&mut self, job: &StartedJob, recorded_track: &mut Track<'a>) -> bool {
        let Some(recorded_index) = job.partition_index else {
            return false;
        };
        let Some(partition_index) = self.partition_indexes[recorded_index] else {
            return false;
        };
        let mut shares = Vec::with_capacity(job.shares.len());
        for (share_index, share) in job.shares.iter().enumerate() {
            let recorded_node = recorded_track.get_job_nodes(job.index)[share_index];
            let node = self.node_ids[recorded_node];
            let recorded = Location {
                track: recorded_track,
                node: recorded_node,
                partition_index: recorded_index,
            };
            let demand = match node {
                Some(node) => {
                    self.resize(&share.demand, job.record, recorded, node, partition_index)
                }
                None => share.demand.clone(),
            };
            shares.push(Share { node, demand });
        }
        let mut pairs = shares.iter().zip(&job.shares);
        self.resized_job_count += u64::from(pairs.any(|(new, old)| new.demand != old.demand));

        if !self
            .track
            .try_start_job(job.index, &shares, partition_index, true)
        {
            return false;
        }
        let mut placements = shares.iter().zip(self.track.get_job_nodes(job.index));
        self.moved_job_count +=
            u64::from(placements.any(|(share, &node)| share.node != Some(node)));
        true
    }

    fn resize(
        &mut self,
        demand: &NodeDemand,
        record: &JobRecord,
        recorded: Location<'_, 'a>,
        node: NodeId,
        partition_index: usize,
    ) -> NodeDemand {
        let key = DemandKey {
            demand: demand.clone(),
            could_have_default_cpus: could_have_default_cpus(record),
            partition_index,
            recorded_class: recorded.track.cluster.class_indexes()[recorded.node],
            new_class: self.track.cluster.class_indexes()[node],
        };
        let after = Location {
            track: &mut self.track,
            node,
            partition_index,
        };
        let entry = self.resized_demands.entry(key);
        let resized = entry.or_insert_with_key(|key| {
            apply_new_defaults(demand, key.could_have_default_cpus, recorded, after)
        });
        resized.clone()
    }

    /// See [`Track::finish`].
    pub fn finish(&mut self) -> PolicyEffect {
        let mut unfitted_shapes = self.unfitted_shapes.to_sorted_list();
        unfitted_shapes.sort_by_key(|shape| Reverse(shape.job_count));
        PolicyEffect {
            usage: self.track.finish(),
            resized_job_count: self.resized_job_count,
            moved_job_count: self.moved_job_count,
            unfitted_shapes,
        }
    }
}
