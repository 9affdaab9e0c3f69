//! Maps between a source's own text and the masked text that the parsers read.

use std::ops::Range;

use gresmap_base::Span;
use gresmap_slurm::secrets::{MASK, Secret, Syntax, apply_masks, find_secrets, mask_secrets};
use gresmap_slurm::syntax::{has_line_continuation, strip_comment_and_continuation};

use crate::paste::strip_ansi_escapes;

/// The secrets of one source.
#[derive(Debug, Default)]
pub(crate) struct SecretTable {
    /// In source order.
    secrets: Vec<Secret>,
    /// Empty if there are no secrets.
    masked_text: String,
    /// The offset of each line of `masked_text`.
    line_offsets: Vec<usize>,
}

/// The true text of one secret.
pub(crate) struct SecretValue<'a> {
    /// The 1-based line number.
    pub line: usize,
    pub key: &'a str,
    pub value: &'a str,
}

/// One line of input that is safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct QuotedLine {
    /// Normalized, and with its secrets masked.
    pub text: String,
    /// The byte range of `text` that the span covers.
    pub highlight: Range<usize>,
}

/// Returns `text` without ANSI escapes, and with its secrets masked.
pub fn mask_text(text: &str) -> String {
    let text = strip_ansi_escapes(text);
    if text.contains('\n') {
        return mask_secrets(&text, Syntax::Config).into_owned();
    }
    // A bare carriage return ends the line of a secret too.
    mask_secrets(&text.replace('\r', "\n"), Syntax::Config).replace('\n', "\r")
}

/// Whether `text` has a secret whose value is not the mask already.
pub fn has_secret_values(text: &str) -> bool {
    mask_text(text) != strip_ansi_escapes(text)
}

/// Lists the 1-based lines of `text` that have the mask in place of a secret's value.
pub fn list_masked_lines(text: &str) -> Vec<usize> {
    if !text.contains(MASK) {
        return Vec::new();
    }
    let mut lines = Vec::new();
    let secrets = [Syntax::Config, Syntax::Shell].map(|syntax| find_secrets(text, syntax));
    for secret in secrets.into_iter().flatten() {
        if text[secret.line_offset..][secret.range].contains(MASK) {
            lines.push(secret.line);
        }
    }
    lines.sort_unstable();
    lines.dedup();
    lines
}

impl SecretTable {
    pub fn new(normalized_text: &str) -> Self {
        let secrets = find_secrets(normalized_text, Syntax::Config);
        if secrets.is_empty() {
            return Self::default();
        }
        let masked_text = apply_masks(normalized_text, &secrets).into_owned();
        let later_offsets = masked_text
            .match_indices('\n')
            .map(|(offset, _)| offset + 1);
        Self {
            secrets,
            line_offsets: std::iter::once(0).chain(later_offsets).collect(),
            masked_text,
        }
    }

    /// Returns `None` if the source has no secrets.
    pub fn get_masked_text(&self) -> Option<&str> {
        (!self.secrets.is_empty()).then_some(&self.masked_text)
    }

    /// The 1-based `line` of the masked text. Returns `None` if the source has no secrets.
    pub fn get_masked_line(&self, line: usize) -> Option<&str> {
        let offset = *self.line_offsets.get(line.checked_sub(1)?)?;
        self.masked_text[offset..].lines().next()
    }

    /// Each secret that Slurm reads, with the first key of its statement. `normalized_text` is the
    /// argument of [`Self::new`].
    pub fn list_values<'a>(&'a self, normalized_text: &'a str) -> Vec<SecretValue<'a>> {
        let mut values: Vec<SecretValue> = Vec::new();
        for secrets in self.secrets.chunk_by(|left, right| left.line == right.line) {
            let line = secrets[0].line;
            let masked_line = self.get_masked_line(line).unwrap_or_default();
            let (code, _) = strip_comment_and_continuation(masked_line);
            let key = self.find_statement_key(line, values.last());
            for (secret, mask) in secrets.iter().zip(list_mask_ranges(secrets)) {
                if mask.end <= code.len() {
                    let value = &normalized_text[secret.line_offset..][secret.range.clone()];
                    let value = value.trim_matches('"');
                    values.push(SecretValue { line, key, value });
                }
            }
        }
        values
    }

    /// The first key of the statement that `line` is part of. `previous` is the secret above it.
    fn find_statement_key<'a>(
        &'a self,
        line: usize,
        previous: Option<&SecretValue<'a>>,
    ) -> &'a str {
        let mut first_line = line;
        while self
            .get_masked_line(first_line - 1)
            .is_some_and(has_line_continuation)
        {
            first_line -= 1;
            if let Some(previous) = previous.filter(|previous| previous.line == first_line) {
                return previous.key;
            }
        }
        let text = self.get_masked_line(first_line).unwrap_or_default();
        let (head, _) = text.split_once('=').unwrap_or_default();
        head.trim_end()
            .rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next()
            .unwrap_or_default()
    }

    /// The secrets on the 1-based `line`.
    pub fn get_line_secrets(&self, line: usize) -> &[Secret] {
        let start = self.secrets.partition_point(|secret| secret.line < line);
        let end = self.secrets.partition_point(|secret| secret.line <= line);
        &self.secrets[start..end]
    }

    /// Converts `span` of the masked text to the source's. A partly covered secret is included.
    pub fn unmask_span(&self, span: Span) -> Span {
        let secrets = self.get_line_secrets(span.line);
        let masks = list_mask_ranges(secrets);
        convert_span(
            span,
            masks.iter().zip(secrets.iter().map(|secret| &secret.range)),
        )
    }

    /// Locates `span` of the source's own text in `text`, which is its masked line.
    pub fn quote_line(&self, text: String, span: Span) -> Option<QuotedLine> {
        let secrets = self.get_line_secrets(span.line);
        let masks = list_mask_ranges(secrets);
        let span = convert_span(span, secrets.iter().map(|secret| &secret.range).zip(&masks));
        let highlight = span.start.min(text.len())..span.end.min(text.len());
        text.get(highlight.clone())?;
        Some(QuotedLine { text, highlight })
    }
}

/// The range of each of one line's `secrets` in the masked line.
fn list_mask_ranges(secrets: &[Secret]) -> Vec<Range<usize>> {
    let mut masks: Vec<Range<usize>> = Vec::with_capacity(secrets.len());
    let mut previous_end = 0;
    for secret in secrets {
        let start = masks.last().map_or(0, |mask| mask.end) + secret.range.start - previous_end;
        masks.push(start..start + MASK.len());
        previous_end = secret.range.end;
    }
    masks
}

/// Moves `span` as if the first range of each of `replacements` were replaced by the second.
fn convert_span<'a>(
    span: Span,
    replacements: impl Iterator<Item = (&'a Range<usize>, &'a Range<usize>)>,
) -> Span {
    let mut converted = span;
    for (old, new) in replacements {
        if span.start >= old.end {
            converted.start = (span.start - old.end).saturating_add(new.end);
        } else if span.start >= old.start {
            converted.start = new.start;
        }
        if span.end > old.start {
            converted.end = span.end.saturating_sub(old.end).saturating_add(new.end);
        } else if span.end == old.start {
            converted.end = new.start;
        }
    }
    converted
}
