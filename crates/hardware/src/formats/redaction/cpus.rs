//! Redacts the outputs that describe CPUs.

use gresmap_base::Line;
use itertools::Itertools;

use super::lines::{PLACEHOLDER, RedactedLines, get_indent, map_lines};
use crate::formats::fields::{equals_any, is_id_list_char, split_field};
use crate::formats::{lscpu, lscpu_table, lstopo, numactl};

/// The keys of lscpu that are read, but do not identify the format.
const SHARED_LSCPU_KEYS: [&str; 4] = ["cluster(s)", "core(s) per cluster", "l3", "l3 cache"];
const LSTOPO_TYPES: [&str; 7] = [
    "Package", "Socket", "L3", "L3Cache", "Core", "NUMANode", "PU",
];

/// Applies `redact_line`, and keeps the wrapped rest of the CPU list on a line that it keeps.
pub fn redact_wrapped_fields(
    lines: &[Line],
    redact_line: fn(&str) -> Option<String>,
) -> RedactedLines {
    let mut is_previous_kept = false;
    map_lines(lines, |line| {
        let text = line.trim();
        let is_id_list = !text.is_empty() && text.chars().all(|c| is_id_list_char(c) || c == ' ');
        let redacted = if is_id_list && is_previous_kept {
            Some(line.to_owned())
        } else {
            redact_line(line)
        };
        is_previous_kept = redacted.is_some();
        redacted
    })
}

pub fn redact_lscpu_line(line: &str) -> Option<String> {
    let text = lscpu::split_fields(line)
        .filter(|(key, _)| lscpu::matches_line(key) || equals_any(key, &SHARED_LSCPU_KEYS))
        .map(|(key, value)| format!("{key}: {value}"))
        .join("  ");
    (!text.is_empty()).then_some(text)
}

pub fn redact_numactl_line(line: &str) -> Option<String> {
    let (key, _) = split_field(line)?;
    numactl::matches_line(line, key).then(|| line.to_owned())
}

pub fn redact_lscpu_table_line(line: &str) -> Option<String> {
    let text = line.trim();
    if !lscpu_table::is_row(text) {
        return lscpu_table::matches_line(text).then(|| line.to_owned());
    }
    let is_cell = |word: &str| word.split(':').all(lscpu_table::is_value);
    let mut words = text
        .split(' ')
        .map(|word| if is_cell(word) { word } else { PLACEHOLDER });
    Some(words.join(" "))
}

/// The verbose output has the host name and serial numbers among an object's attributes.
pub fn redact_lstopo_line(line: &str) -> Option<String> {
    let text = line
        .trim()
        .split(" + ")
        .filter_map(redact_lstopo_object)
        .join(" + ");
    (!text.is_empty()).then(|| format!("{}{text}", get_indent(line)))
}

fn redact_lstopo_object(object: &str) -> Option<String> {
    if object.starts_with("Machine (") {
        return Some(format!("Machine ({PLACEHOLDER})"));
    }
    let object_type = object.split(' ').next()?;
    let logical_index = lstopo::parse_index(object, lstopo::LOGICAL_INDEX_MARKER)?;
    if !LSTOPO_TYPES.contains(&object_type) {
        return None;
    }
    let mut text = format!("{object_type} L#{logical_index}");
    if let Some(os_index) = lstopo::parse_index(object, lstopo::OS_INDEX_MARKER) {
        let end = if object.contains(')') { ")" } else { "" };
        text += &format!(" (P#{os_index}{end}");
    }
    Some(text)
}
