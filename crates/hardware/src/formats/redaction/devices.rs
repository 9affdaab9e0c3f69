//! Redacts the outputs of AMD's and Intel's tools.

use gresmap_base::{Line, strip_prefix_ignore_case};
use itertools::Itertools;

use super::lines::{PLACEHOLDER, RedactedLines, map_lines};
use crate::formats::amd;
use crate::formats::amd_tables::{self, TableRow};
use crate::formats::csv::split_cells;
use crate::formats::device_csv::{self, Column};
use crate::formats::device_fields::{Property, split_member};
use crate::formats::fields::split_field;
use crate::formats::intel::{self, Entry};

pub fn redact_amd(lines: &[Line]) -> RedactedLines {
    redact_csv_tables(lines, map_lines(lines, redact_amd_line))
}

pub fn redact_intel(lines: &[Line]) -> RedactedLines {
    redact_csv_tables(lines, map_lines(lines, redact_intel_line))
}

/// Adds the CSV tables of `lines` to `redacted`, without their unread cells.
fn redact_csv_tables(lines: &[Line], mut redacted: RedactedLines) -> RedactedLines {
    for table in device_csv::find_tables(lines) {
        let format_row = |line: &Line, is_read: fn(Column, &str) -> bool| {
            let mut cells =
                table
                    .columns
                    .iter()
                    .zip(split_cells(line.text))
                    .map(|(&column, cell)| {
                        if is_read(column, cell) {
                            cell
                        } else {
                            PLACEHOLDER
                        }
                    });
            Some(cells.join(","))
        };
        let header_index = table.header_index;
        redacted[header_index] =
            format_row(&lines[header_index], |column, _| column != Column::Unread);
        for (replacement, row) in redacted[header_index + 1..].iter_mut().zip(table.rows) {
            *replacement = format_row(row, is_read_cell);
        }
    }
    redacted
}

fn is_read_cell(column: Column, cell: &str) -> bool {
    match column {
        Column::Index => device_csv::parse_index(cell).is_some(),
        Column::Property(property) => property.accepts_value(cell),
        Column::Unread => false,
    }
}

fn is_read_field(key: &str, value: &str) -> bool {
    Property::from_key(key).is_some_and(|property| property.accepts_value(value))
}

/// `ls -l` prints the owner before the link.
fn redact_device_link(text: &str) -> Option<String> {
    if !amd::is_device_link(text) {
        return None;
    }
    Some(text[text.find("pci-")?..].to_owned())
}

fn redact_intel_line(line: &str) -> Option<String> {
    let text = line.trim();
    let Some(entry) = intel::parse_entry(text) else {
        return redact_device_link(text);
    };
    match entry {
        Entry::TableHeader | Entry::DeviceList | Entry::JsonIndex(_) => Some(text.to_owned()),
        Entry::Row { key, value, .. } if is_read_field(key, value) => Some(text.to_owned()),
        Entry::Row { index, key, .. } => {
            let is_read_key = key == intel::SINGLE_DEVICE_KEY;
            let key = if is_read_key { key } else { PLACEHOLDER };
            let label = index.map_or_default(|index| index.to_string());
            (is_read_key || index.is_some()).then(|| format!("| {label} | {key}: {PLACEHOLDER} |"))
        }
        Entry::JsonProperty(property, value) => {
            property.accepts_value(value).then(|| text.to_owned())
        }
        Entry::MatrixRow { index, cpu_list } => {
            let is_read = Property::CpuList.accepts_value(cpu_list);
            let cpu_list = if is_read { cpu_list } else { PLACEHOLDER };
            Some(format!("GPU {index}/0 S {cpu_list}"))
        }
        Entry::SummaryRow(row) => Some(format!("| {} {} | {} |", row.index, row.name, row.address)),
    }
}

fn redact_amd_line(line: &str) -> Option<String> {
    let text = line.trim();
    if let Some(row) = amd_tables::parse_row(text) {
        return Some(match row {
            TableRow::Summary { index } => format!("GPU[{index}] : {PLACEHOLDER}"),
            TableRow::Device { address, name } => format!("| {address} {name} | |"),
            TableRow::Index(index) => format!("| {index} | |"),
        });
    }
    if text.starts_with("| AMD-SMI ") {
        return Some(format!("| AMD-SMI {PLACEHOLDER} |"));
    }
    if let Some(link) = redact_device_link(text) {
        return Some(link);
    }
    if amd::parse_link_row(text).is_some()
        || amd::is_title(text)
        || amd::parse_block_header(text).is_some()
    {
        return Some(line.to_owned());
    }
    let (label, rest) = split_member(text)?;
    let has_gpu_label = amd::parse_gpu_label(label).is_some();
    let (key, value) = match split_field(rest) {
        Some(field) if has_gpu_label => field,
        _ => (label, rest),
    };
    if is_read_field(key, value) {
        return Some(line.to_owned());
    }
    if has_gpu_label {
        // The label alone adds the GPU.
        let topology = strip_prefix_ignore_case(rest, "(Topology)").map_or("", |_| "(Topology) ");
        return Some(format!("{label} : {topology}{PLACEHOLDER}"));
    }
    amd::starts_block(text).then(|| format!("    {}:", PLACEHOLDER.to_ascii_uppercase()))
}
