//! The names of the nodes, in Slurm's order.

use gresmap_base::{ConfigFinding, Fix};
use indexmap::IndexMap;
use indexmap::map::Entry as MapEntry;
use rustc_hash::FxBuildHasher;

use super::rules;
use crate::hostlist::{self, HostlistError};
use crate::syntax::{Entry, KeyValue};
use crate::{NodeId, ReleaseFeatures};

/// The maximum number of nodes in a cluster. Recent releases of Slurm accept fewer.
const MAX_NODES: usize = 100_000;

#[derive(Clone, Debug, Default)]
pub struct NodeTable {
    /// Each node's name, and the index of its line among the node lines.
    definition_index_by_name: IndexMap<String, usize, FxBuildHasher>,
    /// The number of node lines that were read. The next one would exceed the limit on nodes.
    definition_count: usize,
}

impl NodeTable {
    pub(super) fn from_entries(
        entries: &[Entry],
        features: &ReleaseFeatures,
        findings: &mut Vec<ConfigFinding>,
    ) -> Self {
        let mut table = Self::default();
        for node_name in entries.iter().map(Entry::first_pair) {
            let names = expand_node_names(node_name, findings);
            if table.len() + names.len() > MAX_NODES {
                findings.push(report_too_many_nodes(node_name));
                break;
            }
            findings.extend(check_release_support(node_name, features));
            if let Some(duplicate) = table.add_definition(names) {
                findings.push(report_duplicate(&duplicate, node_name));
            }
        }
        let nodes = &mut table.definition_index_by_name;
        if !nodes
            .keys()
            .is_sorted_by(|left, right| hostlist::compare_natural(left, right).is_le())
        {
            nodes.sort_by(|left, _, right, _| hostlist::compare_natural(left, right));
        }
        table
    }

    /// Adds the nodes of the next line, and returns the first of `names` that is already defined.
    fn add_definition(&mut self, names: Vec<String>) -> Option<String> {
        let mut first_duplicate = None;
        self.definition_index_by_name.reserve(names.len());
        for name in names {
            match self.definition_index_by_name.entry(name) {
                MapEntry::Vacant(entry) => {
                    entry.insert(self.definition_count);
                }
                MapEntry::Occupied(entry) => {
                    first_duplicate.get_or_insert_with(|| entry.key().clone());
                }
            }
        }
        self.definition_count += 1;
        first_duplicate
    }

    pub(super) fn len(&self) -> usize {
        self.definition_index_by_name.len()
    }

    pub(super) fn definition_count(&self) -> usize {
        self.definition_count
    }

    pub(super) fn find(&self, name: &str) -> Option<NodeId> {
        self.definition_index_by_name
            .get_index_of(name)
            .map(NodeId::new)
    }

    pub(super) fn name(&self, node: NodeId) -> &str {
        let (name, _) = self
            .definition_index_by_name
            .get_index(node.index())
            .expect("a node id is an index into the table");
        name
    }

    pub(super) fn definition_index(&self, node: NodeId) -> usize {
        self.definition_index_by_name[node.index()]
    }
}

/// Expands the host list of `pair`. An invalid one is reported, and names no node.
pub(super) fn expand_node_names(pair: &KeyValue, findings: &mut Vec<ConfigFinding>) -> Vec<String> {
    hostlist::expand(&pair.value).unwrap_or_else(|error| {
        findings.push(report_invalid_hostlist(pair, error));
        Vec::new()
    })
}

/// Reports a host list that this release does not accept on a node line.
fn check_release_support(pair: &KeyValue, features: &ReleaseFeatures) -> Option<ConfigFinding> {
    if !features.allows_hostlist_suffix && hostlist::has_text_after_brackets(&pair.value) {
        let message = "This release allows no text after a host list's last bracket.";
        return Some(
            rules::BAD_HOST_LIST
                .create_finding(message)
                .with_span(pair.span),
        );
    }
    if features.reserves_the_name_all && pair.value.eq_ignore_ascii_case("ALL") {
        let fix = Fix::new_unsafe(
            "Write `DEFAULT`",
            [pair.create_value_edit("DEFAULT")],
            "The line then defines no node, and its values apply to every later node line.",
        );
        let finding = rules::BAD_HOST_LIST
            .create_finding("`ALL` is reserved, so Slurm will not start.")
            .with_span(pair.span)
            .with_fix(fix.mark_line_local());
        return Some(finding);
    }
    None
}

fn report_invalid_hostlist(pair: &KeyValue, error: HostlistError) -> ConfigFinding {
    rules::BAD_HOST_LIST
        .create_finding(format!("This host list cannot be read: {error}."))
        .with_span(pair.span)
}

fn report_too_many_nodes(pair: &KeyValue) -> ConfigFinding {
    rules::PAST_LIMIT
        .create_finding(format!(
            "gresmap reads at most {MAX_NODES} nodes, so this node line and later ones are not read."
        ))
        .with_span(pair.span)
}

fn report_duplicate(name: &str, pair: &KeyValue) -> ConfigFinding {
    rules::NODE_DEFINED_TWICE
        .create_finding(format!(
            "`{name}` is defined twice, so Slurm will not start."
        ))
        .with_span(pair.span)
        .with_slurm_message(format!("Duplicated NodeHostName {name} in config file"))
}
