//! `numactl -H`: each NUMA node's CPUs and memory.

use gresmap_base::{IdSet, Line, strip_prefix_ignore_case};

use super::error::{ErrorSink, ParseError};
use super::fields::split_field;
use crate::cpus::{CpuInfo, OsCpu};
use crate::machine::{Machine, NumaSize};

enum Key {
    /// `available`, whose value starts with the number of nodes.
    Available,
    /// `node 0 cpus`.
    Cpus { node_id: u32 },
    /// `node 0 size`.
    Size { node_id: u32 },
}

pub fn matches_line(line: &str, key: &str) -> bool {
    match parse_key(key) {
        Some(Key::Available) => line.contains("node"),
        Some(Key::Cpus { .. } | Key::Size { .. }) => true,
        None => false,
    }
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    let cpu_info = &mut machine.cpu_info;
    let sizes = &mut machine.numa_sizes;
    for (index, line) in lines.iter().enumerate() {
        if cpu_info.numa_cpus.len().max(sizes.len()) == CpuInfo::MAX_NUMA_NODES {
            break;
        }
        let Some((key, value)) = split_field(line.text) else {
            continue;
        };
        match parse_key(key) {
            Some(Key::Available) => cpu_info.numa_count = parse_leading_number(value),
            Some(Key::Cpus { node_id }) => match parse_cpu_list(value, &lines[index + 1..]) {
                Some(cpus) => cpu_info.numa_cpus.push((node_id, cpus)),
                None => errors.report(line, ParseError::UnsortedCpuList),
            },
            Some(Key::Size { node_id }) => {
                sizes.extend(parse_leading_number(value).map(|size| NumaSize {
                    numa_node: node_id,
                    memory_mb: size.into(),
                }))
            }
            None => {}
        }
    }
    if cpu_info.numa_count == Some(sizes.len() as u32) {
        machine.numa_memory_mb = Some(sizes.iter().map(|size| size.memory_mb).sum());
    }
}

fn parse_key(key: &str) -> Option<Key> {
    if key.eq_ignore_ascii_case("available") {
        return Some(Key::Available);
    }
    let after_node = strip_prefix_ignore_case(key, "node ")?.trim_start();
    let (digits, property) = after_node.split_once(' ')?;
    let node_id = digits.parse().ok()?;
    match property.trim() {
        name if name.eq_ignore_ascii_case("cpus") => Some(Key::Cpus { node_id }),
        name if name.eq_ignore_ascii_case("size") => Some(Key::Size { node_id }),
        _ => None,
    }
}

fn parse_leading_number(value: &str) -> Option<u32> {
    value.split_whitespace().next()?.parse().ok()
}

/// Parses the space-separated ids in `value`, and in those of `next_lines` that continue it.
fn parse_cpu_list(value: &str, next_lines: &[Line]) -> Option<IdSet<OsCpu>> {
    let continuation = next_lines.iter().map(|line| line.text).take_while(|text| {
        text.chars()
            .all(|c| c.is_ascii_digit() || c.is_whitespace())
    });
    let words: Vec<&str> = std::iter::once(value)
        .chain(continuation)
        .flat_map(str::split_whitespace)
        .collect();
    // A number that wrapping split in two breaks the ascending order.
    if !words.is_sorted_by_key(|word| word.parse::<u32>().ok()) {
        return None;
    }
    IdSet::parse(&words.join(","))
}
