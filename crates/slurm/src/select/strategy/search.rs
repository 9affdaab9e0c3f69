//! The candidates and node counts that all passes of one selection share.

use std::iter::zip;

use itertools::Itertools;

use super::last_node::LastNode;
use super::remaining::{NodeCountRange, RemainingRequest};
use super::selector::{CandidateNode, NodeSelector};
use crate::NodeId;
use crate::job::{Decision, Job, NodeRejectionCounts};
use crate::limits::EligibleNodes;
use crate::select::node::available::AvailableResources;
use crate::select::node::plan::NodePlan;

/// The nodes that the retries of one selection may examine, in total, before some are skipped.
const MAX_RETRIED_NODES: usize = 4_000_000;

pub struct NodeSearch<'search, 'job> {
    pub selector: &'search mut NodeSelector<'job>,
    /// In node order.
    pub candidates: Vec<CandidateNode>,
    pub node_counts: NodeCountRange,
    /// The sum of the candidate counts of all retries so far.
    pub retried_node_count: usize,
    /// The latest pass ended with [`RetryAction::StopWithoutSwitch`](super::retry::RetryAction).
    pub lacks_switch: bool,
}

impl<'search, 'job> NodeSearch<'search, 'job> {
    /// Evaluates the nodes that the job could get, and appends the reasons for rejections to
    /// `decisions`.
    pub fn new(selector: &'search mut NodeSelector<'job>, decisions: &mut Vec<Decision>) -> Self {
        let nodes = selector.list_selectable_nodes();
        let usage_table = selector.usage_table;
        let has_same_usage = |left: &NodeId, right: &NodeId| {
            usage_table.entry_index(*left) == usage_table.entry_index(*right)
        };
        let mut rejection_counts = NodeRejectionCounts::default();
        let mut candidates = Vec::with_capacity(nodes.len());
        for group in nodes.chunk_by(has_same_usage) {
            match selector.evaluate_candidate(group[0]) {
                Ok(first) => candidates.extend(group.iter().map(|&node_index| CandidateNode {
                    node_index,
                    ..first
                })),
                Err(reason) => rejection_counts.record_rejections(reason, group),
            }
        }
        decisions.extend(rejection_counts.into_skipped_decisions());
        Self {
            node_counts: compute_node_counts(selector.job, selector.eligible_nodes),
            selector,
            candidates,
            retried_node_count: 0,
            lacks_switch: false,
        }
    }

    /// The state at the start of a pass.
    pub fn create_request(&self, is_strict: bool) -> RemainingRequest<'job> {
        let job = self.selector.job;
        let eligible_nodes = self.selector.eligible_nodes;
        let mut node_counts = self.node_counts;
        if (eligible_nodes.prefers_least_loaded
            || job.node_choice.spreads_job
            || LastNode::applies_to(self.selector))
            && let Some(task_count) = job.task_count
        {
            node_counts.max = node_counts.max.min(task_count);
        }
        RemainingRequest::new(job, eligible_nodes, node_counts, is_strict)
    }

    pub fn is_retry_limit_exceeded(&self) -> bool {
        self.retried_node_count > MAX_RETRIED_NODES
    }

    pub fn get_resource_score(&self, candidate: &CandidateNode) -> u64 {
        self.selector.resources[candidate.resources_id].resource_score
    }

    /// The number of candidates beyond the job's minimum node count.
    pub fn count_spare_candidates(&self) -> usize {
        let min_nodes = self.node_counts.min as usize;
        self.candidates.len().saturating_sub(min_nodes)
    }

    /// Applies the changes that a failed strict pass leaves behind for the relaxed passes.
    pub fn prepare_relaxed_passes(&mut self) {
        let job = self.selector.job;
        let requests = &job.gres_requests;
        if job.enforces_binding || requests.iter().any(|request| request.per_socket > 0) {
            self.selector
                .update_resources(&mut self.candidates, |available, node| {
                    available.exclude_cpu_starved_sockets(job, node);
                });
        }
        let devices_need_cpus = requests
            .iter()
            .any(|request| job.cpus_per_device(request).is_some());
        if job.features.excludes_cpu_starved_gpus && devices_need_cpus {
            self.limit_devices_to_strict_plans();
        }
        if job.features.relaxed_pass_ignores_tasks {
            self.node_counts.max = self.selector.eligible_nodes.max_nodes;
        }
    }

    fn limit_devices_to_strict_plans(&mut self) {
        let job = self.selector.job;
        let remaining = self.create_request(true);
        self.selector
            .update_resources(&mut self.candidates, |available, node| {
                let Some(plan) = NodePlan::new(job, node, available, remaining.progress()) else {
                    return;
                };
                for (gres, device_count) in zip(&mut available.gres, plan.device_counts) {
                    gres.total_count = device_count;
                }
            });
    }

    /// Whether upper bounds on the candidates' nodes, CPUs and devices reach the job's needs. This
    /// spares a job that cannot run one retry for every node of the cluster.
    pub fn could_satisfy_job(&self) -> bool {
        let job = self.selector.job;
        if (self.candidates.len() as u64) < self.node_counts.min {
            return false;
        }
        let max_nodes = if self.can_exceed_max_nodes() {
            u64::MAX
        } else {
            self.node_counts.max
        };
        let min_node_cpus = job.min_cpus_per_node.max(job.count_node_cpus_for_gpus());
        let max_cpus = self.compute_upper_bound(max_nodes, |available| {
            available.cpu_count.max(min_node_cpus)
        });
        if max_cpus < job.min_cpus {
            return false;
        }
        job.gres_requests
            .iter()
            .enumerate()
            .filter(|(_, request)| request.per_job > 0)
            .all(|(index, request)| {
                let max_devices = self.compute_upper_bound(max_nodes, |available| {
                    available.gres[index].total_count.min(request.per_job)
                });
                max_devices >= request.per_job
            })
    }

    /// topology/block can exceed the maximum in the block of a required or a lighter node.
    fn can_exceed_max_nodes(&self) -> bool {
        let mut weights = self.candidates.iter().map(|candidate| candidate.weight);
        self.selector.get_block_layout().is_some()
            && self.node_counts.max > 1
            && (!self.selector.eligible_nodes.required_nodes.is_empty() || !weights.all_equal())
    }

    /// An upper bound on the sum of `get_amount` over any `max_nodes` candidates.
    fn compute_upper_bound(
        &self,
        max_nodes: u64,
        get_amount: impl Fn(&AvailableResources) -> u64,
    ) -> u64 {
        let mut total_amount = 0;
        let mut max_amount = 0;
        for group in self.candidates.chunk_by(CandidateNode::shares_resources) {
            let amount = get_amount(&self.selector.resources[group[0].resources_id]);
            total_amount += amount * group.len() as u64;
            max_amount = amount.max(max_amount);
        }
        total_amount.min(max_amount.saturating_mul(max_nodes))
    }
}

/// The node counts that the job's limits and tasks allow.
fn compute_node_counts(job: &Job, eligible_nodes: &EligibleNodes) -> NodeCountRange {
    let mut range = NodeCountRange {
        min: eligible_nodes.min_nodes,
        max: eligible_nodes.max_nodes,
    };
    let Some(task_count) = job.task_count else {
        return range;
    };
    if let Some(tasks_per_node) = job.tasks_per_node {
        range.min = range.min.max(task_count.div_ceil(tasks_per_node));
    }
    if task_count == 1 && !job.features.single_task_caps_nodes {
        return range;
    }
    if job.tasks_per_node.is_none() || job.features.estimated_tasks_cap_nodes {
        range.max = range.max.min(task_count.max(range.min));
    }
    range
}
