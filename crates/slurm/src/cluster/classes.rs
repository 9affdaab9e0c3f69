//! Partitions the nodes into groups, and the groups into classes.

use std::sync::Arc;

use gresmap_base::ConfigFinding;
use gresmap_hardware::CoreNumbering;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::NodeId;
use crate::config::{GresConf, GresLineIndex, NodeState, SlurmConf, hash_line_attributes};
use crate::registration::Registration;

/// Nodes with the same hardware, whose lines in slurm.conf and gres.conf differ at most in node
/// names and addresses.
#[derive(Clone, Debug)]
pub struct NodeClass {
    /// Ascending.
    pub node_indexes: Vec<NodeId>,
    pub hostlist: String,
    /// Indexes into [`Cluster::groups`](super::Cluster::groups). The first group represents the
    /// class.
    pub group_indexes: Vec<usize>,
    /// The node definition of the first group.
    pub definition_index: usize,
    /// An index into [`NodeHardware::machines`](super::NodeHardware::machines).
    pub machine_index: Option<usize>,
    pub core_numbering: Option<Arc<CoreNumbering>>,
    pub registration: Arc<Registration>,
    /// The errors and warnings of slurmd and slurmctld for the first group.
    pub findings: Vec<ConfigFinding>,
}

/// Nodes of one class that the same configuration lines define.
#[derive(Clone, Debug)]
pub struct NodeGroup {
    /// Ascending.
    pub node_indexes: Vec<NodeId>,
    pub definition_index: usize,
    /// Ascending indexes into the lines of gres.conf. `None` if the gres.conf of these nodes was
    /// not given.
    pub gres_line_indexes: Option<Arc<[usize]>>,
    pub(super) machine_index: Option<usize>,
}

/// What the nodes of one group have in common.
#[derive(PartialEq, Eq, Hash)]
struct GroupKey {
    definition_index: usize,
    gres_line_set: Option<usize>,
    has_fatal_gres_conf: bool,
    machine_index: Option<usize>,
    down_nodes_state: Option<NodeState>,
}

/// What the groups of one class have in common.
#[derive(PartialEq, Eq, Hash)]
struct ClassKey {
    definition_hash: u64,
    gres_lines_hash: Option<u64>,
    has_fatal_gres_conf: bool,
    machine_index: Option<usize>,
    down_nodes_state: Option<NodeState>,
}

impl NodeClass {
    /// The core numbering, if Slurm counts as many cores as the hardware has.
    pub fn matching_core_numbering(&self) -> Option<&CoreNumbering> {
        let core_numbering = self.core_numbering.as_deref()?;
        let is_match = core_numbering.shape.core_count() == self.registration.shape.core_count();
        is_match.then_some(core_numbering)
    }
}

/// Returns the groups in the order of their first nodes.
pub(super) fn build_groups(
    slurm_conf: &SlurmConf,
    gres_conf: Option<&GresConf>,
    machine_index_by_node: &[Option<usize>],
) -> Vec<NodeGroup> {
    let line_index = GresLineIndex::new(gres_conf, slurm_conf);
    let mut nodes_by_key: IndexMap<GroupKey, Vec<NodeId>, FxBuildHasher> = IndexMap::default();
    for node in slurm_conf.node_ids() {
        let key = GroupKey {
            definition_index: slurm_conf.definition_index(node),
            gres_line_set: line_index.line_set_by_node[node],
            has_fatal_gres_conf: gres_conf.is_some_and(|conf| conf.is_fatal_for(node)),
            machine_index: machine_index_by_node.get(node.index()).copied().flatten(),
            down_nodes_state: slurm_conf.down_nodes_state(node),
        };
        nodes_by_key.entry(key).or_default().push(node);
    }

    let mut line_indexes_by_set = FxHashMap::default();
    let mut groups = Vec::with_capacity(nodes_by_key.len());
    for (key, node_indexes) in nodes_by_key {
        let gres_line_indexes = line_indexes_by_set
            .entry(key.gres_line_set)
            .or_insert_with(|| line_index.find_line_indexes(node_indexes[0]).map(Arc::from));
        groups.push(NodeGroup {
            node_indexes,
            definition_index: key.definition_index,
            gres_line_indexes: gres_line_indexes.clone(),
            machine_index: key.machine_index,
        });
    }
    groups
}

/// Returns the group indexes of each class, in the order of the classes' first groups.
pub(super) fn classify_groups(
    groups: &[NodeGroup],
    slurm_conf: &SlurmConf,
    gres_conf: Option<&GresConf>,
) -> Vec<Vec<usize>> {
    let mut hash_by_line_indexes: FxHashMap<&[usize], u64> = FxHashMap::default();
    let mut groups_by_key: IndexMap<ClassKey, Vec<usize>, FxBuildHasher> = IndexMap::default();
    for (group_index, group) in groups.iter().enumerate() {
        let mut gres_lines_hash = None;
        if let Some(gres_conf) = gres_conf
            && let Some(line_indexes) = group.gres_line_indexes.as_deref()
        {
            let hash = hash_by_line_indexes.entry(line_indexes).or_insert_with(|| {
                hash_line_attributes(line_indexes.iter().map(|&index| &gres_conf.lines[index]))
            });
            gres_lines_hash = Some(*hash);
        }
        let definition = &slurm_conf.node_definitions[group.definition_index];
        let key = ClassKey {
            definition_hash: definition.entry.attributes_hash(),
            gres_lines_hash,
            has_fatal_gres_conf: gres_conf
                .is_some_and(|conf| conf.is_fatal_for(group.node_indexes[0])),
            machine_index: group.machine_index,
            down_nodes_state: slurm_conf.down_nodes_state(group.node_indexes[0]),
        };
        groups_by_key.entry(key).or_default().push(group_index);
    }
    groups_by_key.into_values().collect()
}
