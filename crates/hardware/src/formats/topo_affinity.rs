//! The affinity columns of `nvidia-smi topo -m`.
//!
//! An empty cell leaves no word, and a wide cell can run into the next, so values are assigned to
//! columns by their form.

use gresmap_base::{Id, IdSet};
use itertools::Itertools;

use super::error::ParseError;
use super::topo_words::Word;
use crate::cpus::OsCpu;
use crate::gpu::Gpu;

/// Sets the affinities of `gpu` from the start of `words`. The header has `column_count` affinity
/// columns.
pub fn parse_affinity<'a>(
    words: &[Word<'a>],
    column_count: usize,
    gpu: &mut Gpu,
) -> Result<(), ParseError<'a>> {
    let mut values = collect_values(words);
    values.truncate(column_count);
    let (cpus, numa_nodes) = match values[..] {
        [] => ("", ""),
        // No cell is missing.
        [cpus] if column_count == 1 => (cpus, ""),
        [cpus, numa_nodes, ..] if values.len() == column_count => (cpus, numa_nodes),
        // The CPU cell is empty.
        [numa_nodes, ..] if !numa_nodes.contains([',', '-']) => ("", numa_nodes),
        [fused, ..] if let Some(cells) = split_fused_numa_id(fused) => cells,
        [cpus] => (cpus, ""),
        [cpus, numa_nodes, ..] => (cpus, numa_nodes),
    };
    gpu.cpu_affinity = parse_id_list(cpus)?;
    gpu.numa_affinity = parse_id_list(numa_nodes)?;
    if let [_, _, memory_numa_node] = values[..] {
        gpu.memory_numa_node = memory_numa_node.parse().ok();
    }
    Ok(())
}

/// Returns the leading words that are id lists, with an empty string for each `N/A`.
fn collect_values<'a>(words: &[Word<'a>]) -> Vec<&'a str> {
    let mut values = Vec::new();
    for &Word { text, .. } in words {
        if let Some(fused_value) = text.strip_suffix("N/A").or(text.strip_suffix("n/a")) {
            if !fused_value.is_empty() {
                values.push(fused_value);
            }
            values.push("");
        } else if text.starts_with(|c: char| c.is_ascii_digit()) {
            values.push(text);
        } else {
            break;
        }
    }
    values
}

/// Splits `0-45,92-1370` into the CPU list `0-45,92-137` and the NUMA id `0`. With two threads per
/// core, a CPU list has two ranges of equal length.
fn split_fused_numa_id(text: &str) -> Option<(&str, &str)> {
    let (cpu_list, numa_id) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let cpus = IdSet::<OsCpu>::parse(cpu_list)?;
    let (first_length, second_length) = cpus
        .ranges()
        .map(|(first, last)| last - first + 1)
        .collect_tuple()?;
    (first_length == second_length && first_length > 1).then_some((cpu_list, numa_id))
}

/// Returns `Ok(None)` for an empty list.
fn parse_id_list<T: Id>(text: &str) -> Result<Option<IdSet<T>>, ParseError<'_>> {
    match IdSet::parse(text) {
        Some(ids) if ids.is_empty() => Ok(None),
        Some(ids) => Ok(Some(ids)),
        None => Err(ParseError::InvalidAffinity(text)),
    }
}
