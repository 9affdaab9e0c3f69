//! Finds the node that `CR_LLN` selects next. See "Least loaded node" in `docs/placement.md`.

use super::candidate_group::CandidateGroup;
use crate::select::node::plan::NodePlan;
use crate::select::strategy::plan_cache::NodePlanCache;
use crate::select::strategy::remaining::RemainingRequest;
use crate::select::strategy::selector::{CandidateNode, NodeSelector};

/// The winner of one search.
pub struct LeastLoadedNode {
    /// An index into the searched groups.
    pub group_index: usize,
    pub plan: NodePlan,
    /// The winner has as many free CPUs as the previous node, so no later group was examined.
    pub ended_early: bool,
}

/// The fraction of a node's CPUs that is free.
#[derive(Clone, Copy)]
struct FreeFraction {
    free_cpus: u64,
    total_cpus: u64,
}

impl FreeFraction {
    fn new(selector: &NodeSelector, candidate: CandidateNode) -> Self {
        let node = selector.cluster.node(candidate.node_index);
        let compares_fractions = selector.job.features.least_loaded_compares_fractions;
        Self {
            free_cpus: selector.resources[candidate.resources_id].free_cpu_count,
            total_cpus: if compares_fractions {
                node.definition.cpu_count.into()
            } else {
                1
            },
        }
    }

    fn is_greater_than(self, other: Self) -> bool {
        self.free_cpus * other.total_cpus > other.free_cpus * self.total_cpus
    }
}

/// A usable group whose free fraction is greater than that of every usable group before it.
#[derive(Clone, Copy)]
struct Leader {
    group_index: usize,
    fraction: FreeFraction,
}

/// Searches `groups`, which have the same weight. `previous_free_cpus` are the free CPUs of the
/// node of that weight that was selected last. Returns `None` if no node is usable.
pub fn find_least_loaded_node(
    selector: &NodeSelector,
    groups: &[CandidateGroup],
    remaining: &RemainingRequest,
    previous_free_cpus: Option<u64>,
) -> Option<LeastLoadedNode> {
    let mut plans = NodePlanCache::default();
    let winner = find_winner(selector, groups, remaining, previous_free_cpus, &mut plans)?;
    let ended_early = previous_free_cpus == Some(winner.fraction.free_cpus);
    let mut plan = plans
        .get(groups[winner.group_index].representative)?
        .clone();
    let features = selector.job.features;
    if !ended_early
        && !features.least_loaded_trims_all_candidates
        && !features.least_loaded_keeps_own_cpus
    {
        // Quirk: the winner gets the CPU count of the last group's plan.
        let last_group = groups.iter().rfind(|group| has_untried_candidate(group))?;
        let last_plan = plans.get_or_compute(selector, last_group.representative, remaining);
        plan.cpu_count = last_plan.map_or(0, |last_plan| last_plan.cpu_count);
    }
    Some(LeastLoadedNode {
        group_index: winner.group_index,
        plan,
        ended_early,
    })
}

/// The first leader with `previous_free_cpus`, or else the last leader. Its plan is in `plans`.
fn find_winner(
    selector: &NodeSelector,
    groups: &[CandidateGroup],
    remaining: &RemainingRequest,
    previous_free_cpus: Option<u64>,
    plans: &mut NodePlanCache,
) -> Option<Leader> {
    let mut leader: Option<Leader> = None;
    for (group_index, group) in groups.iter().enumerate() {
        if !has_untried_candidate(group) {
            continue;
        }
        // The fraction is compared first, because a plan costs far more to compute.
        let fraction = FreeFraction::new(selector, group.representative);
        if leader.is_some_and(|leader| !fraction.is_greater_than(leader.fraction)) {
            continue;
        }
        let plan = plans.get_or_compute(selector, group.representative, remaining);
        if plan.is_none_or(|plan| plan.cpu_count == 0) {
            continue;
        }
        leader = Some(Leader {
            group_index,
            fraction,
        });
        if previous_free_cpus == Some(fraction.free_cpus) {
            break;
        }
    }
    leader
}

fn has_untried_candidate(group: &CandidateGroup) -> bool {
    !group.candidate_indexes.is_empty()
}
