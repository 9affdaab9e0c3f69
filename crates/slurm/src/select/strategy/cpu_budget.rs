//! Limits a node's CPUs to its share of the job's. See "CPU budget" in `docs/placement.md`.

use crate::Node;
use crate::config::ConsumableResource;
use crate::job::Job;
use crate::select::node::plan::NodePlan;

/// The CPUs for the node that is being selected and all later ones.
#[derive(Clone, Copy)]
pub struct CpuBudget {
    pub cpu_count: u64,
    /// The nodes that the job's minimum still needs, including this one. It may be 0.
    pub required_node_count: u64,
}

impl CpuBudget {
    /// The CPUs that remain after reserving `unit_cpus` for every other required node.
    fn compute_share(self, unit_cpus: u64) -> u64 {
        let other_node_count = self.required_node_count.saturating_sub(1);
        self.cpu_count.saturating_sub(other_node_count * unit_cpus)
    }
}

/// Returns the new CPU count of `plan`, or `None` if `budget` does not limit it. The job's minimums
/// take precedence, so the result can exceed both the budget and the plan's current count.
pub fn compute_budgeted_cpus(
    job: &Job,
    node: Node,
    plan: &NodePlan,
    budget: CpuBudget,
) -> Option<u64> {
    if job.is_exclusive {
        return None;
    }
    let share = budget.compute_share(count_allocation_unit_cpus(job, node));
    if plan.cpu_count <= share {
        return None;
    }
    Some(share.max(compute_min_cpus(job, plan)))
}

/// The CPUs of the smallest allocation on `node`: a socket under `CR_Socket`, otherwise a core.
fn count_allocation_unit_cpus(job: &Job, node: Node) -> u64 {
    let core_count = if job.policy.consumable_resource == ConsumableResource::Socket {
        u64::from(node.class.registration.shape.cores_per_socket)
    } else {
        1
    };
    core_count * job.cpus_per_core(node)
}

/// The CPUs that a node keeps however small its share is.
fn compute_min_cpus(job: &Job, plan: &NodePlan) -> u64 {
    let cpus_for_devices = if job.features.plans_cores_around_gpus && plan.min_cpus > 0 {
        plan.min_cpus
    } else {
        job.count_node_cpus_for_gpus()
    };
    cpus_for_devices.max(job.min_cpus_per_node)
}
