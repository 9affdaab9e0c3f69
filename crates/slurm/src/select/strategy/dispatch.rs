//! Maps a job and a cluster to a strategy, and runs it.

use super::block::{TopologyBlock, has_candidate_in_blocks};
use super::consecutive::{BestFit, Contiguous};
use super::first_fit::FirstFit;
use super::interface::{Strategy, WeightOverrides};
use super::last_node::LastNode;
use super::least_loaded::LeastLoaded;
use super::passes::MultiPass;
use super::remaining::SelectedNode;
use super::selector::NodeSelector;
use super::spread::{SpreadEvenly, SpreadInOrder};
use super::tree::{TopologyTree, find_switch_excess};
use super::whole_nodes::WholeNodes;
use crate::config::SelectType;
use crate::job::{Decision, NodeSelectionStrategy};

fn choose_strategy(selector: &mut NodeSelector) -> &'static dyn Strategy {
    let job = selector.job;
    let slurm_conf = &selector.cluster.slurm_conf;
    let topology = slurm_conf.get_topology(job.partition);
    let prefers_least_loaded = selector.eligible_nodes.prefers_least_loaded;
    let is_serial = LastNode::applies_to(selector);
    let is_first_fit_enabled =
        (job.features.one_node_first_fit && !prefers_least_loaded && !is_serial)
            || topology.is_some_and(|topology| topology.enables_one_node_select);
    let choice = job.node_choice;
    if job.policy.select_type == SelectType::Linear {
        &MultiPass(WholeNodes)
    } else if selector.eligible_nodes.max_nodes == 1 && is_first_fit_enabled {
        &FirstFit
    } else if has_candidate_in_blocks(selector) {
        &TopologyBlock
    } else if choice.spreads_job && job.features.spreads_cpus_evenly {
        &SpreadEvenly
    } else if choice.spreads_job {
        &MultiPass(SpreadInOrder)
    } else if prefers_least_loaded {
        &MultiPass(LeastLoaded)
    } else if is_serial {
        &MultiPass(LastNode)
    } else if choice.is_contiguous {
        &MultiPass(Contiguous)
    } else if job.selects_by_tree(slurm_conf) {
        &MultiPass(TopologyTree)
    } else {
        &MultiPass(BestFit)
    }
}

impl NodeSelector<'_> {
    /// Returns the job's nodes in node order, and appends the reasons to `decisions`.
    pub fn select_nodes(
        mut self,
        weights: &mut WeightOverrides,
        decisions: &mut Vec<Decision>,
    ) -> Option<Vec<SelectedNode>> {
        let strategy = choose_strategy(&mut self);
        let mut selection = strategy.select_nodes(&mut self, weights, decisions)?;
        if strategy.kind() == NodeSelectionStrategy::TopologyTree
            && !self.is_submit_test
            && let Some(excess) =
                find_switch_excess(self.job, self.list_switches(), &selection.nodes)
        {
            decisions.push(Decision::NodeChoice(excess));
            return None;
        }
        let node_count = selection.nodes.len();
        if self.job.features.discards_excess_nodes
            && !self.is_submit_test
            && node_count as u64 > self.eligible_nodes.max_nodes
        {
            decisions.push(Decision::NoNodeCombination {
                usable_node_count: node_count,
            });
            return None;
        }
        selection.nodes.sort_by_key(|selected| selected.node_index);
        if !selection.is_strict && !self.job.gres_requests.is_empty() {
            decisions.push(Decision::AffinityRelaxed);
        }
        let kind = if selection.nodes.len() == self.eligible_nodes.required_nodes.len()
            && self.eligible_nodes.counted_nodes.is_empty()
        {
            NodeSelectionStrategy::NodeList
        } else {
            strategy.kind()
        };
        decisions.push(Decision::NodesSelected(kind));
        Some(selection.nodes)
    }
}
