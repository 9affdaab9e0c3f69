//! The best-fit strategy, and its incremental retries.

use super::node_sets::ConsecutiveNodeSets;
use crate::job::NodeSelectionStrategy;
use crate::select::strategy::passes::{PassStrategy, retry_from_scratch};
use crate::select::strategy::remaining::{RemainingRequest, SelectedNode};
use crate::select::strategy::retry::{RetryAction, list_exclusion_order};
use crate::select::strategy::search::NodeSearch;
use crate::select::strategy::selector::{CandidateNode, NodeSelector};

pub struct BestFit;

impl PassStrategy for BestFit {
    const KIND: NodeSelectionStrategy = NodeSelectionStrategy::BestFit;

    fn add_nodes(
        &self,
        selector: &mut NodeSelector,
        candidates: &mut [CandidateNode],
        remaining: &mut RemainingRequest,
    ) -> Result<(), RetryAction> {
        let mut sets = ConsecutiveNodeSets::new(selector, candidates, remaining);
        sets.select_best_fit(selector, candidates, remaining);
        Ok(())
    }

    fn run_relaxed_passes(&self, search: &mut NodeSearch) -> Option<Vec<SelectedNode>> {
        let selector = &search.selector;
        if selector.job.features.retries_node_by_node
            && selector.eligible_nodes.required_nodes.is_empty()
        {
            retry_incrementally(search)
        } else {
            retry_from_scratch(self, search)
        }
    }
}

/// Excludes one node per retry. That can take a pass for every node, so the sets are updated
/// between passes instead of being rebuilt. The job must have no required nodes.
fn retry_incrementally(search: &mut NodeSearch) -> Option<Vec<SelectedNode>> {
    if !search.could_satisfy_job() {
        return None;
    }
    let initial_request = search.create_request(false);
    let mut sets = ConsecutiveNodeSets::new(search.selector, &search.candidates, &initial_request);
    let mut removal_order = None;
    loop {
        let mut remaining = initial_request.clone();
        sets.select_best_fit(search.selector, &mut search.candidates, &mut remaining);
        if remaining.is_satisfied() {
            return Some(remaining.selected_nodes);
        }
        let removed_index = removal_order
            .get_or_insert_with(|| {
                list_exclusion_order(search.selector, &search.candidates, search.node_counts.min)
            })
            .next()?;
        sets.update_after_removal(
            removed_index,
            search.selector,
            &search.candidates,
            &initial_request,
        );
    }
}
