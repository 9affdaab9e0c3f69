//! `nvidia-smi --query-gpu=... --format=csv`, with or without its header.
//!
//! Each line is split at every comma, or at the semicolons or tabs that a spreadsheet writes.
//! nvidia-smi quotes nothing, and with a CSV parser one stray
//! quote in a paste would consume the rows after it.

use gresmap_base::Line;
use rustc_hash::FxHashSet;

use super::error::{ErrorSink, ParseError};
use super::failure::{is_failed_value, record_unreachable_gpu};
use super::fields::{equals_any, reject_placeholder};
use super::gpu_names::has_nvidia_brand;
use super::query::parse_minor_number;
use crate::gpu::parse_gpu_uuid;
use crate::machine::Machine;
use crate::pci_address::is_pci_address;

const DELIMITERS: [char; 3] = [',', ';', '\t'];
const INDEX_KEYS: &[&str] = &["index"];
const NAME_KEYS: &[&str] = &["name", "gpu_name"];
const ADDRESS_KEYS: &[&str] = &["pci.bus_id", "gpu_bus_id"];
const MINOR_KEYS: &[&str] = &["minor_number"];
pub const UUID_KEYS: &[&str] = &["uuid"];
/// Columns of nvidia-smi's other reports, whose rows are processes, pages or clocks.
const OTHER_REPORT_KEYS: &[&str] = &[
    "pid",
    "process_name",
    "retired_pages.address",
    "retired_pages.cause",
    "retired_pages.timestamp",
    "used_gpu_memory [MiB]",
    "used_memory [MiB]",
    "graphics [MHz]",
];
/// nvidia-smi pads the domain of a PCI address to eight digits, and other tools to four.
const NVIDIA_ADDRESS_LENGTH: usize = "00000000:3B:00.0".len();
/// Prose can name a GPU after a comma too, but a row has only short values.
const MAX_WORDS_PER_CELL: usize = 7;

/// The cells of the header, which are none if the output has no header.
struct Header<'a>(Vec<&'a str>);

/// The values in one row.
struct Record<'a> {
    index: Option<usize>,
    name: Option<&'a str>,
    address: Option<&'a str>,
    minor: Option<&'a str>,
}

pub fn matches_line(line: &str) -> bool {
    line.contains(DELIMITERS)
        && !line.contains(['=', '#', '|'])
        && !line.contains(": ")
        && !line.ends_with('.')
        && (is_header(line) || is_gpu_row(line) || is_other_report_header(line))
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    // A spreadsheet adds a title above the header.
    let start = lines.iter().position(|line| is_header(line.text));
    let mut headers = FxHashSet::default();
    for table in lines[start.unwrap_or(0)..].chunk_by(|_, next| !is_header(next.text)) {
        // `--loop` may repeat the header. A different one starts another query of the same GPUs.
        if headers.insert(table[0].text) {
            parse_table(table, machine, errors);
        }
    }
}

fn parse_table(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    let Some(first_line) = lines
        .iter()
        .find(|line| matches_line(line.text.trim()) || is_header(line.text))
    else {
        return;
    };
    let delimiter = detect_delimiter(first_line.text);
    let column_count = split_cells(first_line.text).count();
    let mut header = Header(Vec::new());
    if is_header(first_line.text) {
        header.0.extend(split_cells(first_line.text));
    }

    let mut gpu_count = 0;
    for line in lines
        .iter()
        .filter(|line| is_data_row(line.text, delimiter))
    {
        let cells: Vec<&str> = split_cells(line.text).collect();
        if cells.len() != column_count {
            errors.report(line, ParseError::CellCountMismatch);
            continue;
        }
        let record = header.parse_record(&cells);
        // `--loop` lists the same GPUs repeatedly.
        if gpu_count > 0 && (has_first_gpu_address(&record, machine) || record.index == Some(0)) {
            break;
        }
        let Some(gpu) = machine.get_or_insert_gpu(record.index.unwrap_or(gpu_count)) else {
            errors.report(line, ParseError::TooManyDevices);
            return;
        };
        if let Some(name) = record.name {
            gpu.name = Some(name.to_owned());
        }
        if let Some(address) = record.address.filter(|address| is_pci_address(address)) {
            gpu.bus_id = Some(address.to_ascii_uppercase());
        }
        gpu.minor = record.minor.and_then(parse_minor_number).or(gpu.minor);
        if let Some(uuid) = cells.iter().copied().find_map(parse_gpu_uuid) {
            gpu.uuid = Some(uuid);
        }
        // A metric can fail on a GPU that works, so only a row without a name counts.
        if gpu.name.is_none() && cells.iter().any(|cell| is_failed_value(cell)) {
            let address = gpu.bus_id.clone();
            record_unreachable_gpu(machine, address);
        }
        gpu_count += 1;
    }
    if gpu_count > 0 {
        machine.add_reported_gpu_count("nvidia-smi's CSV", gpu_count);
    }
}

impl Header<'_> {
    /// A name or an address is also recognised without its column. A number is not, because it
    /// could be either the index or the minor number.
    fn parse_record<'a>(&self, cells: &[&'a str]) -> Record<'a> {
        Record {
            index: self
                .find_value(cells, INDEX_KEYS)
                .and_then(|index| index.parse().ok()),
            name: self
                .find_value(cells, NAME_KEYS)
                .or_else(|| cells.iter().copied().find(|cell| has_nvidia_brand(cell))),
            address: self
                .find_value(cells, ADDRESS_KEYS)
                .or_else(|| cells.iter().copied().find(|cell| is_pci_address(cell))),
            minor: self.find_value(cells, MINOR_KEYS),
        }
    }

    /// Returns the cell in the first column that has one of `keys`.
    fn find_value<'a>(&self, cells: &[&'a str], keys: &[&str]) -> Option<&'a str> {
        let column = self.0.iter().position(|key| equals_any(key, keys))?;
        reject_placeholder(cells.get(column)?)
    }
}

fn has_first_gpu_address(record: &Record, machine: &Machine) -> bool {
    let first_address = machine.gpus.first().and_then(|gpu| gpu.bus_id.as_deref());
    match (record.address, first_address) {
        (Some(address), Some(first_address)) => address.eq_ignore_ascii_case(first_address),
        _ => false,
    }
}

/// With semicolons or tabs, a comma may be a decimal mark. A tab beside a comma is only padding.
pub fn detect_delimiter(line: &str) -> char {
    if line.contains(';') {
        ';'
    } else if line.trim().contains('\t') && !line.contains(",\t") && !line.contains(", ") {
        '\t'
    } else {
        ','
    }
}

/// Whether `line` is the header of a CSV report that has no row for each GPU.
pub fn is_other_report_header(line: &str) -> bool {
    split_cells(line).any(|cell| OTHER_REPORT_KEYS.contains(&cell))
        && split_cells(line).all(|cell| cell.ends_with(']') || !cell.contains(' '))
}

pub fn split_cells(line: &str) -> impl Iterator<Item = &str> {
    line.split(detect_delimiter(line))
        .map(|cell| cell.trim().trim_matches('"').trim())
}

/// Whether `line` is the header of `--query-gpu`. It has two known keys, or one beside a key with a unit, such as `memory.total [MiB]`.
pub fn is_header(line: &str) -> bool {
    match split_cells(line).filter(|cell| is_known_key(cell)).count() {
        0 => false,
        1 => split_cells(line).any(|cell| cell.contains('.') && cell.ends_with(']')),
        _ => true,
    }
}

pub fn is_known_key(cell: &str) -> bool {
    [INDEX_KEYS, NAME_KEYS, ADDRESS_KEYS, MINOR_KEYS, UUID_KEYS]
        .iter()
        .any(|keys| equals_any(cell, keys))
}

fn is_gpu_row(line: &str) -> bool {
    // Other tables have addresses between tabs, and prose has names after semicolons.
    let is_number = |cell: &str| cell.starts_with(|c: char| c.is_ascii_digit());
    if detect_delimiter(line) != ','
        && !(split_cells(line).any(has_nvidia_brand) && split_cells(line).any(is_number))
    {
        return false;
    }
    split_cells(line).all(|cell| cell.split(' ').count() <= MAX_WORDS_PER_CELL)
        && split_cells(line).any(|cell| {
            has_nvidia_brand(cell) || (is_pci_address(cell) && cell.len() == NVIDIA_ADDRESS_LENGTH)
        })
}

/// Excludes headers, and the rows of bare commas that a spreadsheet adds.
pub fn is_data_row(line: &str, delimiter: char) -> bool {
    line.contains(delimiter) && line.contains(char::is_alphanumeric) && !is_header(line)
}
