//! The report of one job request.

use std::sync::Arc;

use gresmap_analysis::Analysis;
use gresmap_simulation::warnings::{self, WarningKind};
use gresmap_simulation::{Timeline, script_checks, suggest};
use gresmap_slurm::job::{LimitViolation, NodeAllocation};
use gresmap_slurm::registration::GpuVariable;
use gresmap_slurm::scheduler::{ArrayOutcome, JobOutcome, JobStatus};
use gresmap_slurm::step::StepStart;
use gresmap_slurm::{Cluster, step};
use serde::Serialize;

use super::numbering::{format_device_files, format_os_cpus};
use super::variables::{Variable, build_variables};
use crate::explain;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Job {
    pub verdict: &'static str,
    /// Slurm's refusal.
    pub message: Option<String>,
    /// Slurm's name for the accounting limit that holds or rejects it, such as `QOSMaxGRESPerUser`.
    pub reason: Option<String>,
    pub summary: String,
    /// `RUNNING` or `PENDING`. `None` for a job that is rejected or ends at once, or if `caveat`
    /// could change it.
    pub state: Option<&'static str>,
    /// The reason code that squeue prints for a pending job, such as `Resources`, if it is known.
    pub state_reason: Option<String>,
    /// An `srun` fails. In a script, the job goes on and `verdict` stays `running`.
    pub has_failed_step: bool,
    /// One line with the three fields above, and `summary` where they do not say as much.
    pub headline: String,
    /// The account that it is charged to, if the input has the accounting database.
    pub account: Option<String>,
    /// Its QOS, if the input has the accounting database.
    pub qos: Option<String>,
    pub nodes: Vec<JobNode>,
    /// Something in `caveat` could change the allocation, so no nodes or tasks are reported.
    pub has_unknown_nodes: bool,
    /// Those of its first step, in rank order.
    pub tasks: Vec<Task>,
    pub steps: Vec<Step>,
    /// `None` unless the input settles it.
    pub constrain_devices: Option<bool>,
    pub reasons: Vec<String>,
    #[serde(rename = "flaws")]
    pub warnings: Vec<Warning>,
    /// Set only by [`build_job_with_suggestion`], because the search runs many predictions.
    #[cfg_attr(
        feature = "schema",
        schemars(
            description = "It takes many trials to find, so it is filled in only by [`advised_job`]."
        )
    )]
    pub suggestion: Option<Suggestion>,
    pub caveat: Option<String>,
    /// Text of the request that Slurm ignores, or would refuse as it is saved.
    pub notes: Vec<String>,
    /// For a job array, whose first task the other fields describe.
    pub array: Option<JobArray>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct JobArray {
    /// How many tasks run at once, and what limits them.
    pub summary: String,
    pub task_count: usize,
    /// The number after `%`.
    pub max_running_count: Option<usize>,
    pub running_tasks: Vec<ArrayTask>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ArrayTask {
    /// `SLURM_ARRAY_TASK_ID`.
    pub index: u32,
    pub nodes: Vec<JobNode>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct JobNode {
    pub name: String,
    pub cpu_ids: String,
    pub mem_mb: u64,
    pub gres: String,
    pub cores: String,
    /// The same CPUs by the OS's ids, where the hardware settles them.
    pub os_cpus: Option<String>,
    /// Slurm's indexes.
    pub gpus: String,
    /// The GPUs' device files, where they are known.
    pub files: Option<String>,
    /// The index of the node's component, in a heterogeneous job.
    pub component: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Step {
    /// The `srun` line of a script.
    pub command: Option<String>,
    /// Slurm's refusal.
    pub message: Option<String>,
    /// Empty if the step waits.
    pub tasks: Arc<Vec<Task>>,
    /// Something in the job's `caveat` could change the step, so only `command` is reported.
    pub has_unknown_tasks: bool,
    /// The step starts only once an earlier one has ended.
    pub is_waiting: bool,
    /// The index in `steps` of an earlier step that has the same tasks.
    pub same_tasks_as: Option<usize>,
    /// How the step relates to earlier ones, unless it simply runs alone.
    pub summary: Option<String>,
    /// The index of the step's component, in a heterogeneous job.
    pub component: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Task {
    pub node: String,
    /// Empty if no task plugin binds it, and `None` if the hardware is not known.
    pub os_cpus: Option<String>,
    /// The same by Slurm's own numbers.
    pub cpu_ids: String,
    /// The task is bound by OS CPU ids or NUMA nodes that the input does not give, so its CPUs are
    /// not reported.
    pub has_unknown_cpus: bool,
    /// Slurm's indexes.
    pub gpus: String,
    /// As this cluster is configured, so one of the next two. Empty if it is unset.
    pub cuda_visible_devices: String,
    pub without_constrain_devices: String,
    pub with_constrain_devices: String,
    /// Each variable that Slurm sets to list its GPUs, with that of the GPUs' vendor first.
    pub variables: Vec<Variable>,
    /// Slurm's indexes of the GPUs that it can open. `None` unless `ConstrainDevices=yes` is in effect.
    pub accessible_gpus: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "Flaw"))]
pub struct Warning {
    pub kind: WarningKind,
    pub message: String,
    /// The 1-based line of the job script that causes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Suggestion {
    /// What to change, and what it brings.
    pub sentence: String,
    /// The whole changed request, unless it is a script with steps.
    pub request: Option<String>,
}

impl Job {
    /// Formats the account and the QOS, if either is known.
    pub fn format_owner(&self) -> Option<String> {
        match (&self.account, &self.qos) {
            (Some(account), Some(qos)) => Some(format!("Account {account}, QOS {qos}")),
            (Some(account), None) => Some(format!("Account {account}")),
            (None, qos) => qos.as_ref().map(|qos| format!("QOS {qos}")),
        }
    }
}

impl Warning {
    /// Formats the message, after the line of the script if it has one.
    pub fn format_with_line(&self) -> String {
        explain::prefix_line(self.line, &self.message)
    }
}

impl JobNode {
    /// Formats the name, with the component in a heterogeneous job: `gpu02 (+1)`.
    pub fn format_name(&self) -> String {
        match self.component {
            Some(component) => format!("{} (+{component})", self.name),
            None => self.name.clone(),
        }
    }
}

/// Like [`build_job`], but also searches for a suggestion.
///
/// `outcome` is the prediction for `command`.
pub fn build_job_with_suggestion(
    command: &str,
    outcome: &JobOutcome,
    timeline: &Timeline,
    analysis: &Analysis,
) -> Job {
    let cluster = &analysis.cluster;
    let scheduler = timeline.scheduler(cluster);
    let suggestion = suggest::suggest_request(command, outcome, &scheduler, analysis);
    Job {
        suggestion: suggestion.map(|suggestion| build_suggestion(&suggestion, cluster)),
        ..build_job(outcome, timeline, analysis)
    }
}

/// Builds the report of `outcome`, which was predicted on the current state of `timeline`.
pub fn build_job(outcome: &JobOutcome, timeline: &Timeline, analysis: &Analysis) -> Job {
    let cluster = &analysis.cluster;
    let message = match &outcome.status {
        JobStatus::Rejected(error) | JobStatus::StepFailed(_, error) => Some(error.to_string()),
        JobStatus::Running(_) | JobStatus::Pending(_) => None,
    };
    let mut nodes = Vec::new();
    let mut steps = Vec::new();
    for (index, component_outcome) in outcome.iter_components().enumerate() {
        let component = (!outcome.later_components.is_empty()).then_some(index);
        if !outcome.has_unknown_allocation {
            nodes.extend(component_outcome.grants().iter().map(|allocation| JobNode {
                component,
                ..build_job_node(allocation, analysis)
            }));
        }
        let step_offset = steps.len();
        for step in &component_outcome.steps {
            let step = if step.has_unknown_tasks || outcome.has_unknown_allocation {
                build_unknown_step(step)
            } else {
                build_step(step, &steps, step_offset, analysis)
            };
            steps.push(Step { component, ..step });
        }
    }
    let has_unknown_nodes = outcome.has_unknown_allocation && !outcome.grants().is_empty();
    let owner = outcome.find_resolved_owner().unwrap_or_default();
    Job {
        reason: outcome
            .find_limit_violation()
            .map(LimitViolation::format_reason),
        account: owner.account,
        qos: owner.qos,
        verdict: outcome.status.name(),
        message,
        summary: explain::format_summary(outcome, cluster),
        state: explain::get_job_state(outcome),
        state_reason: explain::format_state_reason(outcome),
        has_failed_step: explain::has_failed_step(outcome),
        headline: explain::format_headline(outcome, cluster),
        nodes,
        has_unknown_nodes,
        tasks: steps
            .first()
            .map(|step| step.tasks.to_vec())
            .unwrap_or_default(),
        steps,
        constrain_devices: cluster.slurm_conf.policy.constrains_devices,
        reasons: if has_unknown_nodes {
            Vec::new()
        } else {
            explain::format_reasons(outcome, timeline.state(), cluster)
        },
        warnings: outcome
            .iter_components()
            .flat_map(|component| build_warnings(component, timeline, analysis))
            .collect(),
        notes: outcome.notes.iter().map(explain::format_note).collect(),
        array: outcome
            .array
            .as_ref()
            .filter(|_| !has_unknown_nodes)
            .map(|array| build_array(array, analysis)),
        suggestion: None,
        caveat: explain::format_caveat(outcome, cluster),
    }
}

fn build_job_node(allocation: &NodeAllocation, analysis: &Analysis) -> JobNode {
    let cluster = &analysis.cluster;
    let node = cluster.node(allocation.node);
    let cpu_ids = allocation.cpu_ids(cluster);
    let gpus = allocation.gpu_indexes(cluster);
    JobNode {
        name: node.name.to_owned(),
        cpu_ids: cpu_ids.to_string(),
        mem_mb: allocation.memory_mb,
        gres: allocation.gres_text.clone(),
        cores: allocation.cores.to_string(),
        os_cpus: format_os_cpus(&cpu_ids, node.class),
        gpus: gpus.to_string(),
        files: format_device_files(&gpus, node.class, analysis),
        component: None,
    }
}

fn build_array(array: &ArrayOutcome, analysis: &Analysis) -> JobArray {
    let running_tasks = array.running_tasks.iter().map(|task| ArrayTask {
        index: task.index,
        nodes: task
            .allocations
            .iter()
            .map(|allocation| build_job_node(allocation, analysis))
            .collect(),
    });
    JobArray {
        summary: explain::format_array(array),
        task_count: array.task_count,
        max_running_count: array.max_running_count,
        running_tasks: running_tasks.collect(),
    }
}

fn build_unknown_step(step: &step::Step) -> Step {
    Step {
        command: step.command.clone(),
        has_unknown_tasks: true,
        summary: Some("Its tasks depend on what is not modelled, and are withheld.".to_owned()),
        ..Step::default()
    }
}

/// `step_offset` is the index in `earlier_steps` of the first step of the same component.
fn build_step(
    step: &step::Step,
    earlier_steps: &[Step],
    step_offset: usize,
    analysis: &Analysis,
) -> Step {
    let same_tasks_as = match step.start {
        StepStart::Repeats { step_index } => Some(step_offset + step_index),
        _ => None,
    };
    let tasks = match same_tasks_as {
        Some(index) => Arc::clone(&earlier_steps[index].tasks),
        None => Arc::new(
            step.tasks
                .iter()
                .flatten()
                .map(|task| build_task(task, analysis))
                .collect(),
        ),
    };
    Step {
        command: step.command.clone(),
        message: step.tasks.as_ref().err().map(ToString::to_string),
        tasks,
        has_unknown_tasks: false,
        is_waiting: matches!(step.start, StepStart::Waits(_)),
        same_tasks_as,
        summary: explain::format_step_start(step.start, step_offset),
        component: None,
    }
}

fn build_task(task: &step::Task, analysis: &Analysis) -> Task {
    let node = analysis.cluster.node(task.node_index);
    let cpu_ids = task.cpu_ids.clone().unwrap_or_default();
    let visible_devices = task.visible_devices(&analysis.cluster);
    let mut variables = build_variables(task, analysis);
    let cuda_name = GpuVariable::CudaVisibleDevices.name();
    let cuda = variables.iter().find(|variable| variable.name == cuda_name);
    let cuda = cuda.cloned().unwrap_or_default();
    variables.retain(|variable| !variable.value.is_empty());
    Task {
        node: node.name.to_owned(),
        os_cpus: format_os_cpus(&cpu_ids, node.class).filter(|_| !task.has_unknown_cpus),
        cpu_ids: cpu_ids.to_string(),
        has_unknown_cpus: task.has_unknown_cpus,
        gpus: visible_devices.gpus.to_string(),
        cuda_visible_devices: cuda.value,
        without_constrain_devices: cuda.without_constrain_devices,
        with_constrain_devices: cuda.with_constrain_devices,
        variables,
        accessible_gpus: visible_devices
            .accessible_gpus
            .as_ref()
            .map(ToString::to_string),
    }
}

fn build_warnings(outcome: &JobOutcome, timeline: &Timeline, analysis: &Analysis) -> Vec<Warning> {
    let cluster = &analysis.cluster;
    let script_warnings = script_checks::find_script_warnings(outcome, analysis);
    let script_warnings = script_warnings.iter().map(|warning| Warning {
        kind: warning.problem.kind(),
        message: explain::format_script_problem(&warning.problem, cluster),
        line: warning.line,
    });
    let mut all_warnings: Vec<Warning> = warnings::check_lost_gpu(outcome, timeline, cluster)
        .into_iter()
        .chain(warnings::find_placement_warnings(
            outcome,
            timeline.state(),
            analysis,
        ))
        .map(|warning| Warning {
            kind: warning.kind(),
            message: explain::format_warning(&warning, cluster),
            line: warnings::find_warning_line(&warning, outcome, cluster),
        })
        .chain(script_warnings)
        .collect();
    // A launcher's mismatch makes the job fail, and most others only slow it.
    all_warnings.sort_by_key(|warning| warning.kind != WarningKind::LauncherMismatch);
    all_warnings
}

fn build_suggestion(suggestion: &suggest::Suggestion, cluster: &Cluster) -> Suggestion {
    let request = &suggestion.request;
    let is_command_line = !request.has_script_steps();
    Suggestion {
        sentence: explain::format_suggestion(suggestion, cluster),
        request: is_command_line.then(|| request.to_command_line()),
    }
}
