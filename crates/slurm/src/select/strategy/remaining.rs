//! What a job still needs during one pass, and the nodes that the pass has selected.

use std::iter::zip;

use itertools::izip;

use super::cpu_budget::{CpuBudget, compute_budgeted_cpus};
use super::gres_budget::{GresBudget, charge_gres_budget};
use crate::job::Job;
use crate::limits::EligibleNodes;
use crate::select::node::available::AvailableResources;
use crate::select::node::plan::{NodePlan, SelectionProgress};
use crate::{Node, NodeId};

/// A selected node, and the maximum that the job may use there.
#[derive(Clone, Debug)]
pub struct SelectedNode {
    pub node_index: NodeId,
    pub cpu_count: u64,
    pub plan: NodePlan,
}

/// The inclusive range of node counts that a pass may select.
#[derive(Clone, Copy)]
pub struct NodeCountRange {
    pub min: u64,
    pub max: u64,
}

/// The state of one pass. Its counts fall as nodes are added.
#[derive(Clone)]
pub struct RemainingRequest<'a> {
    pub job: &'a Job<'a>,
    is_strict: bool,
    /// The CPUs that the job still needs.
    pub cpu_count: u64,
    /// The nodes that the job still prefers to get. For a node range this exceeds the required.
    pub preferred_node_count: u64,
    pub required_node_count: u64,
    pub max_additional_nodes: u64,
    /// The CPUs that further nodes may be given.
    cpu_budget: u64,
    /// The tasks that further nodes may be given.
    task_budget: u64,
    initial_task_budget: u64,
    /// Each node is charged to the task budget and the per-job GRES totals.
    charges_gres_budget: bool,
    /// For each GRES request, the part of its per-job total that is already provided.
    selected_gres_counts: Vec<u64>,
    /// The current segment needs each per-job total divided by this.
    gres_divisor: u64,
    pub selected_nodes: Vec<SelectedNode>,
}

impl<'a> RemainingRequest<'a> {
    pub fn new(
        job: &'a Job<'a>,
        eligible_nodes: &EligibleNodes,
        node_counts: NodeCountRange,
        is_strict: bool,
    ) -> Self {
        // A job with a per-job GRES total prefers as few nodes as possible, any other as many.
        let preferred_node_count = if job.has_per_job_gres() {
            node_counts.min.min(eligible_nodes.preferred_node_count)
        } else {
            node_counts.min.max(eligible_nodes.preferred_node_count)
        };
        Self::with_preferred_count(job, preferred_node_count, node_counts, is_strict)
    }

    pub fn with_preferred_count(
        job: &'a Job<'a>,
        preferred_node_count: u64,
        node_counts: NodeCountRange,
        is_strict: bool,
    ) -> Self {
        let min_task_count = job.tasks_per_node.unwrap_or(1) * job.min_nodes;
        let cpu_budget = job
            .min_cpus
            .max(job.count_node_cpus_for_gpus() * preferred_node_count)
            .max(job.count_cpus_for_gpus(job.min_nodes, min_task_count));
        let task_budget = compute_task_budget(job, cpu_budget, node_counts.max);
        Self {
            job,
            is_strict,
            cpu_count: job.min_cpus,
            preferred_node_count,
            required_node_count: node_counts.min,
            max_additional_nodes: node_counts.max,
            cpu_budget,
            task_budget,
            initial_task_budget: task_budget,
            charges_gres_budget: job.has_per_job_gres(),
            selected_gres_counts: vec![0; job.gres_requests.len()],
            gres_divisor: 1,
            selected_nodes: Vec::new(),
        }
    }

    /// Resets the counts to those of one of `segment_count` equal parts of the job, whose own node
    /// counts are `node_counts`. The selected nodes stay. Quirk: a segment has no CPU budget.
    pub fn start_segment(&mut self, segment_count: u64, node_counts: NodeCountRange) {
        self.cpu_count = self.job.min_cpus / segment_count;
        self.required_node_count = node_counts.min / segment_count;
        self.preferred_node_count = self.required_node_count;
        self.max_additional_nodes = node_counts.max / segment_count;
        self.cpu_budget = u32::MAX.into();
        self.task_budget =
            compute_task_budget(self.job, self.cpu_budget, self.max_additional_nodes);
        if self.job.features.divides_gres_among_segments {
            self.gres_divisor = segment_count;
            self.selected_gres_counts.fill(0);
        }
    }

    pub fn progress(&self) -> SelectionProgress<'_> {
        SelectionProgress {
            is_strict: self.is_strict,
            remaining_node_count: self.required_node_count,
            selected_gres_counts: &self.selected_gres_counts,
        }
    }

    /// The sum of the selected GRES counts. No count ever falls, so it changes whenever one does.
    pub fn sum_selected_gres(&self) -> u64 {
        self.selected_gres_counts.iter().sum()
    }

    /// Charges further nodes to the task budget if the job has any GRES, even without a per-job
    /// total.
    pub fn extend_task_budget_to_all_gres(&mut self) {
        self.charges_gres_budget = !self.job.gres_requests.is_empty();
    }

    /// Returns the tasks of all nodes so far to the budget. Their devices stay counted.
    pub fn reset_task_budget(&mut self) {
        self.task_budget = self.initial_task_budget;
    }

    /// Lets the pass select any number of further nodes.
    pub fn remove_node_limit(&mut self) {
        self.max_additional_nodes = u32::MAX.into();
    }

    /// Whether every per-job GRES total is reached.
    pub fn is_gres_satisfied(&self) -> bool {
        self.is_gres_satisfied_with(&[])
    }

    /// Whether adding `device_counts`, one for each request, would reach every per-job total.
    /// A missing entry counts as 0.
    pub fn is_gres_satisfied_with(&self, device_counts: &[u64]) -> bool {
        zip(&self.job.gres_requests, &self.selected_gres_counts)
            .enumerate()
            .all(|(index, (request, selected_count))| {
                let added_count = device_counts.get(index).copied().unwrap_or(0);
                selected_count.saturating_add(added_count) >= request.per_job / self.gres_divisor
            })
    }

    /// Whether the selected nodes meet the job's minimums.
    pub fn is_satisfied(&self) -> bool {
        self.cpu_count == 0 && self.required_node_count == 0 && self.is_gres_satisfied()
    }

    /// Whether the job may not take, or does not prefer, another node.
    pub fn is_finished(&self) -> bool {
        self.max_additional_nodes == 0
            || (self.preferred_node_count == 0 && self.cpu_count == 0 && self.is_gres_satisfied())
    }

    /// Limits the CPUs of `plan` and `available` to what the job can still use. As in Slurm, the
    /// change to `available` persists into later passes.
    pub fn limit_node_cpus(
        &self,
        node: Node,
        plan: &mut NodePlan,
        available: &mut AvailableResources,
    ) {
        let budget = CpuBudget {
            cpu_count: self.cpu_budget,
            required_node_count: self.required_node_count,
        };
        if let Some(cpu_count) = compute_budgeted_cpus(self.job, node, plan, budget) {
            plan.cpu_count = cpu_count;
            available.cpu_count = cpu_count;
        }
        if !self.job.is_exclusive && !self.job.features.retries_node_by_node {
            available.update_resource_score(self.job);
        }
    }

    /// Limits `plan` and `available` to the job's budgets. Returns `None` if no CPU is left.
    ///
    /// The node's devices count towards the per-job totals even if the node is never added.
    pub fn build_selected_node(
        &mut self,
        node_index: NodeId,
        node: Node,
        mut plan: NodePlan,
        available: &mut AvailableResources,
    ) -> Option<SelectedNode> {
        match self.job.count_arbitrary_cpus(node_index) {
            Some(cpu_count) if cpu_count > plan.cpu_count => return None,
            Some(cpu_count) => {
                plan.cpu_count = cpu_count;
                available.cpu_count = cpu_count;
            }
            None => self.limit_node_cpus(node, &mut plan, available),
        }
        if self.charges_gres_budget {
            if self.job.features.limits_job_gpus_per_node {
                let budget = GresBudget {
                    required_node_count: self.required_node_count,
                    task_count: &mut self.task_budget,
                    selected_gres_counts: &mut self.selected_gres_counts,
                    gres_divisor: self.gres_divisor,
                };
                let is_usable = charge_gres_budget(self.job, node, &mut plan, budget);
                available.cpu_count = if is_usable { plan.cpu_count } else { 0 };
            } else {
                self.count_all_devices(&mut plan);
            }
        }
        if available.cpu_count == 0 {
            return None;
        }
        Some(SelectedNode {
            node_index,
            cpu_count: available.cpu_count,
            plan,
        })
    }

    pub fn add_selected_node(&mut self, selected: SelectedNode) {
        self.cpu_count = self.cpu_count.saturating_sub(selected.plan.cpu_count);
        self.cpu_budget = self.cpu_budget.saturating_sub(selected.plan.cpu_count);
        self.preferred_node_count = self.preferred_node_count.saturating_sub(1);
        self.required_node_count = self.required_node_count.saturating_sub(1);
        self.max_additional_nodes = self.max_additional_nodes.saturating_sub(1);
        self.selected_nodes.push(selected);
    }

    /// Counts every device of `plan` that its CPUs support towards the per-job totals. With
    /// `--cpus-per-gpu`, the plan keeps only the CPUs of those GPUs.
    fn count_all_devices(&mut self, plan: &mut NodePlan) {
        for (request, &planned_count, selected_count) in izip!(
            &self.job.gres_requests,
            &plan.device_counts,
            &mut self.selected_gres_counts
        ) {
            let mut device_count = planned_count;
            if request.is_gpu()
                && let Some(cpus_per_gpu) = self.job.cpus_per_gpu
            {
                device_count = device_count.min(plan.cpu_count / cpus_per_gpu);
                if device_count > 0 {
                    plan.cpu_count = device_count * cpus_per_gpu;
                }
            }
            *selected_count = request.per_job.min(*selected_count + device_count);
        }
    }
}

fn compute_task_budget(job: &Job, cpu_budget: u64, max_nodes: u64) -> u64 {
    match job.tasks_per_node {
        _ if job.is_overcommitted => cpu_budget,
        Some(tasks_per_node) if job.cpus_per_task > 1 => tasks_per_node * max_nodes,
        _ => cpu_budget / job.cpus_per_task,
    }
}
