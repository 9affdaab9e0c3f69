//! Finds the secrets of a whole text, and replaces them.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::keys::SEARCH_TERMS;
use super::line_scanner::{LineScanner, Syntax};

/// What replaces each secret, whatever its length.
pub const MASK: &str = "********";

/// Selects the few lines that need scanning, in one pass over the text.
static PREFILTER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .build(SEARCH_TERMS)
        .expect("the search terms are few and short")
});

/// The location of a secret, or of the part of one that is a word or on one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    /// The 1-based line number.
    pub line: usize,
    /// The byte offset of that line in the text.
    pub line_offset: usize,
    /// The byte range within the line.
    pub range: Range<usize>,
}

/// Returns the secrets of `text` in order. `text` must have no ANSI escapes.
pub fn find_secrets(text: &str, syntax: Syntax) -> Vec<Secret> {
    let mut secrets = Vec::new();
    let mut remainder = None;
    let mut offset = 0;
    let mut line_number = 1;
    while offset < text.len() {
        if remainder.is_none() {
            let Some(found) = PREFILTER.find(&text[offset..]) else {
                break;
            };
            let skipped = &text[offset..offset + found.start()];
            line_number += skipped.bytes().filter(|&byte| byte == b'\n').count();
            offset += skipped.rfind('\n').map_or(0, |index| index + 1);
        }
        let line = text[offset..]
            .split_inclusive('\n')
            .next()
            .unwrap_or_default();
        let scanner = LineScanner::scan(line.trim_end_matches(['\r', '\n']), syntax, remainder);
        remainder = scanner.remainder;
        secrets.extend(scanner.secrets.into_iter().map(|range| Secret {
            line: line_number,
            line_offset: offset,
            range,
        }));
        offset += line.len();
        line_number += 1;
    }
    secrets
}

/// Replaces each of `secrets`, which [`find_secrets`] returned for `text`, with [`MASK`].
pub fn apply_masks<'a>(text: &'a str, secrets: &[Secret]) -> Cow<'a, str> {
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut masked = String::with_capacity(text.len());
    let mut offset = 0;
    for secret in secrets {
        masked += &text[offset..secret.line_offset + secret.range.start];
        masked += MASK;
        offset = secret.line_offset + secret.range.end;
    }
    masked += &text[offset..];
    Cow::Owned(masked)
}

/// Returns `text` with each secret replaced by [`MASK`].
pub fn mask_secrets(text: &str, syntax: Syntax) -> Cow<'_, str> {
    apply_masks(text, &find_secrets(text, syntax))
}

/// Returns a job request or a script with each secret replaced by [`MASK`].
pub fn mask_command(command: &str) -> String {
    mask_secrets(command, Syntax::Shell).into_owned()
}
