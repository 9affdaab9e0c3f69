//! Caches node plans by the resources that they were computed from.

use super::remaining::RemainingRequest;
use super::selector::{CandidateNode, NodeSelector};
use crate::select::node::plan::NodePlan;

/// The plans at one point of a pass, each computed once for all nodes with the same resources.
#[derive(Default)]
pub struct NodePlanCache {
    /// Parallel to the selector's resources. The outer `None` means not computed yet.
    plans: Vec<Option<Option<NodePlan>>>,
}

impl NodePlanCache {
    /// The plan of `candidate`, or `None` if it cannot serve the job.
    pub fn get_or_compute(
        &mut self,
        selector: &NodeSelector,
        candidate: CandidateNode,
        remaining: &RemainingRequest,
    ) -> Option<&NodePlan> {
        let index = candidate.resources_id.index();
        if index >= self.plans.len() {
            self.plans
                .resize_with(selector.resources.entry_count(), || None);
        }
        self.plans[index]
            .get_or_insert_with(|| selector.plan_node(candidate, remaining))
            .as_ref()
    }

    /// The plan that [`Self::get_or_compute`] returned for the resources of `candidate`.
    pub fn get(&self, candidate: CandidateNode) -> Option<&NodePlan> {
        let entry = self.plans.get(candidate.resources_id.index())?;
        entry.as_ref()?.as_ref()
    }
}
