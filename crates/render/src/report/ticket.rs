//! The report of why one job is pending or was refused.

use gresmap_analysis::Analysis;
use gresmap_input::logs::RefusalDetail;
use gresmap_simulation::Timeline;
use gresmap_simulation::suggest::Correction;
use gresmap_simulation::tickets::{
    Advice, Agreement, Diagnoser, Diagnosis, Subject, list_subjects,
};
use gresmap_slurm::request::{list_command_operands, quote_shell_word};
use gresmap_slurm::scheduler::JobStatus;
use gresmap_slurm::scontrol::JobReason;
use itertools::{Itertools, chain};
use serde::Serialize;

use crate::explain::{self, ticket};
use crate::text::format_reply;

/// The number of pending jobs and refusals that are explained unless one is named.
pub const MAX_LISTED_TICKETS: usize = 100;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Ticket {
    /// As squeue prints it. `None` for a request or a pasted error.
    pub job_id: Option<String>,
    /// The reason code in the input, or the start of the pasted error.
    pub slurm_reason: Option<String>,
    /// What gresmap's allocator does with the request: `running`, `pending`, `rejected` or
    /// `step-failed`. `None` if the input lacks the request or the nodes.
    pub verdict: Option<&'static str>,
    /// The reason code that gresmap computes.
    pub reason: Option<String>,
    /// The error that gresmap computes.
    pub message: Option<String>,
    /// `None` if there is nothing to compare.
    pub agreement: Option<Agreement>,
    pub headline: String,
    /// Paragraphs, the deciding one first.
    pub explanation: Vec<String>,
    /// The nearest request that starts now. `check` does not search for one.
    pub correction: Option<CorrectedRequest>,
    /// Read-only commands whose output would complete the answer.
    pub commands: Vec<String>,
    pub caveat: Option<String>,
    /// All of the above as plain text, for a ticket.
    pub reply: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CorrectedRequest {
    /// What it changes, and where it starts.
    pub sentence: String,
    /// A whole batch script, or a command. That has its program if the input shows it.
    pub request: String,
    pub is_script: bool,
}

/// A line of a list of pending jobs and refusals, which takes no trial in the allocator.
#[derive(Clone, Debug, PartialEq)]
pub struct TicketRow<'a> {
    /// The job's id, or `refused`.
    pub label: &'a str,
    pub user: &'a str,
    pub partitions: &'a str,
    pub slurm_reason: &'a str,
}

impl<'a> TicketRow<'a> {
    pub fn new(subject: Subject<'a>) -> Self {
        let job = subject.get_job();
        Self {
            label: job.map_or("refused", |job| &job.id),
            user: job
                .and_then(|job| job.owner.user.as_deref())
                .unwrap_or_default(),
            partitions: job.map_or("", |job| &job.partitions),
            slurm_reason: get_slurm_reason(subject).unwrap_or_default(),
        }
    }
}

/// Explains `subject`, and searches for a correction. `script` may be that of its job.
pub fn build_ticket<'a>(
    subject: Subject<'a>,
    script: Option<&str>,
    diagnoser: &Diagnoser<'a>,
) -> Ticket {
    let diagnosis = diagnoser.diagnose(subject, script);
    assemble_ticket(&diagnosis, &diagnoser.advise(&diagnosis), diagnoser)
}

/// Explains the first refusals and pending jobs of the input, without corrections.
pub fn list_tickets(analysis: &Analysis) -> Vec<Ticket> {
    if list_subjects(analysis).next().is_none() {
        return Vec::new();
    }
    let timeline = Timeline::from_analysis(analysis);
    let diagnoser = Diagnoser::new(analysis, &timeline);
    let diagnoses = list_subjects(analysis).map(|subject| diagnoser.diagnose(subject, None));
    diagnoses
        .take(MAX_LISTED_TICKETS)
        .map(|diagnosis| assemble_ticket(&diagnosis, &Advice::default(), &diagnoser))
        .collect()
}

fn assemble_ticket(diagnosis: &Diagnosis, advice: &Advice, diagnoser: &Diagnoser) -> Ticket {
    let cluster = &diagnoser.analysis.cluster;
    let outcome = diagnosis.prediction.as_ref().map(|item| &item.outcome);
    let correction = advice.correction.as_ref();
    let mut explanation = ticket::list_paragraphs(diagnosis, diagnoser);
    explanation.extend(advice.release_time.map(ticket::format_release_time));
    let caveats = ticket::list_caveats(diagnosis, correction, diagnoser);
    let mut ticket = Ticket {
        job_id: diagnosis.subject.get_job().map(|job| job.id.clone()),
        slurm_reason: get_slurm_reason(diagnosis.subject).map(str::to_owned),
        verdict: outcome.map(|outcome| outcome.status.name()),
        reason: outcome.and_then(|outcome| match outcome.find_limit_violation() {
            Some(violation) => Some(violation.format_reason()),
            None => explain::format_state_reason(outcome),
        }),
        message: outcome.and_then(|outcome| match &outcome.status {
            JobStatus::Rejected(error) => Some(error.to_string()),
            _ => None,
        }),
        agreement: diagnosis.agreement,
        headline: ticket::format_headline(diagnosis, cluster),
        explanation,
        correction: correction.map(|item| build_correction(item, diagnosis, diagnoser)),
        commands: ticket::list_commands(diagnosis, diagnoser),
        caveat: (!caveats.is_empty()).then(|| caveats.join(" ")),
        reply: String::new(),
    };
    ticket.reply = format_reply(&ticket);
    ticket
}

fn get_slurm_reason(subject: Subject<'_>) -> Option<&str> {
    match subject {
        Subject::Job(job) => job.reason.as_ref().map(JobReason::as_str),
        Subject::Refusal(refusal) => Some(match &refusal.detail {
            Some(RefusalDetail::Limit(code)) => &code.text,
            _ => refusal.phrase,
        }),
        Subject::Request(_) => None,
    }
}

fn build_correction(
    correction: &Correction,
    diagnosis: &Diagnosis,
    diagnoser: &Diagnoser,
) -> CorrectedRequest {
    let mut request = correction.request.clone();
    if diagnosis.subject.get_job().is_some() {
        // The job's own user submits it again.
        request = request.with_user(None);
    }
    let original_text = (diagnosis.prediction.as_ref()).and_then(|item| item.text.as_deref());
    let script = original_text.and_then(|text| request.rewrite_script(text));
    let mut sentence = ticket::format_correction(correction, diagnosis, diagnoser);
    let operands = original_text.map_or_default(list_command_operands);
    let Some(script) = script else {
        let words = operands.iter().map(|word| quote_shell_word(word));
        return CorrectedRequest {
            sentence,
            is_script: false,
            request: chain([request.to_command_line()], words).join(" "),
        };
    };
    if !operands.is_empty() {
        sentence += " The script now has every option, so submit it without any.";
    }
    CorrectedRequest {
        sentence,
        is_script: true,
        request: script,
    }
}
