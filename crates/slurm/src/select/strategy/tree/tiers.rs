//! Adds the pool's nodes in three tiers: light nodes, nodes on occupied leaves, then other leaves.

use itertools::Itertools;

use super::leaf_preference::LeafPreference;
use super::pool::NodePool;
use super::switch_limit::find_lower_node_count;
use super::switches::{compute_switch_totals, find_top_switch};
use crate::NodeId;
use crate::config::topology::Switch;
use crate::job::NodeSelectionStrategy;
use crate::select::strategy::passes::PassStrategy;
use crate::select::strategy::remaining::RemainingRequest;
use crate::select::strategy::retry::RetryAction;
use crate::select::strategy::selector::{CandidateNode, NodeSelector};

pub struct TopologyTree;

impl PassStrategy for TopologyTree {
    const KIND: NodeSelectionStrategy = NodeSelectionStrategy::TopologyTree;
    const VALIDATES_REQUIRED_NODES: bool = true;

    fn add_nodes(
        &self,
        selector: &mut NodeSelector,
        candidates: &mut [CandidateNode],
        remaining: &mut RemainingRequest,
    ) -> Result<(), RetryAction> {
        let switches = selector.list_switches();
        let mut start = remaining.clone();
        add_nodes_under_top_switch(selector, candidates, remaining)?;
        while let Some(node_count) = find_lower_node_count(&start, remaining, switches) {
            start.preferred_node_count = node_count;
            remaining.clone_from(&start);
            add_nodes_under_top_switch(selector, candidates, remaining)?;
        }
        if remaining.is_satisfied() || remaining.selected_nodes.is_empty() {
            return Ok(());
        }
        let nodes = remaining
            .selected_nodes
            .iter()
            .map(|selected| selected.node_index);
        Err(RetryAction::ExcludeSmallestOf(nodes.sorted().collect()))
    }
}

fn add_nodes_under_top_switch(
    selector: &mut NodeSelector,
    candidates: &mut [CandidateNode],
    remaining: &mut RemainingRequest,
) -> Result<(), RetryAction> {
    let switches = selector.list_switches();
    let totals = compute_switch_totals(selector, candidates);
    let required_nodes = &selector.eligible_nodes.required_nodes;
    let Some(top_switch) = find_top_switch(switches, &totals, required_nodes, remaining) else {
        return Err(RetryAction::StopWithoutSwitch);
    };
    if remaining.is_finished() {
        let reports_topology_error = remaining.job.features.reports_topology_error;
        if reports_topology_error && !remaining.is_satisfied() {
            return Err(RetryAction::StopWithoutSwitch);
        }
        return Ok(());
    }
    let Some(pool) = NodePool::new(selector, candidates, top_switch, remaining) else {
        return Err(RetryAction::ExcludeNodes(top_switch.node_indexes.clone()));
    };
    let mut preference = LeafPreference::new(switches, &totals, &pool);
    let mut pass = TreePass {
        selector,
        candidates,
        remaining,
        switches,
        pool,
    };
    pass.add_light_nodes();
    pass.fill_occupied_leaves(&mut preference);
    pass.fill_preferred_leaves(&mut preference);
    Ok(())
}

struct TreePass<'pass, 'selector, 'job> {
    selector: &'pass mut NodeSelector<'selector>,
    candidates: &'pass mut [CandidateNode],
    remaining: &'pass mut RemainingRequest<'job>,
    switches: &'pass [Switch],
    pool: NodePool,
}

impl TreePass<'_, '_, '_> {
    /// Tier 1: the nodes below the weight threshold, wherever they are.
    fn add_light_nodes(&mut self) {
        for candidate_index in 0..self.candidates.len() {
            // Quirk: this tier continues even if the job is satisfied.
            if self.remaining.max_additional_nodes == 0 {
                return;
            }
            let candidate = self.candidates[candidate_index];
            if candidate.weight < self.pool.weight_threshold {
                self.attempt_node(candidate.node_index);
            }
        }
    }

    /// Tier 2: the leaves on which the job already has a node.
    fn fill_occupied_leaves(&mut self, preference: &mut LeafPreference) {
        if self.remaining.is_finished() {
            return;
        }
        let mut added_count = 0;
        for switch_index in self.list_occupied_switches() {
            if self.switches[switch_index].level == 0 {
                added_count += self.fill_leaf(switch_index);
                if self.remaining.is_finished() {
                    return;
                }
                if self.remaining.job.features.switches_count_cpus {
                    // Quirk: `added_count` includes the nodes of the previous leaves.
                    preference.shrink_branch(switch_index, added_count);
                }
            }
            preference.mark_used(switch_index);
        }
    }

    /// Tier 3: one further leaf at a time.
    fn fill_preferred_leaves(&mut self, preference: &mut LeafPreference) {
        while !self.remaining.is_finished()
            && let Some(leaf_index) = preference.find_preferred_leaf(self.remaining)
        {
            if self.fill_leaf(leaf_index) == 0 || self.remaining.is_finished() {
                return;
            }
            if self.remaining.job.features.switches_count_cpus {
                preference.shrink_branch(leaf_index, preference.size(leaf_index));
            }
            preference.mark_used(leaf_index);
        }
    }

    /// The indexes of the switches that are above a selected node, ascending.
    fn list_occupied_switches(&self) -> Vec<usize> {
        if self.remaining.selected_nodes.is_empty() {
            return Vec::new();
        }
        let mut is_selected = vec![false; self.selector.cluster.slurm_conf.node_count()];
        for selected in &self.remaining.selected_nodes {
            is_selected[selected.node_index] = true;
        }
        self.switches
            .iter()
            .positions(|switch| switch.node_indexes.iter().any(|&node| is_selected[node]))
            .collect()
    }

    /// Attempts the nodes of a leaf until the job is finished. Returns how many were added.
    fn fill_leaf(&mut self, leaf_index: usize) -> u64 {
        let mut added_count = 0;
        for &node in &self.switches[leaf_index].node_indexes {
            if self.remaining.is_finished() {
                break;
            }
            if self.attempt_node(node) {
                added_count += 1;
            }
        }
        added_count
    }

    fn attempt_node(&mut self, node: NodeId) -> bool {
        self.pool
            .attempt_node(node, self.selector, self.candidates, self.remaining)
    }
}
