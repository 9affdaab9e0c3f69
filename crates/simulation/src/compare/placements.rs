//! The effects of a change on the placement of new jobs.

use gresmap_base::IdSet;
use gresmap_slurm::scheduler::JobStatus;
use gresmap_slurm::{Cluster, CoreIndex, GpuIndex, Scheduler};

/// A request whose result on an idle cluster changes.
#[derive(Clone, Debug)]
pub struct PlacementChange<'a> {
    pub request: &'a str,
    pub before: Placement<'a>,
    pub after: Placement<'a>,
}

/// The result of a request, with nodes by name so that it is comparable between clusters.
#[derive(Clone, Debug)]
pub enum Placement<'a> {
    Allocated(Vec<NodePlacement<'a>>),
    /// The job holds no resources, and has this status.
    Unallocated(JobStatus),
}

/// The cores and GPUs that a job receives on one node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodePlacement<'a> {
    pub node_name: &'a str,
    pub cores: IdSet<CoreIndex>,
    pub gpus: IdSet<GpuIndex>,
}

/// Lists those of `requests` whose result differs between the idle clusters, ignoring blank ones.
pub(super) fn compare_placements<'a>(
    before: &'a Cluster,
    after: &'a Cluster,
    requests: &[&'a str],
) -> Vec<PlacementChange<'a>> {
    requests
        .iter()
        .filter(|request| !request.trim().is_empty())
        .map(|&request| PlacementChange {
            request,
            before: predict_placement(request, before),
            after: predict_placement(request, after),
        })
        .filter(|change| !is_same_placement(&change.before, &change.after))
        .collect()
}

fn predict_placement<'a>(request: &str, cluster: &'a Cluster) -> Placement<'a> {
    let outcome = Scheduler::idle(cluster).predict(request);
    if outcome.grants().is_empty() {
        return Placement::Unallocated(outcome.status);
    }
    let nodes = outcome.grants().iter().map(|allocation| NodePlacement {
        node_name: cluster.node(allocation.node).name,
        cores: allocation.cores.clone(),
        gpus: allocation.gpu_indexes(cluster),
    });
    Placement::Allocated(nodes.collect())
}

fn is_same_placement(first: &Placement, second: &Placement) -> bool {
    match (first, second) {
        (Placement::Allocated(first), Placement::Allocated(second)) => first == second,
        (Placement::Unallocated(first), Placement::Unallocated(second)) => {
            is_same_status(first, second)
        }
        _ => false,
    }
}

/// Errors are equal if Slurm prints the same message, whatever detail line precedes it.
fn is_same_status(first: &JobStatus, second: &JobStatus) -> bool {
    match (first, second) {
        (JobStatus::Rejected(first), JobStatus::Rejected(second))
        | (JobStatus::StepFailed(_, first), JobStatus::StepFailed(_, second)) => {
            first.to_string() == second.to_string()
        }
        _ => first == second,
    }
}
