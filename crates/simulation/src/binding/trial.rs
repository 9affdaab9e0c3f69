//! Tries one candidate in the allocator.

use gresmap_base::IdSet;
use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::request::{OptionName, RequestOption};
use gresmap_slurm::scheduler::JobOutcome;
use gresmap_slurm::step::{OsCpuMap, Task, VisibleDevices};
use gresmap_slurm::{Cluster, CoreIndex, GpuIndex, NodeId, Scheduler};
use itertools::Itertools;

use super::candidate::{Candidate, CoreRequest, CpuBinding, GpuBinding};
use super::command::BindingCommand;
use super::job::UnboundJob;
use super::layout::NodeLayout;
use super::matching::{are_cores_local, assign_cores, assign_gpus, repeat_gpus};
use super::shortfalls::{Rank, Shortfalls};
use crate::bisection::find_largest;

/// A candidate's command, and the node on which its tasks fare worst.
#[derive(Clone, Debug)]
pub(super) struct TrialResult {
    pub candidate: Candidate,
    pub command: BindingCommand,
    pub node: NodeId,
    pub ranks: Vec<Rank>,
    pub shortfalls: Shortfalls,
}

/// The allocation and the tasks of one node.
struct NodeTasks<'a> {
    allocation: &'a NodeAllocation,
    layout: &'a NodeLayout<'a>,
    tasks: Vec<&'a Task>,
}

/// The lists of a candidate, by local rank. They are the same on every node.
#[derive(Default)]
struct TaskLists {
    cores: Vec<IdSet<CoreIndex>>,
    /// Indexes into the job's GPUs on the node.
    gpu_indexes: Vec<usize>,
}

pub(super) struct Trial<'a> {
    pub job: &'a UnboundJob<'a>,
    pub scheduler: &'a Scheduler<'a>,
    pub cluster: &'a Cluster,
}

impl Trial<'_> {
    /// Returns `None` if `candidate` does not apply, or its tasks are not certain to start.
    pub fn run_candidate(&self, candidate: Candidate) -> Option<TrialResult> {
        let mut command = self.job.build_command(candidate, self.cluster)?;
        let mut lists = TaskLists::default();
        if candidate.names_cpus() {
            lists.cores = self.plan_cores(&command)?;
        }
        if candidate.cpu_binding == CpuBinding::Masks {
            command
                .step_options
                .push(self.build_mask_option(&lists.cores)?);
        }
        if matches!(candidate.gpu_binding, GpuBinding::Map | GpuBinding::Wrapper) {
            lists.gpu_indexes = self.plan_gpus(&command, candidate)?;
        }
        if candidate.gpu_binding == GpuBinding::Map {
            let value = format!("map_gpu:{}", lists.gpu_indexes.iter().join(","));
            command
                .step_options
                .push(RequestOption::new(OptionName::GpuBind, value));
        }

        let outcome = self.predict(&command);
        let mut worst: Option<TrialResult> = None;
        for node in self.split_by_node(&outcome)? {
            let ranks = self.build_ranks(&node, candidate, &lists);
            let shortfalls = self.measure_node(&node, &ranks, candidate);
            if worst
                .as_ref()
                .is_none_or(|worst| shortfalls > worst.shortfalls)
            {
                worst = Some(TrialResult {
                    candidate,
                    command: command.clone(),
                    node: node.allocation.node,
                    ranks,
                    shortfalls,
                });
            }
        }
        worst
    }

    pub fn predict(&self, command: &BindingCommand) -> JobOutcome {
        self.scheduler.predict(&command.format_request(false))
    }

    /// Whether the job and its step are certain to start.
    pub fn is_running(&self, outcome: &JobOutcome) -> bool {
        self.split_by_node(outcome).is_some()
    }

    /// Returns `None` unless every node of `outcome` is certain to have the tasks of the goal.
    fn split_by_node<'o>(&'o self, outcome: &'o JobOutcome) -> Option<Vec<NodeTasks<'o>>> {
        let step = outcome.steps.first()?;
        if !outcome.is_fully_modelled() || step.has_unknown_tasks {
            return None;
        }
        let tasks = step.tasks.as_ref().ok()?.iter();
        let mut tasks_by_node = tasks.into_group_map_by(|task| task.node_index);
        let mut nodes = Vec::new();
        for allocation in outcome.grants() {
            let tasks = tasks_by_node.remove(&allocation.node)?;
            let has_unknown_cpus = tasks.iter().any(|task| task.has_unknown_cpus);
            if has_unknown_cpus || tasks.len() as u64 != self.job.count_node_tasks() {
                return None;
            }
            nodes.push(NodeTasks {
                allocation,
                layout: &self.job.selection.find_group(allocation.node)?.layout,
                tasks,
            });
        }
        (!nodes.is_empty()).then_some(nodes)
    }

    /// Divides the cores that the step of `command` may use, with the tasks in the GPUs' order.
    fn plan_cores(&self, command: &BindingCommand) -> Option<Vec<IdSet<CoreIndex>>> {
        let mut command = command.clone();
        command
            .step_options
            .push(RequestOption::new(OptionName::CpuBind, "none"));
        let outcome = self.predict(&command);
        let node = self.split_by_node(&outcome)?.swap_remove(0);
        if !node.has_all_cores() {
            return None;
        }
        let step_cores = match &node.tasks[0].cpu_ids {
            Some(cpu_ids) => node.layout.list_cores(cpu_ids),
            None => node.layout.usable_cores.clone(),
        };
        let gpus = node.allocation.gpu_indexes(self.cluster);
        let task_gpus = repeat_gpus(gpus.iter(), self.job.goal.tasks_per_gpu);
        let assign = |core_count: u64| {
            assign_cores(&task_gpus, &step_cores, core_count as usize, node.layout)
        };
        let mut core_count = self.job.cores_per_task as u64;
        if self.job.goal.cpus_per_task.is_none() {
            // The step can lack some of the node's local cores.
            core_count = find_largest(core_count, |count| {
                are_cores_local(&task_gpus, &assign(count), count as usize, node.layout)
            });
        }
        let cores = assign(core_count);
        cores.iter().all(|cores| !cores.is_empty()).then_some(cores)
    }

    fn build_mask_option(&self, task_cores: &[IdSet<CoreIndex>]) -> Option<RequestOption> {
        let group = &self.job.selection.groups[0];
        let map = OsCpuMap::new(self.cluster.node(group.nodes[0]).class)?;
        let masks = task_cores
            .iter()
            .map(|cores| map.format_mask(&group.layout.list_cpu_ids(cores)))
            .map(|mask| format!("0x{}", mask.trim_start_matches(['0', 'x'])));
        let value = format!("mask_cpu:{}", masks.format(","));
        Some(RequestOption::new(OptionName::CpuBind, value))
    }

    /// Matches the tasks of `command` with GPUs. Where other jobs could change the tasks' cores,
    /// or the cores follow the GPUs, the tasks take the GPUs in order.
    fn plan_gpus(&self, command: &BindingCommand, candidate: Candidate) -> Option<Vec<usize>> {
        let tasks_per_gpu = self.job.goal.tasks_per_gpu;
        if candidate.names_cpus() || !self.job.selection.takes_all_gpus {
            let local_ranks = 0..self.job.count_node_tasks();
            return Some(
                local_ranks
                    .map(|rank| (rank / tasks_per_gpu) as usize)
                    .collect(),
            );
        }
        let outcome = self.predict(command);
        let node = self.split_by_node(&outcome)?.swap_remove(0);
        let ranks = self.build_ranks(&node, Candidate::PLAIN, &TaskLists::default());
        let task_cores = ranks
            .iter()
            .map(|rank| rank.list_cores(node.layout))
            .collect_vec();
        let gpus = node.allocation.gpu_indexes(self.cluster);
        let task_gpus = assign_gpus(&task_cores, &gpus, tasks_per_gpu, node.layout)?;
        Some(task_gpus.into_iter().map(|gpu| gpus.rank(gpu)).collect())
    }

    /// Returns the tasks of `node` as they are after the wrapper, if `candidate` has one.
    fn build_ranks(&self, node: &NodeTasks, candidate: Candidate, lists: &TaskLists) -> Vec<Rank> {
        let wrapper = candidate.get_wrapper_scope();
        let mut ranks = Vec::new();
        for (local_rank, task) in node.tasks.iter().enumerate() {
            let list_index = wrapper.binds_gpus.then(|| lists.gpu_indexes[local_rank]);
            let mut gpus = self
                .list_possible_devices(task)
                .map(|devices| find_used_gpu(devices, list_index, node.layout));
            ranks.push(Rank {
                gpu: gpus.all_equal_value().ok().flatten(),
                cpu_ids: if wrapper.binds_cpus {
                    Some(node.layout.list_cpu_ids(&lists.cores[local_rank]))
                } else {
                    task.cpu_ids.clone()
                },
            });
        }
        ranks
    }

    fn measure_node(&self, node: &NodeTasks, ranks: &[Rank], candidate: Candidate) -> Shortfalls {
        let job = self.job;
        let may_constrain = self.cluster.slurm_conf.policy.constrains_devices != Some(false);
        let tasks = node.tasks.iter();
        let mut accessible_gpus = tasks.map(|task| &task.constrained_devices.accessible_gpus);
        let is_guaranteed = if job.selection.takes_all_gpus {
            node.has_all_cores()
        } else {
            candidate.core_request == CoreRequest::EnforceBinding || node.has_uniform_cores()
        };
        Shortfalls {
            hides_peers: may_constrain && !accessible_gpus.all_equal(),
            depends_on_other_jobs: !is_guaranteed,
            ..Shortfalls::measure(
                ranks,
                job.goal.tasks_per_gpu,
                job.cores_per_task,
                node.layout,
            )
        }
    }

    /// Yields the devices of `task` under each value of `ConstrainDevices` that the input allows.
    fn list_possible_devices<'t>(
        &self,
        task: &'t Task,
    ) -> impl Iterator<Item = &'t VisibleDevices> {
        let setting = self.cluster.slurm_conf.policy.constrains_devices;
        let unconstrained = (setting != Some(true)).then_some(&task.unconstrained_devices);
        let constrained = (setting != Some(false)).then_some(&task.constrained_devices);
        unconstrained.into_iter().chain(constrained)
    }
}

impl NodeTasks<'_> {
    fn has_all_cores(&self) -> bool {
        self.layout.usable_cores.is_subset(&self.allocation.cores)
    }

    /// Whether Slurm takes every core to be near every GPU, so that it has no binding to enforce.
    fn has_uniform_cores(&self) -> bool {
        self.layout.gpus.iter().all(|gpu| {
            (gpu.configured_cores).is_none_or(|cores| self.layout.usable_cores.is_subset(cores))
        })
    }
}

/// Returns the one GPU that a task's variable lists, or the one at `list_index` of several.
fn find_used_gpu(
    devices: &VisibleDevices,
    list_index: Option<usize>,
    layout: &NodeLayout,
) -> Option<GpuIndex> {
    let is_listed = layout.gpu_variable.is_some() && !devices.cuda_indexes.is_empty();
    if layout.gpus.len() > 1 && (!is_listed || devices.has_wrong_list) {
        return None;
    }
    match list_index {
        Some(index) => devices.gpus.iter().nth(index),
        None => devices.gpus.iter().exactly_one().ok(),
    }
}
