//! The job script of a goal, with or without a binding of its tasks.

use gresmap_analysis::Analysis;
use gresmap_slurm::Cluster;
use gresmap_slurm::config::{Partition, format_memory};
use gresmap_slurm::request::{OptionName, RequestOption};

use crate::binding::BindingError;
use crate::binding::{Binding, BindingCommand, BindingGoal, Launch, solve_binding_in_partition};
use crate::partitions::build_partition_option;

#[derive(Clone, Debug)]
pub enum JobScript<'a> {
    Bound(Box<Binding<'a>>),
    Unbound {
        command: BindingCommand,
        /// Why a requested binding was not found.
        error: Option<BindingError>,
    },
}

impl<'a> JobScript<'a> {
    /// Binds the tasks of `goal`, and falls back to a script without a binding.
    pub(crate) fn bind_tasks(
        goal: &BindingGoal,
        partition: &Partition,
        analysis: &'a Analysis,
    ) -> Self {
        match solve_binding_in_partition(goal, partition, analysis) {
            Ok(binding) => Self::Bound(Box::new(binding)),
            Err(error) => Self::Unbound {
                command: build_unbound_command(goal, true, partition, &analysis.cluster),
                error: Some(error),
            },
        }
    }

    pub fn get_command(&self) -> &BindingCommand {
        match self {
            Self::Bound(binding) => &binding.command,
            Self::Unbound { command, .. } => command,
        }
    }

    pub fn get_binding(&self) -> Option<&Binding<'a>> {
        match self {
            Self::Bound(binding) => Some(binding),
            Self::Unbound { .. } => None,
        }
    }
}

/// Requests GPUs per node, so that every task can open the GPUs of its peers. Without
/// `has_task_per_gpu`, a node has one task.
pub(crate) fn build_unbound_command(
    goal: &BindingGoal,
    has_task_per_gpu: bool,
    partition: &Partition,
    cluster: &Cluster,
) -> BindingCommand {
    let gpu_count = goal.gpus_per_node.unwrap_or(1);
    let (task_count, gpus_per_task) = if has_task_per_gpu {
        (gpu_count * goal.tasks_per_gpu, 1)
    } else {
        (1, gpu_count)
    };
    let gres = match &goal.gres_type {
        Some(gres_type) => format!("gpu:{gres_type}:{gpu_count}"),
        None => format!("gpu:{gpu_count}"),
    };

    let mut options = Vec::from_iter(build_partition_option(partition, cluster));
    options.extend_from_slice(&goal.policy_options);
    let mut push_option = |name, value: String| options.push(RequestOption::new(name, value));
    push_option(OptionName::Nodes, goal.node_count.to_string());
    push_option(OptionName::NtasksPerNode, task_count.to_string());
    push_option(OptionName::Gres, gres);
    if let Some(cpu_count) = goal.cpus_per_task {
        let cpus_per_task = cpu_count * gpus_per_task;
        push_option(OptionName::CpusPerTask, cpus_per_task.to_string());
    }
    if let Some(megabytes) = goal.memory_mb {
        push_option(OptionName::Mem, format_memory(megabytes));
    }
    BindingCommand {
        launch: Launch::Script,
        job_options: options,
        step_options: Vec::new(),
    }
}
