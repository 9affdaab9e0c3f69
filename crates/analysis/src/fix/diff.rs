//! Unified diffs. Secrets are masked on both sides.

use std::ops::Range;

use gresmap_input::secrets::mask_text;
use imara_diff::{Algorithm, Diff, Hunk, InternedInput};

/// How many unchanged lines on each side of a change are passed to the diff algorithm.
pub(crate) const EXCERPT_MARGIN_LINES: usize = 16;
/// How many unchanged lines a hunk has on each side of a change.
const CONTEXT_LINES: u32 = 1;

/// The diff of the file at `path`, with its header and its exact whitespace, as `patch` takes it.
pub fn create_patch(path: &str, before: &str, after: &str) -> String {
    let path = quote_path(path);
    let hunks = format_hunks(before, after, 0, |line| {
        if line.ends_with('\n') {
            line.to_owned()
        } else {
            format!("{line}\n\\ No newline at end of file\n")
        }
    });
    format!("--- {path}\n+++ {path}\n{hunks}")
}

/// The hunks of a diff for display, without trailing whitespace.
pub fn between(before: &str, after: &str) -> String {
    diff_excerpts(before, after, 0)
}

/// Like [`between`], for excerpts that both start after `skipped_line_count` lines.
pub(crate) fn diff_excerpts(before: &str, after: &str, skipped_line_count: usize) -> String {
    format_hunks(before, after, skipped_line_count, |line| {
        format!("{}\n", line.trim_end())
    })
}

/// `format_line` receives each line with its line ending, and must end its result with one.
fn format_hunks(
    before: &str,
    after: &str,
    skipped_line_count: usize,
    format_line: fn(&str) -> String,
) -> String {
    let (before, after) = (mask_text(before), mask_text(after));
    let input = InternedInput::<&str>::new(before.as_str(), after.as_str());
    // This variant first discards the lines that only one side has, so that a change to every
    // line takes linear time.
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let changes: Vec<Hunk> = diff.hunks().collect();

    let format_lines = |sign: char, tokens: &[imara_diff::Token], range: Range<u32>| -> String {
        let tokens = &tokens[range.start as usize..range.end as usize];
        let lines = tokens.iter().map(|&token| input.interner[token]);
        lines
            .map(|line| format!("{sign}{}", format_line(line)))
            .collect()
    };
    let mut output = String::new();
    for group in changes.chunk_by(|a, b| b.before.start - a.before.end < 2 * CONTEXT_LINES) {
        let hunk = add_context(group, input.before.len() as u32);
        let old_range = format_range(&hunk.before, skipped_line_count);
        let new_range = format_range(&hunk.after, skipped_line_count);
        output += &format!("@@ -{old_range} +{new_range} @@\n");
        let mut line_index = hunk.before.start;
        for change in group {
            output += &format_lines(' ', &input.before, line_index..change.before.start);
            output += &format_lines('-', &input.before, change.before.clone());
            output += &format_lines('+', &input.after, change.after.clone());
            line_index = change.before.end;
        }
        output += &format_lines(' ', &input.before, line_index..hunk.before.end);
    }
    output
}

/// The ranges that cover `changes`, which must not be empty, and their context.
fn add_context(changes: &[Hunk], old_line_count: u32) -> Hunk {
    let (first, last) = (&changes[0], &changes[changes.len() - 1]);
    let leading_count = CONTEXT_LINES.min(first.before.start);
    let trailing_count = CONTEXT_LINES.min(old_line_count - last.before.end);
    Hunk {
        before: first.before.start - leading_count..last.before.end + trailing_count,
        after: first.after.start - leading_count..last.after.end + trailing_count,
    }
}

fn format_range(range: &Range<u32>, skipped_line_count: usize) -> String {
    let start = skipped_line_count + range.start as usize;
    match range.len() {
        0 => format!("{start},0"),
        1 => (start + 1).to_string(),
        length => format!("{},{length}", start + 1),
    }
}

/// Writes `path` as a C string literal if `patch` would otherwise misread it.
fn quote_path(path: &str) -> String {
    if !path.contains(|c: char| c.is_ascii_control() || c == '"' || c == '\\') {
        return path.to_owned();
    }
    let escape_character = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        _ if character.is_ascii_control() => format!("\\{:03o}", u32::from(character)),
        _ => character.to_string(),
    };
    let escaped: String = path.chars().map(escape_character).collect();
    format!("\"{escaped}\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_share_a_hunk_only_if_their_context_overlaps() {
        let hunks = between("a\nb\nc\nd\ne\nf\n", "A\nb\nC\nd\ne\n");
        let expected = "@@ -1,4 +1,4 @@\n-a\n+A\n b\n-c\n+C\n d\n@@ -5,2 +5 @@\n e\n-f\n";
        assert_eq!(hunks, expected);
    }

    #[test]
    fn patch_keeps_line_endings_and_quotes_its_path() {
        let patch = create_patch("a\t\"b", "x\r\ny", "x\r\nz\r\n");
        let header = "--- \"a\\011\\\"b\"\n+++ \"a\\011\\\"b\"\n";
        let hunk = "@@ -1,2 +1,2 @@\n x\r\n-y\n\\ No newline at end of file\n+z\r\n";
        assert_eq!(patch, format!("{header}{hunk}"));
    }

    #[test]
    fn empty_side_has_a_range_of_zero_lines() {
        assert_eq!(between("", "a\n"), "@@ -0,0 +1 @@\n+a\n");
        assert_eq!(between("a\nb\n", ""), "@@ -1,2 +0,0 @@\n-a\n-b\n");
    }
}
