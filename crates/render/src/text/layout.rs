//! Tables, lists and escaping for plain text.

use itertools::Itertools;

/// Cells are padded to at most this many characters. Longer cells are not truncated.
const MAX_COLUMN_WIDTH: usize = 200;

/// Replaces each control character but `\n` with a space, so that pasted text cannot send escape
/// sequences to the terminal.
pub fn replace_control_characters(text: &str) -> String {
    text.replace(
        |character: char| character.is_control() && character != '\n',
        " ",
    )
}

/// Turns every line of `text` into a comment, so that it can follow gres.conf in one file.
pub fn comment_out(text: &str) -> String {
    let mut output = String::new();
    for line in text.lines() {
        if !line.starts_with("# ") {
            output.push_str("#   ");
        }
        output.push_str(line);
        output.push('\n');
    }
    output
}

/// Formats an indented table with aligned columns. The result is empty if `rows` is empty.
pub fn format_table(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: Vec<Vec<String>> = rows.collect();
    if rows.is_empty() {
        return String::new();
    }
    let mut widths: Vec<usize> = headings
        .iter()
        .map(|heading| heading.chars().count())
        .collect();
    for row in &rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().max(*width).min(MAX_COLUMN_WIDTH);
        }
    }
    let mut table = format_row(headings, &widths);
    table.extend(rows.iter().map(|row| format_row(row, &widths)));
    table
}

fn format_row(cells: &[impl AsRef<str>], widths: &[usize]) -> String {
    let line: String = cells
        .iter()
        .zip(widths)
        .map(|(cell, width)| format!("  {:width$}", cell.as_ref()))
        .collect();
    format!("{}\n", line.trim_end())
}

/// Formats a table cell, with `-` for a missing value.
pub(super) fn format_cell(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".into(), |value| value.to_string())
}

pub(crate) fn format_bullet_list(heading: &str, items: &[String]) -> String {
    let lines = items.iter().map(|item| format!("  - {item}\n")).join("");
    format!("{heading}:\n{lines}")
}

pub(super) fn format_numbered_list(items: &[String]) -> String {
    (1..)
        .zip(items)
        .map(|(number, item)| format!("{number}. {item}\n"))
        .collect()
}
