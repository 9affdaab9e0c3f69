//! What the redaction of every format shares.

use gresmap_base::Line;

/// Replaces a value whose presence matters to the parser.
pub(super) const PLACEHOLDER: &str = "redacted";

/// For each input line, its replacement, or `None` if it is removed.
pub(super) type RedactedLines = Vec<Option<String>>;

pub(super) fn map_lines(
    lines: &[Line],
    mut redact_line: impl FnMut(&str) -> Option<String>,
) -> RedactedLines {
    lines.iter().map(|line| redact_line(line.text)).collect()
}

pub(super) fn get_indent(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}
