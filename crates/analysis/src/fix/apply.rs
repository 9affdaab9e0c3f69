//! Applies text edits to the sources.

use std::collections::BTreeMap;
use std::sync::Arc;

use gresmap_base::{Edit, Fix, format_count};
use gresmap_input::Source;
use gresmap_slurm::syntax::{has_line_continuation, strip_comment_and_continuation};

use super::diff::{EXCERPT_MARGIN_LINES, diff_excerpts};

/// How many changed lines a shortened preview shows.
const SAMPLE_LINE_COUNT: usize = 3;

/// Consecutive lines of a source, before and after edits. Both texts have their line endings.
pub struct LineReplacement {
    /// The 1-based number of the first line.
    pub first_line: usize,
    pub old_text: String,
    pub new_text: String,
}

/// Returns the index and the new text of each source that `edits` change.
pub fn apply_edits<'a>(
    sources: &[Arc<Source>],
    edits: impl IntoIterator<Item = &'a Edit>,
) -> Vec<(usize, String)> {
    group_by_source(edits, sources.len())
        .into_iter()
        .map(|(index, edits)| {
            let source = &sources[index];
            let text = edit_text(&source.normalize_text(), 0, &edits);
            (index, source.restore_line_endings(text))
        })
        .collect()
}

/// Returns the index and the diff of each source that `fix` changes. If more than `max_line_count`
/// lines of a source change, its diff shows only the first few.
pub fn preview(sources: &[Arc<Source>], fix: &Fix, max_line_count: usize) -> Vec<(usize, String)> {
    group_by_source(&fix.edits, sources.len())
        .into_iter()
        .map(|(index, edits)| {
            (
                index,
                preview_source(&sources[index], &edits, max_line_count),
            )
        })
        .collect()
}

/// Returns what [`apply_edits`] does to one source, without reading the lines that stay the same.
/// `lines` are those of its normalized text, with their line endings. `edits` must be sorted.
pub fn list_line_replacements(lines: &[String], edits: &[&Edit]) -> Vec<LineReplacement> {
    let runs = edits.chunk_by(|edit, next| next.span.line <= edit.span.line + 1);
    runs.map(|edits| {
        // The line before the edited ones can lose its continuation backslash.
        let skipped_line_count = edits[0].span.line.saturating_sub(2).min(lines.len());
        let last_line = edits[edits.len() - 1].span.line.min(lines.len());
        let old_text = lines[skipped_line_count..last_line].concat();
        LineReplacement {
            first_line: skipped_line_count + 1,
            new_text: edit_text(&old_text, skipped_line_count, edits),
            old_text,
        }
    })
    .collect()
}

/// Sorts the edits of each source by location, and drops those of an unknown source.
pub fn group_by_source<'a>(
    edits: impl IntoIterator<Item = &'a Edit>,
    source_count: usize,
) -> BTreeMap<usize, Vec<&'a Edit>> {
    let mut edits_by_source: BTreeMap<usize, Vec<&Edit>> = BTreeMap::new();
    for edit in edits
        .into_iter()
        .filter(|edit| edit.span.source_index < source_count)
    {
        edits_by_source
            .entry(edit.span.source_index)
            .or_default()
            .push(edit);
    }
    for edits in edits_by_source.values_mut() {
        edits.sort_by_key(|edit| edit.span);
    }
    edits_by_source
}

/// `edits` must be sorted and not empty.
fn preview_source(source: &Source, edits: &[&Edit], max_line_count: usize) -> String {
    let mut line_numbers: Vec<usize> = edits.iter().map(|edit| edit.span.line).collect();
    line_numbers.dedup();
    let mut omitted_count = 0;
    if line_numbers.len() > max_line_count {
        omitted_count = line_numbers.len().saturating_sub(SAMPLE_LINE_COUNT);
        line_numbers.truncate(SAMPLE_LINE_COUNT);
    }
    let last_line = line_numbers[line_numbers.len() - 1];
    let shown_edits = &edits[..edits.partition_point(|edit| edit.span.line <= last_line)];

    let skipped_line_count = line_numbers[0].saturating_sub(EXCERPT_MARGIN_LINES + 1);
    let before: String = source
        .normalize_text()
        .split_inclusive('\n')
        .take(last_line + EXCERPT_MARGIN_LINES)
        .skip(skipped_line_count)
        .collect();
    let after = edit_text(&before, skipped_line_count, shown_edits);
    let mut diff = diff_excerpts(&before, &after, skipped_line_count);
    if omitted_count > 0 {
        diff += &format!("… and {}\n", format_count(omitted_count, "more line"));
    }
    diff
}

/// Applies the sorted `edits` to `text`, which starts after `skipped_line_count` lines.
fn edit_text(text: &str, skipped_line_count: usize, mut edits: &[&Edit]) -> String {
    let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let first_line_number = skipped_line_count + 1;
    let is_first_line_edited = edits
        .first()
        .is_some_and(|edit| edit.span.line == first_line_number);
    // An empty source has one empty line to edit.
    let text = if text.is_empty() && is_first_line_edited {
        line_ending
    } else {
        text
    };

    let mut output = String::with_capacity(text.len());
    for (number, line) in (first_line_number..).zip(text.split_inclusive('\n')) {
        let edit_count = edits
            .iter()
            .take_while(|edit| edit.span.line == number)
            .count();
        let (line_edits, later_edits) = edits.split_at(edit_count);
        edits = later_edits;
        if line_edits.is_empty() {
            output += line;
            continue;
        }
        let content = line.trim_end_matches(['\r', '\n']);
        if let Some(edited) = edit_line(content, line_edits, line_ending) {
            output += &edited;
            output += &line[content.len()..];
        } else if !has_line_continuation(content) {
            remove_final_continuation(&mut output);
        }
    }
    output
}

/// Removes the continuation backslash of the last line of `text`, if it has one.
fn remove_final_continuation(text: &mut String) {
    let content = text.strip_suffix('\n').unwrap_or(text);
    let line_start = content.rfind('\n').map_or(0, |offset| offset + 1);
    let (code, is_continued) = strip_comment_and_continuation(&content[line_start..]);
    if is_continued {
        let range = line_start + code.trim_end().len()..=line_start + code.len();
        text.replace_range(range, "");
    }
}

/// Applies `edits` to `line`, which has no line ending. Returns `None` if the line becomes blank.
fn edit_line(line: &str, edits: &[&Edit], line_ending: &str) -> Option<String> {
    let first_pair_offset = find_first_pair(line);
    let prefix = get_line_prefix(&line[..first_pair_offset]);
    let mut output = String::new();
    let mut offset = 0;
    let mut is_edited = false;
    for Edit { span, text } in edits {
        let start = span.start.clamp(offset, line.len());
        let end = span.end.clamp(offset, line.len());
        if line.get(start..end).is_none() {
            continue;
        }
        output += &line[offset..start];
        offset = end;
        // Removing a pair also removes the whitespace on one side of it.
        if text.is_empty() && output.len() > first_pair_offset {
            output.truncate(output.trim_end().len());
        } else if text.is_empty() {
            offset = line.len() - line[end..].trim_start().len();
        }
        let text = if line.is_empty() && !is_edited {
            text.trim_start_matches('\n')
        } else {
            text
        };
        if text.starts_with('\n') && start == line.len() && has_line_continuation(&output) {
            // Otherwise the inserted line would continue this one.
            remove_final_continuation(&mut output);
        }
        output += &text.replace('\n', &format!("{line_ending}{prefix}"));
        is_edited = true;
    }
    output += &line[offset..];

    let content = output.get(prefix.len()..).unwrap_or_default().trim();
    if is_edited && (content.is_empty() || content == "\\") {
        return None;
    }
    Some(output)
}

/// The offset of the first key in `line`, or 0 if it has no pair.
fn find_first_pair(line: &str) -> usize {
    match line.split_once('=') {
        Some((head, _)) => head
            .trim_end()
            .trim_end_matches(char::is_alphanumeric)
            .len(),
        None => 0,
    }
}

/// The indentation, mail quoting or node label in `before_first_pair`, which inserted lines repeat.
fn get_line_prefix(before_first_pair: &str) -> &str {
    if before_first_pair.contains('#') {
        return "";
    }
    before_first_pair.trim_start_matches('\u{feff}')
}
