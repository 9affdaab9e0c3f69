//! Compares the nodes of two clusters, one pair of node classes at a time.

use std::collections::BTreeMap;

use gresmap_analysis::Analysis;
use gresmap_slurm::config::{GresLine, NodeDefinition, NodeState, PartitionState};
use gresmap_slurm::registration::GresRecord;
use gresmap_slurm::syntax::KeyValue;
use gresmap_slurm::{Cluster, Node, NodeClass, NodeClassId, NodeId, Scheduler};
use itertools::Itertools;

use super::addresses::ADDRESS_KEYS;
use super::attributes::compare_attributes;
use super::jobs::probe_job_failure;
use super::keys::{KeyCoverage, compare_pairs, normalize_key};
use super::node_change::{GresLinesChange, NodeEdits, NodeSetChange};

/// What the nodes of one [`NodeSetChange`] have in common on one side.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct NodeKey {
    class: NodeClassId,
    has_partition: bool,
}

/// A side is `None` where its cluster does not have the node.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Transition {
    before: Option<NodeKey>,
    after: Option<NodeKey>,
    /// The outage that scontrol shows.
    live_state: Option<NodeState>,
}

struct NodeComparer<'a> {
    before: &'a Cluster,
    after: &'a Cluster,
    coverage: KeyCoverage,
    /// The idle cluster `before`.
    scheduler: Scheduler<'a>,
}

/// Lists the sets of nodes that differ between `before` and `after`.
pub(super) fn compare_nodes<'a>(
    before: &'a Analysis,
    after: &'a Analysis,
) -> Vec<NodeSetChange<'a>> {
    let mut comparer = NodeComparer {
        before: &before.cluster,
        after: &after.cluster,
        coverage: KeyCoverage::for_records(before, after),
        scheduler: Scheduler::idle(&before.cluster),
    };
    group_nodes_by_transition(before, after)
        .into_iter()
        .filter_map(|(transition, node_names)| comparer.compare_set(&transition, node_names))
        .collect()
}

/// The outage that scontrol shows for each node of `analysis`, in node order.
pub(super) fn list_live_states(analysis: &Analysis) -> Vec<Option<NodeState>> {
    let slurm_conf = &analysis.cluster.slurm_conf;
    let mut states = vec![None; slurm_conf.node_count()];
    for snapshot in &analysis.snapshot.nodes {
        if let Some(node) = slurm_conf.node_index(&snapshot.name) {
            states[node] = snapshot.find_outage_state();
        }
    }
    states
}

/// The state of `node` after a rollout, which keeps a future node out of service even if its
/// slurmd runs.
pub(super) fn get_target_state(cluster: &Cluster, node: NodeId) -> NodeState {
    match cluster.node(node).class.registration.state {
        NodeState::Up if cluster.slurm_conf.is_future_node(node) => NodeState::Down,
        state => state,
    }
}

/// Groups the node names of both clusters. Every group has at least one name.
fn group_nodes_by_transition<'a>(
    before: &'a Analysis,
    after: &'a Analysis,
) -> BTreeMap<Transition, Vec<&'a str>> {
    let old_keys = list_node_keys(before, after);
    let new_keys = list_node_keys(after, before);
    let old_conf = &before.cluster.slurm_conf;
    let new_conf = &after.cluster.slurm_conf;
    let live_states = list_live_states(before);
    let find_key = |keys: &[NodeKey], node: Option<NodeId>| keys.get(node?.index()).copied();

    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (node, &key) in old_conf.node_ids().zip(&old_keys) {
        let name = old_conf.node_name(node);
        let transition = Transition {
            before: Some(key),
            after: find_key(&new_keys, new_conf.node_index(name)),
            live_state: live_states[node],
        };
        groups.entry(transition).or_default().push(name);
    }
    for (node, &key) in new_conf.node_ids().zip(&new_keys) {
        let name = new_conf.node_name(node);
        if find_key(&old_keys, old_conf.node_index(name)).is_none() {
            let transition = Transition {
                before: None,
                after: Some(key),
                live_state: None,
            };
            groups.entry(transition).or_default().push(name);
        }
    }
    groups
}

/// The key of each node of `side`. Nodes that were generated from the hardware do not count if
/// `other_side` defines its own.
fn list_node_keys(side: &Analysis, other_side: &Analysis) -> Vec<NodeKey> {
    if !side.has_node_definitions() && other_side.has_node_definitions() {
        return Vec::new();
    }
    let slurm_conf = &side.cluster.slurm_conf;
    let are_partitions_unknown =
        slurm_conf.omits_partitions() || other_side.cluster.slurm_conf.omits_partitions();
    let mut keys: Vec<NodeKey> = (side.cluster.class_indexes().iter())
        .map(|&class| NodeKey {
            class,
            has_partition: are_partitions_unknown,
        })
        .collect();
    for partition in &slurm_conf.partitions {
        if partition.state == PartitionState::Up {
            for &node in &partition.node_indexes {
                keys[node].has_partition = true;
            }
        }
    }
    keys
}

impl<'a> NodeComparer<'a> {
    /// Returns `None` if nothing changes for the nodes.
    fn compare_set(
        &mut self,
        transition: &Transition,
        node_names: Vec<&'a str>,
    ) -> Option<NodeSetChange<'a>> {
        let find_node = |cluster: &Cluster, key: Option<NodeKey>| {
            key.and(cluster.slurm_conf.node_index(node_names[0]))
        };
        let old_node_id = find_node(self.before, transition.before);
        let old_node = old_node_id.map(|node| self.before.node(node));
        let new_node_id = find_node(self.after, transition.after);
        let new_node = new_node_id.map(|node| self.after.node(node));
        let mut change = NodeSetChange {
            node_names,
            state_before: old_node_id.map(|node| get_target_state(self.before, node)),
            state_after: new_node_id.map(|node| get_target_state(self.after, node)),
            has_partition_before: transition.before.is_some_and(|key| key.has_partition),
            has_partition_after: transition.after.is_some_and(|key| key.has_partition),
            reason: new_node.and_then(|node| node.class.registration.reason.as_deref()),
            ..NodeSetChange::default()
        };
        if let Some(old_node) = old_node
            && let Some(new_node) = new_node
        {
            self.compare_definitions(&mut change, old_node, new_node);
            if !has_differences(&change) {
                return None;
            }
        } else if let Some(new_node) = new_node {
            change.edits.exceeds_known_hardware = new_node.class.machine_index.is_none();
        }
        if change.state_before == Some(NodeState::Up)
            && let Some(live_state) = transition.live_state
        {
            change.state_before = Some(live_state);
            change.is_held = live_state != NodeState::InvalidRegistration;
        }
        if self.before.release == self.after.release
            && let Some(node) = old_node_id
        {
            change.job_failure =
                probe_job_failure(node, &mut self.scheduler, self.before, self.after);
        }
        Some(change)
    }

    fn compare_definitions(&self, change: &mut NodeSetChange, old: Node, new: Node) {
        let old_lines = format_gres_lines(self.before, old.class);
        let new_lines = format_gres_lines(self.after, new.class);
        let has_gres_confs = old_lines.is_some() && new_lines.is_some();
        let attributes = compare_attributes(
            self.before,
            old.class,
            self.after,
            new.class,
            has_gres_confs,
        );
        let mut key_changes = compare_pairs(
            list_attribute_pairs(old.definition),
            list_attribute_pairs(new.definition),
            self.coverage,
        );
        change.edits = NodeEdits {
            node_line: !key_changes.is_empty(),
            gres_lines: has_gres_confs && old_lines != new_lines,
            resources: !has_same_resources(old.definition, new.definition),
            gpu_topology: has_gres_confs && has_other_gpu_topology(old.class, new.class),
            gres_flags: has_gres_confs && list_flags(old.class) != list_flags(new.class),
            autodetect_mode: has_gres_confs
                && old.class.registration.autodetect_mode != new.class.registration.autodetect_mode,
            port: key_changes.iter().any(|change| change.has_key("Port")),
            enters_future: !old.definition.is_future() && new.definition.is_future(),
            leaves_future: old.definition.is_future() && !new.definition.is_future(),
            exceeds_known_hardware: new.class.machine_index.is_none()
                && has_more_resources(old.definition, new.definition),
        };
        change.is_unchecked = new_lines.is_none()
            && !new.definition.gres.is_empty()
            && (old_lines.is_some() || change.edits.resources);

        key_changes.retain(|key_change| {
            let mut shown = attributes.iter().map(|change| change.attribute);
            !shown.any(|attribute| attribute.covers_key(&key_change.key))
        });
        if attributes.is_empty()
            && let Some(before) = old_lines
            && let Some(after) = new_lines
            && before != after
        {
            change.gres_lines_change = Some(GresLinesChange { before, after });
        }
        change.key_changes = key_changes;
        change.attribute_changes = attributes;
    }
}

fn has_differences(change: &NodeSetChange) -> bool {
    change.state_before != change.state_after
        || change.has_partition_before != change.has_partition_after
        || !change.attribute_changes.is_empty()
        || change.edits.node_line
        || change.edits.gres_lines
        || change.is_unchecked
}

/// The pairs of a node line that are equal for all nodes of a class.
fn list_attribute_pairs(definition: &NodeDefinition) -> impl Iterator<Item = &KeyValue> {
    let pairs = definition.entry.pairs().skip(1);
    pairs.filter(|pair| !ADDRESS_KEYS.iter().any(|key| pair.has_key(key)))
}

/// Returns `None` if the gres.conf of `class` was not given.
fn format_gres_lines(cluster: &Cluster, class: &NodeClass) -> Option<Vec<String>> {
    let line_indexes = cluster.gres_line_indexes(class)?.iter();
    let lines = line_indexes.map(|&index| format_gres_line(&cluster.gres_lines()[index]));
    Some(lines.collect())
}

/// Formats `line` without its `NodeName=`, in one spelling and order of its keys.
pub(super) fn format_gres_line(line: &GresLine) -> String {
    line.entry
        .pairs()
        .filter(|pair| !pair.has_key("NodeName"))
        .map(|pair| (normalize_key(&pair.key), &pair.value))
        .sorted_by_key(|(key, _)| (key != "name", key.clone()))
        .map(|(key, value)| format!("{key}={value}"))
        .join(" ")
}

fn has_same_resources(old: &NodeDefinition, new: &NodeDefinition) -> bool {
    let list_gres = |definition: &NodeDefinition| {
        let items = definition.gres.iter();
        items
            .map(|item| (item.name.clone(), item.gres_type.clone(), item.count))
            .sorted()
    };
    old.shape == new.shape && old.cpu_count == new.cpu_count && list_gres(old).eq(list_gres(new))
}

fn has_more_resources(old: &NodeDefinition, new: &NodeDefinition) -> bool {
    new.memory_mb > old.memory_mb
        || new.cpu_count > old.cpu_count
        || new.gres_count("gpu") > old.gres_count("gpu")
}

fn has_other_gpu_topology(old: &NodeClass, new: &NodeClass) -> bool {
    let list_devices = |class: &NodeClass| -> Vec<_> {
        let describe = |record: &GresRecord| {
            let cores = record.cores.as_deref().map(str::to_owned);
            let links = record.links.as_deref().map(str::to_owned);
            std::iter::repeat_n((record.gres_type.clone(), cores, links), record.files.len())
        };
        let records = class.registration.gres_records.iter();
        let gpus = records.filter(|record| record.name == "gpu");
        gpus.flat_map(describe).collect()
    };
    let old_devices = list_devices(old);
    let new_devices = list_devices(new);
    old_devices.len() == new_devices.len() && old_devices != new_devices
}

/// The distinct values of `Flags=` among the records of `class`.
fn list_flags(class: &NodeClass) -> Vec<&str> {
    let records = class.registration.gres_records.iter();
    let flags = records.map(|record| record.flags.as_str());
    flags.filter(|flags| !flags.is_empty()).unique().collect()
}
