//! `lscpu -p` and `lscpu -e`: the core, socket, NUMA node and cache of every CPU.

use gresmap_base::{Line, MAX_ID};
use itertools::Either;

use super::error::{ErrorSink, ParseError};
use super::fields::starts_with_any;
use crate::cpus::{CpuRow, CpuShape, OsCpu};
use crate::machine::Machine;

/// The columns that `lscpu -p` prints by default, without the caches, which vary.
const DEFAULT_COLUMNS: [&str; 4] = ["cpu", "core", "socket", "node"];
/// Every column name starts with one of these.
const COLUMN_PREFIXES: &[&str] = &[
    "address",
    "bogo",
    "book",
    "cluster",
    "configured",
    "core",
    "cpu",
    "drawer",
    "l1",
    "l2",
    "l3",
    "max",
    "mhz",
    "min",
    "model",
    "node",
    "online",
    "polar",
    "scal",
    "socket",
];

/// The index of each column that is used, if the table has it.
struct Columns {
    cpu: Option<usize>,
    core: Option<usize>,
    socket: Option<usize>,
    cluster: Option<usize>,
    numa_node: Option<usize>,
    l3_cache: Option<usize>,
}

pub fn matches_line(line: &str) -> bool {
    parse_header(line).is_some()
        || line.starts_with("# The following is the parsable format")
        || (is_row(line) && line.contains(",,") && !line.contains(' '))
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    let header = lines.iter().find_map(|line| parse_header(line.text));
    let columns = Columns::new(header.as_deref().unwrap_or(&DEFAULT_COLUMNS));
    let mut rows = Vec::new();
    let mut cells = Vec::new();
    for line in lines.iter().filter(|line| is_row(line.text.trim())) {
        cells.clear();
        cells.extend(split_cells(line.text));
        let is_offline = cells.contains(&"no");
        if is_offline {
            continue;
        }
        let Some(row) = columns.parse_row(&cells) else {
            errors.report(line, ParseError::IncompleteCpuRow);
            return;
        };
        if rows.len() == CpuShape::MAX_CPUS as usize {
            errors.report(line, ParseError::TooManyCpus);
            return;
        }
        rows.push(row);
    }
    machine.cpu_info.rows = rows;
}

impl Columns {
    fn new(names: &[&str]) -> Self {
        Self {
            cpu: find_column(names, "cpu"),
            core: find_column(names, "core"),
            socket: find_column(names, "socket"),
            cluster: find_column(names, "cluster"),
            numa_node: find_column(names, "node"),
            l3_cache: find_column(names, "l3"),
        }
    }

    fn parse_row(&self, cells: &[&str]) -> Option<CpuRow> {
        Some(CpuRow {
            cpu: OsCpu(parse_id(cells, self.cpu)?),
            core: parse_id(cells, self.core)?,
            // Arm machines have clusters instead of sockets.
            socket: parse_id(cells, self.socket).or_else(|| parse_id(cells, self.cluster))?,
            numa_node: parse_id(cells, self.numa_node),
            l3_cache: parse_id(cells, self.l3_cache),
        })
    }
}

fn find_column(names: &[&str], name: &str) -> Option<usize> {
    names
        .iter()
        .position(|candidate| candidate.eq_ignore_ascii_case(name))
}

fn parse_id(cells: &[&str], column: Option<usize>) -> Option<u32> {
    let id = cells.get(column?)?.parse().ok()?;
    (id <= MAX_ID).then_some(id)
}

/// Returns the column names, if `line` is the table's header.
fn parse_header(line: &str) -> Option<Vec<&str>> {
    let text = line.trim().trim_start_matches('#').trim_start();
    if !starts_with_any(text, &DEFAULT_COLUMNS) {
        return None;
    }
    let names: Vec<&str> = split_cells(text).collect();
    let is_header = find_column(&names, "cpu").is_some()
        && find_column(&names, "core").is_some()
        && names
            .iter()
            .all(|name| name.is_empty() || starts_with_any(name, COLUMN_PREFIXES));
    is_header.then_some(names)
}

/// `-p` separates cells with commas, and `-e` with spaces. Both separate the caches with colons.
fn split_cells(line: &str) -> impl Iterator<Item = &str> {
    let text = line.trim();
    if text.contains(char::is_whitespace) {
        Either::Left(text.split_whitespace().flat_map(|word| word.split(':')))
    } else {
        Either::Right(text.split([',', ':']))
    }
}

pub fn is_row(line: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_digit())
        && split_cells(line).take(DEFAULT_COLUMNS.len()).all(is_value)
}

pub fn is_value(cell: &str) -> bool {
    matches!(cell, "yes" | "no")
        || cell
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'.' | b',' | b'%'))
}
