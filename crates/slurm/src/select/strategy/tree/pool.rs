//! The nodes under the top switch that the job may get: the lightest that are enough for it.

use std::collections::BTreeMap;
use std::iter::zip;

use crate::NodeId;
use crate::config::topology::Switch;
use crate::select::strategy::capacity::{Capacity, find_weight_threshold};
use crate::select::strategy::plan_cache::NodePlanCache;
use crate::select::strategy::remaining::RemainingRequest;
use crate::select::strategy::selector::{CandidateNode, NodeSelector};

#[derive(Clone, Copy, PartialEq)]
enum NodeStatus {
    /// Neither required nor in the pool.
    Excluded,
    Required,
    /// In the pool, and not attempted yet.
    Pending {
        candidate_index: u32,
    },
    Attempted,
}

pub struct NodePool {
    /// The highest weight of any node in the pool.
    pub weight_threshold: u64,
    status_by_node: Vec<NodeStatus>,
    plans: NodePlanCache,
}

impl NodePool {
    /// Returns `None` if the candidates under `top_switch` are not enough for the job.
    pub fn new(
        selector: &NodeSelector,
        candidates: &[CandidateNode],
        top_switch: &Switch,
        remaining: &RemainingRequest,
    ) -> Option<Self> {
        let mut pool = Self {
            weight_threshold: 0,
            status_by_node: vec![NodeStatus::Excluded; selector.cluster.slurm_conf.node_count()],
            plans: NodePlanCache::default(),
        };
        for &node in &selector.eligible_nodes.required_nodes {
            pool.status_by_node[node] = NodeStatus::Required;
        }
        let capacity_by_weight = pool.add_usable_nodes(selector, candidates, top_switch, remaining);
        let target_node_count = if remaining.job.features.switches_count_cpus {
            remaining.preferred_node_count
        } else {
            remaining.required_node_count
        };
        let node_counts = remaining.required_node_count..=target_node_count;
        pool.weight_threshold = find_weight_threshold(&capacity_by_weight, remaining, node_counts)?;
        for candidate in candidates {
            let status = &mut pool.status_by_node[candidate.node_index];
            if candidate.weight > pool.weight_threshold && *status != NodeStatus::Required {
                *status = NodeStatus::Excluded;
            }
        }
        Some(pool)
    }

    /// Adds the usable nodes of every weight, and returns their capacity for each candidate weight.
    fn add_usable_nodes(
        &mut self,
        selector: &NodeSelector,
        candidates: &[CandidateNode],
        top_switch: &Switch,
        remaining: &RemainingRequest,
    ) -> BTreeMap<u64, Capacity> {
        let mut capacity_by_weight = BTreeMap::<u64, Capacity>::new();
        // Both the switch's nodes and the candidates are ascending.
        let mut switch_nodes = top_switch.node_indexes.iter().copied().peekable();
        let mut candidate_indexes = 0..;
        for group in candidates.chunk_by(CandidateNode::shares_resources) {
            let capacity = capacity_by_weight.entry(group[0].weight).or_default();
            let plan = self.plans.get_or_compute(selector, group[0], remaining);
            let mut usable_count = 0;
            for (candidate, candidate_index) in zip(group, &mut candidate_indexes) {
                let node = candidate.node_index;
                while switch_nodes.next_if(|&next| next < node).is_some() {}
                if plan.is_some()
                    && switch_nodes.peek() == Some(&node)
                    && self.status_by_node[node] != NodeStatus::Required
                {
                    self.status_by_node[node] = NodeStatus::Pending { candidate_index };
                    usable_count += 1;
                }
            }
            if let Some(plan) = plan {
                capacity.add_nodes(plan, usable_count);
            }
        }
        capacity_by_weight
    }

    /// The number of pool nodes and required nodes under `switch`.
    pub fn count_nodes_under(&self, switch: &Switch) -> u64 {
        let nodes = switch.node_indexes.iter();
        nodes
            .filter(|&&node| self.status_by_node[node] != NodeStatus::Excluded)
            .count() as u64
    }

    /// Tries to add `node` to the job, if it is in the pool and has not been attempted before.
    /// Returns whether it was added.
    pub fn attempt_node(
        &mut self,
        node: NodeId,
        selector: &mut NodeSelector,
        candidates: &mut [CandidateNode],
        remaining: &mut RemainingRequest,
    ) -> bool {
        let NodeStatus::Pending { candidate_index } = self.status_by_node[node] else {
            return false;
        };
        self.status_by_node[node] = NodeStatus::Attempted;
        let candidate = &mut candidates[candidate_index as usize];
        self.plans
            .get(*candidate)
            .is_some_and(|plan| selector.try_select_node(candidate, plan.clone(), remaining))
    }
}
