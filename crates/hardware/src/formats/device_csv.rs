//! The CSV of `amd-smi --csv`, `rocm-smi --csv` and `xpu-smi discovery --dump`.

use gresmap_base::Line;

use super::csv::split_cells;
use super::device_fields::Property;
use super::fields::equals_any;
use crate::gpu::Vendor;
use crate::machine::Machine;

const AMD_INDEX_KEYS: [&str; 2] = ["gpu", "device"];
const AMD_KEYS: [&str; 5] = ["bdf", "gpu_bdf", "market_name", "PCI Bus", "Card Series"];
const INTEL_INDEX_KEY: &str = "Device ID";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Index,
    Property(Property),
    Unread,
}

/// A header, and the rows directly below it that have as many cells.
pub struct Table<'lines, 'a> {
    /// The index of the header among the section's lines.
    pub header_index: usize,
    pub columns: Vec<Column>,
    pub rows: &'lines [Line<'a>],
}

/// Returns the vendor whose tool prints `line` as a header above `next_line`.
pub fn detect_header(line: &str, next_line: &str) -> Option<Vendor> {
    if !line.contains([',', ';', '\t']) || line.contains([':', '|']) {
        return None;
    }
    let has_key = |keys: &[&str]| split_cells(line).any(|cell| equals_any(cell, keys));
    if has_key(&AMD_INDEX_KEYS) && has_key(&AMD_KEYS) {
        return Some(Vendor::Amd);
    }
    let names_intel_gpu = has_key(&["Device Name"]) && next_line.contains("Intel(R) ");
    (names_intel_gpu || has_key(&["PCI BDF Address"])).then_some(Vendor::Intel)
}

pub fn find_tables<'lines, 'a>(lines: &'lines [Line<'a>]) -> Vec<Table<'lines, 'a>> {
    let mut tables = Vec::new();
    let mut index = 0;
    while let [header, next_line, ..] = &lines[index..] {
        let header_index = index;
        index += 1;
        if detect_header(header.text, next_line.text).is_none() {
            continue;
        }
        let columns: Vec<Column> = split_cells(header.text).map(parse_column).collect();
        let row_count = lines[index..]
            .iter()
            .take_while(|line| split_cells(line.text).count() == columns.len())
            .take_while(|line| detect_header(line.text, "").is_none())
            .count();
        tables.push(Table {
            header_index,
            columns,
            rows: &lines[index..index + row_count],
        });
        index += row_count;
    }
    tables
}

/// Adds the GPUs of every table in `lines` to `machine`.
pub fn parse_tables(lines: &[Line], machine: &mut Machine) {
    for table in find_tables(lines) {
        for (row_index, row) in table.rows.iter().enumerate() {
            let cells = table.columns.iter().zip(split_cells(row.text));
            let cells: Vec<(&Column, &str)> = cells.collect();
            let gpu_index = match cells.iter().find(|(column, _)| **column == Column::Index) {
                Some((_, cell)) => parse_index(cell),
                None => Some(row_index),
            };
            let Some(gpu) = gpu_index.and_then(|index| machine.get_or_insert_gpu(index)) else {
                continue;
            };
            for (column, cell) in cells {
                if let Column::Property(property) = column {
                    property.apply_value(cell, gpu);
                }
            }
        }
    }
}

/// rocm-smi writes the index as `card0`.
pub fn parse_index(cell: &str) -> Option<usize> {
    cell.trim_start_matches("card").parse().ok()
}

fn parse_column(key: &str) -> Column {
    if equals_any(key, &AMD_INDEX_KEYS) || key == INTEL_INDEX_KEY {
        return Column::Index;
    }
    Property::from_key(key).map_or(Column::Unread, Column::Property)
}
