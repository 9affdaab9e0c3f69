//! Intel's `xpu-smi`: `discovery` as a table, as JSON and as CSV, `topology`, and the summary.

use gresmap_base::{IdSet, Line};
use itertools::Itertools;

use super::amd::parse_render_node;
use super::device_fields::{Property, split_member};
use super::error::{ErrorSink, ParseError};
use super::failure::parse_failure;
use super::{device_csv, table};
use crate::gpu::{ELLIPSIS, Vendor};
use crate::machine::Machine;

/// Only the table of `discovery -d` has this key.
pub const SINGLE_DEVICE_KEY: &str = "Device Type";

/// A line of the output, other than CSV.
pub enum Entry<'a> {
    /// The header of a table.
    TableHeader,
    /// The start of the JSON array of all devices.
    DeviceList,
    /// A row of a table. Only the first row of a device has its index.
    Row {
        index: Option<usize>,
        key: &'a str,
        value: &'a str,
    },
    JsonIndex(usize),
    JsonProperty(Property, &'a str),
    /// A tile's row of `topology -m`.
    MatrixRow {
        index: usize,
        cpu_list: &'a str,
    },
    SummaryRow(table::GpuRow<'a>),
}

pub fn matches_line(line: &str, next_line: &str) -> bool {
    match parse_entry(line) {
        Some(Entry::Row { key, value, .. }) => is_unique_field(key, value),
        Some(Entry::JsonProperty(..)) => {
            split_member(line).is_some_and(|(key, value)| is_unique_field(key, value))
        }
        Some(Entry::JsonIndex(_)) => next_line.contains("\"device_name\": \"Intel"),
        Some(_) => true,
        None => {
            is_matrix_header(line)
                || device_csv::detect_header(line, next_line) == Some(Vendor::Intel)
        }
    }
}

pub fn is_first_line(line: &str) -> bool {
    matches!(
        parse_entry(line.trim()),
        Some(Entry::TableHeader | Entry::DeviceList)
    )
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    let mut parser = Parser::default();
    for line in lines {
        if let Some(entry) = parse_entry(line.text.trim()) {
            parser.apply_entry(entry, machine);
        } else if let Some(render_node) = parse_render_node(line.text.trim()) {
            machine.render_nodes.push(render_node);
        }
    }
    device_csv::parse_tables(lines, machine);
    for gpu in &mut machine.gpus {
        gpu.vendor = Vendor::Intel;
    }
    if machine.gpus.is_empty() {
        if !lines.iter().any(|line| parse_failure(line.text).is_some())
            && let Some(line) = lines
                .iter()
                .find(|line| line.text.contains(char::is_alphanumeric))
        {
            errors.report(line, ParseError::EmptyGpuTable);
        }
    } else if parser.has_device_form && !parser.has_full_list {
        machine.has_partial_gpu_list = true;
    } else {
        machine.add_reported_gpu_count("xpu-smi's output", machine.gpus.len());
    }
}

#[derive(Default)]
struct Parser {
    current_index: Option<usize>,
    /// A line is one that only the output for a single device has.
    has_device_form: bool,
    /// A line is one that only a list of all devices has.
    has_full_list: bool,
}

impl Parser {
    fn apply_entry(&mut self, entry: Entry, machine: &mut Machine) {
        match entry {
            Entry::TableHeader => self.current_index = None,
            Entry::DeviceList => self.has_full_list = true,
            Entry::Row { index, key, value } => {
                self.current_index = index.or(self.current_index);
                let property = Property::from_key(key);
                self.has_device_form |=
                    key == SINGLE_DEVICE_KEY || property == Some(Property::CpuList);
                if let Some(property) = property {
                    self.apply_property(property, value, machine);
                }
            }
            Entry::JsonIndex(index) => {
                self.has_device_form = true;
                self.current_index = Some(index);
            }
            Entry::JsonProperty(property, value) => self.apply_property(property, value, machine),
            Entry::MatrixRow { index, cpu_list } => {
                self.has_full_list = true;
                if let Some(gpu) = machine.get_or_insert_gpu(index) {
                    gpu.cpu_affinity = IdSet::parse(cpu_list);
                }
            }
            Entry::SummaryRow(row) => {
                if let Some(gpu) = machine.get_or_insert_gpu(row.index) {
                    // The summary cuts names without marking them.
                    let name = row.name.trim_end_matches(ELLIPSIS);
                    gpu.name.get_or_insert_with(|| format!("{name}{ELLIPSIS}"));
                    gpu.bus_id = Some(row.address.to_ascii_uppercase());
                }
            }
        }
    }

    fn apply_property(&self, property: Property, value: &str, machine: &mut Machine) {
        if property.accepts_value(value)
            && let Some(index) = self.current_index
            && let Some(gpu) = machine.get_or_insert_gpu(index)
        {
            property.apply_value(value, gpu);
        }
    }
}

/// `line` is trimmed.
pub fn parse_entry(line: &str) -> Option<Entry<'_>> {
    if let Some(cells) = line.strip_prefix('|') {
        return match table::parse_gpu_row(line) {
            Some(row) => row
                .name
                .starts_with("Intel")
                .then_some(Entry::SummaryRow(row)),
            None => parse_table_row(cells),
        };
    }
    if !line.starts_with('"') {
        return parse_matrix_row(line);
    }
    match split_member(line)? {
        ("device_list", "[") => Some(Entry::DeviceList),
        ("device_id", index) => Some(Entry::JsonIndex(index.parse().ok()?)),
        (key, value) => Some(Entry::JsonProperty(Property::from_key(key)?, value)),
    }
}

fn parse_table_row(cells: &str) -> Option<Entry<'_>> {
    let (label, field, _) = cells.split('|').map(str::trim).collect_tuple()?;
    if label == "Device ID" && matches!(field, "Device Information" | "Topology Information") {
        return Some(Entry::TableHeader);
    }
    let index = match label {
        "" => None,
        digits => Some(digits.parse().ok()?),
    };
    let (key, value) = split_member(field)?;
    Some(Entry::Row { index, key, value })
}

/// Parses a row such as `GPU 0/1  MDF  S  0-23,48-71`, whose cells may end in `|`.
fn parse_matrix_row(line: &str) -> Option<Entry<'_>> {
    let (index, rest) = line.strip_prefix("GPU ")?.split_once('/')?;
    let mut words = rest.split([' ', '\t', '|']).filter(|word| !word.is_empty());
    let last_word = words.next_back()?;
    if !words.any(|word| word == "S") {
        return None;
    }
    Some(Entry::MatrixRow {
        index: index.parse().ok()?,
        cpu_list: last_word,
    })
}

fn is_matrix_header(line: &str) -> bool {
    line.starts_with("GPU 0/0") && line.ends_with("CPU Affinity")
}

fn is_unique_field(key: &str, value: &str) -> bool {
    match key {
        "Device Name" | "device_name" => value.starts_with("Intel"),
        _ => matches!(
            key,
            "PCI BDF Address" | "pci_bdf_address" | "Local CPU List"
        ),
    }
}
