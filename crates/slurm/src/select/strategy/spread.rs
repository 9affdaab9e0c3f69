//! The strategies of `--spread-job`. "Spread jobs" in docs/node-choice.md specifies them.

use itertools::Itertools;

use super::interface::{NodeSelection, Strategy, WeightOverrides};
use super::passes::{PassResult, PassStrategy, Passes, select_in_passes};
use super::plan_cache::NodePlanCache;
use super::remaining::RemainingRequest;
use super::retry::RetryAction;
use super::search::NodeSearch;
use super::selector::{CandidateNode, NodeSelector};
use crate::job::{Decision, NodeSelectionStrategy};
use crate::select::node::plan::NodePlan;

/// Takes nodes by weight and node order, each with as many CPUs as the job's budget allows.
pub struct SpreadInOrder;

/// Takes nodes by weight and node order, and divides the job's CPUs evenly among them.
pub struct SpreadEvenly;

struct NodeShare {
    candidate_index: usize,
    plan: NodePlan,
    cpu_count: u64,
}

/// Divides a job's CPUs among nodes, one task at a time.
struct CpuDistributor {
    cpus_per_task: u64,
    remaining_cpu_count: u64,
    shares: Vec<NodeShare>,
    /// The indexes of the shares that may be able to grow.
    open_indexes: Vec<usize>,
}

impl PassStrategy for SpreadInOrder {
    const KIND: NodeSelectionStrategy = NodeSelectionStrategy::Spread;

    fn add_nodes(
        &self,
        selector: &mut NodeSelector,
        candidates: &mut [CandidateNode],
        remaining: &mut RemainingRequest,
    ) -> Result<(), RetryAction> {
        for index in list_optional_candidates(selector, candidates) {
            if remaining.is_finished() {
                break;
            }
            if let Some(plan) = selector.plan_node(candidates[index], remaining) {
                selector.try_select_node(&mut candidates[index], plan, remaining);
            }
        }
        Ok(())
    }
}

/// The indexes of the candidates that `-w` does not name, by weight and then in node order.
fn list_optional_candidates(selector: &NodeSelector, candidates: &[CandidateNode]) -> Vec<usize> {
    let mut indexes: Vec<usize> = (candidates.iter())
        .positions(|candidate| !selector.is_required(candidate))
        .collect();
    indexes.sort_by_key(|&index| candidates[index].weight);
    indexes
}

impl Strategy for SpreadEvenly {
    fn kind(&self) -> NodeSelectionStrategy {
        NodeSelectionStrategy::Spread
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

impl Passes for SpreadEvenly {
    fn run_pass(&self, search: &mut NodeSearch, is_strict: bool) -> PassResult {
        let mut remaining = search.create_request(is_strict);
        let min_cpus = remaining.job.min_cpus_per_node;
        for mut share in distribute_cpus(search, &remaining)? {
            share.plan.cpu_count = share.cpu_count.max(min_cpus);
            let candidate = &mut search.candidates[share.candidate_index];
            (search.selector).try_select_node(candidate, share.plan, &mut remaining);
        }
        if !remaining.is_satisfied() {
            return Err(RetryAction::ExcludeSmallestNode);
        }
        Ok(remaining.selected_nodes)
    }
}

/// Chooses the job's nodes, and returns their shares in node order.
fn distribute_cpus(
    search: &NodeSearch,
    request: &RemainingRequest,
) -> Result<Vec<NodeShare>, RetryAction> {
    let selector = &*search.selector;
    let candidates = &search.candidates;
    let mut plans = NodePlanCache::default();
    let mut get_plan = |index: usize| {
        let plan = plans.get_or_compute(selector, candidates[index], request);
        plan.cloned()
    };
    let mut distributor = CpuDistributor::new(request);
    for node in &selector.eligible_nodes.required_nodes {
        let index = candidates.binary_search_by_key(node, |candidate| candidate.node_index);
        let index = index.map_err(|_| RetryAction::Stop)?;
        distributor.add_node(index, get_plan(index).ok_or(RetryAction::Stop)?);
    }

    let mut queues = list_weight_queues(selector, candidates);
    let max_nodes = request.max_additional_nodes;
    // Quirk: a per-job GRES total never counts as reached here.
    let has_per_job_gres = request.job.has_per_job_gres();
    while distributor.count_nodes() != max_nodes && !queues.is_empty() {
        // Quirk: every weight adds a node, even beyond `max_nodes`, which then limits nothing.
        for queue in &mut queues {
            for index in queue {
                let Some(plan) = get_plan(index) else {
                    continue;
                };
                distributor.add_node(index, plan);
                if distributor.count_nodes() >= request.preferred_node_count.min(max_nodes) {
                    break;
                }
            }
        }
        queues.retain(|queue| !queue.as_slice().is_empty());
        distributor.distribute_remaining_cpus();
        if distributor.remaining_cpu_count == 0 && !has_per_job_gres {
            break;
        }
    }
    distributor.distribute_remaining_cpus();
    distributor
        .shares
        .sort_by_key(|share| share.candidate_index);
    Ok(distributor.shares)
}

/// The indexes of the optional candidates of each weight, the lightest first.
fn list_weight_queues(
    selector: &NodeSelector,
    candidates: &[CandidateNode],
) -> Vec<std::vec::IntoIter<usize>> {
    let indexes = list_optional_candidates(selector, candidates);
    let groups = indexes.chunk_by(|&a, &b| candidates[a].weight == candidates[b].weight);
    groups.map(Vec::from).map(Vec::into_iter).collect()
}

impl CpuDistributor {
    fn new(request: &RemainingRequest) -> Self {
        Self {
            cpus_per_task: request.job.cpus_per_task,
            remaining_cpu_count: request.cpu_count,
            shares: Vec::new(),
            open_indexes: Vec::new(),
        }
    }

    fn count_nodes(&self) -> u64 {
        self.shares.len() as u64
    }

    /// Adds a node with one task.
    fn add_node(&mut self, candidate_index: usize, plan: NodePlan) {
        self.open_indexes.push(self.shares.len());
        self.shares.push(NodeShare {
            candidate_index,
            plan,
            cpu_count: self.cpus_per_task,
        });
        self.remaining_cpu_count = self.remaining_cpu_count.saturating_sub(self.cpus_per_task);
    }

    /// Gives each node with a spare CPU one more task, in node order, until no CPU remains.
    fn distribute_remaining_cpus(&mut self) {
        if self.remaining_cpu_count > 0 {
            (self.open_indexes).sort_by_key(|&index| self.shares[index].candidate_index);
        }
        while self.remaining_cpu_count > 0 && !self.open_indexes.is_empty() {
            self.open_indexes.retain(|&index| {
                let share = &mut self.shares[index];
                let is_open = share.cpu_count < share.plan.cpu_count;
                if is_open && self.remaining_cpu_count > 0 {
                    share.cpu_count += self.cpus_per_task;
                    self.remaining_cpu_count =
                        self.remaining_cpu_count.saturating_sub(self.cpus_per_task);
                }
                is_open
            });
        }
    }
}
