//! Resolves each distinct demand against its partition once.

use std::rc::Rc;

use gresmap_slurm::Cluster;
use gresmap_slurm::scheduler::{NodeDemand, NodeJob};
use rustc_hash::FxHashMap;

/// The cache of a partition is emptied at this size.
const MAX_CACHED_JOBS: usize = 8192;

pub(super) struct JobCache<'a> {
    cluster: &'a Cluster,
    /// One map for each partition. A value is `None` if Slurm rejects the demand.
    jobs: Vec<FxHashMap<NodeDemand, Option<Rc<CachedJob<'a>>>>>,
    created_count: u64,
}

pub(super) struct CachedJob<'a> {
    /// No other job of the cache has had it.
    pub id: u64,
    pub job: NodeJob<'a>,
}

impl<'a> JobCache<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        Self {
            cluster,
            jobs: vec![FxHashMap::default(); cluster.slurm_conf.partitions.len()],
            created_count: 0,
        }
    }

    pub fn resolve_job(
        &mut self,
        demand: &NodeDemand,
        partition_index: usize,
    ) -> Option<Rc<CachedJob<'a>>> {
        let jobs = &mut self.jobs[partition_index];
        if let Some(job) = jobs.get(demand) {
            return job.clone();
        }
        if jobs.len() == MAX_CACHED_JOBS {
            jobs.clear();
        }
        self.created_count += 1;
        let id = self.created_count;
        let partition = &self.cluster.slurm_conf.partitions[partition_index];
        let job =
            NodeJob::new(demand, partition, self.cluster).map(|job| Rc::new(CachedJob { id, job }));
        jobs.insert(demand.clone(), job.clone());
        job
    }
}
