//! Runs a strategy over all candidates: a strict pass that keeps cores local to devices, then a
//! relaxed pass with retries.

use super::interface::{NodeSelection, Strategy, WeightOverrides};
use super::remaining::{RemainingRequest, SelectedNode};
use super::retry::{RetryAction, retry_pass};
use super::search::NodeSearch;
use super::selector::{CandidateNode, NodeSelector};
use crate::Cluster;
use crate::job::{Decision, NodeSelectionStrategy};

pub type PassResult = Result<Vec<SelectedNode>, RetryAction>;

/// The passes of one selection.
pub trait Passes {
    /// Returns nodes that satisfy the job, including the required ones.
    fn run_pass(&self, search: &mut NodeSearch, is_strict: bool) -> PassResult;

    /// Runs the relaxed pass and its retries.
    fn run_relaxed_passes(&self, search: &mut NodeSearch) -> Option<Vec<SelectedNode>> {
        retry_pass(search, |search| self.run_pass(search, false))
    }

    /// What to record if the strict pass has found no nodes although there are enough candidates.
    fn explain_failure(&self, _search: &NodeSearch) -> Option<Decision> {
        None
    }
}

/// The part of a [`MultiPass`] strategy that chooses nodes within one pass.
pub trait PassStrategy: Sized {
    const KIND: NodeSelectionStrategy;
    /// [`Self::add_nodes`] can refuse the required nodes, so it runs even if they finish the job.
    const VALIDATES_REQUIRED_NODES: bool = false;

    /// Adds nodes to `remaining`, which already holds the required nodes.
    /// `candidates` is in node order and includes the required nodes.
    ///
    /// `Ok` does not mean that the job is satisfied. If it is not, the smallest node is excluded.
    fn add_nodes(
        &self,
        selector: &mut NodeSelector,
        candidates: &mut [CandidateNode],
        remaining: &mut RemainingRequest,
    ) -> Result<(), RetryAction>;

    /// Runs the relaxed pass and its retries. An override must return the same nodes as
    /// [`retry_from_scratch`].
    fn run_relaxed_passes(&self, search: &mut NodeSearch) -> Option<Vec<SelectedNode>> {
        retry_from_scratch(self, search)
    }

    /// See [`Passes::explain_failure`].
    fn explain_failure(&self, _search: &NodeSearch) -> Option<Decision> {
        None
    }
}

/// Makes a [`Strategy`] of a [`PassStrategy`].
pub struct MultiPass<S>(pub S);

impl<S: PassStrategy> Strategy for MultiPass<S> {
    fn kind(&self) -> NodeSelectionStrategy {
        S::KIND
    }

    fn select_nodes(
        &self,
        selector: &mut NodeSelector,
        _weights: &mut WeightOverrides,
        decisions: &mut Vec<Decision>,
    ) -> Option<NodeSelection> {
        select_in_passes(self, &mut NodeSearch::new(selector, decisions), decisions)
    }
}

impl<S: PassStrategy> Passes for MultiPass<S> {
    fn run_pass(&self, search: &mut NodeSearch, is_strict: bool) -> PassResult {
        run_pass(&self.0, search, is_strict)
    }

    fn run_relaxed_passes(&self, search: &mut NodeSearch) -> Option<Vec<SelectedNode>> {
        self.0.run_relaxed_passes(search)
    }

    fn explain_failure(&self, search: &NodeSearch) -> Option<Decision> {
        self.0.explain_failure(search)
    }
}

/// Runs the strict pass, and then the relaxed ones. Appends the reasons to `decisions`.
pub fn select_in_passes(
    passes: &dyn Passes,
    search: &mut NodeSearch,
    decisions: &mut Vec<Decision>,
) -> Option<NodeSelection> {
    let strict_result = passes.run_pass(search, true);
    let is_strict = strict_result.is_ok();
    let mut nodes = match strict_result {
        Ok(nodes) => nodes,
        Err(action) => select_in_relaxed_passes(passes, search, &action, decisions)?,
    };
    if !search.selector.job.gres_requests.is_empty() {
        limit_cpus_to_planned_cores(&mut nodes, search.selector.cluster);
    }
    Some(NodeSelection { nodes, is_strict })
}

fn select_in_relaxed_passes(
    passes: &dyn Passes,
    search: &mut NodeSearch,
    strict_action: &RetryAction,
    decisions: &mut Vec<Decision>,
) -> Option<Vec<SelectedNode>> {
    let candidate_count = search.candidates.len();
    let has_enough_candidates = candidate_count as u64 >= search.node_counts.min;
    let explanation = has_enough_candidates.then(|| passes.explain_failure(search));
    search.lacks_switch = matches!(strict_action, RetryAction::StopWithoutSwitch);
    search.prepare_relaxed_passes();
    let nodes = passes.run_relaxed_passes(search);
    if search.is_retry_limit_exceeded() {
        decisions.push(Decision::RetriesSkipped);
    }
    if nodes.is_none() && candidate_count > 0 {
        decisions.push(Decision::NoNodeCombination {
            usable_node_count: candidate_count,
        });
        decisions.extend(explanation.flatten());
        if has_enough_candidates && search.lacks_switch {
            decisions.push(Decision::NoSuitableSwitch);
        }
    }
    nodes
}

/// Runs the relaxed pass of `strategy` in full for every retry.
pub fn retry_from_scratch(
    strategy: &impl PassStrategy,
    search: &mut NodeSearch,
) -> Option<Vec<SelectedNode>> {
    retry_pass(search, |search| run_pass(strategy, search, false))
}

fn run_pass<S: PassStrategy>(strategy: &S, search: &mut NodeSearch, is_strict: bool) -> PassResult {
    let mut remaining = search.create_request(is_strict);
    add_required_nodes(search.selector, &mut search.candidates, &mut remaining)?;
    if S::VALIDATES_REQUIRED_NODES || !remaining.is_finished() {
        strategy.add_nodes(search.selector, &mut search.candidates, &mut remaining)?;
    }
    if !remaining.is_satisfied() {
        return Err(RetryAction::ExcludeSmallestNode);
    }
    Ok(remaining.selected_nodes)
}

/// Adds the nodes that `-w` names. No retry can help if one of them cannot serve the job.
pub fn add_required_nodes(
    selector: &mut NodeSelector,
    candidates: &mut [CandidateNode],
    remaining: &mut RemainingRequest,
) -> Result<(), RetryAction> {
    for node in &selector.eligible_nodes.required_nodes {
        let Ok(index) = candidates.binary_search_by_key(node, |candidate| candidate.node_index)
        else {
            return Err(RetryAction::Stop);
        };
        let Some(plan) = selector.plan_node(candidates[index], remaining) else {
            return Err(RetryAction::Stop);
        };
        if !selector.try_select_node(&mut candidates[index], plan, remaining) {
            return Err(RetryAction::Stop);
        }
    }
    Ok(())
}

fn limit_cpus_to_planned_cores(nodes: &mut [SelectedNode], cluster: &Cluster) {
    for selected in nodes {
        let cpus_per_core = u64::from(cluster.node(selected.node_index).cpus_per_core());
        let core_count: u64 = selected.plan.cores_per_socket.iter().sum();
        selected.cpu_count = selected.cpu_count.min(core_count * cpus_per_core);
    }
}
