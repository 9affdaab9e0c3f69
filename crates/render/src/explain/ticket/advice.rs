//! Formats what to do about a pending or refused job, and what the answer rests on.

use gresmap_analysis::{COLLECT_POLICY_COMMAND, COLLECT_SCONTROL_COMMAND};
use gresmap_simulation::script_checks::find_size_mismatch;
use gresmap_simulation::suggest::Correction;
use gresmap_simulation::tickets::{Agreement, Diagnoser, Diagnosis, ReleaseTime, Subject};
use gresmap_slurm::Cluster;
use gresmap_slurm::job::NodeRejectionReason;
use gresmap_slurm::scontrol::{JobReason, ReasonCode};
use itertools::Itertools;

use super::diagnosis::get_shown_reason;
use super::limit::get_limit_command;
use super::reason_code::describe_reason_code;
use super::refusal::describe_refusal;
use crate::explain::outcome::format_hostlist;
use crate::explain::suggestion::format_edits;
use crate::explain::{format_caveat, format_script_problem};

pub fn format_release_time(release: ReleaseTime) -> String {
    format!(
        "By the time limits of the running jobs, enough is free at {}, when job {} ends, unless \
         another job takes it first.",
        release.time, release.job.id
    )
}

/// Says what `correction` changes, and where the job then starts.
pub fn format_correction(
    correction: &Correction,
    diagnosis: &Diagnosis,
    diagnoser: &Diagnoser,
) -> String {
    let cluster: &Cluster = &diagnoser.analysis.cluster;
    let own_id = diagnosis.subject.get_job().map(|job| &job.id);
    let has_competitors = diagnoser.analysis.snapshot.iter_pending_jobs().any(|job| {
        use ReasonCode::{Priority, Resources};
        Some(&job.id) != own_id && matches!(job.reason, Some(JobReason::Code(Resources | Priority)))
    });
    let condition = if diagnoser.has_unknown_usage(&correction.outcome) {
        " if that is idle"
    } else if has_competitors {
        " now, unless a job with a higher priority is due there"
    } else {
        " now"
    };
    let mut sentence = format!(
        "{}, it starts on {}{condition}.",
        format_edits(&correction.edits),
        format_hostlist(correction.outcome.grants(), cluster)
    );
    if let Some(warning) = find_size_mismatch(&correction.outcome, diagnoser.analysis) {
        sentence += " The script must change too: ";
        sentence += &format_script_problem(&warning.problem, cluster);
    }
    if (diagnosis.prediction.as_ref()).is_some_and(|prediction| prediction.text.is_none()) {
        sentence += " The command has the options that scontrol shows. Add the job's script, and \
                     remove from it each option that the correction drops.";
    }
    sentence
}

/// The read-only commands whose output would complete the answer.
pub fn list_commands(diagnosis: &Diagnosis, diagnoser: &Diagnoser) -> Vec<String> {
    let mut commands = Vec::new();
    let is_confirmed = diagnosis.agreement == Some(Agreement::Same);
    if !is_confirmed {
        commands.extend(get_meaning_command(diagnosis));
    }
    let job = diagnosis.subject.get_job();
    let depends_on_nodes = job.and_then(get_shown_reason).is_some_and(|reason| {
        use ReasonCode::{NodesWithheld, None, Priority, ReqNodeNotAvail, Resources};
        matches!(
            reason,
            JobReason::Code(Resources | Priority | None | NodesWithheld | ReqNodeNotAvail)
        )
    });
    let is_inconclusive = diagnosis.has_unknown_usage
        || (diagnosis.prediction.as_ref()).is_none_or(|prediction| prediction.is_partial);
    let lacks_holders = diagnosis.survey.as_ref().is_some_and(|survey| {
        survey.nearest_nodes.iter().any(|blocked| {
            blocked.holders.is_empty() && blocked.reason != NodeRejectionReason::SocketAffinity
        })
    });
    let is_refusal = matches!(diagnosis.subject, Subject::Refusal(_));
    let lacks_nodes =
        !diagnoser.can_predict() || (is_refusal && diagnoser.has_only_generated_nodes());
    if diagnosis.agreement == Some(Agreement::Differs) {
        commands.extend([COLLECT_SCONTROL_COMMAND, COLLECT_POLICY_COMMAND]);
    } else if is_inconclusive && (depends_on_nodes || (job.is_none() && lacks_nodes)) {
        commands.push(COLLECT_SCONTROL_COMMAND);
    } else if lacks_holders {
        commands.push("scontrol -d show job");
    }
    let commands = commands.into_iter().flat_map(|list| list.split("; "));
    commands.unique().map(str::to_owned).collect()
}

fn get_meaning_command(diagnosis: &Diagnosis) -> Option<&'static str> {
    if let Some(code) = diagnosis.subject.get_limit_code() {
        let mut limits = diagnosis.named_limits.iter();
        let has_usage = limits.any(|limit| limit.reported_usage.is_some());
        return (!has_usage).then(|| get_limit_command(code));
    }
    match diagnosis.subject {
        Subject::Job(job) => match job.reason {
            Some(JobReason::Code(code)) => describe_reason_code(code).command,
            _ => None,
        },
        Subject::Refusal(_) if diagnosis.unknown_partition.is_some() => None,
        Subject::Refusal(refusal) => describe_refusal(refusal.kind).command,
        Subject::Request(_) => None,
    }
}

/// Names what the input lacks for a trial of a refused request.
fn format_missing_input(diagnosis: &Diagnosis, diagnoser: &Diagnoser) -> String {
    let nodes = "the cluster's own slurm.conf or the output of `scontrol show node`";
    let has_nodes = diagnoser.can_predict() && !diagnoser.has_only_generated_nodes();
    let missing_input = match (diagnosis.has_refused_request, has_nodes) {
        (true, true) => "the command that printed the error, and its script,".to_owned(),
        (true, false) => nodes.to_owned(),
        (false, true) => "the job's script or command".to_owned(),
        (false, false) => format!("the job's script or command, and {nodes},"),
    };
    let sentence = format!("With {missing_input} in the input, gresmap tries the request itself.");
    if diagnoser.has_only_generated_nodes() {
        return format!(
            "Planned or pasted hardware does not show how Slurm is configured. {sentence}"
        );
    }
    sentence
}

/// What could change the answer, or the outcome of `correction`.
pub fn list_caveats(
    diagnosis: &Diagnosis,
    correction: Option<&Correction>,
    diagnoser: &Diagnoser,
) -> Vec<String> {
    let cluster = &diagnoser.analysis.cluster;
    let mut caveats = Vec::new();
    let Some(prediction) = &diagnosis.prediction else {
        if matches!(diagnosis.subject, Subject::Refusal(_)) {
            caveats.push(format_missing_input(diagnosis, diagnoser));
        }
        return caveats;
    };
    let job = diagnosis.subject.get_job();
    if prediction.is_partial {
        let text = "squeue shows only a part of the request, so the job needs at least this much.";
        caveats.push(text.to_owned());
    }
    let shown_options = job.and_then(|job| job.shown_options.as_ref());
    if prediction.fits_now() && shown_options.is_some_and(|shown| shown.may_omit_sharing) {
        let text =
            "From Slurm 26.05, scontrol's JSON omits a script's `--exclusive`. Its text has it.";
        caveats.push(text.to_owned());
    }
    if job.is_some_and(|job| job.is_component()) {
        let text = "This is one component of a heterogeneous job, and all of them start together.";
        caveats.push(text.to_owned());
    }
    if diagnosis.has_unknown_usage && matches!(diagnosis.subject, Subject::Request(_)) {
        let text =
            "The input does not show what runs on those nodes, so they are taken to be idle.";
        caveats.push(text.to_owned());
    }
    caveats.extend(format_caveat(&prediction.outcome, cluster));
    caveats.extend(correction.and_then(|correction| format_caveat(&correction.outcome, cluster)));
    caveats.into_iter().unique().collect()
}
