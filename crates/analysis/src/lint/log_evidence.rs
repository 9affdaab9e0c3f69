//! Derives a cause from the values in log messages and the node lines, without hardware output.

use std::collections::BTreeMap;

use gresmap_input::logs::values::ValueMismatches;
use gresmap_slurm::config::NodeDefinition;
use gresmap_slurm::{NodeId, Release, hostlist};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::model::{Analysis, NodeSource};

/// The maximum number of distinct sets of values that one finding lists.
const MAX_VALUE_SETS: usize = 8;

/// What the input shows about the cause of a message.
pub(super) struct Diagnosis {
    /// Sentences, each with a leading space.
    pub conclusion: String,
    pub next_step: String,
}

/// The sentence that says how the daemons of `release` come to use edited files.
pub(super) fn format_reload_step(release: Release) -> String {
    let action = if release.features().reconfigure_restarts_daemons {
        "run `scontrol reconfigure`, and start any daemon that has exited"
    } else {
        "restart slurmd on the nodes, and then slurmctld"
    };
    format!("To load the files on Slurm {release}, {action}.")
}

/// States the values that slurmd reported, for the nodes whose lines were not corrected since.
pub(super) fn diagnose_reported_values(analysis: &Analysis) -> Option<Diagnosis> {
    let mut hostlists_by_pairs: BTreeMap<String, Vec<&String>> = BTreeMap::new();
    for (hostlist, mismatches) in &analysis.log_summary.mismatches_by_hostlist {
        let pairs = format_reported_pairs(mismatches, find_definition(hostlist, analysis));
        if !pairs.is_empty() {
            let hostlists = hostlists_by_pairs.entry(pairs).or_default();
            hostlists.extend((!hostlist.is_empty()).then_some(hostlist));
        }
    }
    if hostlists_by_pairs.is_empty() {
        return None;
    }
    let mut conclusion = String::new();
    for (pairs, hostlists) in hostlists_by_pairs.iter_mut().take(MAX_VALUE_SETS) {
        hostlists.sort_by(|left, right| hostlist::compare_natural(left, right));
        conclusion += &if hostlists.is_empty() {
            format!(" slurmd found `{pairs}`.")
        } else {
            format!(
                " slurmd found `{pairs}` on {}.",
                hostlist::compress(&*hostlists)
            )
        };
    }
    let next_step = "If the hardware is intact, write those values on the node line, or a slightly \
                     lower `RealMemory`.";
    Some(Diagnosis {
        conclusion,
        next_step: format!(
            "{next_step} {}",
            format_reload_step(analysis.cluster.release)
        ),
    })
}

/// The line of the first node of `hostlist`. If all nodes are equivalent, it can be empty.
fn find_definition<'a>(hostlist: &str, analysis: &'a Analysis) -> Option<&'a NodeDefinition> {
    let cluster = &analysis.cluster;
    let node = match &cluster.classes[..] {
        _ if !analysis.has_node_definitions() => return None,
        [class] if hostlist.is_empty() => class.node_indexes[0],
        _ => cluster.slurm_conf.resolve_hostlist(hostlist).next()?,
    };
    Some(cluster.slurm_conf.node_definition(node))
}

/// Omits each value that `definition` already satisfies.
fn format_reported_pairs(
    mismatches: &ValueMismatches,
    definition: Option<&NodeDefinition>,
) -> String {
    let is_satisfied = |key: &str, reported: u64| {
        definition.is_some_and(|definition| match key {
            "RealMemory" => definition.required_memory_mb() <= reported,
            "CPUs" => u64::from(definition.cpu_count) == reported,
            "CoresPerSocket" => u64::from(definition.shape.cores_per_socket) == reported,
            "ThreadsPerCore" => u64::from(definition.shape.threads_per_core) == reported,
            _ => {
                let has_one_board = definition.entry.get("Boards").is_none();
                let fallback = definition
                    .entry
                    .get("Sockets")
                    .filter(|_| key == "SocketsPerBoard" && has_one_board);
                definition
                    .entry
                    .get(key)
                    .or(fallback)
                    .is_some_and(|pair| pair.value.parse() == Ok(reported))
            }
        })
    };
    mismatches
        .iter()
        .filter(|(key, mismatch)| !is_satisfied(key, mismatch.reported))
        .map(|(key, mismatch)| format!("{key}={}", mismatch.reported))
        .join(" ")
}

/// Finds a node of `nodes` whose line has only `CPUs=`, so that no GPU's cores are one socket.
pub(super) fn diagnose_one_core_sockets(
    nodes: &FxHashSet<NodeId>,
    analysis: &Analysis,
) -> Option<Diagnosis> {
    if analysis.node_source != NodeSource::SlurmConf {
        return None;
    }
    let node = nodes
        .iter()
        .filter(|&&node| {
            let node = analysis.cluster.node(node);
            node.definition.has_only_cpu_count && node.class.machine_index.is_none()
        })
        .min()?;
    let cpu_count = analysis.cluster.slurm_conf.node_definition(*node).cpu_count;
    let next_step = "Run `slurmd -C` on the node, and copy its `SocketsPerBoard=`, `CoresPerSocket=` \
                     and `ThreadsPerCore=` to the node line.";
    Some(Diagnosis {
        conclusion: format!(
            " The node line has `CPUs={cpu_count}` without `Sockets=` and `CoresPerSocket=`, \
             which means {cpu_count} sockets of one core."
        ),
        next_step: format!(
            "{next_step} {}",
            format_reload_step(analysis.cluster.release)
        ),
    })
}
