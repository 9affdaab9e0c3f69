//! Applies `Topology=NAME:UNIT` of the node lines, which overrides the lists of the topology files.

use std::sync::Arc;

use gresmap_base::{ConfigFinding, Severity};
use rustc_hash::FxHashMap;

use super::model::{
    BlockLayout, NodeUnit, Switch, Topology, TopologyLayout, Torus, TorusNode, Vector,
};
use super::rings::MAX_RING_SIZE;
use super::tree::link_switches;
use crate::config::node_table::NodeTable;
use crate::config::rules;
use crate::syntax::KeyValue;
use crate::{NodeId, ReleaseFeatures};

#[derive(Debug, thiserror::Error)]
enum AssignmentError {
    #[error("`{0}` is not a topology.")]
    UndefinedTopology(String),
    #[error("The topology has no unit `{0}`.")]
    UndefinedUnit(String),
    #[error("The switch `{0}` has other switches, so it can have no node.")]
    NotALeaf(Arc<str>),
    #[error("The switch `{0}` has nodes, so it can have no other switch.")]
    ParentHasNodes(Arc<str>),
    #[error("The switches nest too deeply.")]
    TooDeep,
    #[error("A ring needs `RING:POSITION`, with no gap and at most {MAX_RING_SIZE} nodes.")]
    InvalidRingPosition,
    #[error("A torus needs `TORUS:X:Y:Z`, within its `dims`.")]
    InvalidTorusPosition,
}

/// One topology while its nodes move.
struct Assigner<'a> {
    topology: &'a mut Topology,
    index_by_name: FxHashMap<Arc<str>, usize>,
    /// The node count of each unit in the file.
    listed_counts: Vec<usize>,
}

/// `pairs` has the `Topology=` of each node line. A node that has one leaves every unit that it does
/// not name. Appends the nodes with an error to `invalid_nodes`, and returns the first error.
pub fn assign_nodes(
    topologies: &mut [Topology],
    pairs: &[Option<&KeyValue>],
    nodes: &NodeTable,
    invalid_nodes: &mut Vec<NodeId>,
    features: &ReleaseFeatures,
) -> Option<ConfigFinding> {
    let get_pair = |node: NodeId| pairs[nodes.definition_index(node)];
    let mut assigners: Vec<Assigner> = topologies
        .iter_mut()
        .map(|topology| Assigner::new(topology, &|node| get_pair(node).is_none()))
        .collect();
    let mut last_pair = None;
    let mut first_finding = None;
    for node in (0..nodes.len()).map(NodeId::new) {
        let Some(pair) = get_pair(node) else {
            continue;
        };
        last_pair = Some(pair);
        if let Err(error) = assign_node(&mut assigners, node, pair, features) {
            invalid_nodes.push(node);
            first_finding
                .get_or_insert_with(|| report_node_error(pair, &error.to_string(), features));
        }
    }
    match assigners.iter_mut().try_for_each(Assigner::finish) {
        Ok(()) => first_finding,
        Err(error) => Some(report_node_error(last_pair?, &error.to_string(), features)),
    }
}

fn assign_node(
    assigners: &mut [Assigner],
    node: NodeId,
    pair: &KeyValue,
    features: &ReleaseFeatures,
) -> Result<(), AssignmentError> {
    for item in pair.value.split(',').filter(|item| !item.is_empty()) {
        let (name, path) = item.split_once(':').unwrap_or((item, ""));
        let mut candidates = assigners.iter_mut();
        let Some(assigner) = candidates.find(|assigner| &*assigner.topology.name == name) else {
            return Err(AssignmentError::UndefinedTopology(name.to_owned()));
        };
        let is_ignored = features.ignores_undefined_node_block
            && matches!(assigner.topology.layout, TopologyLayout::Block(_))
            && !assigner.index_by_name.contains_key(path);
        if assigner.topology.is_known && !is_ignored {
            assigner.add_node(node, path)?;
        }
    }
    Ok(())
}

/// Reports the `Topology=` of a node. `cause` is a sentence.
pub fn report_node_error(
    pair: &KeyValue,
    cause: &str,
    features: &ReleaseFeatures,
) -> ConfigFinding {
    let (effect, severity) = if features.exits_on_node_topology_error {
        ("will not start", Severity::Error)
    } else {
        (
            "drains these nodes with the reason `InvalidTopology`",
            Severity::Warning,
        )
    };
    rules::BAD_NODE_TOPOLOGY
        .create_finding(format!("slurmctld {effect}. {cause}"))
        .with_severity(severity)
        .with_span(pair.span)
        .with_slurm_message(format!("Invalid node topology specified {}", pair.value))
}

impl<'a> Assigner<'a> {
    /// Removes the nodes for which `is_kept` is false.
    fn new(topology: &'a mut Topology, is_kept: &dyn Fn(NodeId) -> bool) -> Self {
        let mut index_by_name = FxHashMap::default();
        let mut listed_counts = Vec::new();
        let mut add_unit = |name: &Arc<str>, node_count: usize| {
            index_by_name.insert(Arc::clone(name), listed_counts.len());
            listed_counts.push(node_count);
        };
        match &mut topology.layout {
            TopologyLayout::Flat => {}
            TopologyLayout::Tree(switches) => {
                for switch in switches {
                    add_unit(&switch.name, switch.node_indexes.len());
                    switch.node_indexes.retain(|&node| is_kept(node));
                }
            }
            TopologyLayout::Block(BlockLayout { blocks: units, .. })
            | TopologyLayout::Ring(units) => {
                for unit in units {
                    add_unit(&unit.name, unit.node_indexes.len());
                    unit.node_indexes.retain(|&node| is_kept(node));
                }
            }
            TopologyLayout::Torus(toruses) => {
                for torus in toruses {
                    add_unit(&torus.name, torus.nodes.len());
                    torus.nodes.retain(|member| is_kept(member.node));
                }
            }
        }
        Self {
            topology,
            index_by_name,
            listed_counts,
        }
    }

    /// `path` is the text after the topology's name.
    fn add_node(&mut self, node: NodeId, path: &str) -> Result<(), AssignmentError> {
        let (name, rest) = path.split_once(':').unwrap_or((path, ""));
        let found_index = self.index_by_name.get(name).copied();
        let unit_index = found_index.ok_or_else(|| AssignmentError::UndefinedUnit(name.to_owned()));
        match &mut self.topology.layout {
            TopologyLayout::Flat => {}
            TopologyLayout::Tree(_) if path.is_empty() => {}
            TopologyLayout::Tree(switches) => {
                let mut index = unit_index?;
                for child_name in rest.split(':').filter(|name| !name.is_empty()) {
                    if !self.index_by_name.contains_key(child_name) {
                        let listed_count = self.listed_counts.get(index).copied().unwrap_or(0);
                        let child = add_switch(switches, index, listed_count, child_name)?;
                        self.index_by_name.insert(child_name.into(), child);
                    }
                    index = self.index_by_name[child_name];
                }
                let switch = &mut switches[index];
                if !switch.child_indexes.is_empty() {
                    return Err(AssignmentError::NotALeaf(switch.name.clone()));
                }
                switch.node_indexes.push(node);
            }
            TopologyLayout::Block(layout) => layout.blocks[unit_index?].node_indexes.push(node),
            TopologyLayout::Ring(rings) => {
                let index = found_index.unwrap_or(rings.len());
                if found_index.is_none() {
                    self.index_by_name.insert(name.into(), index);
                    rings.push(NodeUnit {
                        missing_list_span: None,
                        name: name.into(),
                        node_indexes: Vec::new(),
                    });
                }
                let listed_count = self.listed_counts.get(index).copied().unwrap_or(0);
                add_to_ring(&mut rings[index], listed_count, node, rest)?;
            }
            TopologyLayout::Torus(toruses) => add_to_torus(&mut toruses[unit_index?], node, rest)?,
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), AssignmentError> {
        match &mut self.topology.layout {
            TopologyLayout::Tree(switches) => {
                link_switches(switches).map_err(|_| AssignmentError::TooDeep)?;
            }
            TopologyLayout::Block(layout) => {
                for block in &mut layout.blocks {
                    block.node_indexes.sort();
                    block.node_indexes.dedup();
                }
            }
            TopologyLayout::Flat | TopologyLayout::Ring(_) | TopologyLayout::Torus(_) => {}
        }
        Ok(())
    }
}

/// Returns the index of the new switch. The file lists `listed_count` nodes below its parent.
fn add_switch(
    switches: &mut Vec<Switch>,
    parent_index: usize,
    listed_count: usize,
    name: &str,
) -> Result<usize, AssignmentError> {
    let index = switches.len();
    let parent = &mut switches[parent_index];
    if parent.child_indexes.is_empty() && listed_count + parent.node_indexes.len() > 0 {
        return Err(AssignmentError::ParentHasNodes(parent.name.clone()));
    }
    parent.child_indexes.push(index);
    switches.push(Switch {
        name: name.into(),
        ..Switch::default()
    });
    Ok(index)
}

/// The file lists `listed_count` nodes for `ring`.
fn add_to_ring(
    ring: &mut NodeUnit,
    listed_count: usize,
    node: NodeId,
    position: &str,
) -> Result<(), AssignmentError> {
    let node_count = ring.node_indexes.len();
    match position.parse::<usize>() {
        Ok(index) if index <= node_count.max(listed_count) && node_count < MAX_RING_SIZE => {
            ring.node_indexes.insert(index.min(node_count), node);
            Ok(())
        }
        _ => Err(AssignmentError::InvalidRingPosition),
    }
}

fn add_to_torus(torus: &mut Torus, node: NodeId, position: &str) -> Result<(), AssignmentError> {
    let components: Result<Vec<u64>, _> = position.split(':').map(str::parse).collect();
    match components.as_deref() {
        Ok(&[x, y, z]) if torus.size.contains(Vector { x, y, z }) => {
            let position = Vector { x, y, z };
            torus.nodes.push(TorusNode { node, position });
            Ok(())
        }
        _ => Err(AssignmentError::InvalidTorusPosition),
    }
}
