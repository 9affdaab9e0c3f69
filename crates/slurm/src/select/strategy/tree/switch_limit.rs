//! Applies `--switches`, with which a job waits unless its nodes are on few leaf switches.

use crate::config::topology::Switch;
use crate::job::{Job, NodeChoiceDecision};
use crate::request::SwitchLimit;
use crate::select::strategy::remaining::{RemainingRequest, SelectedNode};

fn get_active_limit(job: &Job) -> Option<SwitchLimit> {
    (job.node_choice.switch_limit).filter(|limit| limit.wait_seconds > 0)
}

/// Returns the reason to wait, if `nodes` are on more leaves of `switches` than `job` accepts.
pub fn find_switch_excess(
    job: &Job,
    switches: &[Switch],
    nodes: &[SelectedNode],
) -> Option<NodeChoiceDecision> {
    let limit = get_active_limit(job)?;
    let mut node_indexes: Vec<_> = nodes.iter().map(|selected| selected.node_index).collect();
    node_indexes.sort();
    let is_used = |leaf: &&Switch| {
        let mut leaf_nodes = leaf.node_indexes.iter();
        leaf_nodes.any(|node| node_indexes.binary_search(node).is_ok())
    };
    let leaf_count = list_leaves(switches).filter(is_used).count() as u64;
    (leaf_count > limit.max_leaves)
        .then_some(NodeChoiceDecision::TooManySwitches { leaf_count, limit })
}

/// If `result` is on too many leaves and a node range allows fewer nodes, returns the next lower
/// preferred count for `start`, which is the request that `result` grew from.
pub fn find_lower_node_count(
    start: &RemainingRequest,
    result: &RemainingRequest,
    switches: &[Switch],
) -> Option<u64> {
    let limit = get_active_limit(start.job)?;
    if !result.is_satisfied() || start.preferred_node_count <= start.required_node_count {
        return None;
    }
    find_switch_excess(start.job, switches, &result.selected_nodes)?;
    // No count above the size of the largest leaves can succeed.
    let mut sizes: Vec<u64> = list_leaves(switches)
        .map(|leaf| leaf.node_indexes.len() as u64)
        .collect();
    sizes.sort();
    let max_count: u64 = sizes.iter().rev().take(limit.max_leaves as usize).sum();
    let next_count = max_count.min(start.preferred_node_count - 1);
    Some(next_count.max(start.required_node_count))
}

fn list_leaves(switches: &[Switch]) -> impl Iterator<Item = &Switch> {
    switches.iter().filter(|switch| switch.level == 0)
}
