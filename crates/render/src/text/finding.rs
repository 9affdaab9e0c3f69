//! Formats a finding with its notes and the diff of its fix.

use itertools::Itertools;

use super::layout::format_numbered_list;
use crate::report::{Finding, LogOccurrence};

/// The maximum number of host lists in a note of log occurrences.
const MAX_LOG_OCCURRENCES: usize = 8;

/// A labelled detail of a finding, shown below its message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FindingNote {
    pub kind: NoteKind,
    pub text: String,
}

/// The field of a finding that a note shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoteKind {
    Nodes,
    LogOccurrences,
    SlurmMessage,
    FollowUpCommand,
    Steps,
    Fix,
    Consequence,
}

impl NoteKind {
    /// The label that precedes the note's text.
    pub fn label(self) -> &'static str {
        match self {
            Self::Nodes => "nodes",
            Self::LogOccurrences => "seen",
            Self::SlurmMessage => "Slurm says",
            Self::FollowUpCommand => "run",
            Self::Steps => "next",
            Self::Fix => "fix",
            Self::Consequence => "unsafe",
        }
    }
}

/// Lists the details of `finding` other than its message and location.
pub fn build_finding_notes(finding: &Finding) -> Vec<FindingNote> {
    let mut notes = Vec::new();
    let mut add_note = |kind, text: &str| {
        notes.push(FindingNote {
            kind,
            text: text.to_owned(),
        })
    };
    if let Some(hostlist) = finding.nodes {
        add_note(NoteKind::Nodes, hostlist);
    }
    if finding.log_occurrences.len() > 1 {
        add_note(
            NoteKind::LogOccurrences,
            &format_log_occurrences(&finding.log_occurrences),
        );
    }
    if let Some(message) = finding.slurm_says {
        add_note(NoteKind::SlurmMessage, message);
    }
    if let Some(command) = finding.command {
        add_note(NoteKind::FollowUpCommand, command);
    }
    match finding.steps {
        [] => {}
        [step] => add_note(NoteKind::Steps, step),
        steps => add_note(NoteKind::Steps, format_numbered_list(steps).trim_end()),
    }
    if let Some(fix) = &finding.fix {
        add_note(NoteKind::Fix, fix.title);
        if let Some(consequence) = fix.consequence {
            add_note(NoteKind::Consequence, consequence);
        }
    }
    notes
}

fn format_log_occurrences(occurrences: &[LogOccurrence]) -> String {
    occurrences
        .iter()
        .take(MAX_LOG_OCCURRENCES)
        .map(|occurrence| format!("{} x{}", occurrence.nodes, occurrence.count))
        .join(", ")
}

/// Formats `finding` as `file:line: severity[rule]: message`, followed by its notes and its diff.
pub fn format_finding(finding: &Finding) -> String {
    let mut output = String::new();
    if let Some(location) = &finding.location {
        output.push_str(&format!("{}:{}: ", location.file, location.line));
    }
    let severity = finding.severity.name();
    output.push_str(&format!(
        "{severity}[{}]: {}\n",
        finding.rule, finding.message
    ));
    for note in build_finding_notes(finding) {
        let indented_text = note.text.replace('\n', "\n        ");
        output.push_str(&format!("  {}: {indented_text}\n", note.kind.label()));
    }
    if let Some(fix) = &finding.fix
        && let Some(diff) = &fix.diff
    {
        output.push_str(diff);
    }
    output
}
