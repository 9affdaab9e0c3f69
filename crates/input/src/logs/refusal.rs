//! Finds the errors with which sbatch, salloc and srun refused a job.

use gresmap_base::{Line, Span};
use gresmap_slurm::request::{NodeMismatch, Program, RefusalKind};
use gresmap_slurm::scontrol::LimitCode;

use super::entry::parse_entries;

/// The number of refusals that are read from one input.
pub const MAX_REFUSALS: usize = 20;

/// What each client prints before slurmctld's error.
const SUBMISSION_MARKERS: [&str; 4] = [
    "Batch job submission failed: ",
    "Job submit/allocate failed: ",
    "Unable to allocate resources: ",
    "allocation failure: ",
];
const PARTITION_PREFIX: &str = "invalid partition specified: ";
const AMOUNT_PREFIXES: [&str; 2] = ["Failed to validate job spec", "Failed to ensure "];

/// One submission that failed.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// The span of its first message.
    pub span: Span,
    pub kind: RefusalKind,
    /// The part of Slurm's message that identifies `kind`.
    pub phrase: &'static str,
    pub detail: Option<RefusalDetail>,
}

/// The message that Slurm prints before its error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RefusalDetail {
    Limit(LimitCode),
    Mismatch(NodeMismatch),
    /// The name of a partition that does not exist.
    Partition(String),
    /// The counts of GPUs, nodes and tasks contradict each other.
    Amounts,
}

enum Message {
    Detail(RefusalDetail),
    Error(RefusalKind),
}

impl Refusal {
    /// Formats messages that are read as this refusal, with `map_partition` applied to a name.
    pub fn format_messages(&self, map_partition: &dyn Fn(&str) -> String) -> String {
        let detail = match &self.detail {
            None => None,
            Some(RefusalDetail::Limit(code)) => Some(code.text.clone()),
            Some(RefusalDetail::Mismatch(mismatch)) => Some(mismatch.to_string()),
            Some(RefusalDetail::Partition(name)) => {
                Some(PARTITION_PREFIX.to_owned() + &map_partition(name))
            }
            Some(RefusalDetail::Amounts) => Some(AMOUNT_PREFIXES[0].to_owned()),
        };
        let detail_line = detail.map_or_default(|text| format!("sbatch: error: {text}\n"));
        let marker = SUBMISSION_MARKERS[0];
        format!("{detail_line}sbatch: error: {marker}{}", self.phrase)
    }
}

/// Whether `text` is a message that [`parse_refusals`] reads.
pub(super) fn is_refusal_message(text: &str) -> bool {
    parse_message(text).is_some()
}

/// Returns the refusals in `lines`, with no limit on their number.
pub fn parse_refusals(lines: &[Line]) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    if !lines.iter().any(|line| split_program(line.text).is_some()) {
        return refusals;
    }
    let mut last_detail = None;
    for entry in parse_entries(lines) {
        let span = entry.line.span();
        match parse_message(&entry.text) {
            Some(Message::Detail(detail)) => last_detail = Some((span, detail)),
            Some(Message::Error(kind)) => {
                let (detail_span, detail) = last_detail.take().unzip();
                refusals.push(Refusal {
                    span: detail_span.unwrap_or(span),
                    kind,
                    phrase: kind.select_phrase(&entry.text),
                    detail,
                });
            }
            None => {}
        }
    }
    // The limit's code is often all that is quoted.
    if let Some((span, detail @ RefusalDetail::Limit(_))) = last_detail {
        let kind = RefusalKind::AccountingLimit;
        refusals.push(Refusal {
            span,
            kind,
            phrase: kind.select_phrase(""),
            detail: Some(detail),
        });
    }
    refusals
}

fn split_program(text: &str) -> Option<(Program, &str)> {
    let text = text.trim_start();
    // This excludes the lines of a daemon's log without a search.
    if !text.starts_with('s') {
        return None;
    }
    let (name, message) = text.split_once(": ")?;
    Some((name.parse().ok()?, message))
}

fn parse_message(text: &str) -> Option<Message> {
    let (program, message) = split_program(text)?;
    let message = message.trim_start_matches("error: ");
    if let Some(error) = (SUBMISSION_MARKERS.iter()).find_map(|marker| message.strip_prefix(marker))
    {
        let kind = RefusalKind::find_in(error).unwrap_or(RefusalKind::Other);
        return Some(Message::Error(kind));
    }
    if let Some(detail) = parse_detail(message) {
        return Some(Message::Detail(detail));
    }
    // srun's other errors are those of a step, and salloc reports that a job waits.
    if program == Program::Srun || message.starts_with("job ") {
        return None;
    }
    RefusalKind::find_in(message).map(Message::Error)
}

fn parse_detail(message: &str) -> Option<RefusalDetail> {
    if let Some(name) = message.strip_prefix(PARTITION_PREFIX) {
        let name = name.split_whitespace().next()?;
        return Some(RefusalDetail::Partition(name.to_owned()));
    }
    if AMOUNT_PREFIXES.iter().any(|text| message.starts_with(text)) {
        return Some(RefusalDetail::Amounts);
    }
    if let Some(code) = LimitCode::parse(message.split_whitespace().next()?) {
        return Some(RefusalDetail::Limit(code));
    }
    NodeMismatch::find_in(message).map(RefusalDetail::Mismatch)
}
