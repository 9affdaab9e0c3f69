//! Chooses the nodes of each step of a job, from what the steps that still run leave free.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::launch::launch_step;
use super::layout::{compute_step_layout, count_step_cpus};
use super::node::StepNode;
use super::refusal::{classify_refusal, find_contention_error};
use super::request::StepRequest;
use super::rotation::SearchOrder;
use super::task::{StepBlocker, Task};
use super::usage::{StepUsage, compute_step_usage};
use crate::config::MemorySpec;
use crate::job::{Job, NodeAllocation};
use crate::request::SubmitError;
use crate::{Cluster, NodeId};

/// The steps that run in one job.
pub(crate) struct StepScheduler<'a> {
    job: &'a Job<'a>,
    allocations: &'a [NodeAllocation],
    cluster: &'a Cluster,
    index_by_node: FxHashMap<NodeId, usize>,
    /// The part of `allocations` that no step holds.
    free: Cow<'a, [NodeAllocation]>,
    /// The nodes that have a step, even one that holds nothing.
    busy_nodes: FxHashSet<NodeId>,
    search_order: SearchOrder,
    /// The index into `search_order` at which the search for the next step's nodes starts.
    pub next_index: usize,
}

/// Why a step does not start.
pub(crate) enum StepRefusal {
    Rejected(SubmitError),
    Blocked(StepBlocker),
}

impl From<SubmitError> for StepRefusal {
    fn from(error: SubmitError) -> Self {
        Self::Rejected(error)
    }
}

impl<'a> StepScheduler<'a> {
    pub fn new(job: &'a Job<'a>, allocations: &'a [NodeAllocation], cluster: &'a Cluster) -> Self {
        Self {
            job,
            allocations,
            cluster,
            index_by_node: allocations
                .iter()
                .map(|allocation| allocation.node)
                .zip(0..)
                .collect(),
            free: Cow::Borrowed(allocations),
            busy_nodes: FxHashSet::default(),
            search_order: SearchOrder::new(job, allocations, cluster),
            next_index: 0,
        }
    }

    pub fn end_all_steps(&mut self) {
        self.free = Cow::Borrowed(self.allocations);
        self.busy_nodes.clear();
    }

    /// Rejects a step that could not run even if the job had no other.
    pub fn validate_step(&self, step: &StepRequest) -> Result<(), SubmitError> {
        let allocations = self
            .allocations
            .get(step.first_node_index..)
            .unwrap_or_default();
        let usage = compute_step_usage(step, self.job, allocations, self.cluster)?;
        if !self.has_memory(&usage, self.allocations) {
            return Err(SubmitError::MemoryUnavailable);
        }
        Ok(())
    }

    /// Returns the tasks of `step`. It holds its resources if it `keeps_running`.
    pub fn start_step(
        &mut self,
        step: &StepRequest,
        keeps_running: bool,
    ) -> Result<Vec<Task>, StepRefusal> {
        if let Err(error) = self.validate_step(step) {
            self.advance_after_failure(step, &error);
            return Err(self.convert_retried_error(step, error).into());
        }
        let candidates = self.list_candidates(step).map_err(|blocker| {
            let nodes = self.create_step_nodes(&self.free);
            find_contention_error(step, self.job, &nodes)
                .map_or(StepRefusal::Blocked(blocker), StepRefusal::Rejected)
        })?;
        let nodes = self
            .choose_nodes(step, candidates)
            .map_err(|error| self.refuse(step, error))?;
        let usage = compute_step_usage(step, self.job, &nodes, self.cluster)
            .map_err(|error| self.refuse(step, error))?;
        if !self.has_memory(&usage, self.get_available(step)) {
            return Err(StepRefusal::Blocked(StepBlocker::Memory));
        }
        self.advance_search(step, self.list_last_chosen_nodes(step, &usage).into_iter());
        let tasks = launch_step(step, self.job, &nodes, self.allocations, self.cluster)?;
        for node_usage in usage.iter().filter(|_| keeps_running) {
            self.busy_nodes.insert(node_usage.node);
            if !step.overlaps {
                let free = &mut self.free.to_mut()[self.index_by_node[&node_usage.node]];
                node_usage.subtract_from(free, step, self.job, self.cluster);
            }
        }
        Ok(tasks)
    }

    fn get_start_index(&self, step: &StepRequest) -> usize {
        if step.first_node_index > 0 {
            0
        } else {
            self.next_index
        }
    }

    /// Returns the nodes of `usage` among which the search for them ended. Slurm first takes those
    /// that have an even share of the step's CPUs, and then searches again for the smaller ones.
    fn list_last_chosen_nodes(&self, step: &StepRequest, usage: &[StepUsage]) -> Vec<NodeId> {
        let nodes: Vec<NodeId> = usage.iter().map(|node_usage| node_usage.node).collect();
        if !self.job.features.rotates_steps_by_topology || step.is_overcommitted {
            return nodes;
        }
        let cpu_count = step.task_count.unwrap_or(0) * step.cpus_per_task.unwrap_or(1);
        let even_share = cpu_count.div_ceil(nodes.len().max(1) as u64);
        let mut smaller_nodes = nodes.clone();
        smaller_nodes.retain(|node| {
            let available = &self.get_available(step)[self.index_by_node[node]];
            count_step_cpus(step, self.job, &self.create_step_node(available)) < even_share
        });
        if smaller_nodes.is_empty() {
            nodes
        } else {
            smaller_nodes
        }
    }

    /// Moves the start of the next search past `nodes`, which `step` has chosen.
    fn advance_search(&mut self, step: &StepRequest, nodes: impl Iterator<Item = NodeId>) {
        let features = self.job.features;
        if step.nodelist.is_none() || !features.rotates_steps_by_topology {
            self.next_index =
                self.search_order
                    .find_next_start(nodes, self.get_start_index(step), features);
        }
    }

    /// A step that fails only when it takes cores or GPUs has already chosen its nodes.
    fn advance_after_failure(&mut self, step: &StepRequest, error: &SubmitError) {
        if !matches!(
            error,
            SubmitError::TooManyCpus | SubmitError::InsufficientGres(_)
        ) {
            return;
        }
        let mut candidates = self.allocations.to_vec();
        self.sort_for_search(step, &mut candidates);
        if let Ok(nodes) = compute_step_layout(step, self.job, &candidates, self.cluster) {
            self.advance_search(step, nodes.iter().map(|node| node.allocation.node));
        }
    }

    fn sort_for_search(&self, step: &StepRequest, nodes: &mut [NodeAllocation]) {
        let start_index = self.get_start_index(step);
        nodes.sort_by_key(|allocation| {
            self.search_order
                .compute_distance(allocation.node, start_index)
        });
    }

    fn convert_retried_error(&self, step: &StepRequest, error: SubmitError) -> SubmitError {
        let nodes = self.create_step_nodes(self.allocations);
        classify_refusal(step, self.job, &nodes, error)
    }

    fn get_available(&self, step: &StepRequest) -> &[NodeAllocation] {
        if step.overlaps {
            self.allocations
        } else {
            &self.free
        }
    }

    fn has_memory(&self, usage: &[StepUsage], available: &[NodeAllocation]) -> bool {
        usage.iter().all(|node_usage| {
            node_usage.required_memory_mb
                <= available[self.index_by_node[&node_usage.node]].memory_mb
        })
    }

    /// A step waits if running steps are the cause of `error`.
    fn refuse(&self, step: &StepRequest, error: SubmitError) -> StepRefusal {
        StepRefusal::Blocked(match error {
            _ if step.overlaps || self.busy_nodes.is_empty() => {
                return StepRefusal::Rejected(self.convert_retried_error(step, error));
            }
            SubmitError::InvalidGres(_) | SubmitError::InsufficientGres(_) => StepBlocker::Gres,
            SubmitError::MemoryUnavailable => StepBlocker::Memory,
            _ => StepBlocker::Cpus,
        })
    }

    /// Returns what is available to `step` on each node that running steps do not block.
    fn list_candidates(&self, step: &StepRequest) -> Result<Vec<NodeAllocation>, StepBlocker> {
        let mut candidates = Vec::new();
        let mut first_blocker = None;
        let nodes = self.get_available(step).iter().zip(self.allocations);
        for (available, allocation) in nodes.skip(step.first_node_index) {
            let is_shared = !step.overlaps && self.busy_nodes.contains(&allocation.node);
            match self
                .find_blocker(step, available, allocation)
                .filter(|_| is_shared)
            {
                Some(blocker) => first_blocker = first_blocker.or(Some(blocker)),
                None => candidates.push(available.clone()),
            }
        }
        let min_nodes = step.min_nodes.min(step.task_count.unwrap_or(u64::MAX));
        match first_blocker {
            Some(blocker) if (candidates.len() as u64) < min_nodes => Err(blocker),
            _ => Ok(candidates),
        }
    }

    /// Returns what `available`, a part of `allocation`, lacks for one task of `step`.
    fn find_blocker(
        &self,
        step: &StepRequest,
        available: &NodeAllocation,
        allocation: &NodeAllocation,
    ) -> Option<StepBlocker> {
        let cpus_per_task = step.cpus_per_task.unwrap_or(1);
        let min_cpus = if step.is_exact {
            cpus_per_task
        } else {
            allocation.cpu_count
        };
        let min_memory_mb = match step.memory {
            _ if !step.tracks_memory => 0,
            Some(MemorySpec::PerCpu(megabytes)) => megabytes.saturating_mul(cpus_per_task),
            Some(MemorySpec::PerNode(megabytes)) => megabytes,
            _ => 0,
        };
        let node = self.create_step_node(available);
        let lacks_gres = step
            .gres_requests
            .iter()
            .any(|gres| node.lacks_gres_for_task(gres));
        let lacks_threads = self.job.features.steps_divide_cpus_by_threads
            && count_step_cpus(step, self.job, &node) < cpus_per_task;
        if available.cpu_count < min_cpus || available.cores.is_empty() || lacks_threads {
            Some(StepBlocker::Cpus)
        } else if available.memory_mb < min_memory_mb {
            Some(StepBlocker::Memory)
        } else {
            lacks_gres.then_some(StepBlocker::Gres)
        }
    }

    fn create_step_node<'b>(&'b self, allocation: &'b NodeAllocation) -> StepNode<'b> {
        StepNode::new(allocation, self.cluster)
    }

    fn create_step_nodes<'b>(&'b self, allocations: &'b [NodeAllocation]) -> Vec<StepNode<'b>> {
        (allocations.iter())
            .map(|allocation| self.create_step_node(allocation))
            .collect()
    }

    /// Returns those of `candidates` that `step` runs on, in the job's order.
    fn choose_nodes(
        &self,
        step: &StepRequest,
        mut candidates: Vec<NodeAllocation>,
    ) -> Result<Vec<NodeAllocation>, SubmitError> {
        let node_count = step.limit_node_count(self.allocations.len()) as usize;
        if node_count == self.allocations.len() || step.nodelist.is_some() {
            return Ok(candidates);
        }
        let mut preferred = candidates.clone();
        self.retain_first_nodes_with_gres(step, node_count, &mut preferred);
        self.sort_for_search(step, &mut preferred);
        let mut idle_nodes = preferred.clone();
        idle_nodes.retain(|allocation| !self.busy_nodes.contains(&allocation.node));
        let compute_usage =
            |nodes: &[NodeAllocation]| compute_step_usage(step, self.job, nodes, self.cluster);
        let usage = match compute_usage(&idle_nodes) {
            Ok(usage) if idle_nodes.len() >= node_count && step.first_node_index == 0 => usage,
            _ => compute_usage(&preferred)?,
        };
        let chosen_nodes: FxHashSet<NodeId> =
            usage.iter().map(|node_usage| node_usage.node).collect();
        candidates.retain(|allocation| chosen_nodes.contains(&allocation.node));
        Ok(candidates)
    }

    /// A step with `--gpus` takes the first nodes that have an even share of them, idle or not.
    fn retain_first_nodes_with_gres(
        &self,
        step: &StepRequest,
        node_count: usize,
        nodes: &mut Vec<NodeAllocation>,
    ) {
        let Some(gres) = step.gres_requests.iter().find(|gres| gres.per_job > 0) else {
            return;
        };
        if step.overlaps && node_count == 1 && self.job.features.overlapping_gpu_total_underflows {
            let mut earlier_count = 0;
            nodes.retain(|allocation| {
                let is_usable = earlier_count <= gres.per_job;
                earlier_count += self.create_step_node(allocation).count_allocated_gres(gres);
                is_usable
            });
        }
        let min_count = gres.per_job.div_ceil(node_count as u64);
        let mut suitable_nodes: Vec<NodeId> = Vec::new();
        for allocation in nodes.iter() {
            if self.create_step_node(allocation).count_allocated_gres(gres) >= min_count
                && self.find_blocker(step, allocation, allocation).is_none()
            {
                suitable_nodes.push(allocation.node);
            }
        }
        if suitable_nodes.len() < node_count || !self.job.features.step_gpus_select_nodes {
            return;
        }
        let skipped_count = suitable_nodes.partition_point(|node| {
            if self.job.features.gpu_steps_start_at_node_id {
                node.index() < self.next_index
            } else {
                self.index_by_node[node] < self.next_index
            }
        });
        suitable_nodes.rotate_left(skipped_count);
        let chosen_nodes: FxHashSet<NodeId> = suitable_nodes.into_iter().take(node_count).collect();
        nodes.retain(|allocation| chosen_nodes.contains(&allocation.node));
    }
}
