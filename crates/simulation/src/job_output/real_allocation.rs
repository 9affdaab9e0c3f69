//! Predicts a job that has already run, on the resources that it is known to have had.

use gresmap_analysis::Analysis;
use gresmap_base::IdSet;
use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::scontrol::GresUsage;
use gresmap_slurm::state::ExternalAllocation;
use gresmap_slurm::{Cluster, CoreIndex, GpuIndex, NodeId, Request, Scheduler};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::timeline::Timeline;

/// What a prediction for a job that has run takes from the real one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PredictionBasis {
    /// The cores and GPUs that `scontrol -d show job` lists for it.
    RealAllocation,
    /// The nodes that its tasks name, which are taken to be idle.
    IdleNodes,
    /// The same, because the request does not start in the resources that scontrol lists.
    IdleNodesAfterMismatch,
    /// Nothing, because the request does not start on its real nodes.
    IdleCluster,
}

/// Predicts `request` as the job `job_id`, whose tasks ran on `nodes`.
///
/// Everything that the job did not have is made unavailable, so that the allocator chooses the rest.
pub fn predict_finished_job(
    request: &Request,
    job_id: u64,
    nodes: &FxHashSet<NodeId>,
    analysis: &Analysis,
) -> (JobOutcome, PredictionBasis) {
    let cluster = &analysis.cluster;
    let timeline = Timeline::from_analysis(analysis);
    let real_job = timeline.jobs.iter().find(|job| job.id == job_id);
    let allocations = real_job.map_or_default(|job| &job.allocations[..]);
    let mut basis = PredictionBasis::IdleNodes;
    if !allocations.is_empty() {
        if let Some(outcome) = predict_in_allocations(request, allocations, cluster) {
            return (outcome, PredictionBasis::RealAllocation);
        }
        basis = PredictionBasis::IdleNodesAfterMismatch;
    }
    let outcome = create_scheduler(nodes, cluster).predict_request(request);
    if has_allocation(&outcome) {
        return (outcome, basis);
    }
    let outcome = Scheduler::idle(cluster).predict_request(request);
    (outcome, PredictionBasis::IdleCluster)
}

/// Returns `None` unless `request` starts within `allocations`.
fn predict_in_allocations(
    request: &Request,
    allocations: &[NodeAllocation],
    cluster: &Cluster,
) -> Option<JobOutcome> {
    let cores_by_node: FxHashMap<NodeId, &IdSet<CoreIndex>> = allocations
        .iter()
        .map(|allocation| (allocation.node, &allocation.cores))
        .collect();
    let nodes = cores_by_node.keys().copied().collect();
    let is_within_job = |allocation: &NodeAllocation| {
        let cores = cores_by_node.get(&allocation.node);
        cores.is_some_and(|cores| allocation.cores.is_subset(cores))
    };
    // Slurm can need a free core on a socket of which the job then gets none.
    [false, true].into_iter().find_map(|has_spare_cores| {
        let mut scheduler = create_scheduler(&nodes, cluster);
        for allocation in allocations {
            scheduler.allocate_external(&compute_complement(allocation, has_spare_cores, cluster));
        }
        let outcome = scheduler.predict_request(request);
        (has_allocation(&outcome) && outcome.grants().iter().all(is_within_job)).then_some(outcome)
    })
}

fn has_allocation(outcome: &JobOutcome) -> bool {
    matches!(
        outcome.status,
        JobStatus::Running(_) | JobStatus::StepFailed(..)
    )
}

/// Returns a scheduler without jobs, in which only `nodes` accept any.
fn create_scheduler<'a>(nodes: &FxHashSet<NodeId>, cluster: &'a Cluster) -> Scheduler<'a> {
    let mut scheduler = Scheduler::idle(cluster);
    for node in (0..cluster.class_indexes().len())
        .map(NodeId::new)
        .filter(|node| !nodes.contains(node))
    {
        scheduler.drain_node(node);
    }
    scheduler
}

/// Returns the cores and GPUs of the node of `allocation` that are not part of it. With
/// `has_spare_cores`, the last core of each socket without any of the job's is left out.
fn compute_complement(
    allocation: &NodeAllocation,
    has_spare_cores: bool,
    cluster: &Cluster,
) -> ExternalAllocation {
    let registration = &cluster.node(allocation.node).class.registration;
    let job_gpus = allocation.gpu_indexes(cluster);
    let other_gpus: IdSet<u32> = (0..registration.gpus().len() as u32)
        .filter(|&index| !job_gpus.contains(GpuIndex(index)))
        .collect();
    let socket_size = registration.shape.cores_per_socket;
    let sockets: IdSet<u32> = (allocation.cores.iter())
        .map(|core| core.0 / socket_size)
        .collect();
    let is_spare = |core: CoreIndex| {
        has_spare_cores
            && (core.0 + 1).is_multiple_of(socket_size)
            && !sockets.contains(core.0 / socket_size)
    };
    ExternalAllocation {
        node_index: allocation.node,
        partition_index: cluster.slurm_conf.partitions.len(),
        cores: (0..registration.shape.core_count())
            .map(CoreIndex)
            .filter(|&core| !allocation.cores.contains(core) && !is_spare(core))
            .collect(),
        gres: vec![GresUsage::from_gpu_indexes(&other_gpus)],
        ..ExternalAllocation::default()
    }
}
