//! Recognises the parts of one line.

use std::sync::Arc;

/// A `Key=value` pair at the start of some text.
pub(super) struct RawPair<'a> {
    pub key: &'a str,
    /// Without quotes, but with escapes.
    pub value: &'a str,
    /// The text after the pair.
    pub rest: &'a str,
}

/// Returns a physical line without its comment and continuation backslash, and whether it has that
/// backslash.
pub fn strip_comment_and_continuation(line: &str) -> (&str, bool) {
    let comment_start = line
        .match_indices('#')
        .map(|(offset, _)| offset)
        .find(|&offset| !ends_with_escape(&line[..offset]));
    let code = line[..comment_start.unwrap_or(line.len())].trim_end();
    if ends_with_escape(code) {
        (&code[..code.len() - 1], true)
    } else {
        (code, false)
    }
}

/// Whether `text` ends with a backslash that is not itself escaped.
fn ends_with_escape(text: &str) -> bool {
    let backslash_count = text.len() - text.trim_end_matches('\\').len();
    !backslash_count.is_multiple_of(2)
}

/// Whether the next line continues `line`.
pub fn has_line_continuation(line: &str) -> bool {
    let (_, is_continued) = strip_comment_and_continuation(line);
    is_continued
}

/// Whether `line` has the form of a statement, whatever its keys.
pub fn is_statement(line: &str) -> bool {
    let (code, _) = strip_comment_and_continuation(line);
    split_pair(code.trim_start()).is_some() || parse_include_path(line).is_some()
}

/// The path of an `Include` statement.
pub fn parse_include_path(line: &str) -> Option<&str> {
    if !line.trim_start().starts_with(['I', 'i']) {
        return None;
    }
    let (code, _) = strip_comment_and_continuation(line);
    let mut words = code.split_whitespace();
    if !words.next()?.eq_ignore_ascii_case("Include") {
        return None;
    }
    let path = words.next()?;
    words.next().is_none().then_some(path)
}

/// The keys of the pairs at the start of a physical line.
pub(crate) fn parse_keys(line: &str) -> Vec<&str> {
    let (mut rest, _) = strip_comment_and_continuation(line);
    let mut keys = Vec::new();
    while let Some(pair) = split_pair(rest.trim_start()) {
        keys.push(pair.key);
        rest = pair.rest;
    }
    keys
}

/// Splits off the pair that `text` starts with. Slurm allows spaces around `=`, and an arithmetic
/// operator before it.
pub(super) fn split_pair(text: &str) -> Option<RawPair<'_>> {
    let is_key_byte = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.';
    let (key, after_key) = text.split_at(text.bytes().position(|byte| !is_key_byte(byte))?);
    let operator = after_key.trim_start();
    let operator = operator
        .strip_prefix(['+', '-', '*', '/'])
        .unwrap_or(operator);
    let after_operator = operator.strip_prefix('=')?.trim_start();
    if key.is_empty() || after_operator.is_empty() {
        return None;
    }
    if let Some(after_quote) = after_operator.strip_prefix('"')
        && let Some((value, rest)) = after_quote.split_once('"')
        && rest.chars().next().is_none_or(char::is_whitespace)
    {
        return Some(RawPair { key, value, rest });
    }
    let (value, rest) = after_operator.split_at(find_word_end(after_operator));
    Some(RawPair { key, value, rest })
}

/// The offset of the first whitespace in `text`, or its length. Only text that is not printable
/// ASCII is decoded.
fn find_word_end(text: &str) -> usize {
    let Some(offset) = text.bytes().position(|byte| !byte.is_ascii_graphic()) else {
        return text.len();
    };
    let length = text[offset..].find(char::is_whitespace);
    length.map_or(text.len(), |length| offset + length)
}

/// Removes each backslash, and keeps the character after it.
pub(super) fn unescape(value: &str) -> Arc<str> {
    if !value.as_bytes().contains(&b'\\') {
        return value.into();
    }
    let mut unescaped = String::new();
    let mut characters = value.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => unescaped.extend(characters.next()),
            _ => unescaped.push(character),
        }
    }
    unescaped.into()
}
