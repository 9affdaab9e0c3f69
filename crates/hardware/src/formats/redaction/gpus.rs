//! Redacts the outputs that list GPUs.

use gresmap_base::Line;
use itertools::Itertools;

use super::lines::{PLACEHOLDER, RedactedLines, get_indent, map_lines};
use crate::formats::failure::is_failed_value;
use crate::formats::fields::{equals_any, split_field, starts_with_any};
use crate::formats::gpu_names::{has_nvidia_brand, is_nvidia_name};
use crate::formats::query::QueryKey;
use crate::formats::{csv, listing, mig_minors, query, table, xml};
use crate::nvlink_domain::parse_cluster_uuid;
use crate::pci_address::is_pci_address;

pub fn redact_query_line(line: &str, number_cluster: &dyn Fn(u128) -> usize) -> Option<String> {
    if line.contains(query::TITLE) {
        return Some(format!("=============={}==============", query::TITLE));
    }
    if query::parse_gpu_header(line).is_some() {
        return Some(line.to_owned());
    }
    let (name, value) = split_field(line)?;
    let value = redact_query_value(QueryKey::parse(name)?, value, number_cluster);
    Some(format!("{}{name} : {value}", get_indent(line)))
}

fn redact_query_value(
    key: QueryKey,
    value: &str,
    number_cluster: &dyn Fn(u128) -> usize,
) -> String {
    match key {
        QueryKey::Uuid if !is_failed_value(value) => PLACEHOLDER.to_owned(),
        QueryKey::ClusterUuid => {
            let number = parse_cluster_uuid(value).map_or(0, number_cluster);
            format!("00000000-0000-0000-0000-{number:012x}")
        }
        QueryKey::CliqueId if value.parse::<u32>().is_err() => PLACEHOLDER.to_owned(),
        _ => value.to_owned(),
    }
}

pub fn redact_xml_line(line: &str, number_cluster: &dyn Fn(u128) -> usize) -> Option<String> {
    let mut elements = String::new();
    let mut fragments = line.split('<').skip(1).peekable();
    while let Some(fragment) = fragments.next()
        && let Some((tag, content)) = fragment.split_once('>')
    {
        if let Some(key) = QueryKey::parse(tag.trim_start_matches("pci_")) {
            elements += &format!(
                "<{tag}>{}",
                redact_query_value(key, content.trim(), number_cluster)
            );
            if fragments.peek().is_some() {
                elements += &format!("</{tag}>");
            }
        } else if tag.starts_with("?xml") || xml::matches_line(&format!("<{tag}>"), "") {
            elements += &format!("<{tag}>");
        }
    }
    (!elements.is_empty()).then(|| format!("{}{elements}", get_indent(line)))
}

pub fn redact_table_line(line: &str) -> Option<String> {
    let cell_count = if table::parse_gpu_row(line).is_some() {
        2
    } else if table::parse_mig_row(line).is_some()
        || starts_with_any(line.trim(), &[table::TITLE_PREFIX])
    {
        1
    } else {
        return None;
    };
    let cells = line.split('|').skip(1).take(cell_count).join("|");
    Some(format!("|{cells}|"))
}

pub fn redact_csv(lines: &[Line]) -> RedactedLines {
    let first_line = lines
        .iter()
        .find(|line| csv::matches_line(line.text.trim()));
    let mut delimiter = first_line.map_or(',', |line| csv::detect_delimiter(line.text));
    let mut keys: Vec<String> = Vec::new();
    map_lines(lines, |line| {
        if csv::is_header(line) {
            keys = csv::split_cells(line).map(str::to_owned).collect();
            delimiter = csv::detect_delimiter(line);
            return Some(line.to_owned());
        }
        if !csv::is_data_row(line, delimiter) {
            return None;
        }
        let mut cells = csv::split_cells(line).enumerate().map(|(column, cell)| {
            let is_read_column = keys
                .get(column)
                .is_some_and(|key| csv::is_known_key(key) && !equals_any(key, csv::UUID_KEYS));
            let is_read = (is_read_column && csv::split_cells(line).count() == keys.len())
                || has_nvidia_brand(cell)
                || is_pci_address(cell)
                || is_failed_value(cell);
            if is_read { cell } else { PLACEHOLDER }
        });
        Some(cells.join(&format!("{delimiter} ")))
    })
}

pub fn redact_listing_line(line: &str) -> Option<String> {
    let (key, value) = split_field(line)?;
    if !listing::matches_line(line, key) {
        return None;
    }
    let (name, uuid) = value.split_once("(UUID:").unwrap_or((value, ""));
    let mut text = format!("{}{key}: {}", get_indent(line), name.trim());
    // Drivers before 470 end the UUID of a MIG device with its instance ids.
    if let Some((_, gpu_instance, compute_instance)) = uuid.split('/').collect_tuple() {
        text += &format!("(UUID: MIG-GPU-{PLACEHOLDER}/{gpu_instance}/{compute_instance}");
    } else if !uuid.is_empty() && starts_with_any(key, &["GPU"]) && !is_nvidia_name(name.trim()) {
        text += &format!(" (UUID: {PLACEHOLDER})");
    }
    Some(text)
}

/// Keeps the first line, and the entries that differ from the default table.
pub fn redact_mig_minors(lines: &[Line]) -> RedactedLines {
    let mut is_first = true;
    map_lines(lines, |line| {
        if !mig_minors::matches_line(line.trim()) {
            return None;
        }
        let is_override = mig_minors::parse_entry(line)
            .is_some_and(|entry| entry.capability.default_minor() != u64::from(entry.minor));
        (std::mem::take(&mut is_first) || is_override).then(|| line.to_owned())
    })
}
