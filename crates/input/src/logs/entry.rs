//! One message from a log file, syslog, a client program or `sinfo -R`.

use std::borrow::Cow;

use gresmap_base::Line;
use gresmap_slurm::hostlist;

use super::matcher::{find_phrase, is_job_error};

/// The program names and severities that start a message with no timestamp.
const MESSAGE_PREFIXES: [&str; 13] = [
    "slurmd: ",
    "slurmd-",
    "slurmctld: ",
    "slurmstepd: ",
    "srun: ",
    "salloc: ",
    "sbatch: ",
    "scontrol: ",
    "error: ",
    "fatal: ",
    "warning: ",
    "debug: ",
    "Gres Name=",
];
pub const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];
/// Words that follow "node" in Slurm's messages, and are not node names.
const NON_NAME_WORDS: [&str; 6] = ["configuration", "and", "count", "is", "name", "state"];
/// The maximum number of further lines that a wrapped message occupies.
const MAX_CONTINUATION_LINES: usize = 3;

/// `sinfo -R` cuts a reason to this many characters.
const SINFO_REASON_WIDTH: usize = 20;
pub const TRUNCATION_MARK: &str = "...";

/// A greater repeat count is ignored.
const MAX_REPEAT_COUNT: usize = 100_000_000;

pub struct LogEntry<'a> {
    /// The message's first line.
    pub line: Line<'a>,
    /// The whole message, with wrapped lines joined.
    pub text: Cow<'a, str>,
}

impl<'a> LogEntry<'a> {
    /// Returns the node whose slurmd wrote the message, if it has a syslog header.
    pub fn parse_source_host(&self) -> Option<&'a str> {
        let (header, _) = self.line.text.split_once(" slurmd[")?;
        let host = header.rsplit(' ').next()?.split('.').next()?;
        hostlist::is_node_name(host).then_some(host)
    }

    /// Returns the N of syslog's `message repeated N times:`, or else 1.
    pub fn parse_repeat_count(&self) -> usize {
        let Some((_, rest)) = self.text.split_once("message repeated ") else {
            return 1;
        };
        let count = rest.split_once(" times:").map(|(count, _)| count.parse());
        match count {
            Some(Ok(count @ 1..=MAX_REPEAT_COUNT)) => count,
            _ => 1,
        }
    }

    /// Returns the reason column if the message is a row of `sinfo -R`, with [`TRUNCATION_MARK`]
    /// if it fills the column's default width.
    pub fn parse_sinfo_reason(&self) -> Option<String> {
        let text = &*self.text;
        if is_entry_start(text) || !is_sinfo_row(text) {
            return None;
        }
        let mut words = text.split_ascii_whitespace();
        let timestamp = words.find(|word| is_entry_start(word) || *word == "Unknown")?;
        let (before_timestamp, _) = text.split_once(timestamp)?;
        let (reason, _user) = before_timestamp.trim_end().rsplit_once(' ')?;
        let reason = reason.trim_end();
        let is_truncated = reason.trim_start().len() == SINFO_REASON_WIDTH;
        Some(reason.to_owned() + if is_truncated { TRUNCATION_MARK } else { "" })
    }

    /// Returns the host list that the message is about.
    pub fn parse_mentioned_nodes(&self) -> Option<&str> {
        let text = &*self.text;
        if !is_entry_start(text) && is_sinfo_row(text) {
            return find_sinfo_node_column(text).filter(|word| is_likely_hostlist(word));
        }
        // The search skips the first letter, so that it finds both "node" and "Node".
        text.match_indices("ode")
            .filter_map(|(offset, _)| parse_node_reference(text, offset))
            .find(|word| is_likely_hostlist(word) && !NON_NAME_WORDS.contains(word))
    }
}

/// Whether `line` starts with a timestamp, a program name or a severity.
pub fn is_entry_start(line: &str) -> bool {
    match line.as_bytes() {
        [b'[', rest @ ..] => starts_with_iso_date(rest),
        bytes @ [b'1' | b'2', ..] => starts_with_iso_date(bytes),
        // syslog: `Jan 08 00:09:09`.
        [b'A'..=b'S', _, _, b' ', _, _, b' ', _, _, b':', ..] => {
            MONTHS.iter().any(|month| line.starts_with(month))
        }
        // The first letters of the prefixes, which exclude most lines without a search.
        [b's' | b'e' | b'f' | b'w' | b'd' | b'G', ..] => MESSAGE_PREFIXES
            .iter()
            .any(|prefix| line.starts_with(prefix)),
        _ => false,
    }
}

/// Whether `bytes` starts with text in the shape of `2027-01-08T` or `2027-01-08 `.
fn starts_with_iso_date(bytes: &[u8]) -> bool {
    bytes.len() > 10
        && matches!(bytes[0], b'1' | b'2')
        && bytes[4] == b'-'
        && bytes[7] == b'-'
        && matches!(bytes[10], b'T' | b' ')
}

/// Whether `line` is a known message with no timestamp or prefix, or the header of `sinfo -R`.
pub fn is_unprefixed_message(line: &str) -> bool {
    if let Some((key, _)) = line.split_once(" : ") {
        // A report pads its keys. NCCL's messages have the same separator.
        return !key.ends_with(' ') && is_job_error(line);
    }
    is_sinfo_header(line) || find_phrase(line).is_some()
}

/// Groups `lines` into messages.
pub fn parse_entries<'a>(lines: &[Line<'a>]) -> impl Iterator<Item = LogEntry<'a>> {
    let mut remaining = lines.iter().peekable();
    std::iter::from_fn(move || {
        let line = *remaining.next()?;
        let mut text = Cow::Borrowed(line.text.trim_end());
        for _ in 0..MAX_CONTINUATION_LINES {
            let Some(next) = remaining.next_if(|next| is_continuation(line.text, next.text)) else {
                break;
            };
            let joined = text.to_mut();
            joined.push(' ');
            joined.push_str(next.text.trim());
        }
        Some(LogEntry { line, text })
    })
}

/// Whether `line` is a wrapped part of the message that starts with `first_line`.
fn is_continuation(first_line: &str, line: &str) -> bool {
    !is_entry_start(line)
        && !line.trim().is_empty()
        && is_entry_start(first_line)
        && !is_sinfo_row(line)
        && !is_job_error(line)
}

fn is_sinfo_header(line: &str) -> bool {
    line.contains("REASON") && line.contains("NODELIST")
}

/// sinfo pads its columns with spaces.
fn is_sinfo_row(line: &str) -> bool {
    line.contains("   ")
}

/// The nodes are in the last column if anything follows the timestamp, and otherwise in the first.
fn find_sinfo_node_column(row: &str) -> Option<&str> {
    let mut words = row.split_ascii_whitespace();
    let after_timestamp = words
        .clone()
        .skip_while(|word| !is_entry_start(word) && *word != "Unknown")
        .skip(1);
    after_timestamp.last().or_else(|| words.next())
}

/// Returns the word after `node `, `node=` or `NodeNames=`. `offset` is that of "ode" in `text`.
fn parse_node_reference(text: &str, offset: usize) -> Option<&str> {
    let before = text[..offset].strip_suffix(['n', 'N'])?;
    if !before.is_empty() && !before.ends_with(' ') {
        return None;
    }
    let after = &text[offset + "ode".len()..];
    let value = after
        .strip_prefix([' ', '='])
        .or_else(|| after.strip_prefix("Names="))?;
    let word = value.split([' ', ':']).next()?;
    Some(word.trim_end_matches(['.', ',']))
}

fn is_likely_hostlist(word: &str) -> bool {
    hostlist::is_hostlist(word) && word.starts_with(|c: char| c.is_ascii_alphabetic())
}
