//! One set of consecutive nodes, and how sets are compared.

use std::iter::zip;
use std::ops::Range;

use crate::config::SelectType;
use crate::job::Job;
use crate::select::node::plan::NodePlan;
use crate::select::strategy::remaining::RemainingRequest;

/// Consecutive nodes of equal weight that all have a plan.
#[derive(Clone)]
pub struct NodeSet {
    /// Indexes into the candidates. Required nodes may lie within, and are not in `totals`.
    pub members: Range<usize>,
    pub totals: PlanTotals,
    /// An upper bound on the planned CPUs of each member.
    pub max_node_cpus: u64,
    pub weight: u64,
    /// The candidate index of a required node in or before the set, from which the job grows.
    pub anchor: Option<usize>,
}

/// Sums over the plans of several nodes.
#[derive(Clone)]
pub struct PlanTotals {
    node_count: u64,
    cpu_count: u64,
    /// One entry for each GRES request if the job has a per-job total, and otherwise empty.
    device_counts: Vec<u64>,
}

impl NodeSet {
    /// Adds `node_count` nodes that have `plan` to the totals. `members` does not change.
    pub fn add_plan(&mut self, plan: &NodePlan, node_count: usize) {
        self.max_node_cpus = self.max_node_cpus.max(plan.cpu_count);
        self.totals.add_plan(plan, node_count);
    }

    /// The CPUs that a member needs to be selected. The job's last node must complete it.
    pub fn compute_min_node_cpus(&self, remaining: &RemainingRequest) -> u64 {
        let is_linear = remaining.job.policy.select_type == SelectType::Linear;
        if is_linear || self.anchor.is_some() || remaining.max_additional_nodes > 1 {
            0
        } else {
            remaining.cpu_count
        }
    }

    /// False if no member has the CPUs to be selected.
    pub fn may_have_selectable_node(&self, remaining: &RemainingRequest) -> bool {
        self.max_node_cpus >= self.compute_min_node_cpus(remaining)
    }

    /// Whether this set replaces `incumbent`, which precedes it, as the best fit.
    ///
    /// An anchored set wins over one without an anchor, and a lighter set over a heavier one. At
    /// equal weight the smallest sufficient set wins, but an insufficient one wins by being larger.
    /// With `--contiguous`, a sufficient set replaces an insufficient one of any weight.
    pub fn is_preferred_to(&self, incumbent: &Self, remaining: &RemainingRequest) -> bool {
        let is_only_sufficient_set = remaining.job.node_choice.is_contiguous
            && self.is_sufficient(remaining)
            && !incumbent.is_sufficient(remaining);
        if is_only_sufficient_set || (self.anchor.is_some() && incumbent.anchor.is_none()) {
            true
        } else if self.weight != incumbent.weight {
            self.weight < incumbent.weight
        } else if self.is_sufficient(remaining) {
            self.totals.cpu_count < incumbent.totals.cpu_count
                || !incumbent.is_sufficient(remaining)
        } else {
            self.totals.cpu_count > incumbent.totals.cpu_count
        }
    }

    pub fn is_sufficient(&self, remaining: &RemainingRequest) -> bool {
        self.totals.is_sufficient(remaining)
    }
}

impl PlanTotals {
    /// The totals of no nodes.
    pub fn new(job: &Job) -> Self {
        let request_count = if job.has_per_job_gres() {
            job.gres_requests.len()
        } else {
            0
        };
        Self {
            node_count: 0,
            cpu_count: 0,
            device_counts: vec![0; request_count],
        }
    }

    pub fn cpu_count(&self) -> u64 {
        self.cpu_count
    }

    pub fn is_sufficient(&self, remaining: &RemainingRequest) -> bool {
        self.cpu_count >= remaining.cpu_count
            && self.node_count >= remaining.required_node_count
            && remaining.is_gres_satisfied_with(&self.device_counts)
    }

    /// Sets each total to the maximum of itself and that of `other`.
    pub fn raise_to(&mut self, other: &Self) {
        self.node_count = self.node_count.max(other.node_count);
        self.cpu_count = self.cpu_count.max(other.cpu_count);
        for (count, &other_count) in zip(&mut self.device_counts, &other.device_counts) {
            *count = other_count.max(*count);
        }
    }

    pub fn add_plan(&mut self, plan: &NodePlan, node_count: usize) {
        self.apply_change(plan, node_count as i64);
    }

    /// Subtracts one node that has `plan`.
    pub fn remove_plan(&mut self, plan: &NodePlan) {
        self.apply_change(plan, -1);
    }

    fn apply_change(&mut self, plan: &NodePlan, node_delta: i64) {
        // The cap is above every per-job total, and keeps the sums from overflowing.
        let scale = |amount: u64| node_delta * amount.min(u32::MAX.into()) as i64;
        self.node_count = self.node_count.wrapping_add_signed(node_delta);
        self.cpu_count = self.cpu_count.wrapping_add_signed(scale(plan.cpu_count));
        for (sum, &device_count) in zip(&mut self.device_counts, &plan.device_counts) {
            *sum = sum.wrapping_add_signed(scale(device_count));
        }
    }
}
