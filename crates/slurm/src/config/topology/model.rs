//! A named topology, whichever file defines it.

use std::sync::Arc;

use gresmap_base::TokenSpan;

use crate::NodeId;

#[derive(Clone, Debug)]
pub struct Topology {
    /// [`Self::DEFAULT_NAME`] for that of `TopologyPlugin`.
    pub name: Arc<str>,
    pub layout: TopologyLayout,
    /// False if its file was not given or has an error. The layout then has no units.
    pub is_known: bool,
    /// A one-node job gets the first node that fits, even in a release where that is not the rule.
    pub enables_one_node_select: bool,
}

#[derive(Clone, Debug)]
pub enum TopologyLayout {
    Flat,
    /// In file order.
    Tree(Vec<Switch>),
    Block(BlockLayout),
    Ring(Vec<NodeUnit>),
    Torus(Vec<Torus>),
}

#[derive(Clone, Debug, Default)]
pub struct Switch {
    pub name: Arc<str>,
    /// 0 for a leaf switch.
    pub level: usize,
    /// The last switch that lists it as a child, or itself.
    pub parent_index: usize,
    /// Every node below the switch, ascending.
    pub node_indexes: Vec<NodeId>,
    pub(super) child_indexes: Vec<usize>,
    /// Every switch that it lists, or that lists it.
    pub(super) neighbour_indexes: Vec<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct BlockLayout {
    /// The first of `sizes`, or else the node count of the first block that has nodes.
    pub base_size: usize,
    /// As configured. Empty if Slurm derives them.
    pub sizes: Vec<usize>,
    /// In file order.
    pub blocks: Vec<NodeUnit>,
    /// No file defines it. See [`SlurmConf::assume_blocks`](crate::config::SlurmConf::assume_blocks).
    pub is_assumed: bool,
}

/// A block or a ring.
#[derive(Clone, Debug)]
pub struct NodeUnit {
    pub name: Arc<str>,
    /// Ascending in a block, and by position in a ring.
    pub node_indexes: Vec<NodeId>,
    /// The span of a ring's name, if its definition has no node list.
    pub missing_list_span: Option<TokenSpan>,
}

#[derive(Clone, Debug)]
pub struct Torus {
    pub name: Arc<str>,
    pub size: Vector,
    pub nodes: Vec<TorusNode>,
    pub placements: Vec<TorusPlacement>,
}

#[derive(Clone, Copy, Debug)]
pub struct TorusNode {
    pub node: NodeId,
    pub position: Vector,
}

/// A shape that a job may get, and the grid of positions at which it may start.
#[derive(Clone, Copy, Debug)]
pub struct TorusPlacement {
    pub size: Vector,
    pub anchor_seed: Vector,
    /// 0 on an axis stands for `size`.
    pub anchor_spacing: Vector,
}

/// A position or a size in a torus.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Vector {
    pub x: u64,
    pub y: u64,
    pub z: u64,
}

impl Topology {
    pub const DEFAULT_NAME: &str = "default";

    /// A topology whose units were not read. `layout` gives only its plugin.
    pub(super) fn unknown(name: Arc<str>, layout: TopologyLayout) -> Self {
        Self {
            name,
            layout,
            is_known: false,
            enables_one_node_select: false,
        }
    }
}

impl TopologyLayout {
    pub fn plugin_name(&self) -> &'static str {
        match self {
            Self::Flat => "topology/flat",
            Self::Tree(_) => "topology/tree",
            Self::Block(_) => "topology/block",
            Self::Ring(_) => "topology/ring",
            Self::Torus(_) => "topology/torus3d",
        }
    }

    /// Whether it is a tree with no switch.
    pub fn lacks_switches(&self) -> bool {
        matches!(self, Self::Tree(switches) if switches.is_empty())
    }

    /// The nodes of each leaf switch, block or ring.
    pub fn list_unit_nodes(&self) -> Vec<&[NodeId]> {
        match self {
            Self::Tree(switches) => {
                let leaves = switches.iter().filter(|switch| switch.level == 0);
                leaves.map(|leaf| &leaf.node_indexes[..]).collect()
            }
            Self::Block(BlockLayout { blocks: units, .. }) | Self::Ring(units) => {
                units.iter().map(|unit| &unit.node_indexes[..]).collect()
            }
            Self::Flat | Self::Torus(_) => Vec::new(),
        }
    }

    /// For each of `node_count` nodes, the index of the first block or leaf switch that has it, or
    /// else 0. Empty for another layout.
    pub fn list_unit_indexes(&self, node_count: usize) -> Vec<usize> {
        if !matches!(self, Self::Tree(_) | Self::Block(_)) {
            return Vec::new();
        }
        let mut index_by_node = vec![0; node_count];
        for (index, nodes) in self.list_unit_nodes().into_iter().enumerate().rev() {
            for &node in nodes {
                index_by_node[node] = index;
            }
        }
        index_by_node
    }

    /// The nodes of the switch, block, ring or torus `name`.
    pub fn find_unit_nodes(&self, name: &str) -> Option<Vec<NodeId>> {
        match self {
            Self::Flat => None,
            Self::Tree(switches) => {
                let switch = switches.iter().find(|switch| &*switch.name == name)?;
                Some(switch.node_indexes.clone())
            }
            Self::Block(BlockLayout { blocks: units, .. }) | Self::Ring(units) => {
                let unit = units.iter().find(|unit| &*unit.name == name)?;
                Some(unit.node_indexes.clone())
            }
            Self::Torus(toruses) => {
                let torus = toruses.iter().find(|torus| &*torus.name == name)?;
                Some(torus.list_nodes())
            }
        }
    }

    /// `node`, and the nodes of each leaf switch, block, ring or torus that has it.
    pub fn list_peer_nodes(&self, node: NodeId) -> Vec<NodeId> {
        let mut peers = vec![node];
        let mut add_unit = |members: &[NodeId]| {
            if members.contains(&node) {
                peers.extend_from_slice(members);
            }
        };
        match self {
            Self::Flat => {}
            Self::Tree(switches) => {
                for switch in switches.iter().filter(|switch| switch.level == 0) {
                    add_unit(&switch.node_indexes);
                }
            }
            Self::Block(BlockLayout { blocks: units, .. }) | Self::Ring(units) => {
                for unit in units {
                    add_unit(&unit.node_indexes);
                }
            }
            Self::Torus(toruses) => {
                for torus in toruses {
                    add_unit(&torus.list_nodes());
                }
            }
        }
        peers
    }
}

impl BlockLayout {
    /// The indexes of the blocks that have any of `nodes`. Both lists are ascending.
    pub fn list_blocks_with(&self, nodes: &[NodeId]) -> Vec<usize> {
        let has_node = |&index: &usize| {
            let mut members = self.blocks[index].node_indexes.iter();
            members.any(|member| nodes.binary_search(member).is_ok())
        };
        (0..self.blocks.len()).filter(has_node).collect()
    }

    /// How many of `nodes`, which is ascending, are in a block.
    pub fn count_covered_nodes(&self, nodes: &[NodeId]) -> usize {
        let mut is_covered = vec![false; nodes.len()];
        for member in self.blocks.iter().flat_map(|block| &block.node_indexes) {
            if let Ok(index) = nodes.binary_search(member) {
                is_covered[index] = true;
            }
        }
        is_covered.into_iter().filter(|&value| value).count()
    }
}

impl Torus {
    pub fn list_nodes(&self) -> Vec<NodeId> {
        self.nodes.iter().map(|member| member.node).collect()
    }
}

impl Vector {
    pub fn volume(self) -> u64 {
        self.x.saturating_mul(self.y).saturating_mul(self.z)
    }

    /// Whether a box of this size has a cell at `position`.
    pub fn contains(self, position: Self) -> bool {
        position.x < self.x && position.y < self.y && position.z < self.z
    }

    /// Whether a box of this size fits in one of `outer_size`.
    pub fn fits_in(self, outer_size: Self) -> bool {
        self.x <= outer_size.x && self.y <= outer_size.y && self.z <= outer_size.z
    }

    pub fn translate(self, offset: Self) -> Self {
        Self {
            x: self.x + offset.x,
            y: self.y + offset.y,
            z: self.z + offset.z,
        }
    }
}
