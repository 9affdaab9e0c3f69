//! The number of tasks that a job's options allow on one node.

use crate::Node;
use crate::job::Job;

/// An inclusive range of task counts.
#[derive(Clone, Copy)]
pub struct TaskRange {
    pub min: u64,
    pub max: u64,
}

impl TaskRange {
    /// The maximum of a job with `--overcommit` whose options do not limit its tasks.
    pub const UNLIMITED: u64 = 1 << 32;

    /// The range on `node`, given that `cpu_count` CPUs are available there. It may be empty.
    pub fn new(job: &Job, node: Node, cpu_count: u64) -> Self {
        let mut range = Self::from_options(job, node);
        if job.is_overcommitted {
            range.max = range.max.min(Self::UNLIMITED);
        } else if !job.features.task_options_cap_node_tasks {
            range.max = cpu_count / job.cpus_per_task;
        } else {
            range.max = range.max.min(cpu_count / job.cpus_per_task);
        }
        if job.features.job_tasks_cap_node_tasks
            && let Some(task_count) = job.task_count
        {
            range.max = range.max.min(task_count);
        }
        range
    }

    fn from_options(job: &Job, node: Node) -> Self {
        let shape = node.class.registration.shape;
        if let Some(tasks_per_node) = job.tasks_per_node {
            return Self::from_count(tasks_per_node);
        }
        if let Some(tasks_per_socket) = job.tasks_per_socket {
            return Self::from_units(tasks_per_socket, shape.socket_count.into());
        }
        if job.tasks_per_core.is_some() || job.policy.is_one_task_per_core {
            let core_count = u64::from(shape.core_count())
                .saturating_sub(node.definition.reserved_cores.len() as u64);
            return Self::from_units(job.tasks_per_core.unwrap_or(1), core_count);
        }
        let unbounded = Self {
            min: 1,
            max: u64::MAX,
        };
        let Some(task_count) = job.task_count else {
            return unbounded;
        };
        let is_node_count_fixed = job.max_nodes == Some(job.min_nodes);
        match job.tasks_per_gpu {
            Some(_) if is_node_count_fixed || !job.features.tasks_per_gpu_bound_node_tasks => {
                Self::from_count(task_count / job.min_nodes)
            }
            Some(tasks_per_gpu) => Self {
                min: tasks_per_gpu,
                max: task_count,
            },
            None if is_node_count_fixed && job.min_nodes == 1 => Self::from_count(task_count),
            None if is_node_count_fixed && job.min_nodes == task_count => Self::from_count(1),
            None if task_count == 1 => Self::from_count(1),
            None => unbounded,
        }
    }

    fn from_count(task_count: u64) -> Self {
        Self::from_units(task_count, 1)
    }

    /// The tasks of between 1 and `unit_count` sockets or cores.
    fn from_units(tasks_per_unit: u64, unit_count: u64) -> Self {
        Self {
            min: tasks_per_unit,
            max: tasks_per_unit * unit_count,
        }
    }
}
