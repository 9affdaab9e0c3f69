//! The answer to one request: whether it runs, what it gets, and what to change.

use gresmap_analysis::Analysis;
use gresmap_base::format_count;
use gresmap_simulation::Timeline;
use gresmap_simulation::binding::{Binding, WrapperScope};
use gresmap_simulation::partitions::{list_gpu_partitions, list_public_partitions};
use gresmap_simulation::suggest::{FormSelection, RequestEdit, find_correction, suggest_request};
use gresmap_simulation::warnings::WarningKind;
use gresmap_slurm::job::{Decision, NodeAllocation, PolicyDecision};
use gresmap_slurm::scheduler::{JobOutcome, JobStatus, NameClass};
use gresmap_slurm::{Cluster, Request};
use itertools::Itertools;

use super::script::UserScript;
use crate::explain;
use crate::map::{UserMap, format_memory_size};
use crate::report::{self, Warning};

const GRES_NOUNS: [(&str, &str); 3] =
    [("gpu", "GPU"), ("shard", "GPU shard"), ("mps", "MPS share")];
const UNKNOWN_POLICY_CAVEAT: &str = "Limits and access rules that are not known here, such as \
    those of your own account, could hold or reject the job.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Runs,
    /// Something that is not modelled decides it.
    Unknown,
    Waits,
    Fails,
}

/// Backticks in its sentences delimit code.
#[derive(Clone, Debug, PartialEq)]
pub struct UserAnswer {
    pub verdict: Verdict,
    pub headline: String,
    /// What the job gets, or why it does not run.
    pub explanation: Option<String>,
    pub warnings: Vec<String>,
    pub advice: Option<Advice>,
    pub caveats: Vec<String>,
    /// One for each node of the job.
    pub maps: Vec<UserMap>,
}

/// A change that was tried in the allocator.
#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    pub sentence: String,
    /// The changed script or command, unless the change is to its `srun` lines.
    pub request: Option<String>,
    pub edits: Vec<RequestEdit>,
}

impl UserAnswer {
    /// Answers `request` on the idle cluster. `binding` is the one that `request` was written from.
    pub fn new(request: &str, binding: Option<&Binding>, analysis: &Analysis) -> Self {
        let cluster = &analysis.cluster;
        let timeline = Timeline::from_idle_cluster(cluster);
        let mut outcome = timeline.scheduler(cluster).predict(request);
        remove_private_partitions(&mut outcome, cluster);
        let mut job = report::build_job(&outcome, &timeline, analysis);
        let mut maps = UserMap::list_job_maps(&outcome, &timeline, analysis);
        let mut advice = None;
        match binding.filter(|binding| binding.wrapper != WrapperScope::default()) {
            // The allocator knows only the tasks' cores and GPUs before the wrapper.
            Some(binding) => {
                job.warnings
                    .retain(|item| item.kind != WarningKind::FarGpus);
                maps = (maps.into_iter())
                    .filter_map(|map| map.apply_wrapper(binding))
                    .collect();
            }
            None => advice = find_advice(request, &outcome, &timeline, analysis),
        }
        let (verdict, headline) = summarize_outcome(&outcome);
        let warnings = job.warnings.iter().map(format_warning).unique();
        Self {
            verdict,
            headline,
            explanation: match verdict {
                Verdict::Runs => Some(format_resources(&outcome, cluster)),
                Verdict::Unknown => None,
                Verdict::Waits | Verdict::Fails => format_cause(&outcome, &timeline, cluster),
            },
            warnings: job.notes.iter().cloned().chain(warnings).collect(),
            advice,
            caveats: list_caveats(&outcome, cluster),
            maps,
        }
    }

    /// Applies the advice to the fields of `selection`, whose script this answer is for. Returns
    /// `None` if the fields cannot express it, or if their job would still not run.
    pub fn correct_form(
        &self,
        selection: FormSelection,
        analysis: &Analysis,
    ) -> Option<FormSelection> {
        let corrected = selection
            .clone()
            .apply_edits(&self.advice.as_ref()?.edits)?;
        if corrected == selection {
            return None;
        }
        let cluster = &analysis.cluster;
        let partition =
            list_gpu_partitions(cluster).find(|item| item.name == corrected.partition_name)?;
        let job_script = corrected.form.build_script(partition, analysis).ok()?;
        let script = UserScript::new(&job_script, cluster);
        let answer = Self::new(&script.text, job_script.get_binding(), analysis);
        (answer.verdict == Verdict::Runs).then_some(corrected)
    }
}

/// The answer to a mistyped name must not advertise a partition that is not public.
fn remove_private_partitions(outcome: &mut JobOutcome, cluster: &Cluster) {
    let is_public = |name: &String| list_public_partitions(cluster).any(|item| item.name == *name);
    for unknown in &mut outcome.unknown_names {
        unknown.other_partitions.retain(is_public);
        if unknown.class == NameClass::Partition {
            unknown.known_names.retain(is_public);
            unknown.nearest_name.take_if(|name| !is_public(name));
        }
    }
}

fn summarize_outcome(outcome: &JobOutcome) -> (Verdict, String) {
    match &outcome.status {
        JobStatus::Rejected(error) => (Verdict::Fails, format!("Slurm rejects this job: {error}")),
        JobStatus::Pending(_) => {
            let reason = explain::format_state_reason(outcome);
            let suffix = reason.map_or_default(|code| format!(" ({code})"));
            let headline = format!("This job would stay pending{suffix}, even on an idle cluster.");
            (Verdict::Waits, headline)
        }
        _ if outcome.has_unknown_allocation => (
            Verdict::Unknown,
            "This job may run, but what it gets is not known.".to_owned(),
        ),
        _ => match explain::find_step_failure(outcome) {
            Some(error) => (
                Verdict::Fails,
                format!("This job starts, but `srun` fails: {error}"),
            ),
            None => (Verdict::Runs, "This job can run.".to_owned()),
        },
    }
}

fn format_cause(outcome: &JobOutcome, timeline: &Timeline, cluster: &Cluster) -> Option<String> {
    if let Some(error) = explain::find_step_failure(outcome) {
        return error.detail().map(|detail| detail.to_string());
    }
    let causes = explain::format_causes(outcome, timeline.state(), cluster);
    causes.into_iter().next().or_else(|| match outcome.status {
        JobStatus::Pending(reason) => {
            Some(format!("{}.", explain::describe_pending_reason(reason)))
        }
        _ => None,
    })
}

/// Formats what the job of `outcome` gets. An array gets that for each task.
pub(super) fn format_resources(outcome: &JobOutcome, cluster: &Cluster) -> String {
    let components = outcome.iter_components();
    let allocations = components.flat_map(JobOutcome::grants).collect_vec();
    let mut amounts = Vec::new();
    for (name, noun) in GRES_NOUNS {
        let counts = allocations
            .iter()
            .map(|item| count_gres(name, item, cluster));
        let count = counts.fold(0, u64::saturating_add);
        if count > 0 {
            amounts.push(format_count(count, noun));
        }
    }
    if amounts.is_empty() {
        amounts.push("no GPU".to_owned());
    }
    let core_count: usize = allocations.iter().map(|item| item.cores.len()).sum();
    amounts.push(format_count(core_count, "core"));
    let memory_sizes = allocations.iter().map(|item| item.memory_mb);
    let memory_mb = memory_sizes.fold(0, u64::saturating_add);
    // Without `RealMemory=`, a node has 1 MB.
    if memory_mb > allocations.len() as u64 {
        amounts.push(format!("{} of memory", format_memory_size(memory_mb)));
    }
    let subject = match outcome.array {
        Some(_) => "Each task of the array",
        None => "It",
    };
    format!(
        "{subject} gets {} on {}.",
        explain::join_with_and(amounts),
        format_count(allocations.len(), "node")
    )
}

fn count_gres(name: &str, allocation: &NodeAllocation, cluster: &Cluster) -> u64 {
    let node_gres = &cluster.node(allocation.node).class.registration.gres;
    let items = allocation.gres.iter();
    items
        .filter(|item| node_gres[item.gres_index].name == name)
        .map(|item| item.count)
        .fold(0, u64::saturating_add)
}

/// The messages of some kinds name Slurm's GPU indexes or its configuration.
fn format_warning(warning: &Warning) -> String {
    let sentence = match warning.kind {
        WarningKind::HiddenPeers => {
            "Its tasks may be unable to open each other's GPUs, so NCCL and CUDA-aware MPI lose \
             their direct path and may fail."
        }
        WarningKind::WrongVariable => {
            "With these binding options, a task may use other GPUs than its own, or fewer."
        }
        WarningKind::FarGpus => {
            "Some of its cores are on another socket than their GPU, which slows copies to it."
        }
        WarningKind::NoNvlink => "Some of its GPUs have no NVLink between them, though others do.",
        WarningKind::FarNic => {
            "A GPU has no usable network card near it, which slows its traffic to other nodes."
        }
        WarningKind::ManualDevices => {
            "The script selects GPUs with a variable. Remove that: Slurm lists the job's GPUs itself."
        }
        _ => &warning.message,
    };
    explain::prefix_line(warning.line, sentence)
}

fn find_advice(
    text: &str,
    outcome: &JobOutcome,
    timeline: &Timeline,
    analysis: &Analysis,
) -> Option<Advice> {
    let cluster = &analysis.cluster;
    let scheduler = timeline.scheduler(cluster);
    let (sentence, edits, request) = if outcome.grants().is_empty() {
        let request = Request::parse_for_release(text, cluster.release).ok()?;
        let correction = find_correction(&request, outcome, &scheduler, analysis)?;
        let sentence = format!("{}, it can run.", explain::format_edits(&correction.edits));
        (sentence, correction.edits, correction.request)
    } else {
        let suggestion = suggest_request(text, outcome, &scheduler, analysis)?;
        let sentence = explain::format_suggestion(&suggestion, cluster);
        (sentence, vec![suggestion.edit], suggestion.request)
    };
    let edits_steps = (edits.iter()).any(|edit| matches!(edit, RequestEdit::AddToSteps(_)));
    let request = match request.rewrite_script(text) {
        _ if edits_steps => None,
        Some(script) => Some(script),
        None => (!request.has_script_steps()).then(|| request.to_command_line()),
    };
    Some(Advice {
        sentence,
        request,
        edits,
    })
}

pub(super) fn list_caveats(outcome: &JobOutcome, cluster: &Cluster) -> Vec<String> {
    let mut caveats = explain::list_model_caveats(outcome, cluster);
    let is_input_missing =
        |decision: &Decision| matches!(decision, Decision::Policy(PolicyDecision::InputMissing(_)));
    if !outcome.grants().is_empty() && outcome.decisions.iter().any(is_input_missing) {
        caveats.push(UNKNOWN_POLICY_CAVEAT.to_owned());
    }
    caveats
}
