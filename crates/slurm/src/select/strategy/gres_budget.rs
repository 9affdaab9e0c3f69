//! Charges a node to the job's per-job GRES totals. See "GRES budget" in `docs/placement.md`.

use crate::Node;
use crate::job::Job;
use crate::request::GresRequest;
use crate::select::node::plan::NodePlan;

/// The counts of a pass that selecting a node reads and updates.
pub struct GresBudget<'a> {
    /// The nodes that the job's minimum still needs, including this one. It may be 0.
    pub required_node_count: u64,
    /// The tasks for this node and all later ones.
    pub task_count: &'a mut u64,
    /// For each GRES request, the part of its per-job total that is already provided.
    pub selected_gres_counts: &'a mut [u64],
    /// The current segment needs each per-job total divided by this.
    pub gres_divisor: u64,
}

impl GresBudget<'_> {
    /// The tasks that the node may have, which leaves one for every other required node.
    fn compute_task_share(&self, job: &Job, plan: &NodePlan) -> u64 {
        let other_node_count = self.required_node_count.saturating_sub(1);
        let mut share = if job.is_overcommitted {
            u64::MAX
        } else {
            plan.cpu_count / job.cpus_per_task
        };
        // Quirk: a budget that is too small for the other nodes does not limit this one.
        if let Some(unreserved_count) = self.task_count.checked_sub(other_node_count) {
            share = share.min(unreserved_count);
        }
        // Quirk: a node is planned for one plane, although it can get several.
        if let Some(plane_size) = job.plane_size.filter(|_| !job.reserves_one_task_per_node) {
            share = share.min(plane_size);
        }
        share.max(1)
    }

    fn charge_tasks(&mut self, task_count: u64) {
        *self.task_count = match *self.task_count {
            // Quirk: an exhausted budget restarts at 1.
            0 => 1,
            budgeted_count => budgeted_count.saturating_sub(task_count),
        };
    }
}

/// Tightens `plan` to `budget`, and charges its tasks and devices. Returns whether the node is
/// accepted. If not, `plan` is unspecified, and some requests may have been charged.
pub fn charge_gres_budget(
    job: &Job,
    node: Node,
    plan: &mut NodePlan,
    mut budget: GresBudget,
) -> bool {
    let task_share = budget.compute_task_share(job, plan);
    if plan.max_tasks > task_share {
        plan.limit_tasks(job, task_share);
    }
    let reserved_tasks = if job.is_overcommitted {
        1
    } else {
        plan.max_tasks
    };
    let mut task_cpus = reserved_tasks * job.cpus_per_task;
    if job.features.node_minimum_raises_plan {
        task_cpus = task_cpus.max(job.min_cpus_per_node);
    }
    if plan.max_tasks == 0 || plan.cpu_count < task_cpus {
        return false;
    }

    let mut max_supported_gpus = 0;
    for (index, request) in job.gres_requests.iter().enumerate() {
        if request.per_job == 0 {
            continue;
        }
        let selected_count = &mut budget.selected_gres_counts[index];
        let supported_count = count_supported_devices(job, plan, index);
        let missing_count = (request.per_job / budget.gres_divisor).saturating_sub(*selected_count);
        let device_count = compute_planned_devices(job, request, supported_count, missing_count);
        plan.device_counts[index] = device_count;
        if request.is_gpu() {
            max_supported_gpus = max_supported_gpus.max(supported_count);
        }
        if job.grants_restricted_cores(request) {
            plan.limit_restricted_cores(device_count, node.cpus_per_core().into());
        }
        if plan.cpu_count < task_cpus {
            return false;
        }
        *selected_count = request.per_job.min(*selected_count + device_count);
    }

    let gpu_cpus = max_supported_gpus * job.cpus_per_gpu.unwrap_or(0);
    if gpu_cpus > task_cpus || (gpu_cpus > 0 && !job.features.node_minimum_raises_plan) {
        plan.cpu_count = plan.cpu_count.min(gpu_cpus);
    }
    budget.charge_tasks(plan.max_tasks);
    true
}

/// The devices of the request at `request_index` for which `plan` has enough CPUs.
fn count_supported_devices(job: &Job, plan: &NodePlan, request_index: usize) -> u64 {
    let planned_count = plan.device_counts[request_index];
    match job.cpus_per_gpu {
        Some(cpus_per_gpu) if job.gres_requests[request_index].is_gpu() => {
            planned_count.min(plan.cpu_count / cpus_per_gpu)
        }
        _ => planned_count,
    }
}

/// The devices that a node provides for `request`, when earlier nodes leave `missing_count`.
fn compute_planned_devices(
    job: &Job,
    request: &GresRequest,
    supported_count: u64,
    missing_count: u64,
) -> u64 {
    if request.per_task > 0 || job.tasks_per_gpu.is_some() {
        return supported_count;
    }
    let device_count = match missing_count {
        // Quirk: a total that is already reached does not limit the node.
        0 => supported_count,
        _ => supported_count.min(missing_count),
    };
    device_count.max(request.per_node).max(1)
}
