//! Selects only the nodes that a job requires, at a cost that does not follow the cluster's size.

use super::interface::{Strategy, WeightOverrides};
use super::passes::{MultiPass, PassStrategy};
use super::remaining::{RemainingRequest, SelectedNode};
use super::retry::RetryAction;
use super::selector::{CandidateNode, NodeSelector};
use crate::job::{Decision, NodeSelectionStrategy};

struct RequiredNodes;

impl PassStrategy for RequiredNodes {
    const KIND: NodeSelectionStrategy = NodeSelectionStrategy::NodeList;

    fn add_nodes(
        &self,
        _selector: &mut NodeSelector,
        _candidates: &mut [CandidateNode],
        _remaining: &mut RemainingRequest,
    ) -> Result<(), RetryAction> {
        Ok(())
    }
}

impl NodeSelector<'_> {
    /// [`Self::select_nodes`] for a job whose eligible nodes are all required. It does not consult
    /// the topology.
    pub fn select_required_nodes(
        mut self,
        decisions: &mut Vec<Decision>,
    ) -> Option<Vec<SelectedNode>> {
        let weights = &mut WeightOverrides::default();
        let selection = MultiPass(RequiredNodes).select_nodes(&mut self, weights, decisions)?;
        Some(selection.nodes)
    }
}
