//! Searches a message for all known phrases in one pass.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Anchored, Input, MatchKind, StartKind};
use gresmap_slurm::Release;

use super::job_errors::{JOB_ERROR_PHRASES, JobErrorKind};
use super::patterns::{LOG_PATTERNS, LogPattern};
use super::rules::LOGGED_OTHER_ERROR;

/// What a known phrase says about its message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageKind {
    /// A message of the pattern at this index in [`LOG_PATTERNS`].
    Pattern(usize),
    /// An error with no more specific phrase. The index is that of the fallback pattern.
    UnknownError(usize),
    JobError(JobErrorKind),
    /// A row of slurmd's GRES table.
    GresRow,
    /// The version that a daemon logs when it starts, or that `-V` prints.
    Version,
    /// Possibly the line in which slurmd describes its hardware.
    Hardware,
    /// An error that is only the consequence of another message.
    Secondary,
}

#[derive(Clone, Copy, Debug)]
pub struct PhraseMatch {
    pub kind: MessageKind,
    /// The byte offset at which the phrase starts.
    pub offset: usize,
    pub length: usize,
}

/// The phrases of messages that are not reported as findings.
const UNREPORTED_PHRASES: [(&str, MessageKind); 5] = [
    ("Gres Name=gpu ", MessageKind::GresRow),
    ("slurmd version ", MessageKind::Version),
    ("slurmctld version ", MessageKind::Version),
    ("Boards=", MessageKind::Hardware),
    ("_slurm_rpc_node_registration", MessageKind::Secondary),
];

static MATCHER: LazyLock<Matcher> = LazyLock::new(Matcher::new);

struct Matcher {
    automaton: AhoCorasick,
    /// The meaning of each of the automaton's phrases.
    kinds: Vec<MessageKind>,
}

impl Matcher {
    fn new() -> Self {
        let mut entries = Vec::new();
        for (index, pattern) in LOG_PATTERNS.iter().enumerate() {
            let kind = if pattern.rule == LOGGED_OTHER_ERROR {
                MessageKind::UnknownError(index)
            } else {
                MessageKind::Pattern(index)
            };
            entries.extend(pattern.phrases.iter().map(|&phrase| (phrase, kind)));
        }
        for &(kind, phrases) in JOB_ERROR_PHRASES {
            entries.extend(
                phrases
                    .iter()
                    .map(|&phrase| (phrase, MessageKind::JobError(kind))),
            );
        }
        entries.extend(UNREPORTED_PHRASES);
        let (phrases, kinds): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
        // A DFA takes over ten times as long to build, and almost every run builds this automaton.
        let automaton = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .start_kind(StartKind::Anchored)
            .prefilter(false)
            .match_kind(MatchKind::LeftmostFirst)
            .build(phrases)
            .expect("the static phrases are within the automaton's size limits");
        Self { automaton, kinds }
    }

    /// Returns the phrase that starts at `offset` of `text`.
    fn match_at(&self, text: &[u8], offset: usize) -> Option<PhraseMatch> {
        let input = Input::new(&text[offset..]).anchored(Anchored::Yes);
        let found = self.automaton.find(input)?;
        Some(PhraseMatch {
            kind: self.kinds[found.pattern()],
            offset,
            length: found.len(),
        })
    }
}

/// Finds the first known phrase that starts a word of `text`. An `error:` or `fatal:` label is
/// returned only if there is no other phrase.
pub fn find_phrase(text: &str) -> Option<PhraseMatch> {
    if let Some(phrase) = match_version_line(text) {
        return Some(phrase);
    }
    let bytes = text.as_bytes();
    let mut first_error_label = None;
    let mut is_word_start = true;
    for (offset, byte) in bytes.iter().enumerate() {
        // Every phrase starts with a letter or an underscore.
        if is_word_start
            && (byte.is_ascii_alphabetic() || *byte == b'_')
            && let Some(phrase) = MATCHER.match_at(bytes, offset)
        {
            if !matches!(phrase.kind, MessageKind::UnknownError(_)) {
                return Some(phrase);
            }
            first_error_label.get_or_insert(phrase);
        }
        is_word_start = matches!(byte, b' ' | b':' | b'=' | b'.' | b'\'' | b'(');
    }
    first_error_label
}

/// Matches the output of `sinfo -V`, such as `slurm 24.05.1` or Debian's `slurm-wlm 22.05.8`.
fn match_version_line(text: &str) -> Option<PhraseMatch> {
    let line = text.trim_start();
    let version = line
        .strip_prefix("slurm ")
        .or(line.strip_prefix("slurm-wlm "))?;
    let word = version.trim_end();
    if word.contains(' ') || Release::resolve_version(word).is_none() {
        return None;
    }
    Some(PhraseMatch {
        kind: MessageKind::Version,
        offset: text.len() - line.len(),
        length: line.len() - version.len(),
    })
}

/// Whether `text` has one of the errors that jobs print.
pub fn is_job_error(text: &str) -> bool {
    find_phrase(text).is_some_and(|phrase| matches!(phrase.kind, MessageKind::JobError(_)))
}

/// The specific pattern that `message` matches.
pub fn find_pattern(message: &str) -> Option<&'static LogPattern> {
    match find_phrase(message)?.kind {
        MessageKind::Pattern(index) => Some(&LOG_PATTERNS[index]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_phrase_is_found_as_its_pattern() {
        for (index, pattern) in LOG_PATTERNS.iter().enumerate() {
            for phrase in pattern.phrases {
                let found = find_phrase(&format!("gres/gpu: {phrase}")).unwrap();
                let expected_kinds = [
                    MessageKind::Pattern(index),
                    MessageKind::UnknownError(index),
                ];
                assert!(expected_kinds.contains(&found.kind), "{phrase}");
                assert_eq!(found.offset, "gres/gpu: ".len());
            }
        }
    }

    #[test]
    fn every_job_error_phrase_is_found_as_its_kind() {
        for &(kind, phrases) in JOB_ERROR_PHRASES {
            for phrase in phrases {
                let found = find_phrase(&format!("Cuda failure '{phrase}'")).unwrap();
                assert_eq!(found.kind, MessageKind::JobError(kind), "{phrase}");
            }
        }
    }

    #[test]
    fn phrase_inside_a_word_is_ignored() {
        assert!(find_phrase("account underflow").is_none());
    }

    #[test]
    fn specific_phrase_takes_precedence_over_error_label() {
        let found = find_phrase("error: count underflow").unwrap();
        assert!(matches!(found.kind, MessageKind::Pattern(_)));
        let found = find_phrase("x error: fatal: something else").unwrap();
        assert!(matches!(found.kind, MessageKind::UnknownError(_)));
        assert_eq!(found.offset, 2);
    }
}
