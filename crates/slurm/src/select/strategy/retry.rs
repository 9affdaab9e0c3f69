//! Repeats a failed relaxed pass without the smallest nodes, which can displace better ones.

use itertools::Itertools;

use super::remaining::SelectedNode;
use super::search::NodeSearch;
use super::selector::{CandidateNode, NodeSelector};
use crate::NodeId;

/// How to proceed after a failed pass. Only releases with `retries_node_by_node` follow it.
pub enum RetryAction {
    /// Exclude the candidate with the lowest resource score.
    ExcludeSmallestNode,
    /// Exclude the one of these nodes, which are in ascending order, that has the lowest resource score.
    ExcludeSmallestOf(Vec<NodeId>),
    /// Exclude all of these nodes, which are in ascending order.
    ExcludeNodes(Vec<NodeId>),
    Stop,
    /// Stop, because no switch of topology/tree can hold the job.
    StopWithoutSwitch,
}

/// Calls `run_pass` on fewer and fewer candidates, until it succeeds or none can be excluded.
pub fn retry_pass(
    search: &mut NodeSearch,
    mut run_pass: impl FnMut(&mut NodeSearch) -> Result<Vec<SelectedNode>, RetryAction>,
) -> Option<Vec<SelectedNode>> {
    let scores = search
        .candidates
        .iter()
        .map(|candidate| search.get_resource_score(candidate));
    let mut exclusion = ScoreExclusion {
        score_threshold: 0,
        initial_max_score: scores.max()?,
    };
    while search.could_satisfy_job() {
        let action = match run_pass(search) {
            Ok(nodes) => return Some(nodes),
            Err(action) => action,
        };
        search.lacks_switch = matches!(action, RetryAction::StopWithoutSwitch);
        let can_retry = if search.selector.job.features.retries_node_by_node {
            apply_action(search, action)
        } else {
            exclusion.exclude_lowest_score(search)
        };
        if !can_retry {
            break;
        }
    }
    None
}

/// The indexes of `candidates` in the order in which [`RetryAction::ExcludeSmallestNode`] excludes
/// them, until `min_node_count` remain.
pub fn list_exclusion_order(
    selector: &NodeSelector,
    candidates: &[CandidateNode],
    min_node_count: u64,
) -> impl Iterator<Item = usize> + use<> {
    let scores = candidates.iter().enumerate().filter_map(|(index, node)| {
        get_excludable_score(selector, None, node).map(|score| (score, index))
    });
    (scores.sorted_by_key(|&(score, _)| score))
        .map(|(_, index)| index)
        .take(candidates.len().saturating_sub(min_node_count as usize))
}

/// The retries of releases without `retries_node_by_node`.
struct ScoreExclusion {
    /// Candidates with a higher resource score are not excluded.
    score_threshold: u64,
    initial_max_score: u64,
}

impl ScoreExclusion {
    /// Raises the threshold to the lowest score, unless that is the highest score, and excludes the
    /// candidates within it. Returns whether another pass is worthwhile.
    fn exclude_lowest_score(&mut self, search: &mut NodeSearch) -> bool {
        let Some(min_score) = list_excludable_scores(search, None).min() else {
            return false;
        };
        let keeps_threshold = search.selector.job.features.retries_same_threshold;
        let threshold = (self.score_threshold + u64::from(!keeps_threshold)).max(min_score);
        self.score_threshold = threshold;
        if threshold >= self.initial_max_score {
            return false;
        }
        if !keeps_threshold || search.is_retry_limit_exceeded() {
            return exclude_candidates(search, None, threshold, usize::MAX);
        }
        // Of the candidates at the threshold itself, a retry excludes at most the first.
        search.retried_node_count += search.candidates.len();
        let has_excluded = exclude_candidates(search, None, threshold, 1);
        if min_score < threshold {
            exclude_candidates(search, None, threshold - 1, usize::MAX);
        }
        has_excluded
    }
}

/// Returns whether another pass is worthwhile.
fn apply_action(search: &mut NodeSearch, action: RetryAction) -> bool {
    match action {
        RetryAction::Stop | RetryAction::StopWithoutSwitch => false,
        RetryAction::ExcludeNodes(nodes) => {
            search
                .candidates
                .retain(|candidate| nodes.binary_search(&candidate.node_index).is_err());
            true
        }
        RetryAction::ExcludeSmallestOf(nodes) if !search.is_retry_limit_exceeded() => {
            exclude_smallest_node(search, Some(&nodes))
        }
        RetryAction::ExcludeSmallestOf(_) | RetryAction::ExcludeSmallestNode => {
            exclude_smallest_node(search, None)
        }
    }
}

/// Excludes one node of `scope`, or half of its smallest nodes past the retry limit. Returns whether
/// it excluded any.
fn exclude_smallest_node(search: &mut NodeSearch, scope: Option<&[NodeId]>) -> bool {
    search.retried_node_count += search.candidates.len();
    let Some(min_score) = list_excludable_scores(search, scope).min() else {
        return false;
    };
    let max_count = if search.is_retry_limit_exceeded() {
        list_excludable_scores(search, scope)
            .filter(|&score| score == min_score)
            .count()
            .div_ceil(2)
    } else {
        1
    };
    exclude_candidates(search, scope, min_score, max_count)
}

/// Excludes the first `max_count` nodes of `scope` up to `max_score`, as long as the job's minimum
/// node count remains. Returns whether it excluded any.
fn exclude_candidates(
    search: &mut NodeSearch,
    scope: Option<&[NodeId]>,
    max_score: u64,
    max_count: usize,
) -> bool {
    let max_count = max_count.min(search.count_spare_candidates());
    let mut excluded_count = 0;
    search.candidates.retain(|candidate| {
        let is_excluded = excluded_count < max_count
            && get_excludable_score(search.selector, scope, candidate)
                .is_some_and(|score| score <= max_score);
        excluded_count += usize::from(is_excluded);
        !is_excluded
    });
    excluded_count > 0
}

fn list_excludable_scores(
    search: &NodeSearch,
    scope: Option<&[NodeId]>,
) -> impl Iterator<Item = u64> {
    let candidates = search.candidates.iter();
    candidates.filter_map(move |candidate| get_excludable_score(search.selector, scope, candidate))
}

/// The resource score of `candidate`, unless it is required or outside `scope`. A `scope` of `None`
/// includes every node.
#[inline]
fn get_excludable_score(
    selector: &NodeSelector,
    scope: Option<&[NodeId]>,
    candidate: &CandidateNode,
) -> Option<u64> {
    let is_in_scope = scope.is_none_or(|nodes| nodes.binary_search(&candidate.node_index).is_ok());
    if !is_in_scope || selector.is_required(candidate) {
        return None;
    }
    Some(selector.resources[candidate.resources_id].resource_score)
}
