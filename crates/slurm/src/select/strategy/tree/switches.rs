//! The candidates under each switch, and the switch that all selected nodes are under.

use crate::NodeId;
use crate::config::topology::Switch;
use crate::select::strategy::remaining::RemainingRequest;
use crate::select::strategy::selector::{CandidateNode, NodeSelector};

/// Totals over all candidates under one switch, as they are before any node is added.
#[derive(Clone, Copy)]
pub struct SwitchTotals {
    node_count: u64,
    pub cpu_count: u64,
    min_weight: u64,
}

impl SwitchTotals {
    const EMPTY: Self = Self {
        node_count: 0,
        cpu_count: 0,
        min_weight: u64::MAX,
    };

    fn merge(self, other: Self) -> Self {
        Self {
            node_count: self.node_count + other.node_count,
            cpu_count: self.cpu_count + other.cpu_count,
            min_weight: self.min_weight.min(other.min_weight),
        }
    }

    /// Whether the candidates under the switch could complete the job.
    fn can_serve(&self, remaining: &RemainingRequest) -> bool {
        self.node_count >= remaining.required_node_count.max(1)
            && has_enough_cpus(self.cpu_count, remaining)
    }
}

/// Whether a switch with `cpu_count` CPUs has enough. Releases without CPU accounting assume so.
pub fn has_enough_cpus(cpu_count: u64, remaining: &RemainingRequest) -> bool {
    !remaining.job.features.switches_count_cpus || cpu_count >= remaining.cpu_count
}

/// The totals of each switch, in the order of its topology.
pub fn compute_switch_totals(
    selector: &NodeSelector,
    candidates: &[CandidateNode],
) -> Vec<SwitchTotals> {
    let slurm_conf = &selector.cluster.slurm_conf;
    let mut totals_by_node = vec![SwitchTotals::EMPTY; slurm_conf.node_count()];
    for candidate in candidates {
        totals_by_node[candidate.node_index] = SwitchTotals {
            node_count: 1,
            cpu_count: selector.resources[candidate.resources_id].cpu_count,
            min_weight: candidate.weight,
        };
    }
    let sum_nodes = |switch: &Switch| {
        let node_totals = switch.node_indexes.iter().map(|&node| totals_by_node[node]);
        node_totals.fold(SwitchTotals::EMPTY, SwitchTotals::merge)
    };
    let switches = selector.list_switches();
    switches.iter().map(sum_nodes).collect()
}

/// The switch that all of the job's nodes will be under. `totals` is parallel to `switches`.
pub fn find_top_switch<'a>(
    switches: &'a [Switch],
    totals: &[SwitchTotals],
    required_nodes: &[NodeId],
    remaining: &RemainingRequest,
) -> Option<&'a Switch> {
    if !required_nodes.is_empty() {
        return find_switch_above(switches, required_nodes);
    }
    // Quirk: this is not a total order, so the result depends on the order of the file.
    let top_index = (0..switches.len())
        .filter(|&index| totals[index].can_serve(remaining))
        .reduce(|incumbent, challenger| {
            if switches[challenger].level >= switches[incumbent].level
                && totals[challenger].min_weight <= totals[incumbent].min_weight
            {
                challenger
            } else {
                incumbent
            }
        })?;
    Some(&switches[top_index])
}

/// The first switch of highest level that is above any of `nodes`, if it is above all of them.
fn find_switch_above<'a>(switches: &'a [Switch], nodes: &[NodeId]) -> Option<&'a Switch> {
    let is_above = |switch: &Switch, node| switch.node_indexes.binary_search(node).is_ok();
    switches
        .iter()
        .filter(|switch| nodes.iter().any(|node| is_above(switch, node)))
        .min_by_key(|switch| std::cmp::Reverse(switch.level))
        .filter(|switch| nodes.iter().all(|node| is_above(switch, node)))
}
