//! The strategy of `--contiguous`: the best fit among the sets that can hold the whole job.

use super::node_sets::ConsecutiveNodeSets;
use crate::job::{Decision, NodeChoiceDecision, NodeSelectionStrategy};
use crate::select::strategy::passes::PassStrategy;
use crate::select::strategy::remaining::RemainingRequest;
use crate::select::strategy::retry::RetryAction;
use crate::select::strategy::search::NodeSearch;
use crate::select::strategy::selector::{CandidateNode, NodeSelector};

pub struct Contiguous;

impl PassStrategy for Contiguous {
    const KIND: NodeSelectionStrategy = NodeSelectionStrategy::Contiguous;

    fn add_nodes(
        &self,
        selector: &mut NodeSelector,
        candidates: &mut [CandidateNode],
        remaining: &mut RemainingRequest,
    ) -> Result<(), RetryAction> {
        let mut sets = ConsecutiveNodeSets::new(selector, candidates, remaining);
        // Excluding nodes only makes the sets smaller.
        if !sets.has_sufficient_set(remaining) && !remaining.is_satisfied() {
            return Err(RetryAction::Stop);
        }
        sets.select_best_fit(selector, candidates, remaining);
        Ok(())
    }

    fn explain_failure(&self, search: &NodeSearch) -> Option<Decision> {
        let sequences = search.candidates.chunk_by(CandidateNode::precedes);
        Some(Decision::NodeChoice(
            NodeChoiceDecision::NoConsecutiveNodes {
                node_count: search.node_counts.min,
                max_length: sequences.map(<[_]>::len).max()?,
            },
        ))
    }
}
