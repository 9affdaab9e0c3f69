//! Reads the nodes in a table of `sinfo`, whatever columns its format selects.

use gresmap_base::Line;
use indexmap::IndexMap;
use itertools::Itertools;

use super::entity::Entity;
use super::listing::ValueMapper;
use super::node::NodeSnapshot;
use super::record::OwnedRecord;
use super::sinfo_table::{Row, parse_rows};
use super::snapshot::{ClusterSnapshot, SnapshotGap};
use crate::hostlist;

/// The columns that are read, each with the key of `scontrol show node` that has its value.
const KEYS_BY_TITLE: [(&str, &str); 18] = [
    ("NODELIST", "NodeName"),
    ("HOSTNAMES", "NodeName"),
    ("PARTITION", "Partitions"),
    ("STATE", "State"),
    ("CPUS", "CPUTot"),
    ("CPUS(A/I/O/T)", "CPUAlloc"),
    ("S:C:T", "Sockets"),
    ("SOCKETS", "Sockets"),
    ("CORES", "CoresPerSocket"),
    ("THREADS", "ThreadsPerCore"),
    ("MEMORY", "RealMemory"),
    ("ALLOCMEM", "AllocMem"),
    ("WEIGHT", "Weight"),
    ("AVAIL_FEATURES", "ActiveFeatures"),
    ("ACTIVE_FEATURES", "ActiveFeatures"),
    ("GRES", "Gres"),
    ("GRES_USED", "GresUsed"),
    ("REASON", "Reason"),
];
/// A node line can be inferred only from all of these.
const DEFINITION_KEYS: [&str; 5] = [
    "Sockets",
    "CoresPerSocket",
    "ThreadsPerCore",
    "RealMemory",
    "Gres",
];
/// The start of each state that sinfo prints, and the state as scontrol prints it.
const STATES_BY_PREFIX: [(&str, &str); 19] = [
    ("alloc", "ALLOCATED"),
    ("block", "IDLE"),
    ("boot", "DOWN"),
    ("comp", "MIXED"),
    ("degr", "MIXED"),
    ("down", "DOWN"),
    ("drain", "DRAIN"),
    ("drng", "DRAIN"),
    ("fail", "FAIL"),
    ("fut", "FUTURE"),
    ("idle", "IDLE"),
    ("inval", "DRAIN+INVALID_REG"),
    ("maint", "MAINTENANCE"),
    ("mix", "MIXED"),
    ("pl", "IDLE"),
    ("pow", "IDLE"),
    ("reboot", "DOWN"),
    ("res", "RESERVED"),
    ("unk", "UNKNOWN"),
];
const TRUNCATION_MARK: &str = "...";

pub(super) fn parse_table(lines: &[Line]) -> ClusterSnapshot {
    let mut snapshot = ClusterSnapshot::default();
    let mut nodes: IndexMap<String, NodeSnapshot> = IndexMap::new();
    for row in parse_rows(lines) {
        let cells = list_reliable_cells(&row);
        let Some(names) = expand_node_names(&cells) else {
            continue;
        };
        if nodes.len() + names.len() > hostlist::MAX_NAMES {
            break;
        }
        let record = build_record(&row, &cells, names.len());
        let Some(mut node) = NodeSnapshot::from_record(&record.as_record()) else {
            continue;
        };
        node.is_from_sinfo = true;
        node.has_definition = DEFINITION_KEYS.iter().all(|key| record.has_key(key));
        let is_busy = node.state.starts_with("MIXED") || node.state.starts_with("ALLOCATED");
        if is_busy && !(record.has_key("CPUAlloc") && record.has_key("GresUsed")) {
            snapshot.add_gap(SnapshotGap::NodeUsage);
            if node.state.starts_with("ALLOCATED") {
                node.allocated_cpu_count = u32::MAX.into();
            }
        }
        if let Some(name) = find_cell(&cells, "Partitions").and_then(|name| name.strip_suffix('*'))
        {
            snapshot.default_partition = Some(name.to_owned());
        }
        // A node has one row for each of its partitions.
        for name in names {
            nodes
                .entry(name.clone())
                .and_modify(|known| known.add_partitions(&node))
                .or_insert_with(|| node.with_name(name));
        }
    }
    snapshot.nodes = nodes.into_values().collect();
    snapshot
}

/// Returns a table between `|` with the cells that are read, as a replacement for each of `lines`.
pub(super) fn rewrite_table(lines: &[Line], map_value: ValueMapper) -> Vec<Option<String>> {
    let mut rewritten = vec![None; lines.len()];
    let titles = KEYS_BY_TITLE.map(|(title, _)| title);
    rewritten[0] = Some(titles.join("|"));
    for row in parse_rows(lines) {
        let cells = list_reliable_cells(&row);
        if expand_node_names(&cells).is_none() {
            continue;
        }
        let format_cell = |title: &&str| {
            let Some(cell) = cells.iter().find(|cell| cell.title == *title) else {
                return String::new();
            };
            let text = cell.text.trim_end_matches('*');
            map_value(Entity::Node, cell.key, text) + &cell.text[text.len()..]
        };
        let index = lines.partition_point(|line| line.number < row.line.number);
        rewritten[index] = Some(titles.iter().map(format_cell).join("|"));
    }
    rewritten
}

/// A cell whose value is complete and valid.
struct ReliableCell<'a> {
    title: &'a str,
    key: &'static str,
    text: String,
}

fn list_reliable_cells<'a>(row: &Row<'a>) -> Vec<ReliableCell<'a>> {
    let mut cells = Vec::new();
    for cell in &row.cells {
        let Some(&(_, key)) = KEYS_BY_TITLE.iter().find(|(title, _)| *title == cell.title) else {
            continue;
        };
        let mut text = cell.text.to_owned();
        let is_reliable = match key {
            // The start of a state identifies it, and sinfo widens the name columns to fit.
            "State" => find_state(&text).is_some(),
            "NodeName" | "Partitions" => true,
            "Reason" if cell.may_be_truncated => {
                text += TRUNCATION_MARK;
                true
            }
            "Reason" => text != "none",
            "Gres" | "GresUsed" => !cell.may_be_truncated && is_whole_gres_list(&text),
            "ActiveFeatures" => !cell.may_be_truncated,
            // A count ends with `+` if the nodes of the row differ.
            _ => {
                !cell.may_be_truncated
                    && text
                        .split([':', '/'])
                        .all(|count| count.parse::<u32>().is_ok())
            }
        };
        if is_reliable {
            cells.push(ReliableCell {
                title: cell.title,
                key,
                text,
            });
        }
    }
    cells
}

fn is_whole_gres_list(text: &str) -> bool {
    text.matches('(').count() == text.matches(')').count()
        && text.ends_with(|c: char| c.is_ascii_digit() || ")KMG".contains(c))
}

fn find_state(text: &str) -> Option<&'static str> {
    let row = STATES_BY_PREFIX
        .iter()
        .find(|(prefix, _)| text.starts_with(prefix))?;
    Some(row.1)
}

fn find_cell<'a>(cells: &'a [ReliableCell], key: &str) -> Option<&'a str> {
    Some(&cells.iter().find(|cell| cell.key == key)?.text)
}

/// Returns `None` for a row without nodes, and for a line of text that is no row.
fn expand_node_names(cells: &[ReliableCell]) -> Option<Vec<String>> {
    let has_values = cells.iter().any(|cell| {
        !matches!(
            cell.key,
            "NodeName" | "Partitions" | "Reason" | "ActiveFeatures"
        )
    });
    let list =
        find_cell(cells, "NodeName").filter(|list| has_values && hostlist::is_hostlist(list))?;
    hostlist::expand(list).ok()
}

fn build_record(row: &Row, cells: &[ReliableCell], node_count: usize) -> OwnedRecord {
    let mut record = OwnedRecord::new(row.line.span());
    record.add_field("NodeName", "node");
    for cell in cells {
        let text = cell.text.as_str();
        match cell.title {
            "PARTITION" => record.add_field(cell.key, text.trim_end_matches('*')),
            "STATE" => {
                let suffix = if text.ends_with('*') {
                    "+NOT_RESPONDING"
                } else {
                    ""
                };
                record.add_field(
                    cell.key,
                    &(find_state(text).unwrap_or_default().to_owned() + suffix),
                );
            }
            "S:C:T" => {
                for (key, count) in DEFINITION_KEYS.iter().zip(text.split(':')).take(3) {
                    record.add_field(key, count);
                }
            }
            // It is the sum over the nodes of the row.
            "CPUS(A/I/O/T)" if node_count > 1 => {}
            "CPUS(A/I/O/T)" => record.add_field(cell.key, text.split('/').next().unwrap_or(text)),
            _ => record.add_field(cell.key, text),
        }
    }
    record
}
