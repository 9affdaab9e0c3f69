//! The contents of slurm.conf: its settings, its nodes in Slurm's order, and its partitions.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use gresmap_base::Severity;

use gresmap_base::{Edit, TokenSpan};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::node::NodeDefinition;
use super::node_state::NodeState;
use super::node_table::NodeTable;
use super::partition::Partition;
use super::policy::SchedulingPolicy;
use super::statements::ConfigStatements;
use super::topology::{Switch, Topology, TopologyLayout};
use crate::schema::KeyTable;
use crate::syntax::{KeyValue, quote_value};
use crate::{NodeId, Release, hostlist};

#[derive(Clone, Debug, Default)]
pub struct SlurmConf {
    /// The release that it was parsed for.
    pub release: Release,
    /// The global settings, in file order.
    pub(super) settings: Vec<KeyValue>,
    /// The `SlurmdParameters` setting, which the registration of every node class reads.
    pub(super) slurmd_parameters: Option<KeyValue>,
    /// One for each `NodeName=` line other than `DEFAULT`.
    pub node_definitions: Vec<NodeDefinition>,
    pub(super) nodes: NodeTable,
    /// For each node, the state that a `DownNodes=` line gives it. Empty if there is no such line.
    pub(super) down_nodes_states: Vec<Option<NodeState>>,
    /// For each node, the `Reason=` of its `DownNodes=` line. Empty if there is no such line.
    pub(super) down_nodes_reasons: Vec<Option<Arc<str>>>,
    /// The nodes whose last `DownNodes=` line has `State=FUTURE`.
    pub(super) future_down_nodes: BTreeSet<NodeId>,
    /// The ascending nodes that have each feature. Built on first use.
    pub(super) nodes_by_feature: OnceLock<FxHashMap<String, Vec<NodeId>>>,
    pub partitions: Vec<Partition>,
    /// For each node, the ascending indexes of its partitions. Built on first use.
    pub(super) partition_indexes_by_node: OnceLock<Vec<Vec<usize>>>,
    /// The names in `GresTypes`, with `mps` and `shard` last.
    pub gres_types: Vec<String>,
    pub policy: SchedulingPolicy,
    /// The default one is first. Empty if topology.yaml does not parse.
    pub topologies: Vec<Topology>,
    /// topology.yaml was given, and the release reads it.
    pub uses_topology_yaml: bool,
    /// A `Topology=` names a topology of topology.yaml, which was not given.
    pub lacks_topology_yaml: bool,
    /// The file has neither `ClusterName` nor `SlurmctldHost`, so it is incomplete.
    pub is_excerpt: bool,
    /// A whole slurm.conf was given with another file of its directory, so a file that it needs
    /// and the input lacks is judged as absent.
    pub is_whole_directory: bool,
    /// Every line of a whole slurm.conf was read, so an absent setting has its default.
    pub is_fully_read: bool,
    /// The settings that are assumed because the excerpt omits them.
    pub assumptions: Vec<String>,
    /// The `ConstrainDevices=` pair of cgroup.conf, or else the end of that file.
    pub constrain_devices_span: Option<TokenSpan>,
    pub statements: ConfigStatements,
    /// Some text that may define nodes or their GRES did not parse.
    pub is_partly_parsed: bool,
    /// slurmctld would exit.
    pub has_fatal_error: bool,
    /// Every slurmd would exit, because of a setting that only slurmd applies.
    pub has_slurmd_error: bool,
}

impl SlurmConf {
    /// The global setting that takes effect for `key`, which is the last.
    pub fn setting(&self, key: &str) -> Option<&KeyValue> {
        self.settings.iter().rfind(|pair| pair.has_key(key))
    }

    /// Whether slurmctld serves the configuration files to the nodes.
    pub fn is_configless(&self) -> bool {
        self.setting("SlurmctldParameters")
            .is_some_and(|pair| pair.contains_item("enable_configless"))
    }

    /// Whether slurmctld stores its accounting in slurmdbd.
    pub fn uses_slurmdbd(&self) -> bool {
        self.setting("AccountingStorageType")
            .is_some_and(|pair| pair.value.to_ascii_lowercase().ends_with("slurmdbd"))
    }

    /// The keys whose values name a program, a directory, an account, an address or an optional plugin.
    /// Only the hosts can tell whether those exist.
    pub fn list_host_dependent_keys(&self) -> Vec<&'static str> {
        let settings = self.settings.iter().filter_map(|pair| {
            let spec = KeyTable::Setting
                .find_spec(&pair.key)
                .or_else(|| KeyTable::Record.find_spec(&pair.key))?;
            let needs_ipv6 =
                spec.name == "CommunicationParameters" && pair.contains_item("EnableIPv6");
            (needs_ipv6 || spec.depends_on_host(&pair.value)).then_some(spec.name)
        });
        let node_keys = KeyTable::Node.list_specs().iter().filter(|spec| {
            let mut definitions = self.node_definitions.iter();
            spec.is_host_dependent
                && definitions.any(|definition| definition.entry.get(spec.name).is_some())
        });
        let cgroup_keys = self.statements.cgroup.iter().flatten().filter_map(|entry| {
            let pair = entry.first_pair();
            let spec = KeyTable::Cgroup.find_spec(&pair.key)?;
            spec.depends_on_host(&pair.value).then_some(spec.name)
        });
        settings
            .chain(node_keys.map(|spec| spec.name))
            .chain(cgroup_keys)
            .unique()
            .collect()
    }

    /// The partitions that have `node`, in file order.
    pub fn list_node_partitions(&self, node: NodeId) -> impl Iterator<Item = &Partition> {
        let indexes_by_node = self.partition_indexes_by_node.get_or_init(|| {
            let mut indexes_by_node = vec![Vec::new(); self.node_count()];
            for (index, partition) in self.partitions.iter().enumerate() {
                for &member in &partition.node_indexes {
                    indexes_by_node[member].push(index);
                }
            }
            indexes_by_node
        });
        indexes_by_node[node]
            .iter()
            .map(|&index| &self.partitions[index])
    }

    pub fn get_topology(&self, partition: &Partition) -> Option<&Topology> {
        self.topologies.get(partition.topology_index)
    }

    /// Empty unless the topology of `partition` is a tree.
    pub fn list_switches(&self, partition: &Partition) -> &[Switch] {
        match self
            .get_topology(partition)
            .map(|topology| &topology.layout)
        {
            Some(TopologyLayout::Tree(switches)) => switches,
            _ => &[],
        }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Every node, in Slurm's order.
    pub fn node_ids(
        &self,
    ) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + Clone + use<> {
        (0..self.nodes.len()).map(NodeId::new)
    }

    pub fn node_name(&self, node: NodeId) -> &str {
        self.nodes.name(node)
    }

    /// The index of the node's definition in [`Self::node_definitions`].
    pub fn definition_index(&self, node: NodeId) -> usize {
        self.nodes.definition_index(node)
    }

    pub fn node_definition(&self, node: NodeId) -> &NodeDefinition {
        &self.node_definitions[self.definition_index(node)]
    }

    /// Looks up a node by its name.
    pub fn node_index(&self, name: &str) -> Option<NodeId> {
        self.nodes.find(name)
    }

    /// Whether `list` is a defined node, or a host list with one.
    pub fn defines_any_node(&self, list: &str) -> bool {
        if !list.contains(['[', ',']) {
            return self.node_index(list).is_some();
        }
        self.resolve_hostlist(list).next().is_some()
    }

    /// The nodes of `list` that are defined, in the list's order. Empty if `list` is invalid.
    pub fn resolve_hostlist(&self, list: &str) -> std::vec::IntoIter<NodeId> {
        let mut nodes = Vec::new();
        if hostlist::for_each_name(list, &mut |name| nodes.extend(self.node_index(name))).is_err() {
            nodes.clear();
        }
        nodes.into_iter()
    }

    /// The state that a `DownNodes=` line, a topology or the registration of a future node gives `node`.
    pub(crate) fn down_nodes_state(&self, node: NodeId) -> Option<NodeState> {
        self.down_nodes_states.get(node.index()).copied().flatten()
    }

    /// The `Reason=` of the `DownNodes=` line of `node`, or else of its own line.
    pub(crate) fn find_configured_reason(&self, node: NodeId) -> Option<&str> {
        match self.down_nodes_reasons.get(node.index()) {
            Some(Some(reason)) => Some(reason),
            _ => Some(&self.node_definition(node).entry.get("Reason")?.value),
        }
    }

    /// Whether its line or a `DownNodes=` line sets `node` down, which ends its jobs.
    pub fn is_marked_down(&self, node: NodeId) -> bool {
        let line_state = self.node_definition(node).entry.get("State");
        line_state.is_some_and(|pair| pair.contains_item("down"))
            || self.down_nodes_state(node) == Some(NodeState::Down)
    }

    /// The severity of a finding about a file that slurmctld needs and the input lacks.
    pub(super) fn get_missing_file_severity(&self) -> Severity {
        if self.is_whole_directory {
            Severity::Error
        } else if self.is_excerpt {
            Severity::Advice
        } else {
            Severity::Warning
        }
    }

    /// Whether the file is an excerpt without a partition line, whose partitions are unknown.
    pub fn omits_partitions(&self) -> bool {
        self.is_excerpt && self.statements.partitions.is_empty()
    }

    /// Whether the file is known to have no partition `name`.
    pub fn lacks_partition(&self, name: &str) -> bool {
        let mut partitions = self.partitions.iter();
        !self.omits_partitions() && partitions.all(|partition| partition.name != name)
    }

    /// Whether `parameter` is in `SlurmdParameters`, or in the `Parameters=` of `definition`.
    pub fn has_slurmd_parameter(
        &self,
        definition: Option<&NodeDefinition>,
        parameter: &str,
    ) -> bool {
        let node_parameters = definition.and_then(|definition| definition.entry.get("Parameters"));
        node_parameters
            .into_iter()
            .chain(&self.slurmd_parameters)
            .any(|pair| pair.contains_item(parameter))
    }

    /// The edit that sets `key` to `value`. An empty `value` removes an existing setting.
    ///
    /// A new setting is inserted above the first node line, so the result is `None` if there is no
    /// such line.
    pub fn create_setting_edit(&self, key: &str, value: &str) -> Option<Edit<TokenSpan>> {
        let text = format!("{key}={}", quote_value(value));
        if let Some(existing) = self.setting(key) {
            return Some(Edit {
                span: existing.span,
                text: if value.is_empty() {
                    String::new()
                } else {
                    text
                },
            });
        }
        let first_node_line = self.node_definitions.first()?.entry.first_pair().span;
        let preceding_setting = self.settings.iter().rfind(|pair| {
            pair.span.is_in_same_source(first_node_line) && pair.span < first_node_line
        });
        Some(match preceding_setting {
            Some(pair) => Edit {
                span: pair.span.line_end(),
                text: format!("\n{text}"),
            },
            None => Edit {
                span: first_node_line.collapse_to_start(),
                text: format!("{text}\n"),
            },
        })
    }
}
