//! Writes the typical jobs of a partition, and keeps those that start on the idle cluster.

use gresmap_analysis::Analysis;
use gresmap_slurm::config::{MemorySpec, Partition, format_time_limit};
use gresmap_slurm::request::{OptionName, RequestOption};
use gresmap_slurm::scheduler::JobOutcome;
use gresmap_slurm::{Cluster, Node, Scheduler};
use itertools::Itertools;

use crate::binding::{BindingGoal, Launch};
use crate::form::{JobScript, build_access_options, build_unbound_command, find_max_minutes};
use crate::per_gpu_limits::{divide_node, group_gpu_nodes, round_memory};
use crate::warnings::check_gpu_shortfall;

/// Further examples of one kind in a partition are not tried.
const MAX_EXAMPLES_PER_KIND: usize = 8;
/// The time limit of an example, where the partition allows that much.
const EXAMPLE_MINUTES: u64 = 60;
const SHARD_GRES: &str = "shard";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ExampleKind {
    OneGpu,
    WholeNode,
    SeveralNodes,
    MigSlice,
    Shard,
}

pub struct ExampleJob<'a> {
    pub kind: ExampleKind,
    /// `None` if the job takes GPUs of any type.
    pub gres_type: Option<&'a str>,
    pub script: JobScript<'a>,
    pub outcome: JobOutcome,
}

/// An example before its trial. `node` gives its sizes.
#[derive(Clone, Copy)]
struct ExamplePlan<'a> {
    kind: ExampleKind,
    gres_type: Option<&'a str>,
    gpu_count: u64,
    node: Node<'a>,
}

struct ExampleTrial<'a, 'p> {
    partition: &'p Partition,
    policy_options: Vec<RequestOption>,
    scheduler: Scheduler<'a>,
    analysis: &'a Analysis,
}

/// Lists the examples of `partition` that start, in the order of their kinds.
pub fn list_example_jobs<'a>(partition: &Partition, analysis: &'a Analysis) -> Vec<ExampleJob<'a>> {
    let cluster = &analysis.cluster;
    let mut policy_options = build_access_options("", "", partition, cluster);
    let max_minutes = find_max_minutes(&policy_options, partition, cluster);
    let minutes = max_minutes.unwrap_or(u64::MAX).min(EXAMPLE_MINUTES);
    policy_options.push(RequestOption::new(
        OptionName::Time,
        format_time_limit(minutes),
    ));
    let trial = ExampleTrial {
        partition,
        policy_options,
        scheduler: Scheduler::idle(cluster),
        analysis,
    };
    let plans = group_gpu_nodes(partition, cluster)
        .filter_map(|nodes| (nodes.into_iter()).find(|&node| trial.scheduler.state().is_up(node)))
        .flat_map(|node| list_plans(cluster.node(node)))
        .unique_by(|plan| (plan.kind, plan.gres_type, plan.gpu_count))
        .sorted_by_key(|plan| plan.kind)
        .collect_vec();
    plans
        .chunk_by(|left, right| left.kind == right.kind)
        .flat_map(|plans| plans.iter().take(MAX_EXAMPLES_PER_KIND))
        .filter_map(|&plan| trial.run_plan(plan))
        .collect()
}

/// Whether the job of `outcome` is known to start with all of its GPUs, and none of its steps fails.
pub fn is_certain_to_run(outcome: &JobOutcome, cluster: &Cluster) -> bool {
    let mut steps = outcome.iter_components().flat_map(|item| &item.steps);
    !outcome.list_known_allocations().is_empty()
        && steps.all(|step| step.tasks.is_ok())
        && check_gpu_shortfall(outcome, cluster).is_none()
}

fn list_plans(node: Node<'_>) -> Vec<ExamplePlan<'_>> {
    let definition = node.definition;
    let create_plan = |kind, gres_type, gpu_count| ExamplePlan {
        kind,
        gres_type,
        gpu_count,
        node,
    };
    let gres_types = (definition.gres_by_name("gpu")).map(|item| item.gres_type.as_deref());
    let mut plans = Vec::new();
    for gres_type in gres_types.clone() {
        let kind = if is_mig_type(gres_type, node) {
            ExampleKind::MigSlice
        } else {
            ExampleKind::OneGpu
        };
        plans.push(create_plan(kind, gres_type, 1));
    }
    if plans.iter().all(|plan| plan.kind == ExampleKind::OneGpu) {
        let gres_type = gres_types.clone().all_equal_value().ok().flatten();
        let gpu_count = definition.gres_count("gpu");
        if gpu_count > 1 {
            plans.push(create_plan(ExampleKind::WholeNode, gres_type, gpu_count));
        }
        plans.push(create_plan(ExampleKind::SeveralNodes, gres_type, gpu_count));
    }
    if definition.gres_count(SHARD_GRES) > 0 {
        plans.push(create_plan(ExampleKind::Shard, None, 1));
    }
    plans
}

/// A slice has the files of its capabilities. Without those, its type has a profile such as `1g.10gb`.
fn is_mig_type(gres_type: Option<&str>, node: Node) -> bool {
    let profile_parts = gres_type.and_then(|name| name.split_once("g."));
    let has_profile = profile_parts.is_some_and(|(before, after)| {
        before.ends_with(|last: char| last.is_ascii_digit()) && after.contains("gb")
    });
    let mut devices = node.class.registration.gpus().iter();
    has_profile
        || devices.any(|device| {
            device.gres_type.as_deref() == gres_type && device.file.contains("nvidia-caps")
        })
}

impl<'a> ExampleTrial<'a, '_> {
    /// Tries the job with its GPUs' share of the node's memory, and with the default. A default that
    /// follows the size of the job comes first.
    fn run_plan(&self, plan: ExamplePlan<'a>) -> Option<ExampleJob<'a>> {
        let goal = self.build_goal(plan);
        let mut memory_sizes = [goal.memory_mb, None];
        let defaults = &self.partition.defaults;
        if defaults.memory_per_gpu.is_some()
            || matches!(defaults.memory, Some(MemorySpec::PerCpu(_)))
        {
            memory_sizes.reverse();
        }
        memory_sizes.into_iter().dedup().find_map(|memory_mb| {
            let goal = BindingGoal {
                memory_mb,
                ..goal.clone()
            };
            let script = self.write_script(plan, &goal);
            let outcome = (self.scheduler).predict(&script.get_command().format_request(false));
            is_certain_to_run(&outcome, &self.analysis.cluster).then_some(ExampleJob {
                kind: plan.kind,
                gres_type: plan.gres_type,
                script,
                outcome,
            })
        })
    }

    /// Each task has its GPU's share of the node, or its shard's.
    fn build_goal(&self, plan: ExamplePlan) -> BindingGoal {
        let definition = plan.node.definition;
        let (share, _) = divide_node(definition);
        let tasks_per_share = match plan.kind {
            ExampleKind::Shard => {
                (definition.gres_count(SHARD_GRES)).div_ceil(definition.gres_count("gpu"))
            }
            _ => 1,
        };
        let memory_mb = (share.memory_mb).map(|size| round_memory(size / tasks_per_share));
        BindingGoal {
            node_count: match plan.kind {
                ExampleKind::SeveralNodes => self.partition.min_nodes.max(2).into(),
                _ => 1,
            },
            gpus_per_node: Some(plan.gpu_count),
            gres_type: plan.gres_type.map(str::to_owned),
            cpus_per_task: Some((share.cpu_count / tasks_per_share).max(1)),
            memory_mb: (memory_mb.filter(|&size| size > 0)).map(|size| size * plan.gpu_count),
            policy_options: self.policy_options.clone(),
            launch: Launch::Script,
            ..BindingGoal::default()
        }
    }

    fn write_script(&self, plan: ExamplePlan, goal: &BindingGoal) -> JobScript<'a> {
        let cluster = &self.analysis.cluster;
        let mut command = build_unbound_command(goal, true, self.partition, cluster);
        if plan.kind == ExampleKind::Shard {
            let options = command.job_options.iter_mut();
            for option in options.filter(|option| option.name == OptionName::Gres) {
                option.value = format!("{SHARD_GRES}:1");
            }
        } else {
            // The binding finds the CPUs that are near a GPU and within the limits.
            let goal = BindingGoal {
                cpus_per_task: None,
                ..goal.clone()
            };
            let script = JobScript::bind_tasks(&goal, self.partition, self.analysis);
            if script.get_binding().is_some() {
                return script;
            }
        }
        JobScript::Unbound {
            command,
            error: None,
        }
    }
}
