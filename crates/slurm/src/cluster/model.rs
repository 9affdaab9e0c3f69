//! The registered cluster, and queries on it.

use super::classes::{NodeClass, NodeGroup};
use crate::accounting::SitePolicy;
use crate::config::{GresConf, GresLine, NodeDefinition, NodeState, SlurmConf};
use crate::syntax::Entry;
use crate::{NodeClassId, NodeId, Release, hostlist};

#[derive(Debug, Default)]
pub struct Cluster {
    pub release: Release,
    pub slurm_conf: SlurmConf,
    /// `None` if no gres.conf was given.
    pub gres_conf: Option<GresConf>,
    /// In the order of their first nodes.
    pub groups: Vec<NodeGroup>,
    /// In the order of their first nodes.
    pub classes: Vec<NodeClass>,
    pub site_policy: SitePolicy,
    class_by_node: Vec<NodeClassId>,
}

/// A view of one node of a [`Cluster`].
#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    pub name: &'a str,
    pub definition: &'a NodeDefinition,
    pub class: &'a NodeClass,
}

impl Cluster {
    /// The caller must [add a class](Self::add_class) for every node.
    pub(super) fn without_classes(
        release: Release,
        slurm_conf: SlurmConf,
        gres_conf: Option<GresConf>,
        groups: Vec<NodeGroup>,
    ) -> Self {
        Self {
            release,
            class_by_node: vec![NodeClassId::default(); slurm_conf.node_count()],
            slurm_conf,
            gres_conf,
            groups,
            classes: Vec::new(),
            site_policy: SitePolicy::default(),
        }
    }

    pub(super) fn add_class(&mut self, class: NodeClass) {
        for &node in &class.node_indexes {
            self.class_by_node[node] = NodeClassId::new(self.classes.len());
        }
        self.classes.push(class);
    }

    pub fn node(&self, node: NodeId) -> Node<'_> {
        Node {
            name: self.slurm_conf.node_name(node),
            definition: self.slurm_conf.node_definition(node),
            class: &self.classes[self.class_by_node[node]],
        }
    }

    /// Every node, in Slurm's order.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        self.slurm_conf.node_ids().map(|node| self.node(node))
    }

    /// The class of each node, in node order.
    pub fn class_indexes(&self) -> &[NodeClassId] {
        &self.class_by_node
    }

    /// Every line of gres.conf.
    pub fn gres_lines(&self) -> &[GresLine] {
        match &self.gres_conf {
            Some(gres_conf) => &gres_conf.lines,
            None => &[],
        }
    }

    /// Indexes into [`Self::gres_lines`] of the lines that apply to the first group of `class`.
    /// `None` if its gres.conf was not given.
    pub fn gres_line_indexes(&self, class: &NodeClass) -> Option<&[usize]> {
        self.groups[class.group_indexes[0]]
            .gres_line_indexes
            .as_deref()
    }

    /// The lines of gres.conf that apply to `group`.
    pub fn group_gres_lines(&self, group: &NodeGroup) -> impl Iterator<Item = &GresLine> {
        let line_indexes = group.gres_line_indexes.as_deref().unwrap_or_default();
        line_indexes.iter().map(|&index| &self.gres_lines()[index])
    }

    /// The entries that define `group`: its node line, then its lines of gres.conf.
    pub fn group_entries(&self, group: &NodeGroup) -> impl Iterator<Item = &Entry> {
        let definition = &self.slurm_conf.node_definitions[group.definition_index];
        let gres_entries = self.group_gres_lines(group).map(|line| &line.entry);
        std::iter::once(&definition.entry).chain(gres_entries)
    }

    /// The group that contains `node`.
    pub fn find_group(&self, node: NodeId) -> &NodeGroup {
        let group_indexes = &self.node(node).class.group_indexes;
        group_indexes
            .iter()
            .map(|&index| &self.groups[index])
            .find(|group| group.node_indexes.binary_search(&node).is_ok())
            .unwrap_or(&self.groups[group_indexes[0]])
    }

    /// Whether any slurmd would exit on reading its gres.conf.
    pub fn has_fatal_gres_conf(&self) -> bool {
        self.gres_conf
            .as_ref()
            .is_some_and(GresConf::is_fatal_for_any_node)
    }

    /// Whether the slurmd of `node` would exit on reading its gres.conf.
    pub fn is_gres_conf_fatal_for(&self, node: NodeId) -> bool {
        self.gres_conf
            .as_ref()
            .is_some_and(|gres_conf| gres_conf.is_fatal_for(node))
    }

    /// `Reason=` as `scontrol show node` prints it for `node`.
    pub fn format_node_reason(&self, node_id: NodeId) -> Option<String> {
        let node = self.node(node_id);
        let registration = &node.class.registration;
        registration.format_reason(node.name).or_else(|| {
            if !matches!(registration.state, NodeState::Down | NodeState::Drained) {
                return None;
            }
            self.slurm_conf
                .find_configured_reason(node_id)
                .map(str::to_owned)
        })
    }

    /// The nodes of the groups at `group_indexes`, ascending.
    pub fn collect_group_nodes(&self, group_indexes: &[usize]) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        for &group_index in group_indexes {
            nodes.extend_from_slice(&self.groups[group_index].node_indexes);
        }
        nodes.sort();
        nodes.dedup();
        nodes
    }

    pub fn format_hostlist(&self, nodes: impl IntoIterator<Item = NodeId>) -> String {
        hostlist::compress(
            nodes
                .into_iter()
                .map(|node| self.slurm_conf.node_name(node)),
        )
    }
}

impl Node<'_> {
    /// A core counts as one CPU if `CPUs=` does not exceed the core count.
    pub fn cpus_per_core(&self) -> u32 {
        let shape = self.class.registration.shape;
        if self.definition.cpu_count > shape.core_count() {
            shape.threads_per_core
        } else {
            1
        }
    }
}
