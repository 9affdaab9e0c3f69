//! The allocation state that is highlighted on the map of a node.

use gresmap_base::IdSet;
use gresmap_slurm::config::is_shared_gres;
use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::scheduler::JobOutcome;
use gresmap_slurm::{Cluster, CoreIndex, GpuIndex};

/// The labels of the requests that a map can show.
pub const REQUEST_LABELS: [&str; 2] = ["A", "B"];

/// The outcome of each request of [`REQUEST_LABELS`], if it is given.
pub type RequestOutcomes<'a> = [Option<&'a JobOutcome>; REQUEST_LABELS.len()];

/// The resources of one node that are in use, requested or lost.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AllocationOverlay {
    /// Resources that are allocated to running jobs.
    pub busy: ResourceSet,
    /// The known jobs among those.
    pub jobs: Vec<HoldingJob>,
    /// The resources that each request of [`REQUEST_LABELS`] would get.
    pub requests: [ResourceSet; REQUEST_LABELS.len()],
    /// The tasks of the shown step, if it has any on this node.
    pub step: Option<StepBindings>,
    /// GPUs that a `lose` command removed.
    pub lost_gpus: IdSet<GpuIndex>,
    /// GPUs that are drained without their node.
    pub drained_gpus: IdSet<GpuIndex>,
    /// Idle GPUs that jobs with the default CPUs and memory cannot get, and that no request gets.
    pub stranded_gpus: IdSet<GpuIndex>,
    /// Cores that are drained without their node, and that no job holds.
    pub drained_cores: IdSet<CoreIndex>,
    /// The name of the node's state, if it accepts no jobs.
    pub outage_state: Option<String>,
}

/// Cores, GPUs and memory of one node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ResourceSet {
    pub cores: IdSet<CoreIndex>,
    /// The GPUs that are held whole, or as `shares`.
    pub gpus: IdSet<GpuIndex>,
    /// A GPU has an entry for each job that holds shards or MPS shares of it.
    shares: Vec<GpuShares>,
    pub memory_mb: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct GpuShares {
    gpu: GpuIndex,
    count: u64,
}

/// A running job, and what it holds on one node.
#[derive(Clone, Debug, PartialEq)]
pub struct HoldingJob {
    pub id: u64,
    pub user: Option<String>,
    pub resources: ResourceSet,
}

/// The tasks of one step on one node.
#[derive(Clone, Debug, PartialEq)]
pub struct StepBindings {
    /// An index into [`REQUEST_LABELS`].
    pub request_index: usize,
    /// Such as `A, step 2`.
    pub label: String,
    pub tasks: Vec<TaskBinding>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TaskBinding {
    pub rank: u32,
    /// Empty if the task is not bound, or its binding is not known.
    pub cores: IdSet<CoreIndex>,
    pub gpus: IdSet<GpuIndex>,
}

impl AllocationOverlay {
    /// Iterates over the label and the resources of each request.
    pub(super) fn labeled_requests(&self) -> impl Iterator<Item = (&'static str, &ResourceSet)> {
        REQUEST_LABELS.into_iter().zip(&self.requests)
    }

    /// Lists the ranks of the shown step's tasks that satisfy `is_bound`.
    pub(super) fn list_ranks(&self, is_bound: &dyn Fn(&TaskBinding) -> bool) -> Vec<u32> {
        let tasks = self.step.iter().flat_map(|step| &step.tasks);
        tasks
            .filter(|task| is_bound(task))
            .map(|task| task.rank)
            .collect()
    }

    /// Names the jobs whose resources satisfy `is_held`, such as `job 12 (alice)` or `jobs 3, 4`.
    pub(super) fn format_holders(&self, is_held: &dyn Fn(&ResourceSet) -> bool) -> Option<String> {
        /// More jobs are only counted.
        const MAX_LISTED_JOBS: usize = 4;
        if !is_held(&self.busy) {
            return None;
        }
        let mut jobs: Vec<&HoldingJob> = self
            .jobs
            .iter()
            .filter(|job| is_held(&job.resources))
            .collect();
        jobs.dedup_by_key(|job| job.id);
        Some(match jobs[..] {
            [] => "in use".to_owned(),
            [job] if let Some(user) = &job.user => format!("job {} ({user})", job.id),
            [job] => format!("job {}", job.id),
            _ if jobs.len() > MAX_LISTED_JOBS => format!("{} jobs", jobs.len()),
            _ => {
                let ids: Vec<String> = jobs.iter().map(|job| job.id.to_string()).collect();
                format!("jobs {}", ids.join(", "))
            }
        })
    }
}

impl ResourceSet {
    /// Sums `allocations`, which are on one node.
    pub(super) fn from_allocations(allocations: &[&NodeAllocation], cluster: &Cluster) -> Self {
        let mut gpus = Vec::new();
        let mut shares = Vec::new();
        for allocation in allocations {
            gpus.extend(allocation.gpu_indexes(cluster).iter());
            let node_gres = &cluster.node(allocation.node).class.registration.gres;
            for gres in &allocation.gres {
                if is_shared_gres(&node_gres[gres.gres_index].name) {
                    shares.extend(gres.devices.iter().map(|device| GpuShares {
                        gpu: device.device,
                        count: device.count,
                    }));
                }
            }
        }
        Self {
            cores: allocations
                .iter()
                .flat_map(|allocation| allocation.cores.iter())
                .collect(),
            gpus: gpus.into_iter().collect(),
            shares,
            memory_mb: allocations
                .iter()
                .map(|allocation| allocation.memory_mb)
                .fold(0, u64::saturating_add),
        }
    }

    /// Counts the shards or MPS shares of `gpu`. A GPU that is held whole has none.
    pub fn count_shares(&self, gpu: GpuIndex) -> u64 {
        let shares = self.shares.iter().filter(|shares| shares.gpu == gpu);
        shares
            .map(|shares| shares.count)
            .fold(0, u64::saturating_add)
    }

    /// Whether the set has all of `gpu`, which is divided into `share_capacity` shares, or 0.
    pub(super) fn has_whole_gpu(&self, gpu: GpuIndex, share_capacity: u64) -> bool {
        let share_count = self.count_shares(gpu);
        self.gpus.contains(gpu) && (share_count == 0 || share_count >= share_capacity)
    }
}
