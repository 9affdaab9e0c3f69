//! The finished plan of one node, and the limits that node selection adds to it.

use std::iter::zip;

use super::device_limit::SelectionProgress;
use super::planner::{NodePlanner, count_task_devices};
use super::task_range::TaskRange;
use crate::Node;
use crate::config::{ConsumableResource, SelectType};
use crate::job::Job;
use crate::select::node::available::AvailableResources;
use crate::select::node::restricted::AvailableRestrictedCores;

/// An upper bound on what a job may use on one node.
#[derive(Clone, Debug)]
pub struct NodePlan {
    /// The cores that remain eligible on each socket.
    pub cores_per_socket: Vec<u64>,
    /// The maximum number of CPUs that the job may use.
    pub cpu_count: u64,
    pub max_tasks: u64,
    /// The CPUs that the job gets even if its tasks need fewer.
    pub min_cpus: u64,
    /// For each of the job's GRES requests, the devices that the node can provide.
    pub device_counts: Vec<u64>,
    pub restricted_cores: AvailableRestrictedCores,
    /// Counted before any core was removed. Empty if no core is restricted.
    pub unrestricted_cores_per_socket: Vec<u64>,
}

impl NodePlan {
    /// Plans `job` on the `available` resources of `node`. Returns `None` if they cannot serve it.
    pub fn new(
        job: &Job,
        node: Node,
        available: &AvailableResources,
        progress: SelectionProgress,
    ) -> Option<Self> {
        let tasks = TaskRange::new(job, node, available.cpu_count);
        if job.policy.select_type != SelectType::ConsTres {
            return Some(Self::from_available(available, tasks.max));
        }
        let lacks_cpus = available.cpu_count / job.cpus_per_task < tasks.min;
        if tasks.max == 0 || (lacks_cpus && !job.is_overcommitted) {
            return None;
        }
        if job.gres_requests.is_empty() {
            return Some(Self::from_available(available, tasks.max));
        }

        let mut planner = NodePlanner::new(job, node, available, tasks, progress);
        let mut device_counts = vec![0; job.gres_requests.len()];
        for request_index in list_requests_by_precedence(available) {
            device_counts[request_index] = planner.plan_request(request_index)?;
        }
        let guaranteed_cores = count_guaranteed_cores(job, planner.min_core_demand);
        let cpu_limit = compute_cpu_limit(job, node, planner.tasks.max, guaranteed_cores);
        let cpu_count = planner.cores.cpu_count.min(cpu_limit);
        if cpu_count == 0 {
            return None;
        }
        Some(Self {
            cores_per_socket: planner.cores.count_per_socket,
            cpu_count,
            max_tasks: planner.tasks.max,
            min_cpus: guaranteed_cores * job.cpus_per_core(node),
            device_counts,
            restricted_cores: planner.cores.restricted_cores,
            unrestricted_cores_per_socket: count_unrestricted_cores(available),
        })
    }

    /// The plan that has everything in `available`.
    fn from_available(available: &AvailableResources, max_tasks: u64) -> Self {
        Self {
            cores_per_socket: available.cores_per_socket.clone(),
            cpu_count: available.cpu_count,
            max_tasks,
            min_cpus: 0,
            device_counts: available.gres.iter().map(|gres| gres.total_count).collect(),
            restricted_cores: available.restricted_cores.clone(),
            unrestricted_cores_per_socket: count_unrestricted_cores(available),
        }
    }

    /// Keeps only the restricted cores that `gpu_count` GPUs entitle the job to.
    pub fn limit_restricted_cores(&mut self, gpu_count: u64, cpus_per_core: u64) {
        if self.restricted_cores.is_empty() {
            return;
        }
        self.restricted_cores.remove_highest_cores(
            gpu_count,
            &self.unrestricted_cores_per_socket,
            &mut self.cores_per_socket,
        );
        let core_count: u64 = self.cores_per_socket.iter().sum();
        self.cpu_count = self.cpu_count.min(core_count * cpus_per_core);
    }

    /// Keeps at most `task_count` tasks, and only the devices that they use. Cores and CPUs stay.
    pub fn limit_tasks(&mut self, job: &Job, task_count: u64) {
        self.max_tasks = task_count;
        // Quirk: under `CR_Socket` the devices stay too, so the node may get more tasks after all.
        if job.policy.consumable_resource == ConsumableResource::Socket {
            return;
        }
        for (request, device_count) in zip(&job.gres_requests, &mut self.device_counts) {
            *device_count = count_task_devices(job, request, task_count).min(*device_count);
            if let Some(tasks_per_gpu) = job.tasks_per_gpu
                && request.per_node == 0
                && request.per_task == 0
            {
                self.max_tasks = task_count - task_count % tasks_per_gpu;
            }
        }
    }
}

/// The request indexes, starting with the requests whose devices are tracked by socket.
fn list_requests_by_precedence(available: &AvailableResources) -> impl Iterator<Item = usize> {
    let is_tracked = move |&index: &usize| !available.gres[index].count_per_socket.is_empty();
    let indexes = 0..available.gres.len();
    let untracked_indexes = indexes.clone().filter(move |index| !is_tracked(index));
    indexes.filter(is_tracked).chain(untracked_indexes)
}

fn count_unrestricted_cores(available: &AvailableResources) -> Vec<u64> {
    available
        .restricted_cores
        .count_unrestricted_cores(&available.cores_per_socket)
}

/// Whether the job's CPU count follows from its GPUs, not from its tasks.
fn is_sized_by_gpus(job: &Job) -> bool {
    job.cpus_per_gpu.is_some()
        || (job.default_cpus_per_gpu.is_some() && job.tasks_per_gpu.is_none())
}

/// The cores that the job gets whatever its task count on the node.
fn count_guaranteed_cores(job: &Job, min_core_demand: Option<u64>) -> u64 {
    let features = job.features;
    if (features.binding_guarantees_cores && job.enforces_binding)
        || (features.plans_cores_around_gpus && is_sized_by_gpus(job))
    {
        min_core_demand.unwrap_or(0)
    } else {
        0
    }
}

/// The CPUs that `max_tasks` tasks can use, or `u64::MAX` if tasks do not limit them.
fn compute_cpu_limit(job: &Job, node: Node, max_tasks: u64, guaranteed_cores: u64) -> u64 {
    if (job.features.gpu_cpus_exceed_task_cpus && is_sized_by_gpus(job))
        || (job.policy.is_one_task_per_core && job.cpus_per_task == 1)
    {
        return u64::MAX;
    }
    let task_cpus = max_tasks * job.cpus_per_task;
    if job.features.node_minimum_raises_plan {
        task_cpus.max(guaranteed_cores * job.usable_threads_per_core(node))
    } else {
        task_cpus
    }
}
