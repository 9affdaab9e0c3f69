//! Recognises what an author adds to quoted configuration: sentences and ellipses.

use gresmap_slurm::{schema, syntax};
use itertools::Itertools;

use super::section::Section;

/// English words that no statement has outside quotes and comments.
const FUNCTION_WORDS: &str = "a also an and are as at be because but can does for from had has \
    have here how i if in is it like my not of our should so that the then there this to was we \
    were what when which why with would you";
/// A line that starts like a statement needs this many of [`FUNCTION_WORDS`] to be a sentence.
const MIN_FUNCTION_WORDS_AFTER_PAIR: usize = 2;
const ELLIPSES: [&str; 7] = ["[...]", "(...)", "<...>", "[…]", "…", "<snip>", "[snip]"];

/// Whether `text` is a sentence, a greeting or a caption.
pub fn is_prose(text: &str) -> bool {
    let (code, _) = syntax::strip_comment_and_continuation(text);
    let unquoted_parts = code.split('"').step_by(2);
    let function_word_count = unquoted_parts
        .flat_map(str::split_ascii_whitespace)
        .filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()))
        .filter(|word| {
            FUNCTION_WORDS
                .split(' ')
                .any(|listed| listed.eq_ignore_ascii_case(word))
        })
        .count();
    if code.contains('=') && syntax::is_statement(code) {
        // A reason without quotes is a common error in a real statement.
        return function_word_count >= MIN_FUNCTION_WORDS_AFTER_PAIR
            && !code.to_ascii_lowercase().contains("reason=");
    }
    let has_punctuation = code.ends_with([':', '?', '!', '.', ',']) && !code.contains('=');
    strip_ellipsis(code).is_none_or(|rest| !rest.is_empty())
        && (function_word_count > 0 || has_punctuation)
}

/// Whether `text` sets an environment variable, whose name no key of Slurm resembles.
pub fn is_variable_assignment(text: &str) -> bool {
    text.trim_start()
        .split_once('=')
        .is_some_and(|(name, _)| name.contains('_') && !name.contains(char::is_lowercase))
}

/// Whether `text` is a key and its value with a space in place of `=`, and so no caption.
pub fn is_pair_without_equals(text: &str) -> bool {
    let Some((key, value)) = text.split_whitespace().collect_tuple() else {
        return false;
    };
    let is_plain_word = value.chars().all(char::is_alphabetic);
    schema::get_key_documentation(key).is_some()
        && (!is_plain_word || schema::is_keyword_value(key, value))
}

/// Removes the ellipsis that ends a line of `section`, or is all of it.
pub fn remove_ellipses(section: &mut Section) {
    for line in &mut section.lines {
        if let Some(text) = strip_ellipsis(line.text) {
            line.text = text;
            section.is_abridged = true;
        }
    }
}

/// Returns the text before the last word of `text`, if that word is an ellipsis.
fn strip_ellipsis(text: &str) -> Option<&str> {
    let text = text.trim_ascii_end();
    let last_word = text.rsplit([' ', '\t']).next()?;
    let is_dots = last_word.len() > 1 && last_word.bytes().all(|byte| byte == b'.');
    (is_dots || ELLIPSES.contains(&last_word))
        .then(|| text[..text.len() - last_word.len()].trim_end())
}
