//! The strategy of select/linear, which allocates whole nodes.

use itertools::Itertools;

use super::consecutive::ConsecutiveNodeSets;
use super::passes::PassStrategy;
use super::remaining::RemainingRequest;
use super::retry::RetryAction;
use super::selector::{CandidateNode, NodeSelector};
use crate::config::SlurmConf;
use crate::job::NodeSelectionStrategy;

/// Considers the nodes of one more `NodeName=` line at a time, lightest first, until they suffice.
pub struct WholeNodes;

/// Identifies a candidate's `NodeName=` line, and orders the lines.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct NodeLine {
    weight: u64,
    definition_index: usize,
}

impl NodeLine {
    fn new(candidate: &CandidateNode, slurm_conf: &SlurmConf) -> Self {
        Self {
            weight: candidate.weight,
            definition_index: slurm_conf.definition_index(candidate.node_index),
        }
    }
}

impl PassStrategy for WholeNodes {
    const KIND: NodeSelectionStrategy = NodeSelectionStrategy::WholeNodes;

    fn add_nodes(
        &self,
        selector: &mut NodeSelector,
        candidates: &mut [CandidateNode],
        remaining: &mut RemainingRequest,
    ) -> Result<(), RetryAction> {
        let slurm_conf = &selector.cluster.slurm_conf;
        let lines = candidates
            .iter()
            .map(|candidate| NodeLine::new(candidate, slurm_conf));
        for last_line in lines.sorted().dedup() {
            // Among the nodes that are considered, weight no longer matters.
            let mut considered: Vec<CandidateNode> = candidates
                .iter()
                .filter(|candidate| NodeLine::new(candidate, slurm_conf) <= last_line)
                .map(|&candidate| CandidateNode {
                    weight: 0,
                    ..candidate
                })
                .collect();
            let mut trial = remaining.clone();
            add_considered_nodes(selector, &mut considered, &mut trial);
            if trial.is_satisfied() {
                *remaining = trial;
                break;
            }
        }
        Ok(())
    }
}

/// Adds the largest nodes first if the smallest would not suffice, and otherwise the best fit.
fn add_considered_nodes(
    selector: &mut NodeSelector,
    candidates: &mut [CandidateNode],
    remaining: &mut RemainingRequest,
) {
    let cpu_counts = candidates
        .iter()
        .map(|candidate| selector.resources[candidate.resources_id].cpu_count);
    if let Some((min_cpus, max_cpus)) = cpu_counts.minmax().into_option()
        && min_cpus < max_cpus
        && min_cpus * remaining.preferred_node_count < remaining.cpu_count
    {
        add_largest_nodes(selector, candidates, remaining);
    } else {
        let mut sets = ConsecutiveNodeSets::new(selector, candidates, remaining);
        sets.select_best_fit(selector, candidates, remaining);
    }
}

/// Adds nodes by descending CPU count. The higher node wins a tie.
fn add_largest_nodes(
    selector: &mut NodeSelector,
    candidates: &mut [CandidateNode],
    remaining: &mut RemainingRequest,
) {
    let by_cpu_count = candidates
        .iter_mut()
        .filter(|candidate| !selector.is_required(candidate))
        .sorted_by_key(|candidate| selector.resources[candidate.resources_id].cpu_count);
    for candidate in by_cpu_count.rev() {
        if remaining.is_finished() {
            break;
        }
        if let Some(plan) = selector.plan_node(*candidate, remaining) {
            selector.try_select_node(candidate, plan, remaining);
        }
    }
}
