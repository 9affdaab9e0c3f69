//! Reduces a log of any length to message counts and the facts that it states.

use std::collections::BTreeMap;

use gresmap_base::{Line, Span};
use gresmap_slurm::scontrol::table::GresTableRow;
use gresmap_slurm::scontrol::{NodeSnapshot, slurmd_line};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::entry::{TRUNCATION_MARK, parse_entries};
use super::job_errors::JobError;
use super::matcher::{MessageKind, find_phrase};
use super::patterns::{LOG_PATTERNS, LogPattern};
use super::refusal::{MAX_REFUSALS, Refusal, is_refusal_message, parse_refusals};
use super::rules::LOGGED_NODE_DIFFERS;
use super::values::{ValueMismatches, parse_mismatches};
use crate::origin::Origin;

/// The maximum number of characters that are quoted before a phrase, and from its start on.
const MAX_QUOTE_LENGTH: usize = 400;
/// The maximum number of nodes whose GRES tables and hardware lines are kept.
const MAX_NODES: usize = 2_000;
/// A GRES table that reaches this length is restarted.
const MAX_TABLE_ROWS: usize = 1024;

#[derive(Clone, Debug, Default)]
pub struct LogSummary {
    /// In the order of each pattern's first message.
    pub pattern_matches: Vec<PatternMatches>,
    /// In the order of each kind's first message.
    pub job_errors: Vec<JobError>,
    /// The last table of each node.
    pub gres_tables: Vec<LoggedGresTable>,
    /// The last values that messages state for each host list. The empty key is for no node.
    pub mismatches_by_hostlist: BTreeMap<String, ValueMismatches>,
    /// The first submissions that failed.
    pub refusals: Vec<Refusal>,
    /// The version of the daemon that started last.
    pub version: Option<String>,
}

/// The messages that match one [`LogPattern`].
#[derive(Clone, Debug)]
pub struct PatternMatches {
    /// An index into [`LOG_PATTERNS`].
    pattern_index: usize,
    /// The location of `sample_message`.
    pub span: Span,
    /// The first message, or the first that quotes a job's request if there is one.
    pub sample_message: String,
    /// The byte offset of the pattern's phrase in `sample_message`.
    pub phrase_offset: usize,
    /// The number of messages about each host list. The empty key counts those that name no node.
    pub counts_by_hostlist: FxHashMap<String, usize>,
}

/// The GPUs that a slurmd logged.
#[derive(Clone, Debug)]
pub struct LoggedGresTable {
    pub hostlist: Option<String>,
    /// The location of the first row.
    pub span: Span,
    pub rows: Vec<GresTableRow>,
}

#[derive(Default)]
pub(crate) struct ParsedLog<'a> {
    pub summary: LogSummary,
    /// The last one of each host.
    pub hardware_lines: Vec<HardwareLine<'a>>,
}

/// A log line in which slurmd describes its hardware.
pub(crate) struct HardwareLine<'a> {
    pub host: Option<&'a str>,
    pub line: Line<'a>,
}

/// A message that matches a pattern.
#[derive(Clone, Copy)]
struct MatchedMessage<'a> {
    pattern_index: usize,
    span: Span,
    text: &'a str,
    phrase_offset: usize,
}

/// Parses `lines`. Messages that name no node are attributed to `origin`.
pub(crate) fn parse_log<'a>(lines: &[Line<'a>], origin: Origin<&'a str>) -> ParsedLog<'a> {
    let mut log = ParsedLog::default();
    log.summary.refusals = parse_refusals(lines);
    log.summary.refusals.truncate(MAX_REFUSALS);
    for entry in parse_entries(lines) {
        let Some(phrase) = find_phrase(&entry.text) else {
            continue;
        };
        let text_from_phrase = &entry.text[phrase.offset..];
        let host = entry.parse_source_host().or(origin.hostlist);
        let span = entry.line.span();
        match phrase.kind {
            MessageKind::UnknownError(_) if is_refusal_message(&entry.text) => {}
            MessageKind::Pattern(pattern_index) | MessageKind::UnknownError(pattern_index) => {
                let reason = entry.parse_sinfo_reason().filter(|reason| {
                    reason.trim_end_matches(TRUNCATION_MARK).len() >= phrase.offset + phrase.length
                });
                let message = MatchedMessage {
                    pattern_index,
                    span,
                    text: reason.as_deref().unwrap_or(&entry.text),
                    phrase_offset: phrase.offset,
                };
                let hostlist = entry.parse_mentioned_nodes().or(host).unwrap_or_default();
                log.summary.add_mismatches(message, hostlist);
                log.summary
                    .add_messages(message, hostlist, entry.parse_repeat_count());
            }
            MessageKind::JobError(kind) => log.summary.add_job_error(JobError {
                kind,
                sample_message: format_quote(&entry.text),
                span,
                message_count: entry.parse_repeat_count(),
            }),
            MessageKind::GresRow => {
                if let Some(row) = GresTableRow::parse(text_from_phrase) {
                    log.summary.add_gres_row(row, host.or(origin.host), span);
                }
            }
            MessageKind::Version => log.summary.version = parse_version(text_from_phrase),
            MessageKind::Hardware => log.add_hardware_line(host, entry.line),
            MessageKind::Secondary => {}
        }
    }
    log
}

impl<'a> ParsedLog<'a> {
    fn add_hardware_line(&mut self, host: Option<&'a str>, line: Line<'a>) {
        if !slurmd_line::is_startup_log_line(line.text) {
            return;
        }
        self.hardware_lines.retain(|previous| previous.host != host);
        if self.hardware_lines.len() < MAX_NODES {
            self.hardware_lines.push(HardwareLine { host, line });
        }
    }
}

impl LogSummary {
    /// Adds the content of `other`, a later log.
    pub fn merge(&mut self, other: &Self) {
        for matches in &other.pattern_matches {
            let message = MatchedMessage {
                pattern_index: matches.pattern_index,
                span: matches.span,
                text: &matches.sample_message,
                phrase_offset: matches.phrase_offset,
            };
            for (hostlist, &count) in &matches.counts_by_hostlist {
                self.add_messages(message, hostlist, count);
            }
        }
        for error in &other.job_errors {
            self.add_job_error(error.clone());
        }
        for (hostlist, mismatches) in &other.mismatches_by_hostlist {
            self.mismatches_by_hostlist
                .entry(hostlist.clone())
                .or_default()
                .extend(mismatches);
        }
        let free_capacity = MAX_NODES.saturating_sub(self.gres_tables.len());
        self.gres_tables
            .extend(other.gres_tables.iter().take(free_capacity).cloned());
        self.refusals.extend_from_slice(&other.refusals);
        self.refusals.truncate(MAX_REFUSALS);
        if other.version.is_some() {
            self.version.clone_from(&other.version);
        }
    }

    /// Counts the drain reason of each of `nodes` as a message, if it matches a specific pattern.
    pub fn add_drain_reasons(&mut self, nodes: &[NodeSnapshot]) {
        for node in nodes {
            if let Some(reason) = &node.reason
                && let Some(phrase) = find_phrase(reason)
                && let MessageKind::Pattern(pattern_index) = phrase.kind
            {
                let message = MatchedMessage {
                    pattern_index,
                    span: node.span,
                    text: reason,
                    phrase_offset: phrase.offset,
                };
                self.add_mismatches(message, &node.name);
                self.add_messages(message, &node.name, 1);
            }
        }
    }

    fn add_job_error(&mut self, error: JobError) {
        let mut errors = self.job_errors.iter_mut();
        match errors.find(|known| known.kind == error.kind) {
            Some(known) => {
                known.message_count = known.message_count.saturating_add(error.message_count)
            }
            None => self.job_errors.push(error),
        }
    }

    fn add_mismatches(&mut self, message: MatchedMessage, hostlist: &str) {
        if LOG_PATTERNS[message.pattern_index].rule != LOGGED_NODE_DIFFERS {
            return;
        }
        let mismatches = parse_mismatches(message.text);
        if !mismatches.is_empty() {
            self.mismatches_by_hostlist
                .entry(hostlist.to_owned())
                .or_default()
                .extend(mismatches);
        }
    }

    /// Records `count` messages like `message` about the nodes in `hostlist`.
    fn add_messages(&mut self, message: MatchedMessage, hostlist: &str, count: usize) {
        let existing_index = self
            .pattern_matches
            .iter()
            .position(|matches| matches.pattern_index == message.pattern_index);
        let matches = match existing_index {
            Some(index) => &mut self.pattern_matches[index],
            None => self.pattern_matches.push_mut(PatternMatches::new(message)),
        };
        // For a rejected request, the message that quotes it is the most informative.
        let adds_request = quotes_request(&message.text[message.phrase_offset..])
            && !quotes_request(matches.text_from_phrase());
        let completes_sample = matches.sample_message.ends_with(TRUNCATION_MARK)
            && !message.text.ends_with(TRUNCATION_MARK);
        if adds_request || completes_sample {
            matches.set_sample(message);
        }
        // `entry` would allocate a key for every message.
        if let Some(total) = matches.counts_by_hostlist.get_mut(hostlist) {
            *total = total.saturating_add(count);
        } else {
            matches
                .counts_by_hostlist
                .insert(hostlist.to_owned(), count);
        }
    }

    fn add_gres_row(&mut self, row: GresTableRow, hostlist: Option<&str>, span: Span) {
        let existing_table = self
            .gres_tables
            .iter_mut()
            .rfind(|table| table.hostlist.as_deref() == hostlist);
        if let Some(table) = existing_table {
            // A repeated device file means that slurmd restarted.
            let is_repeated = table.rows.iter().any(|previous| previous.file == row.file);
            if is_repeated || table.rows.len() == MAX_TABLE_ROWS {
                table.span = span;
                table.rows.clear();
            }
            table.rows.push(row);
        } else if self.gres_tables.len() < MAX_NODES {
            self.gres_tables.push(LoggedGresTable {
                hostlist: hostlist.map(str::to_owned),
                span,
                rows: vec![row],
            });
        }
    }
}

impl PatternMatches {
    fn new(sample: MatchedMessage) -> Self {
        let mut matches = Self {
            pattern_index: sample.pattern_index,
            span: sample.span,
            sample_message: String::new(),
            phrase_offset: 0,
            counts_by_hostlist: FxHashMap::default(),
        };
        matches.set_sample(sample);
        matches
    }

    pub fn pattern(&self) -> &'static LogPattern {
        &LOG_PATTERNS[self.pattern_index]
    }

    /// The part of `sample_message` that starts with the pattern's phrase.
    pub fn text_from_phrase(&self) -> &str {
        &self.sample_message[self.phrase_offset..]
    }

    /// The phrase of the pattern that `sample_message` has at `phrase_offset`.
    pub fn find_matched_phrase(&self) -> Option<&'static str> {
        let text = self.text_from_phrase();
        let mut phrases = self.pattern().phrases.iter().copied();
        phrases.find(|phrase| text.starts_with(phrase))
    }

    fn set_sample(&mut self, message: MatchedMessage) {
        let (before_phrase, from_phrase) = message.text.split_at(message.phrase_offset);
        self.span = message.span;
        self.sample_message = format_quote(before_phrase);
        if before_phrase.ends_with(' ') {
            self.sample_message.push(' ');
        }
        self.phrase_offset = self.sample_message.len();
        self.sample_message.push_str(&format_quote(from_phrase));
    }
}

impl LoggedGresTable {
    /// Formats the gres.conf lines from which slurmd would build this table.
    pub fn to_gres_conf(&self) -> String {
        self.rows
            .iter()
            .map(|row| format!("Name=gpu {}\n", row.format_pairs()))
            .collect()
    }
}

/// Parses text such as `slurmd version 24.05.1 started` or `slurm 24.05.1`.
fn parse_version(text: &str) -> Option<String> {
    let version = text.split(' ').take(3).find(|word| word.contains('.'))?;
    Some(version.to_owned())
}

/// Whether `text` starts like `Invalid GRES job specification`, which the request follows.
fn quotes_request(text: &str) -> bool {
    text.get("Invalid GRES".len()..)
        .is_some_and(|rest| rest.starts_with(" job specification"))
}

/// Collapses runs of whitespace, with which sinfo pads its columns, and limits the length.
fn format_quote(text: &str) -> String {
    let collapsed = text.split_whitespace().join(" ");
    collapsed.chars().take(MAX_QUOTE_LENGTH).collect()
}
