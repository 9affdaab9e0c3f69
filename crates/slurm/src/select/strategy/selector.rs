//! The context of one attempt to select a job's nodes, and the operations on a single node.

use super::remaining::RemainingRequest;
use super::resources_table::{ResourcesId, ResourcesTable};
use crate::config::topology::{BlockLayout, Switch, TopologyLayout};
use crate::job::{Job, NodeRejectionReason};
use crate::limits::EligibleNodes;
use crate::select::node::available::AvailableResources;
use crate::select::node::plan::NodePlan;
use crate::select::node::prefilter::NodePrefilter;
use crate::state::NodeUsageTable;
use crate::{Cluster, Node, NodeId};

/// A node that has resources available for the job.
#[derive(Clone, Copy)]
pub struct CandidateNode {
    pub node_index: NodeId,
    pub resources_id: ResourcesId,
    /// The weight of its resources, which no pass changes.
    pub weight: u64,
}

impl CandidateNode {
    /// Whether `next` directly follows this node in the cluster's node order.
    #[inline]
    pub fn precedes(&self, next: &Self) -> bool {
        self.node_index.index() + 1 == next.node_index.index()
    }

    #[inline]
    pub fn shares_resources(&self, other: &Self) -> bool {
        self.resources_id == other.resources_id
    }
}

/// Selects nodes for one job on one state of the cluster.
pub struct NodeSelector<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) eligible_nodes: &'a EligibleNodes<'a>,
    pub(super) cluster: &'a Cluster,
    /// Nodes with the same usage share an entry, until a pass limits the resources of one of them.
    pub(super) resources: ResourcesTable,
    pub(super) usage_table: &'a NodeUsageTable,
    pub(super) is_submit_test: bool,
    prefilter: NodePrefilter,
    /// For each entry of `usage_table`, the result of evaluating it, once that is known.
    evaluations: Vec<Option<Result<ResourcesId, NodeRejectionReason>>>,
}

impl<'a> NodeSelector<'a> {
    /// `is_submit_test` selects Slurm's test at submission.
    pub fn new(
        job: &'a Job<'a>,
        eligible_nodes: &'a EligibleNodes,
        cluster: &'a Cluster,
        usage_table: &'a NodeUsageTable,
        is_submit_test: bool,
    ) -> Self {
        Self {
            job,
            eligible_nodes,
            cluster,
            resources: ResourcesTable::default(),
            usage_table,
            is_submit_test,
            prefilter: NodePrefilter::new(job, is_submit_test),
            evaluations: vec![None; usage_table.entry_count()],
        }
    }

    /// Empty unless the job's partition has a tree.
    pub(super) fn list_switches(&self) -> &'a [Switch] {
        self.cluster.slurm_conf.list_switches(self.job.partition)
    }

    /// The blocks of the job's partition, if it has any.
    pub(super) fn get_block_layout(&self) -> Option<&'a BlockLayout> {
        match &self
            .cluster
            .slurm_conf
            .get_topology(self.job.partition)?
            .layout
        {
            TopologyLayout::Block(layout) if layout.base_size > 0 => Some(layout),
            _ => None,
        }
    }

    /// The eligible nodes, or only the required ones if the job can have no other.
    pub(super) fn list_selectable_nodes(&self) -> &'a [NodeId] {
        let eligible_nodes = self.eligible_nodes;
        let required_nodes = &eligible_nodes.required_nodes;
        let is_eligible = |node| eligible_nodes.node_indexes.binary_search(node).is_ok();
        if required_nodes.len() as u64 == eligible_nodes.max_nodes
            && (self.job.features.blocks_see_only_required_nodes
                || self.get_block_layout().is_none())
            && required_nodes.iter().all(is_eligible)
        {
            return required_nodes;
        }
        &eligible_nodes.node_indexes
    }

    /// Whether `-w` names the node.
    #[inline]
    pub(super) fn is_required(&self, candidate: &CandidateNode) -> bool {
        let required_nodes = &self.eligible_nodes.required_nodes;
        required_nodes.binary_search(&candidate.node_index).is_ok()
    }

    /// Whether each node that `-w` names has resources for the job.
    pub fn can_use_required_nodes(mut self) -> bool {
        let mut nodes = self.eligible_nodes.required_nodes.iter();
        nodes.all(|&node| self.evaluate_candidate(node).is_ok())
    }

    /// Why `node` has nothing for the job, if it has nothing.
    pub fn find_rejection_reason(&mut self, node: NodeId) -> Option<NodeRejectionReason> {
        self.evaluate_candidate(node).err()
    }

    /// Returns `node` as a candidate, or the reason why it has nothing for the job.
    #[inline(always)]
    pub(super) fn evaluate_candidate(
        &mut self,
        node: NodeId,
    ) -> Result<CandidateNode, NodeRejectionReason> {
        let entry_index = self.usage_table.entry_index(node);
        let resources_id = match self.evaluations[entry_index] {
            Some(evaluation) => evaluation?,
            None => self.evaluate_usage(node, entry_index)?,
        };
        Ok(CandidateNode {
            node_index: node,
            resources_id,
            weight: self.resources[resources_id].weight,
        })
    }

    /// Not inlined, since most nodes share a usage entry that is already evaluated.
    #[inline(never)]
    fn evaluate_usage(
        &mut self,
        node: NodeId,
        entry_index: usize,
    ) -> Result<ResourcesId, NodeRejectionReason> {
        let free = self.usage_table.entry_free_resources(entry_index);
        let evaluation = match self.prefilter.find_rejection_reason(free) {
            Some(reason) => Err(reason),
            None => {
                let node = self.cluster.node(node);
                let usage = self.usage_table.entry_usage(entry_index);
                AvailableResources::new(self.job, node, usage, self.is_submit_test)
                    .map(|available| self.resources.insert(available))
            }
        };
        self.evaluations[entry_index] = Some(evaluation);
        evaluation
    }

    /// The plan of `candidate` at the current point of the selection.
    pub(super) fn plan_node(
        &self,
        candidate: CandidateNode,
        remaining: &RemainingRequest,
    ) -> Option<NodePlan> {
        NodePlan::new(
            self.job,
            self.cluster.node(candidate.node_index),
            &self.resources[candidate.resources_id],
            remaining.progress(),
        )
    }

    /// Applies `update` to the resources of `candidates`, once for all that share an entry.
    pub(super) fn update_resources<'c>(
        &mut self,
        candidates: impl IntoIterator<Item = &'c mut CandidateNode>,
        mut update: impl FnMut(&mut AvailableResources, Node),
    ) {
        let mut updated_ids = vec![None; self.resources.entry_count()];
        for candidate in candidates {
            let source = candidate.resources_id;
            candidate.resources_id = *updated_ids[source.index()].get_or_insert_with(|| {
                let mut available = self.resources[source].clone();
                update(&mut available, self.cluster.node(candidate.node_index));
                self.resources.insert_derived(source, available)
            });
        }
    }

    /// Adds `candidate` to `remaining`, unless the job cannot use it within its budgets. Returns
    /// whether it was added. Either way the candidate's resources may be limited.
    pub(super) fn try_select_node(
        &mut self,
        candidate: &mut CandidateNode,
        plan: NodePlan,
        remaining: &mut RemainingRequest,
    ) -> bool {
        let node = self.cluster.node(candidate.node_index);
        let mut available = self.resources[candidate.resources_id].clone();
        let selected =
            remaining.build_selected_node(candidate.node_index, node, plan, &mut available);
        if !self.job.features.restores_cpus_between_passes {
            candidate.resources_id = self
                .resources
                .insert_derived(candidate.resources_id, available);
        }
        let Some(selected) = selected else {
            return false;
        };
        remaining.add_selected_node(selected);
        true
    }
}
