//! Finds where a word, a quoted value or a list item ends.

use super::keys::is_known_key;

pub(super) fn is_key_char(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Whether `text` ends inside a pair of `quote`.
pub(super) fn is_inside_quotes(text: &str, quote: char) -> bool {
    !text.matches(quote).count().is_multiple_of(2)
}

/// Whether `text` starts with an option in lower case that has a value or several words.
pub(super) fn is_option_start(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_lowercase() || c == '_');
    let name = &text[..text.len() - rest.len()];
    let is_whole_item = rest.is_empty() || rest.starts_with([',', '"', ' ', '\t']);
    let has_value = rest
        .strip_prefix('=')
        .is_some_and(|value| value.starts_with(|c| c != '='));
    name.len() > 2 && (has_value || (name.contains('_') && is_whole_item))
}

/// The offset of the first quote in `code` that ends a word.
pub(super) fn find_closing_quote(code: &str) -> Option<usize> {
    let mut offsets = code.match_indices('"').map(|(offset, _)| offset);
    offsets.find(|offset| {
        code[offset + 1..]
            .chars()
            .next()
            .is_none_or(char::is_whitespace)
    })
}

/// The length of the quoted value that `code` starts with, as Slurm's parser reads it.
pub(super) fn measure_quoted_value(code: &str) -> Option<usize> {
    let (value, rest) = code.strip_prefix('"')?.split_once('"')?;
    let is_whole_word = rest.chars().next().is_none_or(char::is_whitespace);
    is_whole_word.then_some(value.len() + 2)
}

/// The offset of the first word of `code` that starts a pair with a known key.
pub(super) fn find_known_pair(code: &str) -> Option<usize> {
    let mut offset = 0;
    for word in code.split_inclusive(char::is_whitespace) {
        let key = word.split('=').next().unwrap_or_default().trim_end();
        let has_value = code[offset + key.len()..].trim_start().starts_with('=');
        if has_value && is_known_key(key) {
            return Some(offset);
        }
        offset += word.len();
    }
    None
}

pub(super) fn measure_shell_word(text: &str) -> usize {
    let mut open_quote = None;
    let mut is_escaped = false;
    for (offset, character) in text.char_indices() {
        match (open_quote, character) {
            _ if is_escaped => is_escaped = false,
            (None | Some('"'), '\\') => is_escaped = true,
            (None, '"' | '\'') => open_quote = Some(character),
            (None, ' ' | '\t' | ';' | '&' | '|') => return offset,
            (Some(quote), _) if quote == character => open_quote = None,
            _ => {}
        }
    }
    // A final backslash continues the command.
    text.len() - usize::from(is_escaped)
}
