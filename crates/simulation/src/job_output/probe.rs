//! Compares the tasks that the probe printed with the predicted ones.

use gresmap_analysis::Analysis;
use gresmap_analysis::model::devices::find_device_file;
use gresmap_base::IdSet;
use gresmap_hardware::OsCpu;
use gresmap_input::SectionContent;
use gresmap_input::probe::{ListedDevice, ProbedTask};
use gresmap_slurm::registration::GpuVariable;
use gresmap_slurm::request::SubmitError;
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::step::{DeviceName, OsCpuMap, Task, VisibleDevices, find_step_tasks};
use gresmap_slurm::{NodeId, Request};
use indexmap::IndexMap;
use itertools::Itertools;

use super::real_allocation::{PredictionBasis, predict_finished_job};

/// The steps in the input whose tasks are compared.
const MAX_PROBED_STEPS: usize = 16;

/// The lines that one run of the probe printed.
#[derive(Clone, Debug)]
pub struct ProbedStep<'a> {
    pub job_id: u64,
    pub step_id: u32,
    /// In rank order. It is not empty.
    pub tasks: Vec<&'a ProbedTask>,
}

#[derive(Clone, Debug)]
pub struct ProbeComparison<'a> {
    pub basis: PredictionBasis,
    /// The `srun` line of the script that the tasks are compared with.
    pub command: Option<String>,
    pub predicted_task_count: usize,
    /// The setting that the prediction assumes, if the input does not give `ConstrainDevices`.
    pub assumed_constraint: Option<bool>,
    pub tasks: Vec<TaskComparison<'a>>,
}

#[derive(Clone, Debug)]
pub struct TaskComparison<'a> {
    pub observed: &'a ProbedTask,
    /// `None` if the predicted step has no such rank.
    pub predicted: Option<TaskPrediction>,
    pub differences: Vec<ProbeField>,
}

/// What the probe should print for a task. A field is `None` if it is not predicted.
#[derive(Clone, Debug)]
pub struct TaskPrediction {
    pub node: NodeId,
    pub os_cpus: Option<IdSet<OsCpu>>,
    /// The variable of the node's vendor, or CUDA's if Slurm sets none.
    pub variable: GpuVariable,
    pub devices: Vec<ListedDevice>,
    pub device_files: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProbeField {
    Rank,
    Node,
    Cpus,
    Variable,
    DeviceFiles,
}

/// Why there is no prediction to compare with.
#[derive(Clone, Debug, PartialEq)]
pub enum ProbeObstacle {
    JobNotPlaced,
    StepFails(SubmitError),
    /// The step waits for another, or depends on what is not modelled.
    TasksUnknown,
}

/// Groups the probe's lines in the input by step. A later line replaces one of the same task.
pub fn list_probed_steps(analysis: &Analysis) -> Vec<ProbedStep<'_>> {
    let mut tasks_by_step: IndexMap<(u64, u32), IndexMap<usize, &ProbedTask>> = IndexMap::new();
    for section in analysis.input.sections() {
        if let SectionContent::Probe(tasks) = &section.content {
            for task in tasks {
                let step_tasks = tasks_by_step.entry((task.job_id, task.step_id));
                step_tasks.or_default().insert(task.rank, task);
            }
        }
    }
    let steps = tasks_by_step.into_iter().take(MAX_PROBED_STEPS);
    steps
        .map(|((job_id, step_id), tasks)| ProbedStep {
            job_id,
            step_id,
            tasks: tasks
                .into_values()
                .sorted_by_key(|task| task.rank)
                .collect(),
        })
        .collect()
}

/// Rebuilds the request of the job of `probed` from its record in scontrol's output.
pub fn find_recorded_request(probed: &ProbedStep, analysis: &Analysis) -> Option<Request> {
    let mut jobs = analysis.snapshot.queue.iter();
    let job = jobs.find(|job| job.number == Some(probed.job_id) && job.has_complete_request())?;
    job.to_request(analysis.cluster.release)
}

/// Compares `probed` with the step of `request` that has its id, or else with the last one. A job
/// without a step is taken to run a plain `srun`.
pub fn compare_probe<'a>(
    probed: &ProbedStep<'a>,
    request: &Request,
    analysis: &Analysis,
) -> Result<ProbeComparison<'a>, ProbeObstacle> {
    let slurm_conf = &analysis.cluster.slurm_conf;
    let names = probed.tasks.iter().map(|task| &task.node_name);
    let nodes = names.filter_map(|name| slurm_conf.node_index(name));
    let request = request.with_default_step();
    let (outcome, basis) =
        predict_finished_job(&request, probed.job_id, &nodes.collect(), analysis);
    let step_index = (probed.step_id as usize).min(outcome.steps.len().saturating_sub(1));
    let tasks = find_predicted_tasks(&outcome, step_index)?;
    let compare_tasks = |is_constrained| -> Vec<TaskComparison> {
        let compare = |&observed: &&'a ProbedTask| {
            let task = tasks.get(observed.rank);
            let predicted = task.map(|task| predict_task(task, is_constrained, analysis));
            compare_task(observed, predicted, analysis)
        };
        probed.tasks.iter().map(compare).collect()
    };
    let known_constraint = slurm_conf.policy.constrains_devices;
    let settings = [false, true].into_iter();
    let (is_constrained, comparisons) = settings
        .filter(|&setting| known_constraint.is_none_or(|known| known == setting))
        .map(|setting| (setting, compare_tasks(setting)))
        .min_by_key(|(_, tasks)| {
            tasks
                .iter()
                .map(|task| task.differences.len())
                .sum::<usize>()
        })
        .ok_or(ProbeObstacle::TasksUnknown)?;
    Ok(ProbeComparison {
        basis,
        command: outcome.steps[step_index].command.clone(),
        predicted_task_count: tasks.len(),
        assumed_constraint: known_constraint.is_none().then_some(is_constrained),
        tasks: comparisons,
    })
}

fn find_predicted_tasks(outcome: &JobOutcome, step_index: usize) -> Result<&[Task], ProbeObstacle> {
    match &outcome.status {
        JobStatus::Running(_) => {}
        JobStatus::StepFailed(_, error) => return Err(ProbeObstacle::StepFails(error.clone())),
        JobStatus::Pending(_) | JobStatus::Rejected(_) => return Err(ProbeObstacle::JobNotPlaced),
    }
    if outcome.has_unknown_allocation || !outcome.later_components.is_empty() {
        return Err(ProbeObstacle::TasksUnknown);
    }
    if let Some(step) = outcome.steps.get(step_index)
        && let Err(error) = &step.tasks
        && !step.has_unknown_tasks
    {
        return Err(ProbeObstacle::StepFails(error.clone()));
    }
    find_step_tasks(&outcome.steps, step_index).ok_or(ProbeObstacle::TasksUnknown)
}

fn predict_task(task: &Task, is_constrained: bool, analysis: &Analysis) -> TaskPrediction {
    let cluster = &analysis.cluster;
    let class = cluster.node(task.node_index).class;
    let registration = &class.registration;
    let devices = if is_constrained {
        &task.constrained_devices
    } else {
        &task.unconstrained_devices
    };
    let mut variables = devices.list_variables(registration).iter().copied();
    let variable = variables.find(|&variable| variable != GpuVariable::GpuDeviceOrdinal);
    let names = variable.map_or_default(|variable| {
        devices.list_device_names(variable, registration, cluster.release.features())
    });
    let to_listed_device = |name| match name {
        DeviceName::Number(number) => ListedDevice::Number(number),
        DeviceName::Uuid { .. } => ListedDevice::Uuid,
    };
    TaskPrediction {
        node: task.node_index,
        os_cpus: (task.cpu_ids.as_ref())
            .and_then(|cpu_ids| Some(OsCpuMap::new(class)?.list_os_cpus(cpu_ids))),
        variable: variable.unwrap_or(GpuVariable::CudaVisibleDevices),
        devices: names.into_iter().map(to_listed_device).collect(),
        device_files: list_accessible_files(devices, task.node_index, analysis),
    }
}

/// Returns `None` if the task can open every GPU, or a file is unknown.
fn list_accessible_files(
    devices: &VisibleDevices,
    node: NodeId,
    analysis: &Analysis,
) -> Option<Vec<String>> {
    let class = analysis.cluster.node(node).class;
    let mut names = Vec::new();
    for gpu in devices.accessible_gpus.as_ref()?.iter() {
        let path = find_device_file(gpu, class, &analysis.profiles)?;
        names.push(path.rsplit('/').next()?.to_owned());
    }
    Some(names.into_iter().unique().collect())
}

fn compare_task<'a>(
    observed: &'a ProbedTask,
    predicted: Option<TaskPrediction>,
    analysis: &Analysis,
) -> TaskComparison<'a> {
    let Some(task) = &predicted else {
        return TaskComparison {
            observed,
            predicted,
            differences: vec![ProbeField::Rank],
        };
    };
    let has_other_cpus = (task.os_cpus.as_ref())
        .is_some_and(|cpus| !observed.os_cpus.is_empty() && *cpus != observed.os_cpus);
    let has_other_files = task.device_files.as_ref().is_some_and(|files| {
        let observed_files = list_gpu_files(observed, task.node, analysis);
        !files
            .iter()
            .sorted()
            .eq(observed_files.into_iter().sorted())
    });
    let results = [
        (
            ProbeField::Node,
            analysis.cluster.node(task.node).name != observed.node_name,
        ),
        (ProbeField::Cpus, has_other_cpus),
        (
            ProbeField::Variable,
            observed.get_devices(task.variable) != task.devices,
        ),
        (ProbeField::DeviceFiles, has_other_files),
    ];
    let differences = results.into_iter().filter(|&(_, differs)| differs);
    TaskComparison {
        observed,
        differences: differences.map(|(field, _)| field).collect(),
        predicted,
    }
}

/// Lists the files that `observed` can open and that are GPUs of Slurm's, which a console's is not.
fn list_gpu_files<'a>(
    observed: &'a ProbedTask,
    node: NodeId,
    analysis: &Analysis,
) -> Vec<&'a String> {
    let class = analysis.cluster.node(node).class;
    let paths: Vec<String> = IdSet::from_range(0..class.registration.gpus().len() as u32)
        .iter()
        .filter_map(|gpu| find_device_file(gpu, class, &analysis.profiles))
        .collect();
    let is_gpu = |name: &&String| {
        paths
            .iter()
            .any(|path| path.rsplit('/').next() == Some(name))
    };
    observed.device_files.iter().filter(is_gpu).collect()
}
