//! The report of what a job printed: its errors, and the lines of the probe.

use gresmap_analysis::Analysis;
use gresmap_base::format_count;
use gresmap_simulation::job_output::{
    self, Diagnosis, ProbeComparison, ProbeField, ProbedStep, TaskComparison,
};
use gresmap_slurm::registration::GpuVariable;
use gresmap_slurm::{Request, Scheduler, hostlist};
use itertools::Itertools;
use serde::Serialize;

use crate::explain;

pub const PROBE_HEADINGS: [&str; 6] = ["Task", "Node", "OS CPUs", "Variable", "Can open", "Agrees"];

const RECORDED_REQUEST_NOTE: &str = "The request is rebuilt from the job's record, with a plain \
    `srun`. If the step had options, such as `--cpu-bind` or `--gpu-bind`, give the script or the command.";

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct JobOutput {
    pub errors: Vec<ErrorExplanation>,
    /// One for each step that ran the probe.
    pub probes: Vec<Probe>,
}

/// The messages of one kind, explained against the request.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ErrorExplanation {
    /// Such as `duplicate-gpu` or `rendezvous`.
    pub kind: &'static str,
    /// The first message.
    pub message: String,
    pub message_count: usize,
    pub meaning: &'static str,
    /// Whether the placement accounts for it. `None` if the request does not decide that.
    pub is_explained: Option<bool>,
    /// The cause and the remedy, or what else to check.
    pub explanation: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Probe {
    pub job_id: u64,
    pub step_id: u32,
    /// Whether the step has the predicted tasks. `None` if there is no prediction, or if the tasks
    /// differ and only the job's record is given.
    pub agrees: Option<bool>,
    pub summary: String,
    /// What the prediction rests on, and what is not compared.
    pub notes: Vec<String>,
    pub tasks: Vec<ProbeTask>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProbeTask {
    pub rank: usize,
    pub agrees: bool,
    pub node: ProbeValue,
    pub os_cpus: ProbeValue,
    /// Such as `CUDA_VISIBLE_DEVICES=0,1`. A UUID is written as `UUID`.
    pub variable: ProbeValue,
    /// The GPUs' device files that it can open.
    pub device_files: ProbeValue,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProbeValue {
    pub observed: String,
    /// `None` if it is not predicted.
    pub predicted: Option<String>,
    pub differs: bool,
}

impl JobOutput {
    pub fn is_empty(&self) -> bool {
        self.errors.is_empty() && self.probes.is_empty()
    }
}

impl ProbeTask {
    /// Formats the cells under [`PROBE_HEADINGS`].
    pub fn format_cells(&self) -> Vec<String> {
        let values = [
            &self.node,
            &self.os_cpus,
            &self.variable,
            &self.device_files,
        ];
        let mut cells = vec![self.rank.to_string()];
        cells.extend(values.map(ProbeValue::format_cell));
        cells.push(if self.agrees { "yes" } else { "no" }.to_owned());
        cells
    }
}

impl ProbeValue {
    fn format_cell(&self) -> String {
        let format_text = |text: &str| if text.is_empty() { "-" } else { text }.to_owned();
        let observed = format_text(&self.observed);
        match &self.predicted {
            Some(predicted) if self.differs => {
                format!("{observed}, predicted {}", format_text(predicted))
            }
            _ => observed,
        }
    }
}

/// Compares the job output in the input with `request`, which is the job that printed it.
///
/// The job has already started, so it is predicted without the other jobs of the input.
pub fn build_job_output(request: Option<&str>, analysis: &Analysis) -> JobOutput {
    let steps = job_output::list_probed_steps(analysis);
    let probes = steps
        .iter()
        .map(|step| build_probe(step, request, analysis));
    JobOutput {
        errors: build_errors(request, analysis),
        probes: probes.collect(),
    }
}

fn build_errors(request: Option<&str>, analysis: &Analysis) -> Vec<ErrorExplanation> {
    let errors = job_output::list_job_errors(analysis);
    let outcome = request
        .filter(|_| !errors.is_empty())
        .map(|request| Scheduler::idle(&analysis.cluster).predict(request));
    let mut explanations = Vec::new();
    for error in errors {
        let diagnosis = (outcome.as_ref())
            .map(|outcome| job_output::diagnose_error(error.kind, outcome, analysis));
        explanations.push(ErrorExplanation {
            kind: error.kind.name(),
            message: error.sample_message,
            message_count: error.message_count,
            meaning: error.kind.describe_meaning(),
            is_explained: match diagnosis {
                Some(Diagnosis::Explained { .. }) => Some(true),
                Some(Diagnosis::NotExplained) => Some(false),
                _ => None,
            },
            explanation: explain::format_diagnosis(
                error.kind,
                diagnosis.as_ref(),
                &analysis.cluster,
            ),
        });
    }
    explanations
}

fn build_probe(step: &ProbedStep, request: Option<&str>, analysis: &Analysis) -> Probe {
    let mut probe = Probe {
        job_id: step.job_id,
        step_id: step.step_id,
        agrees: None,
        summary: "Not compared: give the job's script, its command or `scontrol -d show job`."
            .to_owned(),
        notes: Vec::new(),
        tasks: Vec::new(),
    };
    let has_step_options = request.is_some();
    let request = match request {
        Some(text) => Request::parse_for_release(text, analysis.cluster.release),
        None if let Some(request) = job_output::find_recorded_request(step, analysis) => {
            probe.notes.push(RECORDED_REQUEST_NOTE.to_owned());
            Ok(request)
        }
        None => return probe,
    };
    let result = request
        .map_err(|_| job_output::ProbeObstacle::JobNotPlaced)
        .and_then(|request| job_output::compare_probe(step, &request, analysis));
    match result {
        Ok(comparison) => add_comparison(&mut probe, step, &comparison, analysis),
        Err(obstacle) => probe.summary = explain::format_probe_obstacle(&obstacle),
    }
    // Options that the record does not show may account for a difference.
    probe.agrees = probe.agrees.filter(|&agrees| agrees || has_step_options);
    probe
}

fn add_comparison(
    probe: &mut Probe,
    step: &ProbedStep,
    comparison: &ProbeComparison,
    analysis: &Analysis,
) {
    let tasks = comparison.tasks.iter();
    probe.tasks = tasks.map(|task| build_task(task, analysis)).collect();
    let agreeing_count = probe.tasks.iter().filter(|task| task.agrees).count();
    let real_count = step.tasks[0].task_count;
    let predicted_count = comparison.predicted_task_count;
    probe.agrees = Some(agreeing_count == probe.tasks.len() && real_count == predicted_count);
    probe.summary = format!(
        "{agreeing_count} of {} as predicted.",
        format_count(probe.tasks.len(), "task")
    );
    if real_count != predicted_count {
        probe.summary +=
            &format!(" The step has {real_count}, and the prediction {predicted_count}.");
    } else if real_count > probe.tasks.len() {
        probe.summary += &format!(
            " The input lacks the lines of {} more.",
            real_count - probe.tasks.len()
        );
    }
    let notes = explain::list_probe_notes(comparison, step.job_id);
    probe.notes.extend(notes);
}

fn build_task(comparison: &TaskComparison, analysis: &Analysis) -> ProbeTask {
    let observed = comparison.observed;
    let predicted = comparison.predicted.as_ref();
    let create_value = |field, observed, predicted| ProbeValue {
        observed,
        predicted,
        differs: comparison.differences.contains(&field),
    };
    let variable = predicted.map_or(GpuVariable::CudaVisibleDevices, |task| task.variable);
    let format_variable = |devices: &[_]| match devices {
        [] => String::new(),
        _ => format!("{}={}", variable.name(), devices.iter().join(",")),
    };
    ProbeTask {
        rank: observed.rank,
        agrees: comparison.differences.is_empty(),
        node: create_value(
            ProbeField::Node,
            observed.node_name.clone(),
            predicted.map(|task| analysis.cluster.node(task.node).name.to_owned()),
        ),
        os_cpus: create_value(
            ProbeField::Cpus,
            observed.os_cpus.to_string(),
            predicted.and_then(|task| Some(task.os_cpus.as_ref()?.to_string())),
        ),
        variable: create_value(
            ProbeField::Variable,
            format_variable(observed.get_devices(variable)),
            predicted.map(|task| format_variable(&task.devices)),
        ),
        device_files: create_value(
            ProbeField::DeviceFiles,
            hostlist::compress(&observed.device_files),
            predicted.and_then(|task| Some(hostlist::compress(task.device_files.as_ref()?))),
        ),
    }
}
