//! Reduces Slurm's messages to the known phrases, the nodes and the numbers in them.

use gresmap_base::Line;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::entry::{LogEntry, MONTHS, is_entry_start, parse_entries};
use super::matcher::{MessageKind, PhraseMatch, find_phrase};
use super::refusal::is_refusal_message;
use super::values::is_value_word;
use crate::origin::HostlistMapper;

/// Replaces each run of removed words.
const ELLIPSIS: &str = "...";
/// More equivalent messages than this are written as one, with syslog's repeat count.
const MAX_REPEATED_LINES: usize = 8;
/// A longer number in a message may be an id or a serial number.
const MAX_COUNT_LENGTH: usize = 5;
/// The keys of slurmd's hardware line and of its GRES table.
const HARDWARE_KEYS: [&str; 17] = [
    "CPUs",
    "Boards",
    "Sockets",
    "SocketsPerBoard",
    "Cores",
    "CoresPerSocket",
    "Threads",
    "ThreadsPerCore",
    "Memory",
    "RealMemory",
    "Gres",
    "UpTime",
    "Type",
    "Count",
    "Index",
    "File",
    "Links",
];
/// Words of Slurm's messages and of sinfo's table that identify nobody.
const PUBLIC_WORDS: [&str; 33] = [
    "REASON",
    "NODELIST",
    "Unknown",
    "Found",
    "gres/gpu",
    "gres/shard",
    "gres/mps",
    "gpu",
    "GRES",
    "Invalid",
    "node",
    "Node",
    "job",
    "than",
    "configured",
    "lower",
    "low",
    "count",
    "reported",
    "does",
    "not",
    "doesn't",
    "match",
    "socket",
    "boundaries",
    "cores",
    "is",
    "for",
    "on",
    "with",
    "to",
    "started",
    "specification",
];

/// Maps the words of one message.
struct MessageRedactor<'a> {
    mentioned_nodes: Option<&'a str>,
    /// Whether the values of [`HARDWARE_KEYS`] are read.
    describes_hardware: bool,
    map_hostlist: HostlistMapper<'a>,
}

/// The messages that only their count distinguishes.
#[derive(PartialEq, Eq, Hash)]
struct MessageClass {
    phrase: String,
    host: Option<String>,
    mentioned_nodes: Option<String>,
}

#[derive(Default)]
struct Occurrences {
    first_line_index: usize,
    /// The later lines that are written, unless there are too many.
    line_indexes: Vec<usize>,
    message_count: usize,
}

/// Returns the replacement of each of `lines`, or `None` for a line that is not read. Without
/// `keeps_messages`, only the version, the hardware and the GRES tables remain. The messages
/// of a [`Refusal`](super::Refusal) are left to the caller.
pub fn redact_log(
    lines: &[Line],
    keeps_messages: bool,
    map_hostlist: HostlistMapper,
) -> Vec<Option<String>> {
    let mut redacted = vec![None; lines.len()];
    let mut occurrences_by_class: FxHashMap<MessageClass, Occurrences> = FxHashMap::default();
    for entry in parse_entries(lines) {
        let Some(phrase) = find_phrase(&entry.text) else {
            continue;
        };
        let index = lines.partition_point(|line| line.number < entry.line.number);
        match phrase.kind {
            _ if is_refusal_message(&entry.text) => continue,
            MessageKind::GresRow | MessageKind::Version | MessageKind::Hardware => {}
            MessageKind::Pattern(_) | MessageKind::UnknownError(_) | MessageKind::JobError(_)
                if keeps_messages =>
            {
                let class = MessageClass::new(&entry, phrase);
                let occurrences = occurrences_by_class.entry(class).or_default();
                if !occurrences.add_line(index, entry.parse_repeat_count()) {
                    continue;
                }
            }
            _ => continue,
        }
        redacted[index] = Some(redact_entry(&entry, phrase, map_hostlist));
    }
    for occurrences in occurrences_by_class.values() {
        occurrences.merge_lines(&mut redacted);
    }
    redacted
}

/// Redacts a line of `slurmd -C`, or the log line in which slurmd describes its hardware.
pub fn redact_hardware_line(line: &str, map_hostlist: HostlistMapper) -> Option<String> {
    let redactor = MessageRedactor {
        mentioned_nodes: None,
        describes_hardware: true,
        map_hostlist,
    };
    let has_pair = line
        .split_whitespace()
        .any(|word| is_hardware_pair(word) || word.starts_with("gpu:"));
    has_pair.then(|| redactor.redact_words(line))
}

/// Redacts the `Reason` of a node, in which only a known phrase is read.
pub fn redact_reason(reason: &str) -> String {
    let redactor = MessageRedactor {
        mentioned_nodes: None,
        describes_hardware: false,
        map_hostlist: &|_| ELLIPSIS.to_owned(),
    };
    match find_phrase(reason) {
        Some(phrase) if matches!(phrase.kind, MessageKind::Pattern(_)) => {
            redactor.redact_message(reason, phrase)
        }
        _ => ELLIPSIS.to_owned(),
    }
}

fn redact_entry(entry: &LogEntry, phrase: PhraseMatch, map_hostlist: HostlistMapper) -> String {
    let redactor = MessageRedactor {
        mentioned_nodes: entry.parse_mentioned_nodes(),
        describes_hardware: matches!(phrase.kind, MessageKind::GresRow | MessageKind::Hardware),
        map_hostlist,
    };
    if matches!(phrase.kind, MessageKind::JobError(_)) {
        // The rest of the line is a user's own output.
        return entry.text[phrase.offset..][..phrase.length].to_owned();
    }
    if phrase.kind == MessageKind::Hardware {
        return redactor.redact_words(&entry.text);
    }
    redactor.redact_message(&entry.text, phrase)
}

/// The end of the phrase's last word, or of the next word if that is the message's argument.
fn find_phrase_end(text: &str, phrase: PhraseMatch) -> usize {
    let end = phrase.offset + phrase.length;
    let rest = &text[end..];
    let length = if phrase.kind == MessageKind::Version {
        rest.find(' ').unwrap_or(rest.len())
    } else if text[..end].ends_with("job specification")
        && let Some(request) = rest.strip_prefix(' ')
    {
        1 + request.find(' ').unwrap_or(request.len())
    } else if text[..end].ends_with(' ') {
        0
    } else {
        let is_word_end = |c: char| !c.is_ascii_alphabetic() && c != '*';
        rest.find(is_word_end).unwrap_or(rest.len())
    };
    end + length
}

impl MessageClass {
    fn new(entry: &LogEntry, phrase: PhraseMatch) -> Self {
        Self {
            phrase: entry.text[phrase.offset..find_phrase_end(&entry.text, phrase)].to_owned(),
            host: entry.parse_source_host().map(str::to_owned),
            mentioned_nodes: entry.parse_mentioned_nodes().map(str::to_owned),
        }
    }
}

impl Occurrences {
    /// Counts a line that stands for `message_count` messages. Returns whether it is written.
    fn add_line(&mut self, index: usize, message_count: usize) -> bool {
        let is_first = self.message_count == 0;
        self.message_count = self.message_count.saturating_add(message_count);
        if is_first {
            self.first_line_index = index;
        } else if self.message_count <= MAX_REPEATED_LINES {
            self.line_indexes.push(index);
        } else {
            return false;
        }
        true
    }

    /// Adds the repeat count to the first line and removes the others, unless each is one message.
    fn merge_lines(&self, redacted: &mut [Option<String>]) {
        if self.message_count == 1 + self.line_indexes.len() {
            return;
        }
        for &index in &self.line_indexes {
            redacted[index] = None;
        }
        if let Some(text) = &mut redacted[self.first_line_index]
            && let Some(phrase) = find_phrase(text)
        {
            let notice = format!("message repeated {} times: ", self.message_count);
            // A label at the start of the line identifies it as a message.
            let is_label = phrase.offset == 0 && is_entry_start(text);
            let offset = if is_label {
                phrase.length
            } else {
                phrase.offset
            };
            text.insert_str(offset, &notice);
        }
    }
}

impl MessageRedactor<'_> {
    fn redact_message(&self, text: &str, phrase: PhraseMatch) -> String {
        let end = find_phrase_end(text, phrase);
        let mut before = self.redact_words(&text[..phrase.offset]);
        if before.ends_with(ELLIPSIS) {
            before.push(' ');
        }
        let phrase_text = &text[phrase.offset..end];
        let after = self.redact_words(&text[end..]);
        format!("{before}{phrase_text}{after}")
    }

    /// Keeps the whitespace, with which sinfo pads its columns.
    fn redact_words(&self, text: &str) -> String {
        let mut redacted = String::new();
        let mut segments = text.split_inclusive(char::is_whitespace).peekable();
        while let Some(segment) = segments.next() {
            let word = segment.trim_end();
            let is_source_host = segments
                .peek()
                .is_some_and(|next| next.starts_with("slurmd["));
            let replacement = if is_source_host {
                word.split('.').next().map(self.map_hostlist)
            } else {
                self.redact_word(word)
            };
            match replacement {
                Some(replacement) => redacted += &replacement,
                None if redacted.ends_with("... ") => _ = redacted.pop(),
                None => redacted += ELLIPSIS,
            }
            redacted += &segment[word.len()..];
        }
        redacted
    }

    /// Returns `None` if `word` is removed.
    fn redact_word(&self, word: &str) -> Option<String> {
        let (key, value) = word.split_at(word.find('=').map_or(0, |offset| offset + 1));
        let name = value.split(':').next()?.trim_end_matches(['.', ',']);
        let is_node_key = matches!(key, "" | "node=" | "Node=" | "NodeNames=");
        if (is_node_key && Some(name) == self.mentioned_nodes)
            || (key == "NodeName=" && self.describes_hardware)
        {
            let suffix = if value.ends_with(':') { ":" } else { "" };
            return Some(format!("{key}{}{suffix}", (self.map_hostlist)(name)));
        }
        // Only the key is read, which tells the output of `slurmd -C` from slurm.conf.
        if key.eq_ignore_ascii_case("UpTime=") {
            return Some(format!("{key}{ELLIPSIS}"));
        }
        if word.starts_with("slurmd-") {
            return Some("slurmd:".to_owned());
        }
        let is_hardware = is_hardware_pair(word) || word.starts_with("gpu:");
        (is_public_word(word) || (self.describes_hardware && is_hardware)).then(|| word.to_owned())
    }
}

fn is_hardware_pair(word: &str) -> bool {
    word.split_once('=').is_some_and(|(key, _)| {
        HARDWARE_KEYS
            .iter()
            .any(|known| known.eq_ignore_ascii_case(key))
    })
}

/// Whether `word` is a label, a time, a small number, a device file or one of [`PUBLIC_WORDS`].
fn is_public_word(word: &str) -> bool {
    let core = word.trim_matches(|c: char| c.is_ascii_punctuation() && c != '/');
    let is_daemon = word
        .split_once('[')
        .is_some_and(|(name, _)| matches!(name, "slurmd" | "slurmctld" | "slurmstepd"));
    let is_label = word.ends_with(':') && is_entry_start(&format!("{word} "));
    // Slurm compares two amounts in parentheses.
    let is_value = core.contains([':', '-']) || word.starts_with('(') || word.ends_with(')');
    is_daemon
        || is_value_word(word)
        || is_label
        || (is_time_or_count(core) && (core.len() <= MAX_COUNT_LENGTH || is_value))
        || core.starts_with("/dev/")
        || MONTHS.iter().chain(&PUBLIC_WORDS).contains(&core)
}

/// Network addresses have several dots or colons in a row of digits, and are excluded.
fn is_time_or_count(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_digit() || "-:.,+TZ".contains(c))
        && text.matches('.').count() <= 1
        && text.matches(':').count() <= 3
        && !text.contains("::")
}
