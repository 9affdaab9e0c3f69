//! Distributes a job's tasks over its selected nodes, as "Task distribution" in docs/placement.md
//! specifies.
//!
//! The number of slots that a node has in its first `r` rounds is a closed form of `r`. A binary
//! search therefore finds the round of the last task, and no task is placed individually.

use crate::Cluster;
use crate::job::Job;
use crate::select::strategy::SelectedNode;

/// The tasks and CPUs that a job gets on one node.
#[derive(Clone, Copy, Debug, Default)]
pub struct NodeTaskCounts {
    pub task_count: u64,
    pub cpu_count: u64,
}

/// Returns one entry for each of `selected_nodes`, or `None` if the job's tasks do not fit.
pub fn distribute_tasks(
    job: &Job,
    selected_nodes: &[SelectedNode],
    cluster: &Cluster,
) -> Option<Vec<NodeTaskCounts>> {
    let total_task_count = if job.is_overcommitted {
        count_overcommitted_tasks(job, selected_nodes)
    } else {
        compute_total_task_count(job, selected_nodes.len() as u64)
    };
    if job.features.task_gres_needs_every_task
        && has_per_task_gres(job)
        && job.has_explicit_task_count
        && !job.is_overcommitted
        && job.task_count > Some(total_task_count)
    {
        return None;
    }
    if job.is_exclusive && job.is_overcommitted && !job.features.oversubscribes_tasks {
        // Quirk: on whole nodes, `--overcommit` does not spare a task its CPUs.
        let node_limits =
            (selected_nodes.iter()).map(|selected| (selected.cpu_count / job.cpus_per_task).max(1));
        if total_task_count > node_limits.sum() {
            return None;
        }
    }
    let mut counts = vec![NodeTaskCounts::default(); selected_nodes.len()];

    let regular_slots = selected_nodes
        .iter()
        .map(|selected| SlotSchedule::up_to_soft_limit(job, selected, cluster));
    let excess_count = occupy_slots(regular_slots, total_task_count, &mut counts);

    if excess_count > 0 && !job.reserves_one_task_per_node {
        if job.features.oversubscribes_tasks {
            let excess_slots = selected_nodes.iter().map(|selected| {
                SlotSchedule::with_equal_rounds(job, selected, cluster, excess_count)
            });
            occupy_slots(excess_slots, excess_count, &mut counts);
        } else if has_per_task_gres(job) {
            return None;
        } else {
            let excess_slots = selected_nodes
                .iter()
                .map(|selected| SlotSchedule::above_soft_limit(job, selected, cluster));
            if occupy_slots(excess_slots, excess_count, &mut counts) > 0 {
                return None;
            }
        }
    }

    for (node_counts, selected) in counts.iter_mut().zip(selected_nodes) {
        node_counts.cpu_count = compute_cpu_count(job, selected, node_counts.task_count);
    }
    Some(counts)
}

/// Older releases distribute only as many of the tasks as the selected nodes have CPUs.
fn count_overcommitted_tasks(job: &Job, selected_nodes: &[SelectedNode]) -> u64 {
    let is_derived_from_cpus = !job.features.reserves_cores_for_gpus
        || (job.tasks_per_node.is_none() && !job.has_explicit_task_count);
    match job.task_count {
        Some(task_count) if is_derived_from_cpus => {
            let cpu_count = selected_nodes.iter().map(|node| node.cpu_count).sum();
            task_count.min(cpu_count).max(1)
        }
        _ => compute_total_task_count(job, selected_nodes.len() as u64),
    }
}

fn compute_total_task_count(job: &Job, node_count: u64) -> u64 {
    let from_tasks_per_node = job
        .tasks_per_node
        .map(|tasks_per_node| tasks_per_node.saturating_mul(node_count));
    let explicit_count = if job.has_explicit_task_count {
        job.task_count
    } else {
        None
    };
    let requested_count = if job.features.distributes_requested_tasks {
        if job.features.ntasks_overrides_per_node {
            explicit_count.or(from_tasks_per_node)
        } else {
            from_tasks_per_node.or(explicit_count)
        }
    } else if job.cpus_per_task > 1 {
        from_tasks_per_node
    } else {
        None
    };
    requested_count
        .unwrap_or_else(|| estimate_task_count(job, node_count))
        .max(1)
}

/// Derives a task count from the largest of the job's CPU demands.
fn estimate_task_count(job: &Job, node_count: u64) -> u64 {
    let node_demand = job
        .min_cpus_per_node
        .max(job.tasks_per_node.unwrap_or(1))
        .saturating_mul(node_count);
    let gpu_task_demand = job
        .count_total_gpus(node_count, 0)
        .saturating_mul(job.tasks_per_gpu.unwrap_or(0));
    let gpu_cpu_demand = job.count_cpus_for_gpus(node_count, job.task_count.unwrap_or(0));
    let cpu_demand = job
        .min_cpus
        .max(node_demand)
        .max(gpu_task_demand)
        .max(gpu_cpu_demand);
    cpu_demand / job.cpus_per_task
}

fn has_per_task_gres(job: &Job) -> bool {
    job.gres_requests.iter().any(|request| request.per_task > 0)
}

/// The task limit that the node's CPUs and `--ntasks-per-node` set.
fn compute_hard_limit(job: &Job, selected: &SelectedNode) -> u64 {
    if job.plane_size.is_some() && !job.is_exclusive && !job.reserves_one_task_per_node {
        // Quirk: a plane needs only one CPU for a task, and ignores `--ntasks-per-node`.
        return selected.cpu_count.div_ceil(job.cpus_per_task).max(1);
    }
    let cpu_limit = selected.cpu_count / job.cpus_per_task;
    let arbitrary_limit = job
        .find_arbitrary_task_count(selected.node_index)
        .filter(|_| !job.is_exclusive);
    cpu_limit
        .min(job.tasks_per_node.unwrap_or(u64::MAX))
        .min(arbitrary_limit.unwrap_or(u64::MAX))
        .max(1)
}

/// The hard limit, lowered to the task count that the node's planned devices support.
fn compute_soft_limit(job: &Job, selected: &SelectedNode) -> u64 {
    let hard_limit = compute_hard_limit(job, selected);
    if job.is_exclusive || job.gres_requests.is_empty() {
        return hard_limit;
    }
    let per_task_limit = job
        .gres_requests
        .iter()
        .zip(&selected.plan.device_counts)
        .filter_map(|(request, device_count)| device_count.checked_div(request.per_task))
        .min();
    match per_task_limit {
        Some(limit) => limit.clamp(1, hard_limit),
        None if job.features.plans_cores_around_gpus => {
            selected.plan.max_tasks.clamp(1, hard_limit)
        }
        None => hard_limit,
    }
}

fn compute_cpu_count(job: &Job, selected: &SelectedNode, task_count: u64) -> u64 {
    let mut cpu_count = task_count.saturating_mul(job.cpus_per_task);
    if job.features.allocates_reserved_cpus {
        cpu_count = cpu_count.max(selected.plan.min_cpus);
    }
    cpu_count.min(selected.cpu_count)
}

/// How one node's task slots are spread over the rounds.
struct SlotSchedule {
    slot_count: u64,
    first_round_size: u64,
    second_round_size: u64,
    /// At least 1.
    later_round_size: u64,
}

impl SlotSchedule {
    fn up_to_soft_limit(job: &Job, selected: &SelectedNode, cluster: &Cluster) -> Self {
        let cpus_per_core = u64::from(cluster.node(selected.node_index).cpus_per_core());
        if job.reserves_one_task_per_node {
            let second_round_size = u64::from(job.cpus_per_task < cpus_per_core);
            return Self {
                slot_count: compute_soft_limit(job, selected).min(1 + second_round_size),
                first_round_size: 1,
                second_round_size,
                later_round_size: 1,
            };
        }
        if let Some(plane_size) = job.plane_size.filter(|_| !job.is_exclusive) {
            let slot_count = compute_soft_limit(job, selected);
            return Self {
                slot_count,
                first_round_size: plane_size,
                second_round_size: plane_size,
                later_round_size: plane_size,
            };
        }
        Self {
            slot_count: compute_soft_limit(job, selected),
            first_round_size: 1,
            second_round_size: match job.plane_size {
                Some(plane_size) => plane_size.saturating_sub(1),
                None => u64::from(job.cpus_per_task < cpus_per_core),
            },
            later_round_size: compute_round_size(job, cpus_per_core),
        }
    }

    fn above_soft_limit(job: &Job, selected: &SelectedNode, cluster: &Cluster) -> Self {
        let slot_count = compute_hard_limit(job, selected) - compute_soft_limit(job, selected);
        Self::with_equal_rounds(job, selected, cluster, slot_count)
    }

    fn with_equal_rounds(
        job: &Job,
        selected: &SelectedNode,
        cluster: &Cluster,
        slot_count: u64,
    ) -> Self {
        let cpus_per_core = u64::from(cluster.node(selected.node_index).cpus_per_core());
        let round_size = compute_round_size(job, cpus_per_core);
        Self {
            slot_count,
            first_round_size: round_size,
            second_round_size: round_size,
            later_round_size: round_size,
        }
    }

    /// The number of slots in the first `round_count` rounds.
    fn count_slots(&self, round_count: u64) -> u64 {
        let unlimited_count = match round_count {
            0 => 0,
            1 => self.first_round_size,
            _ => (round_count - 2)
                .saturating_mul(self.later_round_size)
                .saturating_add(self.first_round_size + self.second_round_size),
        };
        unlimited_count.min(self.slot_count)
    }

    /// A number of rounds that includes every slot.
    fn max_round_count(&self) -> u64 {
        self.slot_count.div_ceil(self.later_round_size) + 2
    }
}

/// The plane size, or else the number of tasks that fit in one core.
fn compute_round_size(job: &Job, cpus_per_core: u64) -> u64 {
    job.plane_size
        .unwrap_or(cpus_per_core / job.cpus_per_task)
        .max(1)
}

/// Adds `task_count` tasks to `counts`, in the earliest slots of `schedules` by round and then by
/// node. Returns the number of tasks that found no slot.
fn occupy_slots(
    schedules: impl Iterator<Item = SlotSchedule>,
    task_count: u64,
    counts: &mut [NodeTaskCounts],
) -> u64 {
    let schedules: Vec<SlotSchedule> = schedules.collect();
    let full_round_count = count_full_rounds(&schedules, task_count);
    let mut remaining_count = task_count - count_all_slots(&schedules, full_round_count);
    for (schedule, node_counts) in schedules.iter().zip(counts) {
        let in_full_rounds = schedule.count_slots(full_round_count);
        let last_round_size = schedule.count_slots(full_round_count + 1) - in_full_rounds;
        let in_last_round = last_round_size.min(remaining_count);
        remaining_count -= in_last_round;
        node_counts.task_count += in_full_rounds + in_last_round;
    }
    remaining_count
}

/// The number of leading rounds whose slots `task_count` tasks occupy completely.
fn count_full_rounds(schedules: &[SlotSchedule], task_count: u64) -> u64 {
    let mut lower_bound = 0;
    let mut upper_bound = schedules
        .iter()
        .map(SlotSchedule::max_round_count)
        .max()
        .unwrap_or(0);
    while lower_bound < upper_bound {
        let midpoint = lower_bound.midpoint(upper_bound + 1);
        if count_all_slots(schedules, midpoint) <= task_count {
            lower_bound = midpoint;
        } else {
            upper_bound = midpoint - 1;
        }
    }
    lower_bound
}

fn count_all_slots(schedules: &[SlotSchedule], round_count: u64) -> u64 {
    schedules
        .iter()
        .map(|schedule| schedule.count_slots(round_count))
        .sum()
}
