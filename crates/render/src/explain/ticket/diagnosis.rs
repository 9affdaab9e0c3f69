//! Formats a diagnosis: what Slurm printed and what that means, then what the allocator finds.

use gresmap_base::format_count;
use gresmap_input::logs::{Refusal, RefusalDetail};
use gresmap_simulation::tickets::{Agreement, Diagnoser, Diagnosis, Prediction, Subject};
use gresmap_slurm::Cluster;
use gresmap_slurm::job::{Decision, PendingReason, PolicyDecision};
use gresmap_slurm::request::RefusalKind;
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::scontrol::{JobReason, QueuedJob, ReasonCode};

use super::limit::{describe_limit_code, format_shown_limit, format_violated_limit};
use super::nodes::{format_end, format_lacking_resources, list_survey_paragraphs};
use super::reason_code::describe_reason_code;
use super::refusal::{describe_detail, describe_refusal, format_existing_names};
use crate::explain;
use crate::explain::outcome::{describe_pending_reason, format_hostlist};
use crate::explain::reasons::format_causes;
use crate::explain::unknown_name::format_unknown_name;

/// The answer in one sentence.
pub fn format_headline(diagnosis: &Diagnosis, cluster: &Cluster) -> String {
    let prediction = diagnosis.prediction.as_ref();
    let cause = prediction.and_then(|prediction| format_cause(diagnosis, prediction, cluster));
    let subject = match (diagnosis.subject, prediction.map(|item| &item.outcome)) {
        (Subject::Job(job), _) => {
            let state: &str = job.state.into();
            let reason =
                get_shown_reason(job).map_or_default(|reason| format!(" ({})", reason.as_str()));
            format!("Job {} is {state}{reason}", job.id)
        }
        (Subject::Refusal(refusal), _) => format_refusal(refusal),
        (Subject::Request(_), None) => "The request cannot be tried on this input".to_owned(),
        (Subject::Request(_), Some(outcome)) => match &outcome.status {
            JobStatus::Rejected(error) => format!("Slurm would refuse the request: {error}"),
            JobStatus::Pending(_) => {
                let code = explain::format_state_reason(outcome);
                let reason = code.map_or_default(|code| format!(" ({code})"));
                format!("The request would be PENDING{reason}")
            }
            _ => format!(
                "Nothing holds the request. {}",
                explain::format_summary(outcome, cluster)
            ),
        },
    };
    match cause {
        Some(cause) => format!("{subject}: it {cause}."),
        None => format!("{}.", subject.trim_end_matches('.')),
    }
}

/// A job that is not pending has the reason `None` unless it failed.
pub(super) fn get_shown_reason(job: &QueuedJob) -> Option<&JobReason> {
    let is_none = |reason: &JobReason| *reason == JobReason::Code(ReasonCode::None);
    (job.reason.as_ref()).filter(|reason| job.state.is_pending() || !is_none(reason))
}

fn format_refusal(refusal: &Refusal) -> String {
    match &refusal.detail {
        Some(RefusalDetail::Limit(code)) => format!("Slurm refused the job ({})", code.text),
        _ if refusal.kind == RefusalKind::Other => "Slurm refused the job".to_owned(),
        _ => format!("Slurm refused the job (\"{}\")", refusal.phrase.trim_end()),
    }
}

/// The words after "it", unless something else than the allocator's result may hold the job.
fn format_cause(
    diagnosis: &Diagnosis,
    prediction: &Prediction,
    cluster: &Cluster,
) -> Option<String> {
    if is_held_only_by_priority(diagnosis, prediction) {
        return Some("fits now, and only priority holds it".to_owned());
    }
    let JobStatus::Pending(reason) = prediction.outcome.status else {
        return None;
    };
    if !diagnosis.is_prediction_decisive() {
        return None;
    }
    let lacking = diagnosis
        .survey
        .as_ref()
        .and_then(|survey| format_lacking_resources(survey, cluster));
    if let (PendingReason::Resources, Some(resources)) = (reason, lacking) {
        return Some(format!("waits for {resources}"));
    }
    let text = describe_pending_reason(reason);
    Some(text[..1].to_lowercase() + &text[1..].replace(": ", ", since "))
}

fn is_held_only_by_priority(diagnosis: &Diagnosis, prediction: &Prediction) -> bool {
    let reason = diagnosis.subject.get_job().and_then(get_shown_reason);
    reason == Some(&JobReason::Code(ReasonCode::Priority))
        && prediction.fits_now()
        && diagnosis.agreement == Some(Agreement::Independent)
}

/// The explanation, the deciding paragraph first.
pub fn list_paragraphs(diagnosis: &Diagnosis, diagnoser: &Diagnoser) -> Vec<String> {
    let mut slurm_paragraphs = list_slurm_paragraphs(diagnosis, diagnoser);
    let mut paragraphs = Vec::new();
    if let Some(prediction) = &diagnosis.prediction {
        paragraphs.extend(format_comparison(diagnosis, prediction, diagnoser));
        paragraphs.extend(list_own_paragraphs(diagnosis, prediction, diagnoser));
    }
    // The numbers say all that the general meaning would.
    let is_explained = matches!(diagnosis.subject, Subject::Request(_))
        || diagnosis.agreement == Some(Agreement::Same);
    if !is_explained || paragraphs.is_empty() {
        slurm_paragraphs.append(&mut paragraphs);
        paragraphs = slurm_paragraphs;
    }
    if diagnosis.assumes_request {
        let text = "No command is shown above the error, so this answer assumes that the error is \
                    from the script or command that was given with it.";
        paragraphs.push(text.to_owned());
    }
    if let Some(job) = diagnosis.subject.get_job() {
        paragraphs.extend(format_schedule(job));
    }
    paragraphs
}

/// Explains what Slurm printed, from the input alone.
fn list_slurm_paragraphs(diagnosis: &Diagnosis, diagnoser: &Diagnoser) -> Vec<String> {
    let mut paragraphs = Vec::new();
    match diagnosis.subject {
        _ if let Some(code) = diagnosis.subject.get_limit_code() => {
            paragraphs.push(describe_limit_code(code));
            paragraphs.extend(diagnosis.named_limits.iter().map(format_shown_limit));
        }
        Subject::Job(job) => paragraphs.extend(format_job_reason(job, diagnosis)),
        Subject::Refusal(refusal) => {
            paragraphs.push(describe_refusal(refusal.kind).text.to_owned());
            let detail = refusal.detail.as_ref().and_then(describe_detail);
            paragraphs.extend(detail.map(str::to_owned));
            let analysis = diagnoser.analysis;
            if let Some(unknown) = &diagnosis.unknown_partition {
                paragraphs.push(format_unknown_name(unknown));
            } else if analysis.has_node_definitions() && detail.is_none() {
                paragraphs.extend(format_existing_names(refusal.kind, &analysis.cluster));
            }
        }
        Subject::Request(_) => {
            let outcome = diagnosis.prediction.as_ref().map(|item| &item.outcome);
            if let Some(outcome) = outcome
                && let JobStatus::Rejected(error) = &outcome.status
            {
                paragraphs.push(
                    describe_refusal(RefusalKind::from_error(error))
                        .text
                        .to_owned(),
                );
            }
        }
    }
    paragraphs
}

fn format_job_reason(job: &QueuedJob, diagnosis: &Diagnosis) -> Option<String> {
    let JobReason::Code(code) = get_shown_reason(job)? else {
        return Some("gresmap does not know this reason, and cannot say what it means.".to_owned());
    };
    let mut text = describe_reason_code(*code).text.to_owned();
    match (code, &job.dependency, &diagnosis.preceding_jobs[..]) {
        (ReasonCode::Dependency | ReasonCode::DependencyNeverSatisfied, Some(dependency), _) => {
            text += &format!(" It has `Dependency={dependency}`.");
        }
        (ReasonCode::Priority, _, jobs @ [first, ..]) => {
            text += &format!(
                " The input has {} ahead of it in its partition. The first is job {}, with \
                 priority {} against this job's {}.",
                format_count(jobs.len(), "job"),
                first.id,
                first.priority.unwrap_or_default(),
                job.priority.unwrap_or_default()
            );
        }
        _ => {}
    }
    Some(text)
}

/// Says how the allocator's result relates to Slurm's reason, unless both are the same.
fn format_comparison(
    diagnosis: &Diagnosis,
    prediction: &Prediction,
    diagnoser: &Diagnoser,
) -> Option<String> {
    let cluster = &diagnoser.analysis.cluster;
    let outcome = &prediction.outcome;
    let own_result = format_own_result(outcome, cluster);
    Some(match diagnosis.agreement {
        Some(Agreement::Same) => return None,
        Some(Agreement::Differs) => format!(
            "gresmap comes to another result on this input: {own_result}. Slurm's answer stands. \
             The input may lack a limit, a reservation or a node, or be from another moment."
        ),
        _ if matches!(diagnosis.subject, Subject::Request(_)) => return None,
        _ if !prediction.fits_now() && diagnosis.is_prediction_decisive() => return None,
        _ if !prediction.fits_now() => format!("Apart from that, {own_result}."),
        _ if diagnosis.has_unknown_usage => {
            "The job would fit on idle nodes. The input does not show what runs on them.".to_owned()
        }
        _ if prediction.is_partial => "What squeue shows of its request fits now.".to_owned(),
        _ => format!("No shortage or limit in the input holds it: {own_result}."),
    })
}

fn format_own_result(outcome: &JobOutcome, cluster: &Cluster) -> String {
    match &outcome.status {
        JobStatus::Running(_) if outcome.has_unknown_allocation => "the job may fit now".to_owned(),
        JobStatus::Running(allocations) | JobStatus::StepFailed(allocations, _) => {
            format!(
                "the job fits now, on {}",
                format_hostlist(allocations, cluster)
            )
        }
        JobStatus::Pending(_) => match explain::format_state_reason(outcome) {
            Some(code) => format!("the job would be pending with `{code}`"),
            None => "the job would be pending".to_owned(),
        },
        JobStatus::Rejected(error) => format!("the job would be refused with \"{error}\""),
    }
}

/// The numbers behind the allocator's result.
fn list_own_paragraphs(
    diagnosis: &Diagnosis,
    prediction: &Prediction,
    diagnoser: &Diagnoser,
) -> Vec<String> {
    let mut paragraphs = Vec::new();
    if prediction.fits_now() {
        return paragraphs;
    }
    let analysis = diagnoser.analysis;
    let cluster = &analysis.cluster;
    let mut outcome = prediction.outcome.clone();
    if let (Some(survey), Some(demand)) = (&diagnosis.survey, &prediction.outcome.demand) {
        paragraphs = list_survey_paragraphs(survey, demand, analysis);
    }
    if !paragraphs.is_empty()
        || !outcome.unknown_names.is_empty()
        || outcome.find_limit_violation().is_some()
    {
        outcome
            .decisions
            .retain(|decision| !is_node_detail(decision));
    }
    let state = diagnoser.timeline.state();
    let mut reasons = format_causes(&outcome, state, cluster);
    if let Some(limit) = &diagnosis.violated_limit {
        let index = reasons.len().min(outcome.unknown_names.len() + 1);
        reasons.insert(index, format_violated_limit(limit));
    }
    paragraphs.append(&mut reasons);
    for other in &diagnosis.other_partitions {
        if let Some(demand) = &other.demand {
            let name = &cluster.slurm_conf.partitions[demand.partition_index].name;
            let first_reason = format_causes(other, state, cluster).into_iter().next();
            paragraphs.push(format!(
                "In partition `{name}`, {}.{}",
                format_own_result(other, cluster),
                first_reason.map_or_default(|reason| format!(" {reason}"))
            ));
        }
    }
    paragraphs
}

fn is_node_detail(decision: &Decision) -> bool {
    matches!(
        decision,
        Decision::NodesSkipped { .. }
            | Decision::NoNodeCombination { .. }
            | Decision::AffinityRelaxed
            | Decision::Policy(PolicyDecision::ChargedNodesPreferred)
    )
}

/// Where and until when `job` runs, or when Slurm expects it to start.
fn format_schedule(job: &QueuedJob) -> Option<String> {
    let nodes = match job.hostlist.as_str() {
        "" => String::new(),
        hostlist => format!(" on {hostlist}"),
    };
    if job.state.holds_resources() {
        return Some(format!(
            "It has started, and runs{nodes}{}.",
            format_end(job)
        ));
    }
    let time = job.start_time.as_ref().filter(|_| job.state.is_pending())?;
    Some(format!(
        "Slurm's estimate is that it starts at {time}{nodes}."
    ))
}
