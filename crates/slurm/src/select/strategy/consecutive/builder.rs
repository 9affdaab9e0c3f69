//! Divides the candidates into sets of consecutive nodes.

use std::ops::Range;

use super::node_set::{NodeSet, PlanTotals};
use crate::job::Job;
use crate::select::node::plan::NodePlan;
use crate::select::strategy::plan_cache::NodePlanCache;
use crate::select::strategy::remaining::RemainingRequest;
use crate::select::strategy::selector::{CandidateNode, NodeSelector};

/// Returns the sets in node order, and stores the plan of every candidate in `plans`.
pub fn build_node_sets(
    selector: &NodeSelector,
    candidates: &[CandidateNode],
    remaining: &RemainingRequest,
    plans: &mut NodePlanCache,
) -> Vec<NodeSet> {
    let has_required_nodes = !selector.eligible_nodes.required_nodes.is_empty();
    let groups =
        candidates.chunk_by(|a, b| a.shares_resources(b) && a.precedes(b) && !has_required_nodes);
    let mut builder = NodeSetBuilder {
        ignores_weights: remaining.job.node_choice.is_contiguous,
        ..NodeSetBuilder::default()
    };
    let mut start = 0;
    for group in groups {
        let first = group[0];
        if start > 0 && !candidates[start - 1].precedes(&first) {
            builder.close_set();
        }
        let members = start..start + group.len();
        start = members.end;
        let plan = plans.get_or_compute(selector, first, remaining);
        if selector.is_required(&first) {
            builder.add_required_node(members.start, first.weight);
        } else if let Some(plan) = plan {
            builder.add_nodes(remaining.job, members, first.weight, plan);
        } else {
            builder.close_set();
        }
    }
    builder.sets
}

#[derive(Default)]
struct NodeSetBuilder {
    sets: Vec<NodeSet>,
    /// A set may have nodes of several weights, and then has that of its last.
    ignores_weights: bool,
    /// Whether the last set can still grow.
    is_open: bool,
    /// A required node that becomes the anchor if a set begins directly after it.
    pending_anchor: Option<usize>,
}

impl NodeSetBuilder {
    fn close_set(&mut self) {
        self.is_open = false;
        self.pending_anchor = None;
    }

    /// The last set, if a node of `weight` can extend it.
    fn find_open_set(&mut self, weight: u64) -> Option<&mut NodeSet> {
        let last_set = self.sets.last_mut();
        last_set.filter(|set| self.is_open && (set.weight == weight || self.ignores_weights))
    }

    fn add_required_node(&mut self, candidate_index: usize, weight: u64) {
        if let Some(set) = self.find_open_set(weight) {
            set.anchor.get_or_insert(candidate_index);
        } else if self.is_open {
            self.close_set();
        } else {
            self.pending_anchor.get_or_insert(candidate_index);
        }
    }

    /// Adds the candidates at `members`, which all have `weight` and `plan`.
    fn add_nodes(&mut self, job: &Job, members: Range<usize>, weight: u64, plan: &NodePlan) {
        let node_count = members.len();
        if let Some(set) = self.find_open_set(weight) {
            set.members.end = members.end;
            set.weight = weight;
            set.add_plan(plan, node_count);
            return;
        }
        let mut set = NodeSet {
            members,
            totals: PlanTotals::new(job),
            max_node_cpus: 0,
            weight,
            anchor: self.pending_anchor.take(),
        };
        set.add_plan(plan, node_count);
        self.sets.push(set);
        self.is_open = true;
    }
}
