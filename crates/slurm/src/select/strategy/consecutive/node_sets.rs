//! Selects nodes from the best sets of consecutive nodes, and updates the sets between retries.

use std::iter::{Chain, Rev};
use std::ops::Range;

use super::builder::build_node_sets;
use super::node_set::{NodeSet, PlanTotals};
use super::set_queue::SetQueue;
use crate::config::SelectType;
use crate::job::Job;
use crate::select::strategy::plan_cache::NodePlanCache;
use crate::select::strategy::remaining::RemainingRequest;
use crate::select::strategy::selector::{CandidateNode, NodeSelector};

/// All sets of consecutive nodes among the candidates.
pub struct ConsecutiveNodeSets {
    /// In node order.
    sets: Vec<NodeSet>,
    /// Every node is planned for what the job needs at the start, before any of them is selected.
    plans: NodePlanCache,
    /// The candidates that the last pass tried to select, which may have changed their resources.
    attempts: Vec<Attempt>,
}

struct Attempt {
    candidate_index: usize,
    /// The candidate as it was before the attempt.
    previous: CandidateNode,
}

impl ConsecutiveNodeSets {
    pub fn new(
        selector: &NodeSelector,
        candidates: &[CandidateNode],
        remaining: &RemainingRequest,
    ) -> Self {
        let mut plans = NodePlanCache::default();
        Self {
            sets: build_node_sets(selector, candidates, remaining, &mut plans),
            plans,
            attempts: Vec::new(),
        }
    }

    /// Whether one set alone can complete the job.
    pub fn has_sufficient_set(&self, remaining: &RemainingRequest) -> bool {
        self.sets.iter().any(|set| set.is_sufficient(remaining))
    }

    /// Adds the nodes of one best set after another to `remaining`, until it is finished.
    pub fn select_best_fit(
        &mut self,
        selector: &mut NodeSelector,
        candidates: &mut [CandidateNode],
        remaining: &mut RemainingRequest,
    ) {
        let mut unused_sets: Vec<&NodeSet> = self.sets.iter().collect();
        let is_contiguous = remaining.job.node_choice.is_contiguous;
        if is_contiguous && !selector.eligible_nodes.required_nodes.is_empty() {
            unused_sets.retain(|set| set.anchor.is_some());
            if unused_sets.len() > 1 {
                return;
            }
        }
        let mut queue = SetQueue::new(unused_sets);
        while !remaining.is_finished()
            && let Some(set) = queue.pop_best(remaining)
        {
            if is_contiguous && !set.is_sufficient(remaining) {
                return;
            }
            for candidate_index in self.order_members(set, candidates, remaining) {
                if remaining.is_finished() || !set.may_have_selectable_node(remaining) {
                    break;
                }
                let candidate = &mut candidates[candidate_index];
                if let Some(plan) = self.plans.get(*candidate)
                    && plan.cpu_count >= set.compute_min_node_cpus(remaining)
                    && !selector.is_required(candidate)
                {
                    self.attempts.push(Attempt {
                        candidate_index,
                        previous: *candidate,
                    });
                    selector.try_select_node(candidate, plan.clone(), remaining);
                }
            }
        }
    }

    /// The candidate indexes of `set` to try: upwards from its anchor and then downwards, or only
    /// the smallest node that completes the job, or else all in node order.
    fn order_members(
        &self,
        set: &NodeSet,
        candidates: &[CandidateNode],
        remaining: &RemainingRequest,
    ) -> Chain<Range<usize>, Rev<Range<usize>>> {
        let mut upward = set.members.clone();
        let mut downward = 0..0;
        if let Some(anchor) = set.anchor {
            upward.start = anchor;
            downward = set.members.start..anchor;
        } else if remaining.preferred_node_count <= 1
            && remaining.job.policy.select_type != SelectType::Linear
            && let Some(index) = self.find_smallest_sufficient_node(set, candidates, remaining)
        {
            upward = index..index + 1;
        }
        upward.chain(downward.rev())
    }

    /// The candidate index of the member with the fewest CPUs that alone completes the job.
    fn find_smallest_sufficient_node(
        &self,
        set: &NodeSet,
        candidates: &[CandidateNode],
        remaining: &RemainingRequest,
    ) -> Option<usize> {
        if set.max_node_cpus < remaining.cpu_count {
            return None;
        }
        set.members
            .clone()
            .filter_map(|index| Some((index, self.plans.get(candidates[index])?)))
            .filter(|(_, plan)| {
                plan.cpu_count >= remaining.cpu_count
                    && remaining.is_gres_satisfied_with(&plan.device_counts)
            })
            .min_by_key(|(_, plan)| plan.cpu_count)
            .map(|(index, _)| index)
    }

    /// Plans the nodes that the last pass tried again for `initial_request`, and removes the
    /// candidate at `removed_index` from its set. The job must have no required nodes.
    pub(super) fn update_after_removal(
        &mut self,
        removed_index: usize,
        selector: &NodeSelector,
        candidates: &[CandidateNode],
        initial_request: &RemainingRequest,
    ) {
        let mut removed_indexes = vec![removed_index];
        for attempt in std::mem::take(&mut self.attempts) {
            let Some(set_index) = self.find_set_index(attempt.candidate_index) else {
                continue;
            };
            let set = &mut self.sets[set_index];
            if let Some(previous_plan) = self.plans.get(attempt.previous) {
                set.totals.remove_plan(previous_plan);
            }
            let candidate = candidates[attempt.candidate_index];
            match self
                .plans
                .get_or_compute(selector, candidate, initial_request)
            {
                Some(plan) => set.add_plan(plan, 1),
                None => removed_indexes.push(attempt.candidate_index),
            }
        }
        for candidate_index in removed_indexes {
            self.split_set(candidate_index, candidates, initial_request.job);
        }
    }

    /// The index of the set that contains the candidate at `candidate_index`.
    fn find_set_index(&self, candidate_index: usize) -> Option<usize> {
        let set_index = self
            .sets
            .partition_point(|set| set.members.end <= candidate_index);
        let members = &self.sets.get(set_index)?.members;
        members.contains(&candidate_index).then_some(set_index)
    }

    /// Replaces the set that contains `removed_index` with the parts on either side of it.
    fn split_set(&mut self, removed_index: usize, candidates: &[CandidateNode], job: &Job) {
        let Some(set_index) = self.find_set_index(removed_index) else {
            return;
        };
        let mut lower = self.sets[set_index].clone();
        let mut upper = lower.clone();
        lower.members.end = removed_index;
        upper.members.start = removed_index + 1;

        // Only the shorter part is summed. The longer part has the rest of the totals.
        let (shorter, longer) = if upper.members.len() < lower.members.len() {
            (&mut upper, &mut lower)
        } else {
            (&mut lower, &mut upper)
        };
        if let Some(plan) = self.plans.get(candidates[removed_index]) {
            longer.totals.remove_plan(plan);
        }
        shorter.totals = PlanTotals::new(job);
        for &candidate in &candidates[shorter.members.clone()] {
            if let Some(plan) = self.plans.get(candidate) {
                shorter.totals.add_plan(plan, 1);
                longer.totals.remove_plan(plan);
            }
        }
        let parts = [lower, upper].into_iter();
        self.sets.splice(
            set_index..=set_index,
            parts.filter(|part| !part.members.is_empty()),
        );
    }
}
