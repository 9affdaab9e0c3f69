//! The text edits that change one line of configuration.

use gresmap_base::{Edit, TokenSpan};
use gresmap_slurm::syntax::{Entry, KeyValue, quote_value};
use itertools::Itertools;

use super::plan::Assignment;

/// The nodes of a line that only some of them need changed.
pub(super) struct LineSplit {
    pub changed_hostlist: String,
    pub unchanged_hostlist: String,
}

/// Restricts `entry` to the nodes of `hostlist`.
pub(crate) fn set_node_name(entry: &Entry, hostlist: &str) -> Edit<TokenSpan> {
    let first_pair = entry.first_pair();
    let text = format!("NodeName={}", quote_value(hostlist));
    if first_pair.has_key("NodeName") {
        return Edit {
            span: first_pair.span,
            text,
        };
    }
    Edit {
        span: first_pair.span.collapse_to_start(),
        text: format!("{text} "),
    }
}

/// Keeps `entry` for the unchanged nodes, and adds a copy for the changed nodes with each of
/// `variants` applied.
pub(super) fn split_entry(
    entry: &Entry,
    variants: &[Vec<Assignment>],
    split: &LineSplit,
) -> Vec<Edit<TokenSpan>> {
    let mut edits = vec![set_node_name(entry, &split.unchanged_hostlist)];
    for variant in variants {
        let node_name = format!("NodeName={}", quote_value(&split.changed_hostlist));
        let pairs = entry
            .explicit_pairs()
            .iter()
            .filter(|pair| !pair.has_key("NodeName"));
        let line = std::iter::once(node_name)
            .chain(format_pairs(pairs, entry, variant))
            .join(" ");
        edits.push(insert_line_below(entry, &line));
    }
    edits
}

/// Replaces `entry` with a copy for each of `variants`, with that variant applied.
pub(super) fn rewrite_entry(entry: &Entry, variants: &[Vec<Assignment>]) -> Vec<Edit<TokenSpan>> {
    // The variant that changes the files least is edited in place, so it keeps the line's comment.
    let count_file_changes = |variant: &Vec<Assignment>| {
        variant
            .iter()
            .filter(|assignment| assignment.key.contains("File"))
            .count()
    };
    let Some(in_place_index) = variants.iter().map(count_file_changes).position_min() else {
        let remove_pair = |pair: &KeyValue| Edit {
            span: pair.span,
            text: String::new(),
        };
        return entry.explicit_pairs().iter().map(remove_pair).collect();
    };
    let format_line =
        |variant| format_pairs(entry.explicit_pairs().iter(), entry, variant).join(" ");

    let mut edits = Vec::new();
    for variant in &variants[..in_place_index] {
        edits.push(Edit {
            span: entry.first_pair().span.collapse_to_start(),
            text: format!("{}\n", format_line(variant)),
        });
    }
    edits.extend(edit_in_place(entry, &variants[in_place_index]));
    for variant in &variants[in_place_index + 1..] {
        edits.push(insert_line_below(entry, &format_line(variant)));
    }
    edits
}

fn insert_line_below(entry: &Entry, line: &str) -> Edit<TokenSpan> {
    Edit {
        span: entry.end_span().line_end(),
        text: format!("\n{line}"),
    }
}

fn edit_in_place(entry: &Entry, assignments: &[Assignment]) -> Vec<Edit<TokenSpan>> {
    let mut edits = Vec::new();
    for assignment in assignments {
        for pair in entry
            .explicit_pairs()
            .iter()
            .filter(|pair| pair.has_key(assignment.key))
        {
            edits.push(Edit {
                span: pair.span,
                text: apply_assignment(pair, assignment).unwrap_or_default(),
            });
        }
    }
    for text in format_added_pairs(entry, assignments) {
        edits.push(Edit {
            span: entry.end_span(),
            text: format!(" {text}"),
        });
    }
    edits
}

/// The text of each of `pairs` with `assignments` applied, then that of the pairs they add to
/// `entry`.
fn format_pairs<'a>(
    pairs: impl Iterator<Item = &'a KeyValue>,
    entry: &Entry,
    assignments: &[Assignment],
) -> Vec<String> {
    let mut texts = Vec::new();
    for pair in pairs {
        match assignments
            .iter()
            .find(|assignment| pair.has_key(assignment.key))
        {
            Some(assignment) => texts.extend(apply_assignment(pair, assignment)),
            None => texts.push(pair.to_string()),
        }
    }
    texts.extend(format_added_pairs(entry, assignments));
    texts
}

/// Returns `None` if `assignment` removes the pair.
fn apply_assignment(pair: &KeyValue, assignment: &Assignment) -> Option<String> {
    Some(pair.format_with_value(assignment.value.as_ref()?))
}

/// The pairs for the assigned keys that `entry` does not have explicitly.
fn format_added_pairs(entry: &Entry, assignments: &[Assignment]) -> Vec<String> {
    let mut texts = Vec::new();
    for Assignment { key, value } in assignments {
        if let Some(value) = value
            && !entry.has_explicit_key(key)
        {
            texts.push(format!("{key}={}", quote_value(value)));
        }
    }
    texts
}
