//! Removes ANSI escape sequences, such as colour codes.

use std::borrow::Cow;

const CONTROL_SEQUENCE_INTRODUCER: &str = "\x1b[";

/// Returns `text` without its control sequences. Line numbers do not change.
pub fn strip_ansi_escapes(text: &str) -> Cow<'_, str> {
    // A search for one character is much faster than a search for a string.
    if !text.contains('\x1b') {
        return Cow::Borrowed(text);
    }
    let Some((head, rest)) = text.split_once(CONTROL_SEQUENCE_INTRODUCER) else {
        return Cow::Borrowed(text);
    };
    let mut stripped = head.to_owned();
    for fragment in rest.split(CONTROL_SEQUENCE_INTRODUCER) {
        stripped.push_str(strip_sequence_body(fragment));
    }
    Cow::Owned(stripped)
}

/// Removes the parameters and the final letter of a control sequence from the start of `text`.
fn strip_sequence_body(text: &str) -> &str {
    let rest = text.trim_start_matches(|c: char| matches!(c, '0'..='9' | ';' | '?'));
    rest.strip_prefix(|c: char| c.is_ascii_alphabetic())
        .unwrap_or(rest)
}
