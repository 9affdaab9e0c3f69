//! Turns feature counts and lists of node counts into selections with plain counts.

use std::borrow::Cow;

use crate::job::{Decision, Job, NodeChoiceDecision};
use crate::limits::{CountedNodes, EligibleNodes};
use crate::select::assign::allocate_on_nodes;
use crate::select::strategy::{NodeSelector, SelectedNode, WeightOverrides};
use crate::state::NodeUsageTable;
use crate::{Cluster, NodeId};

/// One selection of a job's nodes, on one state of the cluster.
#[derive(Clone, Copy)]
pub(super) struct NodeQuery<'a> {
    pub job: &'a Job<'a>,
    pub eligible_nodes: &'a EligibleNodes<'a>,
    pub cluster: &'a Cluster,
    pub usage: &'a NodeUsageTable,
    pub is_submit_test: bool,
}

impl NodeQuery<'_> {
    /// Returns the job's nodes in node order, and appends the reasons to `decisions`.
    pub fn select_nodes(
        self,
        weights: &mut WeightOverrides,
        decisions: &mut Vec<Decision>,
    ) -> Option<Vec<SelectedNode>> {
        if self.eligible_nodes.counted_nodes.is_empty() {
            return self.select_listed_count(weights, decisions);
        }
        let mut required_nodes = self.eligible_nodes.required_nodes.clone();
        for index in 0..self.eligible_nodes.counted_nodes.len() {
            self.add_counted_nodes(index, &mut required_nodes, weights, decisions)?;
        }
        self.select_with_required(required_nodes, weights, decisions)
    }

    /// Whether every selection for a job with feature counts succeeds, or the first that fails
    /// succeeds in `test_query`. Quirk: Slurm then queues the job, whatever the later ones need.
    pub fn test_feature_counts(
        self,
        test_query: Self,
        weights: &mut WeightOverrides,
        decisions: &mut Vec<Decision>,
    ) -> bool {
        let mut nodes = self.eligible_nodes.required_nodes.clone();
        for index in 0..self.eligible_nodes.counted_nodes.len() {
            if (self.add_counted_nodes(index, &mut nodes, weights, &mut Vec::new())).is_none() {
                return (test_query.add_counted_nodes(index, &mut nodes, weights, decisions))
                    .is_some();
            }
        }
        (test_query.select_with_required(nodes, weights, decisions)).is_some()
    }

    /// Selects the job's nodes once its feature counts have chosen `required_nodes`.
    fn select_with_required(
        self,
        required_nodes: Vec<NodeId>,
        weights: &mut WeightOverrides,
        decisions: &mut Vec<Decision>,
    ) -> Option<Vec<SelectedNode>> {
        let mut eligible_nodes = self.eligible_nodes.clone();
        eligible_nodes.required_nodes = required_nodes;
        let node_count = eligible_nodes.required_nodes.len() as u64;
        let max_nodes = eligible_nodes.max_nodes;
        if node_count > max_nodes {
            decisions.push(Decision::NodeChoice(
                NodeChoiceDecision::FeatureCountsExceedJob {
                    node_count,
                    max_nodes,
                },
            ));
            return None;
        }
        eligible_nodes.min_nodes = eligible_nodes.min_nodes.max(node_count);
        // Quirk: the job no longer prefers the maximum of its node range.
        eligible_nodes.preferred_node_count = eligible_nodes.min_nodes;
        let job = Job {
            min_nodes: eligible_nodes.min_nodes,
            min_cpus: self.job.min_cpus.max(node_count),
            ..self.job.clone()
        };
        decisions.push(Decision::NodeChoice(NodeChoiceDecision::FeatureCountsMet {
            node_count: node_count as usize,
        }));
        let query = NodeQuery {
            job: &job,
            eligible_nodes: &eligible_nodes,
            ..self
        };
        query.select_listed_count(weights, decisions)
    }

    /// Adds nodes for the `feature*count` at `index` to `required_nodes`, which stay ascending.
    fn add_counted_nodes(
        self,
        index: usize,
        required_nodes: &mut Vec<NodeId>,
        weights: &mut WeightOverrides,
        decisions: &mut Vec<Decision>,
    ) -> Option<()> {
        let counted = &self.eligible_nodes.counted_nodes[index];
        let mut nodes = counted.node_indexes.clone();
        if index > 0 && self.eligible_nodes.has_disjoint_counts {
            nodes.retain(|node| required_nodes.binary_search(node).is_err());
        }
        let matching_count = nodes.len();
        let mut count_decisions = Vec::new();
        let mut preferred_nodes = nodes.clone();
        preferred_nodes.retain(|node| counted.preferred_indexes.binary_search(node).is_ok());
        let mut selected = None;
        if preferred_nodes.len() < matching_count {
            selected = self.select_for_count(counted, preferred_nodes, weights, &mut Vec::new());
        }
        if selected.is_none() {
            selected = self.select_for_count(counted, nodes, weights, &mut count_decisions);
        }
        let Some(selected) = selected else {
            decisions.push(Decision::NodeChoice(
                NodeChoiceDecision::FeatureCountUnmet {
                    index,
                    node_count: counted.node_count,
                    matching_count,
                },
            ));
            decisions.append(&mut count_decisions);
            return None;
        };
        required_nodes.extend(selected.iter().map(|selected| selected.node_index));
        required_nodes.sort();
        required_nodes.dedup();
        Some(())
    }

    /// Selects among `nodes` as for a job of that many nodes and CPUs, with the same other options.
    fn select_for_count(
        self,
        counted: &CountedNodes,
        nodes: Vec<NodeId>,
        weights: &mut WeightOverrides,
        decisions: &mut Vec<Decision>,
    ) -> Option<Vec<SelectedNode>> {
        let node_count = counted.node_count;
        let task_count = self.job.tasks_per_node.map(|count| count * node_count);
        let job = Job {
            min_nodes: node_count,
            min_cpus: node_count,
            task_count: task_count.or(self.job.task_count),
            ..self.job.clone()
        };
        let eligible_nodes = EligibleNodes {
            node_indexes: Cow::Owned(nodes),
            required_nodes: Vec::new(),
            min_nodes: node_count,
            preferred_node_count: node_count,
            ..self.eligible_nodes.clone()
        };
        let query = NodeQuery {
            job: &job,
            eligible_nodes: &eligible_nodes,
            ..self
        };
        let selected = query.select_listed_count(weights, decisions)?;
        if !self.is_submit_test {
            allocate_on_nodes(&job, selected.clone(), self.cluster, self.usage, decisions)?;
        }
        Some(selected)
    }

    /// Tries each count of a `--nodes` list, the greatest first.
    fn select_listed_count(
        self,
        weights: &mut WeightOverrides,
        decisions: &mut Vec<Decision>,
    ) -> Option<Vec<SelectedNode>> {
        let listed_counts = &self.eligible_nodes.listed_node_counts;
        if listed_counts.is_empty() {
            return self.run_strategy(weights, decisions);
        }
        let mut eligible_nodes = self.eligible_nodes.clone();
        let max_count = (eligible_nodes.max_nodes).min(eligible_nodes.node_indexes.len() as u64);
        let valid_counts = eligible_nodes.min_nodes..=max_count;
        let initial_length = decisions.len();
        for node_count in listed_counts.iter().rev().map(|&count| u64::from(count)) {
            if !valid_counts.contains(&node_count) {
                continue;
            }
            eligible_nodes.min_nodes = node_count;
            eligible_nodes.max_nodes = node_count;
            eligible_nodes.preferred_node_count = node_count;
            decisions.truncate(initial_length);
            let query = NodeQuery {
                eligible_nodes: &eligible_nodes,
                ..self
            };
            if let Some(nodes) = query.run_strategy(weights, decisions) {
                let decision = NodeChoiceDecision::ListedCountSelected { node_count };
                decisions.push(Decision::NodeChoice(decision));
                return Some(nodes);
            }
        }
        None
    }

    fn run_strategy(
        self,
        weights: &mut WeightOverrides,
        decisions: &mut Vec<Decision>,
    ) -> Option<Vec<SelectedNode>> {
        let Self {
            job,
            eligible_nodes,
            cluster,
            usage,
            is_submit_test,
        } = self;
        NodeSelector::new(job, eligible_nodes, cluster, usage, is_submit_test)
            .select_nodes(weights, decisions)
    }
}
