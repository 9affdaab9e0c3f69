//! The nodes that a job may use, regardless of their current usage.

use std::borrow::Cow;

use super::constraint::{CountedNodes, list_counted_nodes, satisfies_constraint};
use crate::config::{MemorySpec, NodeDefinition};
use crate::job::{Decision, Job, NodeRejectionCounts, NodeRejectionReason};
use crate::request::{Constraint, NodeMismatch, SubmitError};
use crate::{Cluster, NodeId, Request, hostlist};

/// The nodes among which a job's are selected, and how many to select.
#[derive(Clone)]
pub struct EligibleNodes<'a> {
    /// Ascending.
    pub node_indexes: Cow<'a, [NodeId]>,
    /// The nodes that the job must have, ascending.
    pub required_nodes: Vec<NodeId>,
    pub min_nodes: u64,
    pub max_nodes: u64,
    pub preferred_node_count: u64,
    pub prefers_least_loaded: bool,
    /// The only valid node counts, ascending. Empty if every count of the range is valid.
    pub listed_node_counts: Vec<u32>,
    /// One for each `feature*count` of `--constraint`.
    pub counted_nodes: Vec<CountedNodes>,
    /// No node counts for two of `counted_nodes`.
    pub has_disjoint_counts: bool,
}

impl<'a> EligibleNodes<'a> {
    /// Those of a job that runs on `node` and no other.
    pub fn from_required_node(node: &'a NodeId) -> Self {
        Self {
            node_indexes: Cow::Borrowed(std::slice::from_ref(node)),
            required_nodes: vec![*node],
            min_nodes: 1,
            max_nodes: 1,
            preferred_node_count: 1,
            prefers_least_loaded: false,
            listed_node_counts: Vec::new(),
            counted_nodes: Vec::new(),
            has_disjoint_counts: false,
        }
    }

    /// Keeps the nodes that satisfy `is_kept`. Returns whether some remain, and every required one.
    pub fn retain_nodes(&mut self, is_kept: &dyn Fn(NodeId) -> bool) -> bool {
        self.node_indexes.to_mut().retain(|&node| is_kept(node));
        for counted in &mut self.counted_nodes {
            counted.node_indexes.retain(|&node| is_kept(node));
        }
        !self.node_indexes.is_empty() && self.required_nodes.iter().all(|&node| is_kept(node))
    }

    /// `named_nodes` is the `-w` list, ascending. Appends to `decisions` also on failure.
    pub fn resolve(
        job: &Job<'a>,
        request: &Request,
        named_nodes: Vec<NodeId>,
        cluster: &Cluster,
        decisions: &mut Vec<Decision>,
    ) -> Result<Self, SubmitError> {
        let constraint = request.parse_active_constraint();
        let filter = NodeFilter::new(job, request, named_nodes, &constraint, cluster)?;
        let mut node_indexes = Cow::from(&job.partition.node_indexes);
        let mut last_mismatch = None;
        if !filter.accepts_every_node() {
            last_mismatch = filter.retain_nodes(node_indexes.to_mut(), cluster, decisions);
        }
        let required_nodes = filter.required_nodes;
        let lacks_required_node = required_nodes
            .iter()
            .any(|node| node_indexes.binary_search(node).is_err());
        if node_indexes.is_empty() || lacks_required_node {
            return Err(SubmitError::NodeConfigUnavailable(last_mismatch));
        }

        let prefers_least_loaded =
            job.policy.prefers_least_loaded_nodes || job.partition.prefers_least_loaded_nodes;
        let partition_max_nodes = u64::from(job.partition.max_nodes.unwrap_or(u32::MAX));
        let max_nodes = job.max_nodes.unwrap_or(u64::MAX).min(partition_max_nodes);
        Ok(Self {
            listed_node_counts: request.node_choice.node_counts.clone(),
            counted_nodes: list_counted_nodes(&constraint, &node_indexes, &cluster.slurm_conf),
            has_disjoint_counts: constraint.has_joined_counts,
            node_indexes,
            required_nodes,
            min_nodes: job.min_nodes,
            max_nodes,
            preferred_node_count: if job.prefers_max_nodes {
                max_nodes
            } else {
                job.min_nodes
            },
            prefers_least_loaded,
        })
    }
}

/// The nodes of a `-w` or `-x` list, ascending.
pub fn resolve_node_list(
    list: Option<&str>,
    cluster: &Cluster,
) -> Result<Vec<NodeId>, SubmitError> {
    let Ok(names) = hostlist::expand(list.unwrap_or_default()) else {
        return Err(SubmitError::InvalidNodeName);
    };
    let mut nodes = Vec::with_capacity(names.len());
    for name in &names {
        if let Some(node) = cluster.slurm_conf.node_index(name) {
            nodes.push(node);
            continue;
        }
        let features = cluster.release.features();
        let selected = cluster
            .slurm_conf
            .evaluate_hostlist_function(name, features);
        nodes.extend(selected.map_err(|_| SubmitError::InvalidNodeName)?);
    }
    nodes.sort();
    nodes.dedup();
    Ok(nodes)
}

/// Rejects a request whose `-w` and `-x` have a node in common.
pub fn check_node_lists(request: &Request, cluster: &Cluster) -> Result<(), SubmitError> {
    if request.nodelist.is_none() {
        return Ok(());
    }
    let excluded_nodes = resolve_node_list(request.exclude.as_deref(), cluster)?;
    let named_nodes = resolve_node_list(request.nodelist.as_deref(), cluster)?;
    if (named_nodes.iter()).any(|node| excluded_nodes.binary_search(node).is_ok()) {
        return Err(SubmitError::InvalidNodeName);
    }
    Ok(())
}

/// A job's conditions on its nodes. The node lists are ascending.
struct NodeFilter {
    /// The `-w` list, if it has no more nodes than the job's minimum.
    required_nodes: Vec<NodeId>,
    /// The `-w` list, if it is longer. The job's nodes are then selected from it.
    node_pool: Option<Vec<NodeId>>,
    excluded_nodes: Vec<NodeId>,
    /// For each node definition, whether it satisfies `--constraint`.
    satisfies_constraint: Vec<bool>,
    /// For each node definition.
    mismatches: Vec<Option<NodeMismatch>>,
}

impl NodeFilter {
    fn new(
        job: &Job,
        request: &Request,
        mut named_nodes: Vec<NodeId>,
        constraint: &Constraint,
        cluster: &Cluster,
    ) -> Result<Self, SubmitError> {
        let excluded_nodes = resolve_node_list(request.exclude.as_deref(), cluster)?;
        if job.node_choice.is_contiguous
            && let [first, .., last] = named_nodes[..]
        {
            named_nodes = (first.index()..=last.index()).map(NodeId::new).collect();
        }
        let alternative_index = request.node_choice.alternative_index;
        let definitions = &cluster.slurm_conf.node_definitions;
        let mut filter = Self {
            required_nodes: Vec::new(),
            node_pool: None,
            excluded_nodes,
            satisfies_constraint: definitions
                .iter()
                .map(|definition| satisfies_constraint(definition, constraint, alternative_index))
                .collect(),
            mismatches: definitions
                .iter()
                .map(|definition| find_node_mismatch(job, definition))
                .collect(),
        };
        if named_nodes.len() as u64 > job.min_nodes {
            filter.node_pool = Some(named_nodes);
        } else {
            filter.required_nodes = named_nodes;
        }
        Ok(filter)
    }

    fn accepts_every_node(&self) -> bool {
        self.node_pool.is_none()
            && self.excluded_nodes.is_empty()
            && !self.satisfies_constraint.contains(&false)
            && self.mismatches.iter().all(Option::is_none)
    }

    /// Removes the ineligible nodes from `nodes`. Returns the mismatch of the last node that only a
    /// mismatch excluded, which is the one that Slurm reports.
    fn retain_nodes(
        &self,
        nodes: &mut Vec<NodeId>,
        cluster: &Cluster,
        decisions: &mut Vec<Decision>,
    ) -> Option<NodeMismatch> {
        let mut rejections = NodeRejectionCounts::default();
        let mut last_mismatch = None;
        nodes.retain(|&node| {
            let definition_index = cluster.slurm_conf.definition_index(node);
            if !self.satisfies_constraint[definition_index] || !self.is_allowed_by_lists(node) {
                return false;
            }
            let Some(mismatch) = self.mismatches[definition_index] else {
                return true;
            };
            rejections.record_rejection(to_rejection_reason(mismatch), node);
            last_mismatch = Some(mismatch);
            false
        });
        decisions.extend(rejections.into_ineligible_decisions());
        last_mismatch
    }

    fn is_allowed_by_lists(&self, node: NodeId) -> bool {
        let node_pool = self.node_pool.as_ref();
        self.excluded_nodes.binary_search(&node).is_err()
            && node_pool.is_none_or(|pool| pool.binary_search(&node).is_ok())
    }
}

fn to_rejection_reason(mismatch: NodeMismatch) -> NodeRejectionReason {
    match mismatch {
        NodeMismatch::Cpus => NodeRejectionReason::Cpus,
        NodeMismatch::Memory => NodeRejectionReason::Memory,
        NodeMismatch::TmpDisk => NodeRejectionReason::TmpDisk,
        NodeMismatch::CpuTopology => NodeRejectionReason::CpuTopology,
    }
}

/// The requirement of `job` that no node of `definition` can ever satisfy.
fn find_node_mismatch(job: &Job, definition: &NodeDefinition) -> Option<NodeMismatch> {
    let shape = definition.shape;
    let task_cpus_per_core = job.tasks_per_core.unwrap_or(0) * job.cpus_per_task;
    let max_cpu_count = task_cpus_per_core
        .saturating_mul(shape.core_count().into())
        .max(definition.cpu_count.into());
    if job.min_cpus_per_node > max_cpu_count {
        return Some(NodeMismatch::Cpus);
    }
    if let MemorySpec::PerCpu(memory_mb) | MemorySpec::PerNode(memory_mb) = job.memory
        && memory_mb > definition.memory_mb
    {
        return Some(NodeMismatch::Memory);
    }
    if job.node_choice.tmp_disk_mb > definition.tmp_disk_mb {
        return Some(NodeMismatch::TmpDisk);
    }
    if job.sockets_per_node.unwrap_or(0) > shape.socket_count.into()
        || job.cores_per_socket.unwrap_or(0) > shape.cores_per_socket.into()
        || job.threads_per_core.unwrap_or(0) > shape.threads_per_core.into()
    {
        return Some(NodeMismatch::CpuTopology);
    }
    None
}
