//! The nodes of one configuration during a replay: their jobs, and the use of their GPUs.

use std::ops::Range;

use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::sacct::JobRecord;
use gresmap_slurm::scheduler::NodeDemand;
use gresmap_slurm::scontrol::GresUsage;
use gresmap_slurm::state::{ExternalAllocation, HeldAllocation, IsolatedNode};
use gresmap_slurm::{Cluster, NodeClassId, NodeId, Scheduler};
use rustc_hash::{FxHashMap, FxHashSet};

use super::job_cache::{CachedJob, JobCache};
use super::meter::{Meter, ShapeTotals};
use super::outcome::{Capacity, Usage};
use super::shares::Share;
use super::stranding_cache::StrandingCache;
use crate::stranded::find_cause_index;

pub(super) struct Track<'a> {
    pub cluster: &'a Cluster,
    idle_scheduler: Scheduler<'a>,
    stranding_cache: StrandingCache<'a>,
    job_cache: JobCache<'a>,
    /// The stranded GPUs of an idle node, by its class and its set of partitions.
    idle_stranded_counts: FxHashMap<(NodeClassId, usize), u64>,
    nodes: Vec<NodeTrack>,
    /// The nodes whose jobs have changed since they were measured.
    changed_nodes: Vec<NodeId>,
    /// By the index of the job's record.
    running_jobs: FxHashMap<usize, RunningJob>,
    time: i64,
    /// The sum of the nodes' `gpus`.
    gpus: Capacity,
    /// The recorded GPUs of running jobs that were not free on their nodes.
    unplaced_gpu_count: f64,
    meter: Meter,
    stranding_shapes: ShapeTotals<'a>,
    stranded_by_defaults: f64,
}

struct NodeTrack {
    node: IsolatedNode,
    /// Each with the index of its job's record.
    holdings: Vec<(usize, HeldAllocation)>,
    /// The ids of the cached jobs that the node has refused since a job last left it.
    refused_job_ids: FxHashSet<u64>,
    is_changed: bool,
    /// The GPUs since `measured_time`.
    gpus: Capacity,
    measured_time: i64,
    /// The index of the job that causes the stranded GPUs.
    cause_index: Option<usize>,
}

#[derive(Default)]
struct RunningJob {
    nodes: Vec<NodeId>,
    unplaced_gpu_count: u64,
    stranded_gpu_seconds: f64,
}

/// Creation and queries.
impl<'a> Track<'a> {
    pub fn new(cluster: &'a Cluster, period: Range<i64>) -> Self {
        let idle_scheduler = Scheduler::idle(cluster);
        let nodes = cluster.slurm_conf.node_ids().map(|id| NodeTrack {
            node: IsolatedNode::new(id, idle_scheduler.node_usage(id), cluster),
            holdings: Vec::new(),
            refused_job_ids: FxHashSet::default(),
            is_changed: true,
            gpus: Capacity::default(),
            measured_time: period.start,
            cause_index: None,
        });
        Self {
            cluster,
            nodes: nodes.collect(),
            idle_scheduler,
            stranding_cache: StrandingCache::new(cluster),
            job_cache: JobCache::new(cluster),
            idle_stranded_counts: FxHashMap::default(),
            changed_nodes: cluster.slurm_conf.node_ids().collect(),
            running_jobs: FxHashMap::default(),
            time: period.start,
            gpus: Capacity::default(),
            unplaced_gpu_count: 0.0,
            meter: Meter::new(period),
            stranding_shapes: ShapeTotals::default(),
            stranded_by_defaults: 0.0,
        }
    }

    pub fn get_node(&self, node: NodeId) -> &IsolatedNode {
        &self.nodes[node].node
    }

    /// The nodes of a running job, in the order of its shares.
    pub fn get_job_nodes(&self, job_index: usize) -> &[NodeId] {
        self.running_jobs
            .get(&job_index)
            .map_or(&[], |job| &job.nodes)
    }

    pub fn predict_on_idle_node(
        &mut self,
        demand: &NodeDemand,
        node: NodeId,
        partition_index: usize,
    ) -> Option<NodeAllocation> {
        let cached = self.job_cache.resolve_job(demand, partition_index)?;
        cached.job.place(&self.create_idle_node(node)).ok()
    }

    fn create_idle_node(&self, node: NodeId) -> IsolatedNode {
        IsolatedNode::new(node, self.idle_scheduler.node_usage(node), self.cluster)
    }
}

/// Starts and ends of jobs.
impl<'a> Track<'a> {
    /// Starts the job if the allocator accepts each of `shares` on its own node. With `may_move`,
    /// a share may instead get the first other node of the partition that accepts it.
    pub fn try_start_job(
        &mut self,
        job_index: usize,
        shares: &[Share],
        partition_index: usize,
        may_move: bool,
    ) -> bool {
        let Some(allocations) = self.place_shares(shares, partition_index, may_move) else {
            return false;
        };
        for allocation in allocations {
            let node = &mut self.nodes[allocation.node].node;
            let held = node.start_job(allocation, self.cluster);
            self.register_allocation(job_index, held);
        }
        true
    }

    fn place_shares(
        &mut self,
        shares: &[Share],
        partition_index: usize,
        may_move: bool,
    ) -> Option<Vec<NodeAllocation>> {
        let partition_nodes = &self.cluster.slurm_conf.partitions[partition_index].node_indexes;
        let mut placements = Vec::with_capacity(shares.len());
        for share in shares {
            let cached = self.job_cache.resolve_job(&share.demand, partition_index)?;
            let own_node = share
                .node
                .filter(|node| partition_nodes.binary_search(node).is_ok());
            let allocation = own_node.and_then(|node| self.try_node(&cached, node));
            if allocation.is_none() && !may_move {
                return None;
            }
            placements.push((cached, allocation));
        }
        if placements
            .iter()
            .all(|(_, allocation)| allocation.is_some())
        {
            return placements
                .into_iter()
                .map(|(_, allocation)| allocation)
                .collect();
        }

        let own_allocations = placements
            .iter()
            .filter_map(|(_, allocation)| allocation.as_ref());
        let mut taken_nodes: FxHashSet<NodeId> = own_allocations.map(|item| item.node).collect();
        // Equal shares continue one search, since the nodes before it have refused them.
        let mut search = (None, partition_nodes.iter());
        let mut allocations = Vec::with_capacity(shares.len());
        for (cached, own_allocation) in placements {
            if own_allocation.is_none() && search.0 != Some(cached.id) {
                search = (Some(cached.id), partition_nodes.iter());
            }
            let allocation = own_allocation.or_else(|| {
                search.1.find_map(|&node| {
                    let allocation = self.try_node(&cached, node)?;
                    taken_nodes.insert(node).then_some(allocation)
                })
            });
            allocations.push(allocation?);
        }
        Some(allocations)
    }

    fn try_node(&mut self, cached: &CachedJob, node: NodeId) -> Option<NodeAllocation> {
        let track = &mut self.nodes[node];
        if !cached.job.could_fit(&track.node) || track.refused_job_ids.contains(&cached.id) {
            return None;
        }
        let allocation = cached.job.place(&track.node).ok();
        if allocation.is_none() {
            track.refused_job_ids.insert(cached.id);
        }
        allocation
    }

    /// Starts a job that the allocator refuses, on what is free of its `shares`. Its other GPUs
    /// count as used, and are on no node.
    pub fn force_job(
        &mut self,
        job_index: usize,
        shares: &[Share],
        partition_index: Option<usize>,
    ) {
        let cluster = self.cluster;
        let mut unplaced_gpu_count: u64 = 0;
        for Share { node, demand } in shares {
            let gpu_amounts = demand.gres.iter().filter(|amount| amount.is_gpu());
            let mut gpu_count =
                gpu_amounts.fold(0_u64, |sum, amount| sum.saturating_add(amount.count));
            if let Some(node) = *node {
                let external = ExternalAllocation {
                    node_index: node,
                    partition_index: partition_index.unwrap_or(cluster.slurm_conf.partitions.len()),
                    unlocated_cpu_count: demand.cpu_count.unwrap_or(1).into(),
                    memory_mb: demand.memory_mb.unwrap_or(0),
                    gres: list_gres_usages(demand),
                    ..ExternalAllocation::default()
                };
                let isolated = &mut self.nodes[node].node;
                let idle_count = isolated.usage().count_idle_gpus(cluster.node(node));
                gpu_count = gpu_count.saturating_sub(idle_count);
                let held = isolated.start_external_job(&external, cluster);
                self.register_allocation(job_index, held);
            }
            unplaced_gpu_count = unplaced_gpu_count.saturating_add(gpu_count);
        }
        self.unplaced_gpu_count += unplaced_gpu_count as f64;
        self.running_jobs
            .entry(job_index)
            .or_default()
            .unplaced_gpu_count = unplaced_gpu_count;
    }

    fn register_allocation(&mut self, job_index: usize, held: HeldAllocation) {
        let node = held.allocation.node;
        self.running_jobs
            .entry(job_index)
            .or_default()
            .nodes
            .push(node);
        self.nodes[node].holdings.push((job_index, held));
        self.mark_changed(node);
    }

    /// Does nothing if the job has not started on this track.
    pub fn end_job(&mut self, job_index: usize, record: &'a JobRecord) {
        let job = self.running_jobs.get_mut(&job_index);
        for node in job.map_or_default(|job| std::mem::take(&mut job.nodes)) {
            self.mark_changed(node);
            let track = &mut self.nodes[node];
            let holdings = track
                .holdings
                .extract_if(.., |(index, _)| *index == job_index);
            for (_, held) in holdings {
                track.node.end_job(held, self.cluster);
            }
            track.refused_job_ids.clear();
        }
        if let Some(job) = self.running_jobs.remove(&job_index) {
            self.unplaced_gpu_count -= job.unplaced_gpu_count as f64;
            if job.stranded_gpu_seconds > 0.0 {
                self.stranding_shapes
                    .add_job(record, job.stranded_gpu_seconds);
            }
        }
    }
}

/// Measurement.
impl Track<'_> {
    /// Records the current use of the GPUs until `time`, which must not be earlier than the last.
    pub fn advance_clock(&mut self, time: i64) {
        if time == self.time {
            return;
        }
        while let Some(node) = self.changed_nodes.pop() {
            self.measure_node(node);
        }
        let idle = (self.gpus.idle - self.unplaced_gpu_count).max(0.0);
        let gpus = Capacity {
            used: self.gpus.used + self.unplaced_gpu_count,
            idle,
            stranded: self.gpus.stranded.min(idle),
        };
        self.meter.record(self.time..time, gpus);
        self.time = time;
    }

    /// Call it once every job has ended, and the clock is at the end of the period.
    pub fn finish(&mut self) -> Usage {
        for node in self.cluster.slurm_conf.node_ids() {
            self.mark_changed(node);
        }
        Usage {
            total: self.meter.compute_total(),
            samples: self.meter.list_samples(),
            stranded_by_defaults: self.stranded_by_defaults,
            stranding_shapes: self.stranding_shapes.to_sorted_list(),
        }
    }

    /// Attributes what `node` has stranded since it was measured, and schedules a new measurement.
    fn mark_changed(&mut self, node: NodeId) {
        let track = &mut self.nodes[node];
        if std::mem::replace(&mut track.is_changed, true) {
            return;
        }
        self.changed_nodes.push(node);
        let gpu_seconds = track.gpus.stranded * (self.time - track.measured_time) as f64;
        match track
            .cause_index
            .and_then(|index| self.running_jobs.get_mut(&index))
        {
            Some(job) => job.stranded_gpu_seconds += gpu_seconds,
            None => self.stranded_by_defaults += gpu_seconds,
        }
    }

    fn measure_node(&mut self, node_id: NodeId) {
        let node = self.cluster.node(node_id);
        let idle_usage = self.idle_scheduler.node_usage(node_id);
        let gpu_count = idle_usage.count_idle_gpus(node);
        let idle_count = self.get_node(node_id).usage().count_idle_gpus(node);
        let mut gpus = Capacity {
            used: (gpu_count - idle_count) as f64,
            ..Capacity::default()
        };
        let mut cause_index = None;
        if idle_count > 0 && self.idle_scheduler.state().is_up(node_id) {
            let (stranded_count, index) = self.find_stranded_gpus(node_id);
            gpus.idle = idle_count as f64;
            gpus.stranded = stranded_count as f64;
            cause_index = index;
        }
        let track = &mut self.nodes[node_id];
        self.gpus.add_scaled(track.gpus, -1.0);
        self.gpus.add_scaled(gpus, 1.0);
        track.gpus = gpus;
        track.cause_index = cause_index;
        track.measured_time = self.time;
        track.is_changed = false;
    }

    /// Returns their count, and the index of the job that causes them.
    fn find_stranded_gpus(&mut self, node: NodeId) -> (u64, Option<usize>) {
        let idle_node_count = self.count_stranded_when_idle(node);
        let track = &self.nodes[node];
        if track.holdings.is_empty() {
            return (idle_node_count, None);
        }
        let Some(stranding) = self.stranding_cache.find_stranding(&track.node) else {
            return (0, None);
        };
        let allocations = track.holdings.iter().map(|(_, held)| &held.allocation);
        let index = find_cause_index(&stranding, idle_node_count, allocations, self.cluster);
        (
            stranding.gpu_count,
            index.map(|index| track.holdings[index].0),
        )
    }

    fn count_stranded_when_idle(&mut self, node: NodeId) -> u64 {
        let class = self.cluster.class_indexes()[node];
        let key = (
            class,
            self.stranding_cache.partition_sets().get_set_index(node),
        );
        if let Some(&count) = self.idle_stranded_counts.get(&key) {
            return count;
        }
        let idle_node = self.create_idle_node(node);
        let stranding = self.stranding_cache.find_stranding(&idle_node);
        let count = stranding.map_or(0, |stranding| stranding.gpu_count);
        self.idle_stranded_counts.insert(key, count);
        count
    }
}

fn list_gres_usages(demand: &NodeDemand) -> Vec<GresUsage> {
    let usages = demand.gres.iter().map(|amount| GresUsage {
        name: amount.name.clone(),
        count: amount.count,
        device_counts: Vec::new(),
    });
    usages.collect()
}
