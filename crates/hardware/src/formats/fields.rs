//! Text helpers that the parsers share.

use gresmap_base::strip_prefix_ignore_case;

/// What the tools print in place of a value.
const PLACEHOLDERS: [&str; 7] = [
    "",
    "N/A",
    "Unknown Error",
    "GPU is lost",
    "GPU requires reset",
    "ERR!",
    "Not Supported",
];

/// Splits `Key : value` at the first colon, and trims both sides.
pub fn split_field(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    Some((key.trim(), value.trim()))
}

/// Whether `word` equals one of `choices`, ignoring ASCII case.
pub fn equals_any(word: &str, choices: &[&str]) -> bool {
    choices
        .iter()
        .any(|choice| choice.eq_ignore_ascii_case(word))
}

/// Whether `text` starts with one of `prefixes`, ignoring ASCII case.
pub fn starts_with_any(text: &str, prefixes: &[&str]) -> bool {
    prefixes
        .iter()
        .any(|prefix| strip_prefix_ignore_case(text, prefix).is_some())
}

/// Returns `value` unless it is a placeholder such as `N/A` or `[Not Supported]`.
pub fn reject_placeholder(value: &str) -> Option<&str> {
    if equals_any(value.trim_matches(['[', ']']), &PLACEHOLDERS) {
        return None;
    }
    Some(value)
}

/// Whether `character` can occur in a list of ids such as `0-3,8`.
pub fn is_id_list_char(character: char) -> bool {
    matches!(character, '0'..='9' | ',' | '-')
}
