//! Plain `lscpu`: the counts of sockets, cores and threads, and each NUMA node's CPUs.

use gresmap_base::{IdSet, Line, strip_prefix_ignore_case};

use super::error::{ErrorSink, ParseError};
use super::fields::{equals_any, is_id_list_char};
use crate::cpus::{CpuInfo, CpuShape, OsCpu};
use crate::machine::Machine;

/// The keys that no other format has.
const UNIQUE_KEYS: [&str; 8] = [
    "architecture",
    "cpu(s)",
    "cpu op-mode(s)",
    "on-line cpu(s) list",
    "thread(s) per core",
    "core(s) per socket",
    "socket(s)",
    "numa node(s)",
];

#[derive(Default)]
struct Parser<'a> {
    cpu_info: CpuInfo,
    socket_count: Option<u32>,
    cores_per_socket: Option<u32>,
    threads_per_core: Option<u32>,
    /// lscpu repeats the counts for each model of core. This is the sum of its cores per socket.
    summed_core_count: u32,
    /// An invalid shape is reported at this line.
    last_count_line: Option<&'a Line<'a>>,
}

pub fn matches_line(key: &str) -> bool {
    equals_any(key, &UNIQUE_KEYS) || parse_numa_key(key).is_some()
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    let mut parser = Parser::default();
    for (index, line) in lines.iter().enumerate() {
        for (key, value) in split_fields(line.text) {
            if let Err(error) = parser.parse_field(key, value, line, &lines[index + 1..]) {
                errors.report(line, error);
            }
        }
    }
    if let Some(socket_count) = parser.socket_count
        && let Some(cores_per_socket) = parser.cores_per_socket
        && let Some(threads_per_core) = parser.threads_per_core
        && let Some(line) = parser.last_count_line
    {
        let cpu_count = parser
            .cpu_info
            .online_cpus
            .as_ref()
            .map(|cpus| cpus.len() as u64);
        let summed_cpu_count = u64::from(socket_count)
            .saturating_mul(parser.summed_core_count.into())
            .saturating_mul(threads_per_core.into());
        let cores_per_socket = if cpu_count.is_none_or(|count| count == summed_cpu_count) {
            parser.summed_core_count
        } else {
            cores_per_socket
        };
        parser.cpu_info.shape = CpuShape::new(socket_count, cores_per_socket, threads_per_core);
        if parser.cpu_info.shape.is_none() {
            errors.report(line, ParseError::InvalidShape);
        }
    }
    machine.cpu_info = parser.cpu_info;
}

impl<'a> Parser<'a> {
    /// Parses a field of `line`. Its value may continue in `next_lines`.
    fn parse_field(
        &mut self,
        key: &str,
        value: &'a str,
        line: &'a Line<'a>,
        next_lines: &[Line],
    ) -> Result<(), ParseError<'a>> {
        let count = match key.to_ascii_lowercase().as_str() {
            // Arm machines without sockets have clusters instead.
            "socket(s)" | "cluster(s)" if value != "-" => &mut self.socket_count,
            "core(s) per socket" | "core(s) per cluster" => {
                let core_count = value.parse().unwrap_or(0);
                self.summed_core_count = self.summed_core_count.saturating_add(core_count);
                &mut self.cores_per_socket
            }
            "thread(s) per core" => &mut self.threads_per_core,
            "numa node(s)" => &mut self.cpu_info.numa_count,
            other_key => return self.parse_list_or_cache(other_key, value, next_lines),
        };
        self.last_count_line = Some(line);
        *count = value.parse().ok();
        if count.is_none() {
            return Err(ParseError::InvalidCount(value));
        }
        Ok(())
    }

    /// `key` is in lower case.
    fn parse_list_or_cache(
        &mut self,
        key: &str,
        value: &'a str,
        next_lines: &[Line],
    ) -> Result<(), ParseError<'a>> {
        let cpu_info = &mut self.cpu_info;
        if key == "l3" || key == "l3 cache" {
            cpu_info.l3_count = parse_instance_count(value);
        } else if key == "on-line cpu(s) list" {
            cpu_info.online_cpus = parse_cpu_list(value, next_lines);
            if cpu_info.online_cpus.is_none() {
                return Err(ParseError::InvalidCpuList(value));
            }
        } else if let Some(id) = parse_numa_key(key)
            && cpu_info.numa_cpus.len() < CpuInfo::MAX_NUMA_NODES
        {
            let cpus =
                parse_cpu_list(value, next_lines).ok_or(ParseError::InvalidCpuList(value))?;
            cpu_info.numa_cpus.push((id, cpus));
        }
        Ok(())
    }
}

/// Returns the id in a key such as `NUMA node0 CPU(s)`.
fn parse_numa_key(key: &str) -> Option<u32> {
    let (id, suffix) = strip_prefix_ignore_case(key, "numa node")?.split_once(' ')?;
    if !suffix.eq_ignore_ascii_case("cpu(s)") {
        return None;
    }
    id.parse().ok()
}

/// Returns the count in a value such as `512 MiB (16 instances)`.
fn parse_instance_count(value: &str) -> Option<u32> {
    let (_, instances) = value.split_once('(')?;
    instances.split(' ').next()?.parse().ok()
}

/// Parses `value` with its continuation in `next_lines`. A terminal wraps long lists, even inside
/// a number.
fn parse_cpu_list(value: &str, next_lines: &[Line]) -> Option<IdSet<OsCpu>> {
    let continuation = next_lines
        .iter()
        .map(|line| line.text.trim())
        .take_while(|text| !text.is_empty() && text.chars().all(is_id_list_char));
    let list: String = std::iter::once(value).chain(continuation).collect();
    IdSet::parse(&list)
}

/// Returns the `key: value` pairs of `line`. There are several if pasting replaced line breaks
/// with runs of spaces.
pub fn split_fields(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let (before_colon, after_colon) = rest.split_once(':')?;
        let key = before_colon.rsplit("  ").next().unwrap_or(before_colon);
        let after_colon = after_colon.trim_start();
        let (value, after_value) = after_colon.split_once("  ").unwrap_or((after_colon, ""));
        rest = after_value;
        Some((key.trim(), value.trim()))
    })
}
