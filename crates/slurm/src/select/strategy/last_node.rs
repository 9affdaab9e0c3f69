//! The strategy of `pack_serial_at_end`, for a job whose minimum is one CPU on one node.

use std::cmp::Reverse;

use itertools::Itertools;

use super::passes::PassStrategy;
use super::remaining::RemainingRequest;
use super::retry::RetryAction;
use super::selector::{CandidateNode, NodeSelector};
use crate::job::NodeSelectionStrategy;

/// Adds nodes by weight, and among equal weights the last node first.
pub struct LastNode;

impl LastNode {
    pub fn applies_to(selector: &NodeSelector) -> bool {
        let job = selector.job;
        job.policy.packs_serial_jobs_at_end
            && job.min_cpus == 1
            && selector.eligible_nodes.preferred_node_count == 1
    }
}

impl PassStrategy for LastNode {
    const KIND: NodeSelectionStrategy = NodeSelectionStrategy::LastNode;

    fn add_nodes(
        &self,
        selector: &mut NodeSelector,
        candidates: &mut [CandidateNode],
        remaining: &mut RemainingRequest,
    ) -> Result<(), RetryAction> {
        let ordered_candidates = candidates
            .iter_mut()
            .filter(|candidate| !selector.is_required(candidate))
            .sorted_by_key(|candidate| (candidate.weight, Reverse(candidate.node_index)));
        for candidate in ordered_candidates {
            if remaining.is_finished() {
                break;
            }
            if let Some(plan) = selector.plan_node(*candidate, remaining) {
                selector.try_select_node(candidate, plan, remaining);
            }
        }
        Ok(())
    }
}
