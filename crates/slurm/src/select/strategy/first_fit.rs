//! The fast strategy for one-node jobs: the first that fits, by weight and node order.

use itertools::Itertools;

use super::interface::{NodeSelection, Strategy, WeightOverride, WeightOverrides};
use super::remaining::{NodeCountRange, RemainingRequest, SelectedNode};
use super::selector::{CandidateNode, NodeSelector};
use crate::NodeId;
use crate::job::{Decision, NodeRejectionCounts, NodeRejectionReason, NodeSelectionStrategy};
use crate::select::node::available::compute_node_weight;

pub struct FirstFit;

impl Strategy for FirstFit {
    fn kind(&self) -> NodeSelectionStrategy {
        NodeSelectionStrategy::FirstFit
    }

    fn select_nodes(
        &self,
        selector: &mut NodeSelector,
        weights: &mut WeightOverrides,
        decisions: &mut Vec<Decision>,
    ) -> Option<NodeSelection> {
        let node_groups = sort_nodes_by_weight(selector, weights);
        let mut pass = FirstFitPass::new(selector, true);
        let mut selected = pass.find_node(selector, &node_groups, weights);
        if selected.is_none() {
            pass = FirstFitPass::new(selector, false);
            selected = pass.find_node(selector, &node_groups, weights);
        }
        let is_strict = pass.is_strict();
        decisions.extend(pass.rejection_counts.into_skipped_decisions());
        Some(NodeSelection {
            nodes: vec![selected?],
            is_strict,
        })
    }
}

struct FirstFitPass<'a> {
    /// One request serves the whole pass, so the GPUs of a node that has too few still count
    /// towards the next node's per-job total.
    remaining: RemainingRequest<'a>,
    rejection_counts: NodeRejectionCounts,
    /// Parallel to the selector's resources. A rejection holds for every node with those resources
    /// until the selected GRES counts grow.
    cached_rejections: Vec<Option<NodeRejectionReason>>,
}

impl<'a> FirstFitPass<'a> {
    fn new(selector: &NodeSelector<'a>, is_strict: bool) -> Self {
        let one_node = NodeCountRange { min: 1, max: 1 };
        Self {
            remaining: RemainingRequest::new(
                selector.job,
                selector.eligible_nodes,
                one_node,
                is_strict,
            ),
            rejection_counts: NodeRejectionCounts::default(),
            cached_rejections: Vec::new(),
        }
    }

    fn is_strict(&self) -> bool {
        self.remaining.progress().is_strict
    }

    /// The first node of `node_groups` that can serve the job. The strict pass appends the weight
    /// of every candidate that it tries to `weights`.
    fn find_node(
        &mut self,
        selector: &mut NodeSelector,
        node_groups: &[&[NodeId]],
        weights: &mut WeightOverrides,
    ) -> Option<SelectedNode> {
        let is_strict = self.is_strict();
        for &nodes in node_groups {
            for &node in nodes {
                let candidate = match selector.evaluate_candidate(node) {
                    Ok(candidate) => candidate,
                    Err(reason) => {
                        self.rejection_counts.record_rejection(reason, node);
                        continue;
                    }
                };
                if is_strict {
                    let offset = selector.usage_table.node_usage(node).weight_offset();
                    let weight = candidate.weight - offset;
                    weights.push(WeightOverride { node, weight });
                }
                match self.try_candidate(selector, candidate) {
                    Ok(selected) => return Some(selected),
                    Err(reason) => self.rejection_counts.record_rejection(reason, node),
                }
            }
        }
        None
    }

    /// [`Self::build_selected_node`], unless a node with the same resources has been rejected.
    fn try_candidate(
        &mut self,
        selector: &NodeSelector,
        candidate: CandidateNode,
    ) -> Result<SelectedNode, NodeRejectionReason> {
        let cache_index = candidate.resources_id.index();
        if let Some(&Some(reason)) = self.cached_rejections.get(cache_index) {
            return Err(reason);
        }
        let previous_gres_sum = self.remaining.sum_selected_gres();
        let result = self.build_selected_node(selector, candidate);
        self.remaining.reset_task_budget();
        if self.remaining.sum_selected_gres() != previous_gres_sum {
            self.cached_rejections.clear();
        } else if let Err(reason) = result {
            self.cached_rejections
                .resize(selector.resources.entry_count(), None);
            self.cached_rejections[cache_index] = Some(reason);
        }
        result
    }

    fn build_selected_node(
        &mut self,
        selector: &NodeSelector,
        candidate: CandidateNode,
    ) -> Result<SelectedNode, NodeRejectionReason> {
        let plan = selector
            .plan_node(candidate, &self.remaining)
            .ok_or(NodeRejectionReason::SocketAffinity)?;
        let node = selector.cluster.node(candidate.node_index);
        let mut available = selector.resources[candidate.resources_id].clone();
        let selected = self
            .remaining
            .build_selected_node(candidate.node_index, node, plan, &mut available)
            .ok_or(NodeRejectionReason::Cpus)?;
        if selected.plan.cpu_count < self.remaining.cpu_count {
            return Err(NodeRejectionReason::Cpus);
        }
        if !self.remaining.is_gres_satisfied() {
            return Err(NodeRejectionReason::Gres);
        }
        Ok(selected)
    }
}

/// The nodes to try, lightest first. They are sorted in slices of equal weight, since adjacent
/// nodes mostly have the same weight.
fn sort_nodes_by_weight<'a>(
    selector: &NodeSelector<'a>,
    overrides: &[WeightOverride],
) -> Vec<&'a [NodeId]> {
    let eligible_nodes = selector.eligible_nodes;
    let nodes: &[NodeId] = if eligible_nodes.required_nodes.is_empty() {
        &eligible_nodes.node_indexes
    } else {
        &eligible_nodes.required_nodes
    };
    let definitions = selector.cluster.slurm_conf.node_definitions.iter();
    if overrides.is_empty()
        && !selector.usage_table.has_weight_offsets()
        && definitions.map(|definition| definition.weight).all_equal()
    {
        return vec![nodes];
    }
    let weight_by_node = compute_node_weights(selector, overrides);
    let mut groups: Vec<&[NodeId]> = nodes
        .chunk_by(|&a, &b| weight_by_node[a] == weight_by_node[b])
        .collect();
    groups.sort_by_key(|group| weight_by_node[group[0]]);
    groups
}

/// The weight of every node of the cluster, in node order. The job's policy adds to `overrides` too.
fn compute_node_weights(selector: &NodeSelector, overrides: &[WeightOverride]) -> Vec<u64> {
    let cluster = selector.cluster;
    let weight_by_class: Vec<u64> = cluster
        .classes
        .iter()
        .map(|class| compute_node_weight(cluster.node(class.node_indexes[0]), 0))
        .collect();
    let mut weight_by_node: Vec<u64> = cluster
        .class_indexes()
        .iter()
        .map(|&class| weight_by_class[class])
        .collect();
    for &WeightOverride { node, weight } in overrides {
        weight_by_node[node] = weight;
    }
    if selector.usage_table.has_weight_offsets() {
        for node in cluster.slurm_conf.node_ids() {
            weight_by_node[node] += selector.usage_table.node_usage(node).weight_offset();
        }
    }
    weight_by_node
}
