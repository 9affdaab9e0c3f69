//! An index from each node to the lines of gres.conf that apply to it.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::gres_conf::GresConf;
use super::slurm_conf::SlurmConf;
use crate::NodeId;

/// The set that has only the lines for all nodes.
const COMMON_SET: usize = 0;

pub struct GresLineIndex {
    /// Each distinct set of lines that applies to some node, or is a subset of one that does.
    sets: Vec<LineSet>,
    /// The indexes of the lines with each distinct host list. The first entry is for all nodes.
    lines_by_hostlist: Vec<Vec<usize>>,
    /// For each node, an id that nodes with the same lines share. `None` if its gres.conf was not
    /// given.
    pub line_set_by_node: Vec<Option<usize>>,
}

/// The lines of another set, and those of one more host list.
struct LineSet {
    parent: Option<usize>,
    hostlist_index: usize,
}

impl GresLineIndex {
    pub fn new(gres_conf: Option<&GresConf>, slurm_conf: &SlurmConf) -> Self {
        let common_set = LineSet {
            parent: None,
            hostlist_index: 0,
        };
        let mut index = Self {
            sets: vec![common_set],
            lines_by_hostlist: Vec::new(),
            line_set_by_node: vec![None; slurm_conf.node_count()],
        };
        let Some(gres_conf) = gres_conf else {
            return index;
        };
        for file in &gres_conf.files {
            let Some(node_scope) = &file.node_scope else {
                index.line_set_by_node.fill(Some(COMMON_SET));
                break;
            };
            for node in slurm_conf.resolve_hostlist(node_scope) {
                index.line_set_by_node[node] = Some(COMMON_SET);
            }
        }

        let mut lines_by_hostlist: IndexMap<Option<&str>, Vec<usize>, FxBuildHasher> =
            IndexMap::from_iter([(None, Vec::new())]);
        for (line_index, line) in gres_conf.lines.iter().enumerate() {
            lines_by_hostlist
                .entry(line.hostlist.as_deref())
                .or_default()
                .push(line_index);
        }
        for (hostlist, line_indexes) in lines_by_hostlist {
            if let Some(hostlist) = hostlist {
                index.extend_sets(slurm_conf.resolve_hostlist(hostlist));
            }
            index.lines_by_hostlist.push(line_indexes);
        }
        index
    }

    /// Adds the lines of the next host list to the set of each of its `nodes`.
    fn extend_sets(&mut self, nodes: impl Iterator<Item = NodeId>) {
        let hostlist_index = self.lines_by_hostlist.len();
        let mut extended_by_parent = FxHashMap::default();
        for node in nodes {
            let Some(parent) = self.line_set_by_node[node] else {
                continue;
            };
            // A host list can name a node twice.
            if self.sets[parent].hostlist_index == hostlist_index {
                continue;
            }
            let extended = *extended_by_parent.entry(parent).or_insert_with(|| {
                self.sets.push(LineSet {
                    parent: Some(parent),
                    hostlist_index,
                });
                self.sets.len() - 1
            });
            self.line_set_by_node[node] = Some(extended);
        }
    }

    /// The ascending indexes of the lines for `node`. `None` if its gres.conf was not given.
    pub fn find_line_indexes(&self, node: NodeId) -> Option<Vec<usize>> {
        let mut line_indexes = Vec::new();
        let mut next_set = Some(self.line_set_by_node[node]?);
        while let Some(set_index) = next_set {
            let set = &self.sets[set_index];
            line_indexes.extend_from_slice(&self.lines_by_hostlist[set.hostlist_index]);
            next_set = set.parent;
        }
        line_indexes.sort();
        Some(line_indexes)
    }
}
