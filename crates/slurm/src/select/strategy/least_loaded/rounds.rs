//! Selects one least loaded node per round, one weight after another.

use std::iter::zip;

use super::candidate_group::{CandidateGroup, group_candidates};
use super::node_search::find_least_loaded_node;
use crate::Node;
use crate::job::NodeSelectionStrategy;
use crate::select::node::available::AvailableResources;
use crate::select::node::plan::NodePlan;
use crate::select::strategy::passes::PassStrategy;
use crate::select::strategy::remaining::RemainingRequest;
use crate::select::strategy::retry::RetryAction;
use crate::select::strategy::selector::{CandidateNode, NodeSelector};

pub struct LeastLoaded;

impl PassStrategy for LeastLoaded {
    const KIND: NodeSelectionStrategy = NodeSelectionStrategy::LeastLoaded;

    fn add_nodes(
        &self,
        selector: &mut NodeSelector,
        candidates: &mut [CandidateNode],
        remaining: &mut RemainingRequest,
    ) -> Result<(), RetryAction> {
        if selector.job.features.least_loaded_budgets_tasks {
            remaining.extend_task_budget_to_all_gres();
        }
        let mut groups = group_candidates(selector, candidates);
        for equal_weight_groups in
            groups.chunk_by_mut(|a, b| a.representative.weight == b.representative.weight)
        {
            add_nodes_from_groups(selector, candidates, equal_weight_groups, remaining);
        }
        for group in groups {
            for candidate in &mut candidates[group.candidate_indexes] {
                candidate.resources_id = group.representative.resources_id;
            }
        }
        if selector.job.features.least_loaded_trims_all_candidates {
            selector.update_resources(candidates, |available, _| {
                let initial_cores = &available.initial_cores_per_socket;
                available.cores_per_socket.clone_from(initial_cores);
            });
        }
        Ok(())
    }
}

/// Adds the least loaded node of `groups` until the job is finished or no node has a plan.
fn add_nodes_from_groups(
    selector: &mut NodeSelector,
    candidates: &mut [CandidateNode],
    groups: &mut [CandidateGroup],
    remaining: &mut RemainingRequest,
) {
    let trims_examined_nodes = selector.job.features.least_loaded_trims_all_candidates;
    let mut previous_free_cpus = None;
    while !remaining.is_finished()
        && let Some(found) = find_least_loaded_node(selector, groups, remaining, previous_free_cpus)
        && let Some(candidate_index) = groups[found.group_index].candidate_indexes.next()
    {
        let candidate = &mut candidates[candidate_index];
        candidate.resources_id = groups[found.group_index].representative.resources_id;
        if trims_examined_nodes {
            let examined_count = if found.ended_early {
                found.group_index
            } else {
                groups.len()
            };
            let examined = groups[..examined_count]
                .iter_mut()
                .map(|group| &mut group.representative)
                .chain([&mut *candidate]);
            selector.update_resources(examined, |available, node| {
                apply_plan(available, node, remaining);
            });
        }

        let previous_gres_sum = remaining.sum_selected_gres();
        if found.plan.cpu_count > 0 && selector.try_select_node(candidate, found.plan, remaining) {
            previous_free_cpus = Some(selector.resources[candidate.resources_id].free_cpu_count);
        } else if !trims_examined_nodes && remaining.sum_selected_gres() == previous_gres_sum {
            // Nothing has changed, so the rest of the group would win and fail in the same way.
            let resources_id = candidate.resources_id;
            for index in &mut groups[found.group_index].candidate_indexes {
                candidates[index].resources_id = resources_id;
            }
        }
    }
}

/// Limits the resources of an examined node to its plan, so that the next search starts from that.
fn apply_plan(available: &mut AvailableResources, node: Node, remaining: &RemainingRequest) {
    let job = remaining.job;
    let Some(mut plan) = NodePlan::new(job, node, available, remaining.progress()) else {
        return;
    };
    for (core_count, &planned_count) in zip(&mut available.cores_per_socket, &plan.cores_per_socket)
    {
        if planned_count == 0 || job.features.persists_core_removal {
            *core_count = planned_count;
        }
    }
    remaining.limit_node_cpus(node, &mut plan, available);
}
