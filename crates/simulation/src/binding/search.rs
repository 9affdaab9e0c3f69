//! Sizes the job, and finds the simplest candidate among those with the fewest shortfalls.

use gresmap_analysis::Analysis;
use gresmap_slurm::config::Partition;
use gresmap_slurm::{Cluster, NodeId, Scheduler};
use itertools::chain;

use super::candidate::{BindingMethod, Candidate, WrapperScope};
use super::command::BindingCommand;
use super::goal::{BindingError, BindingGoal};
use super::job::UnboundJob;
use super::layout::NodeLayout;
use super::matching::{assign_cores, repeat_gpus};
use super::nodes::{LayoutGroup, NodeSelection};
use super::shortfalls::{Rank, Shortfalls};
use super::trial::{Trial, TrialResult};
use crate::bisection::find_largest;
use crate::partitions::{build_partition_option, choose_gpu_partition, list_gpu_partitions};

/// Candidates are compared on this many nodes, and only the best is tried on all.
const SAMPLE_NODE_COUNT: u64 = 2;

/// A command that was tried on the idle cluster.
#[derive(Clone, Debug)]
pub struct Binding<'a> {
    pub command: BindingCommand,
    pub method: BindingMethod,
    pub wrapper: WrapperScope,
    /// The nodes that the job can get, ascending.
    pub eligible_nodes: Vec<NodeId>,
    /// The number of different layouts among `eligible_nodes`.
    pub layout_count: usize,
    pub takes_all_gpus: bool,
    /// The value of `--cpus-per-task`.
    pub requested_cpu_count: Option<u64>,
    /// The node of `ranks`: the job's first among those with the worst shortfalls.
    pub node: NodeId,
    pub layout: NodeLayout<'a>,
    /// By local rank.
    pub ranks: Vec<Rank>,
    pub shortfalls: Shortfalls,
    /// No division of the node's cores has fewer shortfalls.
    pub is_limited_by_hardware: bool,
}

struct Search<'a> {
    goal: &'a BindingGoal,
    partition: &'a Partition,
    selection: &'a NodeSelection<'a>,
    scheduler: &'a Scheduler<'a>,
    cluster: &'a Cluster,
}

/// Finds the binding of `goal` in the first partition that has its GPUs: the default one, or else
/// a public one.
pub fn solve_binding<'a>(
    goal: &BindingGoal,
    analysis: &'a Analysis,
) -> Result<Binding<'a>, BindingError> {
    let cluster = &analysis.cluster;
    for partition in chain(
        choose_gpu_partition("", "", cluster),
        list_gpu_partitions(cluster),
    ) {
        let result = solve_binding_in_partition(goal, partition, analysis);
        if !matches!(result, Err(BindingError::NoMatchingNode)) {
            return result;
        }
    }
    Err(BindingError::NoMatchingNode)
}

pub fn solve_binding_in_partition<'a>(
    goal: &BindingGoal,
    partition: &Partition,
    analysis: &'a Analysis,
) -> Result<Binding<'a>, BindingError> {
    let cluster = &analysis.cluster;
    let scheduler = Scheduler::idle(cluster);
    let selection = NodeSelection::new(goal, partition, &scheduler, analysis)?;
    let search = Search {
        goal,
        partition,
        selection: &selection,
        scheduler: &scheduler,
        cluster,
    };
    let job = search.size_job()?;
    let result = search.find_result(&job)?;
    let unavoidable = search.measure_ideal_binding(job.cores_per_task);
    let group = selection
        .find_group(result.node)
        .unwrap_or(&selection.groups[0]);
    let groups = selection.groups.iter();
    let mut eligible_nodes: Vec<NodeId> = groups.flat_map(|group| group.nodes.clone()).collect();
    eligible_nodes.sort();
    Ok(Binding {
        command: result.command,
        method: result.candidate.get_method(),
        wrapper: result.candidate.get_wrapper_scope(),
        eligible_nodes,
        layout_count: selection.groups.len(),
        takes_all_gpus: selection.takes_all_gpus,
        requested_cpu_count: job.count_requested_cpus(result.candidate),
        node: result.node,
        layout: group.layout.clone(),
        ranks: result.ranks,
        shortfalls: result.shortfalls,
        is_limited_by_hardware: result.shortfalls <= unavoidable,
    })
}

impl<'a> Search<'a> {
    fn find_result(&self, job: &UnboundJob) -> Result<TrialResult, BindingError> {
        if job.node_count > SAMPLE_NODE_COUNT {
            let sample_job = UnboundJob {
                node_count: SAMPLE_NODE_COUNT,
                ..job.clone()
            };
            if let Some(sample) = self.find_best_result(&sample_job)
                && let Some(result) = self.create_trial(job).run_candidate(sample.candidate)
                && result.shortfalls <= sample.shortfalls
            {
                return Ok(result);
            }
        }
        self.find_best_result(job)
            .ok_or_else(|| self.build_blocked_error(job))
    }

    fn find_best_result(&self, job: &UnboundJob) -> Option<TrialResult> {
        let trial = self.create_trial(job);
        let unavoidable = self.measure_ideal_binding(job.cores_per_task);
        let mut best: Option<TrialResult> = None;
        for candidate in Candidate::list_all() {
            let Some(result) = trial.run_candidate(candidate) else {
                continue;
            };
            if result.shortfalls <= unavoidable {
                return Some(result);
            }
            if best
                .as_ref()
                .is_none_or(|best| result.shortfalls < best.shortfalls)
            {
                best = Some(result);
            }
        }
        best
    }

    /// Gives each task as many local cores as the hardware has and the limits allow.
    fn size_job(&self) -> Result<UnboundJob<'a>, BindingError> {
        let groups = &self.selection.groups;
        // The job cannot run on a layout with too few cores, and may on the others.
        let core_counts = groups
            .iter()
            .filter_map(|group| self.count_task_cores(group).ok());
        let max_core_count = match core_counts.min() {
            Some(core_count) => core_count,
            None => self.count_task_cores(&groups[0])?,
        };
        let job = self.create_job(max_core_count);
        if self.needs_all_memory(&job) {
            return Ok(UnboundJob {
                memory_mb: Some(0),
                ..job
            });
        }
        if self.is_running(&job, Candidate::PLAIN) {
            return Ok(job);
        }
        if self.goal.cpus_per_task.is_some() {
            return Err(self.build_blocked_error(&job));
        }
        if !self.is_running(&self.create_job(1), Candidate::PLAIN) {
            return Err(self.build_blocked_error(&self.create_job(1)));
        }
        let core_count = find_largest(max_core_count, |core_count| {
            self.is_running(&self.create_job(core_count), Candidate::PLAIN)
        });
        Ok(self.create_job(core_count))
    }

    /// Whether the default memory for all of a node's CPUs is more than the node has.
    fn needs_all_memory(&self, job: &UnboundJob) -> bool {
        let job_with_all_memory = UnboundJob {
            memory_mb: Some(0),
            ..job.clone()
        };
        self.selection.takes_all_gpus
            && self.goal.memory_mb.is_none()
            && !self.is_running(job, Candidate::EXCLUSIVE)
            && self.is_running(&job_with_all_memory, Candidate::EXCLUSIVE)
    }

    /// Returns the cores of the goal, or else the most that every task can have near its GPU while
    /// all GPUs of the node are in use.
    fn count_task_cores(&self, group: &LayoutGroup) -> Result<u64, BindingError> {
        let layout = &group.layout;
        let usable_count = layout.usable_cores.len() as u64;
        let requested_count = self
            .goal
            .cpus_per_task
            .map(|count| count.div_ceil(layout.cpus_per_core));
        let required_count = (self.selection.gpus_per_node)
            .saturating_mul(self.goal.tasks_per_gpu)
            .saturating_mul(requested_count.unwrap_or(1));
        if required_count > usable_count {
            return Err(BindingError::TooFewCores {
                node: group.nodes[0],
                required_count,
                usable_count,
            });
        }
        let max_count = usable_count / (layout.gpus.len() as u64 * self.goal.tasks_per_gpu);
        Ok(requested_count.unwrap_or_else(|| {
            find_largest(max_count, |core_count| {
                self.measure_node_binding(layout, core_count as usize) == Shortfalls::default()
            })
        }))
    }

    /// Returns the shortfalls that the hardware forces on a job that takes all GPUs.
    fn measure_ideal_binding(&self, core_count: usize) -> Shortfalls {
        if self.selection.takes_all_gpus {
            self.measure_node_binding(&self.selection.groups[0].layout, core_count)
        } else {
            Shortfalls::default()
        }
    }

    /// Measures the best division of a node's cores among the tasks of all its GPUs.
    fn measure_node_binding(&self, layout: &NodeLayout, core_count: usize) -> Shortfalls {
        let task_gpus = repeat_gpus(layout.list_gpus(None), self.goal.tasks_per_gpu);
        let task_cores = assign_cores(&task_gpus, &layout.usable_cores, core_count, layout);
        let ranks: Vec<Rank> = std::iter::zip(task_gpus, task_cores)
            .map(|(gpu, cores)| Rank {
                gpu: Some(gpu),
                cpu_ids: Some(layout.list_cpu_ids(&cores)),
            })
            .collect();
        Shortfalls::measure(&ranks, self.goal.tasks_per_gpu, core_count, layout)
    }

    fn create_job(&self, cores_per_task: u64) -> UnboundJob<'a> {
        let cpus_per_core = self.selection.groups[0].layout.cpus_per_core;
        UnboundJob {
            goal: self.goal,
            selection: self.selection,
            partition_option: build_partition_option(self.partition, self.cluster),
            node_count: self.goal.node_count,
            cores_per_task: cores_per_task as usize,
            cpus_per_task: self
                .goal
                .cpus_per_task
                .unwrap_or(cores_per_task * cpus_per_core),
            memory_mb: self.goal.memory_mb,
        }
    }

    fn create_trial<'t>(&'t self, job: &'t UnboundJob) -> Trial<'t> {
        Trial {
            job,
            scheduler: self.scheduler,
            cluster: self.cluster,
        }
    }

    fn is_running(&self, job: &UnboundJob, candidate: Candidate) -> bool {
        let trial = self.create_trial(job);
        trial.is_running(&trial.predict(&job.collect_options(candidate, self.cluster)))
    }

    fn build_blocked_error(&self, job: &UnboundJob) -> BindingError {
        let command = job.collect_options(Candidate::PLAIN, self.cluster);
        BindingError::JobBlocked {
            outcome: Box::new(self.create_trial(job).predict(&command)),
            options: command.job_options,
        }
    }
}
