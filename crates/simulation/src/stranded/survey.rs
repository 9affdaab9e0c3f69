//! The stranded GPUs of every node, computed once for the nodes that are equivalent.

use gresmap_analysis::Analysis;
use gresmap_slurm::NodeId;
use gresmap_slurm::config::NodeState;
use gresmap_slurm::state::{ClusterState, IsolatedNode, NodeUsage};
use rustc_hash::FxHashMap;

use super::partition_sets::PartitionSets;
use super::probe::{GpuProbe, Stranding};
use crate::timeline::{Timeline, check_schedulable};

/// From [`Timeline::survey_stranded_gpus`].
#[derive(Clone, Debug, Default)]
pub struct StrandedSurvey {
    /// The total of all nodes.
    pub gpu_count: u64,
    /// The idle GPUs of the nodes that accept jobs, with the stranded ones.
    pub idle_gpu_count: u64,
    /// The busy nodes of which the input does not say which GPUs are in use, ascending.
    pub unknown_nodes: Vec<NodeId>,
    pub(super) partition_sets: PartitionSets,
    pub(super) groups: Vec<NodeGroup>,
    /// `None` for a node that accepts no jobs, or is unknown. Empty if no node can be surveyed.
    group_index_by_node: Vec<Option<usize>>,
}

/// Nodes that accept jobs, and have the same class, usage and partitions.
#[derive(Clone, Debug)]
pub(super) struct NodeGroup {
    pub first_node: NodeId,
    pub node_count: u64,
    /// Of each node.
    pub idle_gpu_count: u64,
    pub stranding: Option<Stranding>,
}

impl StrandedSurvey {
    pub(crate) fn new(analysis: &Analysis, timeline: &Timeline) -> Self {
        if check_schedulable(analysis).is_err() {
            return Self::default();
        }
        let cluster = &analysis.cluster;
        let state = timeline.state();
        let mut survey = Self {
            unknown_nodes: list_unknown_nodes(analysis, timeline),
            partition_sets: PartitionSets::new(cluster),
            group_index_by_node: vec![None; cluster.slurm_conf.node_count()],
            ..Self::default()
        };
        let probe = GpuProbe::new(cluster);
        let mut group_indexes: FxHashMap<(*const NodeUsage, usize), usize> = FxHashMap::default();
        for node in list_available_nodes(analysis, state) {
            let has_partition = !survey.partition_sets.get_partitions(node).is_empty();
            if !has_partition || survey.unknown_nodes.binary_search(&node).is_ok() {
                continue;
            }
            // The nodes of one class with equal usage share one value, so its address identifies both.
            let usage = state.node_usage(node);
            let key = (usage as _, survey.partition_sets.get_set_index(node));
            let group_index = *group_indexes.entry(key).or_insert_with(|| {
                let isolated = IsolatedNode::new(node, usage, cluster);
                let partitions = survey.partition_sets.get_partitions(node);
                survey.groups.push(NodeGroup {
                    first_node: node,
                    node_count: 0,
                    idle_gpu_count: usage.count_idle_gpus(cluster.node(node)),
                    stranding: probe.find_stranding(&isolated, partitions),
                });
                survey.groups.len() - 1
            });
            let group = &mut survey.groups[group_index];
            group.node_count += 1;
            survey.idle_gpu_count = survey.idle_gpu_count.saturating_add(group.idle_gpu_count);
            survey.group_index_by_node[node] = Some(group_index);
            survey.gpu_count += survey.count_stranded_gpus(node);
        }
        survey
    }

    /// Returns `None` unless `node` has stranded GPUs.
    pub fn get_stranding(&self, node: NodeId) -> Option<&Stranding> {
        let group_index = (*self.group_index_by_node.get(node.index())?)?;
        self.groups[group_index].stranding.as_ref()
    }

    pub fn count_stranded_gpus(&self, node: NodeId) -> u64 {
        self.get_stranding(node)
            .map_or(0, |stranding| stranding.gpu_count)
    }
}

/// Lists the nodes that are up, and that no active reservation has whole.
fn list_available_nodes(analysis: &Analysis, state: &ClusterState) -> impl Iterator<Item = NodeId> {
    let cluster = &analysis.cluster;
    let statuses = analysis.list_node_statuses().into_iter();
    let mut is_available: Vec<bool> = statuses
        .map(|status| status.state == Some(NodeState::Up))
        .collect();
    for reservation in cluster.site_policy.list_reservations() {
        if reservation.is_active && reservation.cores.is_empty() {
            for &node in &reservation.nodes {
                is_available[node] = false;
            }
        }
    }
    let nodes = cluster.slurm_conf.node_ids();
    nodes.filter(move |&node| is_available[node] && state.is_up(node))
}

fn list_unknown_nodes(analysis: &Analysis, timeline: &Timeline) -> Vec<NodeId> {
    let cluster = &analysis.cluster;
    let allocations = timeline.unattributed_allocations.iter();
    let mut unattributed_nodes: Vec<NodeId> = allocations.map(|item| item.node).collect();
    unattributed_nodes.sort();
    let snapshots = analysis.snapshot.nodes.iter();
    let mut nodes: Vec<NodeId> = snapshots
        .filter(|snapshot| !snapshot.shows_gpu_usage)
        .filter_map(|snapshot| cluster.slurm_conf.node_index(&snapshot.name))
        .filter(|node| unattributed_nodes.binary_search(node).is_ok())
        .filter(|&node| cluster.node(node).definition.gres_count("gpu") > 0)
        .collect();
    nodes.sort();
    nodes.dedup();
    nodes
}
