//! AMD's tools: the link tables of `rocm-smi --showtopo` and `amd-smi topology`, their lines about
//! single GPUs, and the render nodes in /dev/dri/by-path.

use gresmap_base::{Line, strip_prefix_ignore_case};

use super::amd_tables::{self, TableRow};
use super::device_csv;
use super::device_fields::{Property, parse_render_minor, split_member};
use super::error::{ErrorSink, ParseError};
use super::failure::parse_failure;
use super::fields::{equals_any, reject_placeholder, split_field};
use crate::gpu::{Gpu, MinorNumber, Vendor};
use crate::link::LinkType;
use crate::machine::{DrmNode, Machine};
use crate::pci_address::is_pci_address;

const TABLE_TITLES: [&str; 4] = [
    "ACCESS TABLE:",
    "WEIGHT TABLE:",
    "HOPS TABLE:",
    "LINK TYPE TABLE:",
];
/// The keys with a value that can directly follow amd-smi's `GPU: N`, also after grep.
const FIRST_BLOCK_KEYS: [&str; 6] = [
    "BDF",
    "RENDER",
    "MARKET_NAME",
    "KFD_ID",
    "PARTITION_ID",
    "NUMA_NODE",
];

/// A row of the link type table.
pub struct LinkRow<'a> {
    label: RowLabel<'a>,
    links: Vec<LinkType>,
}

/// rocm-smi labels rows by index, and amd-smi by PCI address.
#[derive(Clone, Copy)]
enum RowLabel<'a> {
    Index(usize),
    Address(&'a str),
}

pub fn matches_line(line: &str, key: &str, next_line: &str) -> bool {
    is_title(line)
        || key.eq_ignore_ascii_case("BDF")
        || (parse_block_header(line).is_some() && starts_block(next_line))
        || device_csv::detect_header(line, next_line) == Some(Vendor::Amd)
        || (parse_gpu_label(key).is_some() && (key.ends_with(']') || line.contains("(Topology)")))
        || line.starts_with("| AMD-SMI ")
        || amd_tables::parse_row(line).is_some_and(|row| !matches!(row, TableRow::Index(_)))
        || parse_link_row(line).is_some()
        || is_device_link(line)
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    let mut current_gpu_index = None;
    let mut previous_row = None;
    for (line_index, line) in lines.iter().enumerate() {
        let text = line.text.trim();
        if let Some(row) = amd_tables::parse_row(text) {
            apply_table_row(row, previous_row.replace(row), machine);
        } else if let Some(render_node) = parse_render_node(text) {
            machine.render_nodes.push(render_node);
        } else if let Some(card_node) = parse_card_node(text) {
            machine.card_nodes.push(card_node);
        } else if let Some(row) = parse_link_row(text) {
            if let Err(error) = apply_link_row(row, machine) {
                errors.report(line, error);
                if matches!(error, ParseError::TooManyDevices) {
                    return;
                }
            }
        } else if let Some(mut field) = split_member(text) {
            // rocm-smi names the GPU on each line, and amd-smi once above its lines.
            let (label, rest) = field;
            if let Some(index) = parse_gpu_label(label) {
                current_gpu_index = Some(index);
                field = split_field(rest).unwrap_or(field);
            } else if let Some(index) = parse_block_header(text) {
                let mut next_lines = lines[line_index + 1..].iter();
                let next_line = next_lines.find(|line| !line.text.trim().is_empty());
                current_gpu_index = next_line
                    .filter(|line| starts_block(line.text))
                    .map(|_| index);
            }
            if let Some(index) = current_gpu_index
                && let Some(gpu) = machine.get_or_insert_gpu(index)
                && let (key, value) = field
            {
                apply_field(key, value, gpu);
            }
        }
    }
    device_csv::parse_tables(lines, machine);
    for gpu in &mut machine.gpus {
        gpu.vendor = Vendor::Amd;
    }
    if !machine.gpus.is_empty() {
        machine.add_reported_gpu_count("AMD's output", machine.gpus.len());
    } else if machine.render_nodes.is_empty()
        && machine.card_nodes.is_empty()
        && !lines.iter().any(|line| parse_failure(line.text).is_some())
        && let Some(line) = lines
            .iter()
            .find(|line| line.text.contains(char::is_alphanumeric))
    {
        errors.report(line, ParseError::EmptyGpuTable);
    }
}

/// The unique id is not a [`Property`], since bundles keep those.
fn apply_field(key: &str, value: &str, gpu: &mut Gpu) {
    if let Some(property) = Property::from_key(key) {
        property.apply_value(value, gpu);
    } else if key.eq_ignore_ascii_case("Unique ID")
        && let Some(digits) = value.strip_prefix("0x")
        && let Ok(id @ 1..) = u64::from_str_radix(digits, 16)
    {
        gpu.uuid = Some(format!("GPU-{id:016x}"));
    }
}

fn apply_table_row(row: TableRow, previous_row: Option<TableRow>, machine: &mut Machine) {
    match (previous_row, row) {
        (_, TableRow::Summary { index }) => {
            machine.get_or_insert_gpu(index);
        }
        (Some(TableRow::Device { address, name }), TableRow::Index(index)) => {
            if let Some(gpu) = machine.get_or_insert_gpu(index) {
                gpu.bus_id = Some(address.to_ascii_uppercase());
                // The table truncates long names, so an earlier name in this section is kept.
                gpu.name = gpu
                    .name
                    .take()
                    .or(reject_placeholder(name).map(str::to_owned));
            }
        }
        _ => {}
    }
}

/// The first row sets the size of the matrix. A row's diagonal cell gives the index of its GPU.
fn apply_link_row(row: LinkRow, machine: &mut Machine) -> Result<(), ParseError<'static>> {
    let gpu_count = if machine.topology_matrix.is_empty() {
        row.links.len()
    } else {
        machine.matrix_gpu_count
    };
    let invalid_row = ParseError::InvalidLinkRow { gpu_count };
    let gpu_index = row
        .links
        .iter()
        .position(|&link| link == LinkType::SameDevice)
        .ok_or(invalid_row)?;
    if row.links.len() != gpu_count
        || matches!(row.label, RowLabel::Index(index) if index != gpu_index)
    {
        return Err(invalid_row);
    }
    if machine.get_or_insert_gpu(gpu_count - 1).is_none() {
        return Err(ParseError::TooManyDevices);
    }
    if let RowLabel::Address(address) = row.label {
        machine.gpus[gpu_index]
            .bus_id
            .get_or_insert_with(|| address.to_ascii_uppercase());
    }
    machine.matrix_gpu_count = gpu_count;
    machine.topology_matrix.resize(gpu_count, Vec::new());
    machine.topology_matrix[gpu_index] = row.links;
    Ok(())
}

pub fn is_title(line: &str) -> bool {
    (line.starts_with('=') && (line.contains("ROCm") || line.contains("between two GPUs")))
        || equals_any(line, &TABLE_TITLES)
}

/// Returns the index in amd-smi's `GPU: 0`, or `"gpu": 0,` in JSON. Prose and YAML have such lines
/// too, so the next line must pass [`starts_block`].
pub fn parse_block_header(line: &str) -> Option<usize> {
    let (key, index) = split_member(line)?;
    if !key.eq_ignore_ascii_case("GPU") {
        return None;
    }
    index.parse().ok()
}

/// Whether `line` can be the first of amd-smi's lines about one GPU.
pub fn starts_block(line: &str) -> bool {
    let Some((key, value)) = split_member(line) else {
        return false;
    };
    let is_heading = value.is_empty()
        && line.contains(char::is_alphabetic)
        && key
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    is_heading || equals_any(key, &FIRST_BLOCK_KEYS) || (key == "asic" && value == "{")
}

/// Returns the index in `GPU0`, `GPU 0` or `GPU[0]`.
pub fn parse_gpu_label(label: &str) -> Option<usize> {
    let digits = strip_prefix_ignore_case(label, "GPU")?.trim_matches(['[', ']', ' ']);
    digits.parse().ok()
}

/// A row with only zeros could belong to another table, so it is rejected.
pub fn parse_link_row(line: &str) -> Option<LinkRow<'_>> {
    let mut words = line.split_whitespace();
    let first_word = words.next()?;
    let label = match parse_gpu_label(first_word) {
        Some(index) => RowLabel::Index(index),
        None if is_pci_address(first_word) => RowLabel::Address(first_word),
        None => return None,
    };
    let links: Vec<LinkType> = words.map(parse_link).collect::<Option<_>>()?;
    if links.iter().all(|&link| link == LinkType::SameDevice) {
        return None;
    }
    Some(LinkRow { label, links })
}

fn parse_link(word: &str) -> Option<LinkType> {
    match word {
        "0" | "SELF" => Some(LinkType::SameDevice),
        "XGMI" => Some(LinkType::Xgmi),
        "PCIE" => Some(LinkType::Pcie),
        _ => None,
    }
}

/// Parses a line that ends like `pci-0000:0c:00.0-render -> ../renderD128`.
pub fn parse_render_node(line: &str) -> Option<DrmNode> {
    let without_minor = line.trim_end_matches(|c: char| c.is_ascii_digit());
    if !without_minor.ends_with("renderD") {
        return None;
    }
    let (_, link_name) = line.split_once("pci-")?;
    let (pci_address, _) = link_name.split_once("-render")?;
    Some(DrmNode {
        pci_address: pci_address.to_owned(),
        minor: parse_render_minor(line)?,
    })
}

/// Parses a line that ends like `pci-0000:0c:00.0-card -> ../card1`.
fn parse_card_node(line: &str) -> Option<DrmNode> {
    let without_minor = line.trim_end_matches(|c: char| c.is_ascii_digit());
    let link = without_minor.strip_suffix("-card -> ../card")?;
    Some(DrmNode {
        pci_address: link.split_once("pci-")?.1.to_owned(),
        minor: MinorNumber(line[without_minor.len()..].parse().ok()?),
    })
}

/// Whether `line` is one of `ls -l /dev/dri/by-path` that is read.
pub fn is_device_link(line: &str) -> bool {
    parse_render_node(line).is_some() || parse_card_node(line).is_some()
}
