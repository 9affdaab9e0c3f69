//! The groups that the cluster overview shows.

use gresmap_slurm::config::topology::TopologyLayout;
use gresmap_slurm::{Cluster, NodeId};
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

/// What the nodes are grouped by. Documents store the names.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Grouping {
    #[default]
    Partition,
    /// A block of topology/block, which is usually a rack.
    Block,
    /// A leaf switch of topology/tree.
    Switch,
    /// Nodes with the same hardware and configuration.
    Hardware,
}

pub(super) struct NodeGroup {
    pub title: String,
    pub nodes: Vec<NodeId>,
}

/// A partition, a block, a switch or a node class.
struct Unit<'a> {
    title: String,
    nodes: &'a [NodeId],
}

impl Grouping {
    pub fn get_label(self) -> &'static str {
        match self {
            Self::Partition => "Partition",
            Self::Block => "Rack (block)",
            Self::Switch => "Switch",
            Self::Hardware => "Hardware",
        }
    }

    /// Lists the groupings that `cluster` has groups for.
    pub fn list_available(cluster: &Cluster) -> Vec<Self> {
        let groupings = Self::VARIANTS.iter().copied();
        groupings
            .filter(|grouping| !grouping.list_units(cluster).is_empty())
            .collect()
    }

    /// Divides `nodes` into groups. A node can be in several, and those in none are in the last.
    pub(super) fn group_nodes(self, nodes: &[NodeId], cluster: &Cluster) -> Vec<NodeGroup> {
        let mut is_selected = vec![false; cluster.slurm_conf.node_count()];
        let mut is_grouped = is_selected.clone();
        for &node in nodes {
            is_selected[node] = true;
        }
        let mut groups = Vec::new();
        for unit in self.list_units(cluster) {
            let members: Vec<NodeId> = unit
                .nodes
                .iter()
                .copied()
                .filter(|&node| is_selected[node])
                .collect();
            for &node in &members {
                is_grouped[node] = true;
            }
            groups.push(NodeGroup {
                title: unit.title,
                nodes: members,
            });
        }
        groups.push(NodeGroup {
            title: format!("No {}", <&str>::from(self)),
            nodes: nodes
                .iter()
                .copied()
                .filter(|&node| !is_grouped[node])
                .collect(),
        });
        groups.retain(|group| !group.nodes.is_empty());
        groups
    }

    fn list_units(self, cluster: &Cluster) -> Vec<Unit<'_>> {
        match self {
            Self::Partition => {
                let units = cluster.slurm_conf.partitions.iter().map(|partition| Unit {
                    title: match partition.name.as_str() {
                        "" => "All nodes".to_owned(),
                        name => format!("Partition {name}"),
                    },
                    nodes: &partition.node_indexes,
                });
                units.collect()
            }
            Self::Hardware => {
                let units = cluster.classes.iter().map(|class| Unit {
                    title: class
                        .registration
                        .gres_text()
                        .unwrap_or_else(|| "No GRES".to_owned()),
                    nodes: &class.node_indexes,
                });
                units.collect()
            }
            Self::Block | Self::Switch => self.list_topology_units(cluster),
        }
    }

    fn list_topology_units(self, cluster: &Cluster) -> Vec<Unit<'_>> {
        let topologies = &cluster.slurm_conf.topologies;
        let mut units = Vec::new();
        for topology in topologies {
            let suffix = if topologies.len() > 1 {
                format!(" of {}", topology.name)
            } else {
                String::new()
            };
            match (&topology.layout, self) {
                (TopologyLayout::Block(layout), Self::Block) => {
                    units.extend(layout.blocks.iter().map(|block| Unit {
                        title: format!("Block {}{suffix}", block.name),
                        nodes: &block.node_indexes,
                    }));
                }
                (TopologyLayout::Tree(switches), Self::Switch) => {
                    let leaves = switches.iter().filter(|switch| switch.level == 0);
                    units.extend(leaves.map(|switch| Unit {
                        title: format!("Switch {}{suffix}", switch.name),
                        nodes: &switch.node_indexes,
                    }));
                }
                _ => {}
            }
        }
        units
    }
}
