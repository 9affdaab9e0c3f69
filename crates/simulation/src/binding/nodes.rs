//! Chooses the nodes that a binding is for, and the options that keep the job on them.

use gresmap_analysis::Analysis;
use gresmap_slurm::config::Partition;
use gresmap_slurm::request::{OptionName, RequestOption};
use gresmap_slurm::{Cluster, NodeId, Scheduler};
use indexmap::IndexMap;
use itertools::Itertools;

use super::goal::{BindingError, BindingGoal};
use super::layout::NodeLayout;

/// Nodes with equal layouts.
#[derive(Clone, Debug)]
pub(super) struct LayoutGroup<'a> {
    pub layout: NodeLayout<'a>,
    /// Ascending.
    pub nodes: Vec<NodeId>,
}

/// The nodes that the job can get.
pub(super) struct NodeSelection<'a> {
    /// A job that takes all GPUs has one.
    pub groups: Vec<LayoutGroup<'a>>,
    pub gpus_per_node: u64,
    pub takes_all_gpus: bool,
    pub gres_type: Option<String>,
    /// It excludes the partition's other nodes, where `gres_type` does not.
    pub restriction: Option<RequestOption>,
}

impl<'a> NodeSelection<'a> {
    /// A job that takes all GPUs gets the first layout that has enough nodes. Any other job may
    /// get every node that has its GPUs, since its options name no GPU or core.
    pub fn new(
        goal: &BindingGoal,
        partition: &Partition,
        scheduler: &Scheduler,
        analysis: &'a Analysis,
    ) -> Result<Self, BindingError> {
        let mut groups = group_nodes(goal, partition, analysis);
        groups.retain(|group| {
            (goal.model_node).is_none_or(|node| group.nodes.binary_search(&node).is_ok())
        });
        let is_up = |node: &&NodeId| scheduler.state().is_up(**node);
        groups.retain(|group| group.nodes.iter().any(|node| is_up(&node)));
        let takes_all_gpus = groups.iter().all(|group| {
            count_requested_gpus(goal, &group.layout) == group.layout.gpus.len() as u64
        });
        if takes_all_gpus && !groups.is_empty() {
            let up_nodes: Vec<Vec<NodeId>> = groups
                .iter()
                .map(|group| group.nodes.iter().filter(is_up).copied().collect())
                .collect();
            let has_enough = |nodes: &Vec<NodeId>| nodes.len() as u64 >= goal.node_count;
            let Some(index) = up_nodes.iter().position(has_enough) else {
                return Err(BindingError::TooFewEqualNodes(up_nodes));
            };
            groups = vec![groups.swap_remove(index)];
        }
        let first_group = groups.first().ok_or(BindingError::NoMatchingNode)?;
        let mut selection = Self {
            gpus_per_node: count_requested_gpus(goal, &first_group.layout),
            groups,
            takes_all_gpus,
            gres_type: goal.gres_type.clone(),
            restriction: None,
        };
        selection.exclude_other_nodes(partition, &analysis.cluster);
        Ok(selection)
    }

    pub fn find_group(&self, node: NodeId) -> Option<&LayoutGroup<'a>> {
        let mut groups = self.groups.iter();
        groups.find(|group| group.nodes.binary_search(&node).is_ok())
    }

    /// Uses the GPU type, a feature or `--exclude`, in that order of preference.
    fn exclude_other_nodes(&mut self, partition: &Partition, cluster: &Cluster) {
        let mut other_nodes = partition.node_indexes.clone();
        other_nodes.retain(|&node| {
            self.has_enough_gpus(node, self.gres_type.as_deref(), cluster)
                && self.find_group(node).is_none()
        });
        let gpus = self.groups.iter().flat_map(|group| &group.layout.gpus);
        if let Ok(Some(gres_type)) = gpus.map(|gpu| gpu.gres_type).all_equal_value() {
            let node_count = other_nodes.len();
            other_nodes.retain(|&node| self.has_enough_gpus(node, Some(gres_type), cluster));
            if other_nodes.len() < node_count {
                self.gres_type = Some(gres_type.to_owned());
            }
        }
        if other_nodes.is_empty() {
            return;
        }
        self.restriction = Some(match self.find_exclusive_feature(&other_nodes, cluster) {
            Some(feature) => RequestOption::new(OptionName::Constraint, feature),
            None => RequestOption::new(OptionName::Exclude, cluster.format_hostlist(other_nodes)),
        });
    }

    fn has_enough_gpus(&self, node: NodeId, gres_type: Option<&str>, cluster: &Cluster) -> bool {
        let items = cluster.node(node).definition.gres_by_name("gpu");
        let gpu_count: u64 = items
            .filter(|item| gres_type.is_none() || item.gres_type.as_deref() == gres_type)
            .map(|item| item.count)
            .fold(0, u64::saturating_add);
        gpu_count >= self.gpus_per_node
    }

    /// Finds a feature that all selected nodes have, and none of `other_nodes`.
    fn find_exclusive_feature<'c>(
        &self,
        other_nodes: &[NodeId],
        cluster: &'c Cluster,
    ) -> Option<&'c String> {
        let get_features = |node: &NodeId| &cluster.node(*node).definition.features;
        let nodes = self.groups.iter().flat_map(|group| &group.nodes);
        get_features(&self.groups[0].nodes[0])
            .iter()
            .find(|feature| {
                let has_feature = |node| get_features(node).contains(feature);
                nodes.clone().all(has_feature) && !other_nodes.iter().any(has_feature)
            })
    }
}

fn count_requested_gpus(goal: &BindingGoal, layout: &NodeLayout) -> u64 {
    let matching_count = || layout.list_gpus(goal.gres_type.as_deref()).len() as u64;
    goal.gpus_per_node.unwrap_or_else(matching_count)
}

/// Groups the nodes of `partition` that have the GPUs of `goal`, in the order of their first nodes.
fn group_nodes<'a>(
    goal: &BindingGoal,
    partition: &Partition,
    analysis: &'a Analysis,
) -> Vec<LayoutGroup<'a>> {
    let cluster = &analysis.cluster;
    let mut nodes_by_class: IndexMap<_, Vec<NodeId>> = IndexMap::new();
    for &node in &partition.node_indexes {
        let class_index = cluster.class_indexes()[node];
        nodes_by_class.entry(class_index).or_default().push(node);
    }
    let is_constrained = cluster.slurm_conf.policy.constrains_devices == Some(true);
    let mut groups: Vec<LayoutGroup> = Vec::new();
    for nodes in nodes_by_class.into_values() {
        let mut layout = NodeLayout::new(nodes[0], true, analysis);
        let matching_count = layout.list_gpus(goal.gres_type.as_deref()).len() as u64;
        let requested_count = count_requested_gpus(goal, &layout);
        if matching_count < requested_count.max(1) {
            continue;
        }
        if is_constrained && requested_count < layout.gpus.len() as u64 {
            layout = NodeLayout::new(nodes[0], false, analysis);
        }
        match groups.iter_mut().find(|group| group.layout == layout) {
            Some(group) => group.nodes.extend(nodes),
            None => groups.push(LayoutGroup { layout, nodes }),
        }
    }
    for group in &mut groups {
        group.nodes.sort();
    }
    groups
}
