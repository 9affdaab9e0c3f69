//! Computes the edits that turn one text into another.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, Hunk, InternedInput};
use lsp_types::TextEdit;

use crate::text::IndexedText;

/// Each edit omits the unchanged text at both ends of its lines, so that the cursor stays in place.
pub fn compute_text_edits(old: &IndexedText, new_text: &str) -> Vec<TextEdit> {
    let old_text = old.as_str();
    let old_starts = list_line_starts(old_text);
    let new_starts = list_line_starts(new_text);
    let diff = Diff::compute(Algorithm::Myers, &InternedInput::new(old_text, new_text));
    let mut edits = Vec::new();
    for hunk in diff.hunks() {
        for (old_lines, new_lines) in pair_lines(&hunk) {
            let range = old_starts[old_lines.start]..old_starts[old_lines.end];
            let replacement = &new_text[new_starts[new_lines.start]..new_starts[new_lines.end]];
            edits.push(create_minimal_edit(old, range, replacement));
        }
    }
    edits
}

/// The byte offset of each line, followed by the length of `text`.
fn list_line_starts(text: &str) -> Vec<usize> {
    let mut starts = vec![0];
    for line in text.split_inclusive('\n') {
        starts.push(starts[starts.len() - 1] + line.len());
    }
    starts
}

/// Returns ranges of 0-based lines: one for each line if both sides have equally many.
fn pair_lines(hunk: &Hunk) -> Vec<(Range<usize>, Range<usize>)> {
    let old_lines = hunk.before.start as usize..hunk.before.end as usize;
    let new_lines = hunk.after.start as usize..hunk.after.end as usize;
    if old_lines.len() != new_lines.len() {
        return vec![(old_lines, new_lines)];
    }
    let pairs = old_lines.zip(new_lines);
    pairs
        .map(|(old, new)| (old..old + 1, new..new + 1))
        .collect()
}

fn create_minimal_edit(text: &IndexedText, range: Range<usize>, replacement: &str) -> TextEdit {
    let original = &text.as_str()[range.clone()];
    let mut prefix_length = measure_common_prefix(original.chars(), replacement.chars());
    // No position lies inside a CRLF.
    prefix_length -= usize::from(original[..prefix_length].ends_with('\r'));
    let (original, replacement) = (&original[prefix_length..], &replacement[prefix_length..]);
    let mut suffix_length =
        measure_common_prefix(original.chars().rev(), replacement.chars().rev());
    let ends_in_return = |text: &str| text[..text.len() - suffix_length].ends_with('\r');
    if original[original.len() - suffix_length..].starts_with('\n')
        && (ends_in_return(original) || ends_in_return(replacement))
    {
        suffix_length -= 1;
    }
    TextEdit::new(
        text.to_range(range.start + prefix_length..range.end - suffix_length),
        replacement[..replacement.len() - suffix_length].to_owned(),
    )
}

/// Returns the length in bytes.
fn measure_common_prefix(
    left: impl Iterator<Item = char>,
    right: impl Iterator<Item = char>,
) -> usize {
    let equal_pairs = left.zip(right).take_while(|(left, right)| left == right);
    equal_pairs.map(|(character, _)| character.len_utf8()).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const TEXT_PATTERN: &str = "(a|b|é|😀|\n|\r\n){0,16}";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn edits_produce_the_new_text(old_text in TEXT_PATTERN, new_text in TEXT_PATTERN) {
            let original = IndexedText::new(&old_text);
            let mut text = original.clone();
            for edit in compute_text_edits(&original, &new_text).iter().rev() {
                text = text.replace_range(edit.range, &edit.new_text);
            }
            prop_assert_eq!(text.as_str(), new_text);
        }
    }
}
