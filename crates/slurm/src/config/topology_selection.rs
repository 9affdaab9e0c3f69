//! Decides which file defines the topologies, and which topology each node and partition has.

use std::sync::Arc;

use gresmap_base::{ConfigFinding, Severity, TokenSpan};
use rustc_hash::FxHashSet;

use super::include::ResolvedFiles;
use super::node_state::NodeState;
use super::rules;
use super::slurm_conf::SlurmConf;
use super::topology::{
    Topology, TopologyContext, TopologyLayout, assign_nodes, flatten_topology_yaml,
    parse_topology_conf, parse_topology_yaml, report_node_error,
};
use crate::schema::ConfigKind;
use crate::syntax::{Entry, KeyValue, Statement, YamlDocument};
use crate::{NodeId, ReleaseFeatures, ReleaseSelection};

/// The names of the plugins that select a tree or no topology.
const MODELLED_PLUGINS: [&str; 4] = ["none", "default", "flat", "tree"];

/// Sets the topologies of `config`, which must have its nodes. `has_all_nodes` is false if those
/// may be incomplete.
pub(super) fn load_topologies(
    config: &mut SlurmConf,
    files: &ResolvedFiles,
    has_all_nodes: bool,
    selection: ReleaseSelection,
    findings: &mut Vec<ConfigFinding>,
) {
    let features = selection.release.features();
    let context = TopologyContext {
        nodes: &config.nodes,
        has_all_nodes,
        features,
    };
    let document = files.find_topology_yaml();
    config.uses_topology_yaml = document.is_some() && features.reads_topology_yaml;
    config.topologies = match document {
        Some(document) if config.uses_topology_yaml => {
            parse_topology_yaml(document, context, selection.basis, findings)
        }
        _ => {
            let plugin = config.setting("TopologyPlugin");
            vec![parse_topology_conf(plugin, files, context, findings)]
        }
    };
    findings.extend(report_ignored_file(files, features));
    findings.extend(report_missing_topology_conf(config, files));
    if features.reads_topology_yaml && !config.uses_topology_yaml {
        findings.extend(report_torus_without_yaml(config));
    }
    if features.reads_topology_yaml {
        let mut invalid_nodes = Vec::new();
        findings.extend(apply_node_topologies(config, &mut invalid_nodes, features));
        drain_invalid_nodes(config, &invalid_nodes, features);
    }
}

/// Gives each of the partitions of `config` its topology. `entries` has their lines.
pub(super) fn assign_partition_topologies(
    config: &mut SlurmConf,
    entries: &[Entry],
    features: &ReleaseFeatures,
    findings: &mut Vec<ConfigFinding>,
) {
    for (index, entry) in entries.iter().enumerate() {
        let Some(pair) = entry.get("Topology") else {
            continue;
        };
        let mut topologies = config.topologies.iter();
        if let Some(position) = topologies.position(|topology| topology.name == pair.value) {
            config.partitions[index].topology_index = position;
        } else if config.uses_topology_yaml {
            findings.extend(report_undefined_topology(pair, config));
        } else if features.reads_topology_yaml {
            findings.extend(note_missing_yaml(config, pair));
        }
    }
    for index in 0..config.partitions.len() {
        let topology_index = config.partitions[index].topology_index;
        let setting = describe_unmodelled_topology(config, topology_index, features);
        config.partitions[index].unmodelled_settings.extend(setting);
    }
}

/// Reports the first ring of the default topology that has no node list, and records that slurmd
/// crashes on each node outside the rings before it.
pub(super) fn check_ring_without_nodes(config: &mut SlurmConf) -> Option<ConfigFinding> {
    let TopologyLayout::Ring(rings) = &config.topologies.first()?.layout else {
        return None;
    };
    let index = rings
        .iter()
        .position(|ring| ring.missing_list_span.is_some())?;
    let (earlier_rings, ring) = (&rings[..index], &rings[index]);
    let ring_nodes: FxHashSet<NodeId> = earlier_rings
        .iter()
        .flat_map(|ring| ring.node_indexes.iter().copied())
        .collect();
    let failed_nodes: Vec<NodeId> = config
        .node_ids()
        .filter(|node| !ring_nodes.contains(node))
        .collect();
    if failed_nodes.is_empty() {
        return None;
    }
    let message = format!(
        "The ring `{}` has no node list, so slurmd crashes on every node that is not in an earlier ring.",
        ring.name
    );
    let span = ring.missing_list_span?;
    config.down_nodes_states.resize(config.node_count(), None);
    for node in failed_nodes {
        config.down_nodes_states[node] = Some(NodeState::SlurmdFailed);
    }
    Some(rules::BAD_RING.create_finding(message).with_span(span))
}

/// Keeps the lines of both topology files for comparisons.
pub(super) fn record_topology_statements(config: &mut SlurmConf, files: &ResolvedFiles) {
    if files.roots_of_kind(ConfigKind::Topology).next().is_some() {
        let statements = files.statements(ConfigKind::Topology);
        config.statements.topology =
            Some(statements.filter_map(Statement::entry).cloned().collect());
    }
    config.statements.topology_yaml = files.find_topology_yaml().map(flatten_topology_yaml);
}

fn report_ignored_file(files: &ResolvedFiles, features: &ReleaseFeatures) -> Option<ConfigFinding> {
    let document = files.find_topology_yaml()?;
    let report = |message: &str, span: TokenSpan| {
        rules::TOPOLOGY_IGNORED
            .create_finding(message)
            .with_span(span)
    };
    if !features.reads_topology_yaml {
        let message = format!("Slurm {} does not read topology.yaml.", features.release);
        return Some(report(&message, document.span()));
    }
    let list_hashes = |document: &YamlDocument| -> Vec<u64> {
        let entries = flatten_topology_yaml(document);
        entries.iter().map(Entry::content_hash).collect()
    };
    let mut copies = files.roots.iter().filter_map(|root| root.yaml);
    if let Some(copy) = copies
        .find(|&copy| !std::ptr::eq(copy, document) && list_hashes(copy) != list_hashes(document))
    {
        let message = "The input has a later topology.yaml that differs, and only that was read.";
        return Some(report(message, copy.span()));
    }
    let entry = files
        .statements(ConfigKind::Topology)
        .find_map(Statement::entry)?;
    let message = "Slurm ignores topology.conf and `TopologyPlugin`, since topology.yaml exists.";
    Some(report(message, entry.first_pair().span).with_severity(Severity::Advice))
}

/// It is never an error, since sites often omit topology.conf from the files that they share.
fn report_missing_topology_conf(
    config: &SlurmConf,
    files: &ResolvedFiles,
) -> Option<ConfigFinding> {
    let has_file = files.roots_of_kind(ConfigKind::Topology).next().is_some();
    if has_file || config.uses_topology_yaml || !config.is_whole_directory {
        return None;
    }
    let rule = match config.topologies.first()?.layout {
        TopologyLayout::Tree(_) => rules::BAD_SWITCH,
        TopologyLayout::Block(_) => rules::BAD_BLOCK,
        TopologyLayout::Ring(_) => rules::BAD_RING,
        TopologyLayout::Flat | TopologyLayout::Torus(_) => return None,
    };
    let plugin = config.setting("TopologyPlugin")?;
    let message = format!(
        "`{plugin}` needs topology.conf, which was not given. slurmctld will not start without it."
    );
    let finding = rule
        .create_finding(message)
        .with_severity(Severity::Warning)
        .with_span(plugin.span)
        .with_follow_up_command("cat /etc/slurm/topology.conf");
    Some(finding)
}

fn report_torus_without_yaml(config: &SlurmConf) -> Option<ConfigFinding> {
    let plugin = config.setting("TopologyPlugin")?;
    if !plugin.value.to_ascii_lowercase().contains("torus3d") {
        return None;
    }
    let message = "Only topology.yaml can define a torus, and that file was not given. \
                   slurmctld will not start without it.";
    let severity = if config.is_excerpt {
        Severity::Advice
    } else {
        Severity::Error
    };
    let finding = rules::BAD_TORUS
        .create_finding(message)
        .with_severity(severity)
        .with_span(plugin.span)
        .with_slurm_message("No torus3d configurations found")
        .with_follow_up_command("cat /etc/slurm/topology.yaml");
    Some(finding)
}

/// Drains the nodes whose `Topology=` is invalid, in the releases that start with those.
fn drain_invalid_nodes(config: &mut SlurmConf, nodes: &[NodeId], features: &ReleaseFeatures) {
    if features.exits_on_node_topology_error || nodes.is_empty() {
        return;
    }
    let reason: Arc<str> = "InvalidTopology".into();
    config.down_nodes_states.resize(config.node_count(), None);
    config.down_nodes_reasons.resize(config.node_count(), None);
    for &node in nodes {
        config.down_nodes_states[node].get_or_insert(NodeState::Drained);
        config.down_nodes_reasons[node].get_or_insert_with(|| reason.clone());
    }
}

/// Appends the nodes whose `Topology=` is invalid to `invalid_nodes`.
fn apply_node_topologies(
    config: &mut SlurmConf,
    invalid_nodes: &mut Vec<NodeId>,
    features: &ReleaseFeatures,
) -> Option<ConfigFinding> {
    let definitions = config.node_definitions.iter();
    let pairs: Vec<Option<&KeyValue>> = definitions
        .map(|definition| {
            definition
                .entry
                .get("Topology")
                .filter(|pair| !pair.value.is_empty())
        })
        .collect();
    let mut present_pairs = pairs.iter().flatten().copied();
    present_pairs.clone().next()?;
    if let Some(pair) = present_pairs.clone().find(|pair| pair.value.contains('=')) {
        invalid_nodes.extend(config.node_ids().filter(|&node| {
            pairs[config.definition_index(node)].is_some_and(|pair| pair.value.contains('='))
        }));
        let cause = format!("It reads `{}` as the value of `Topology=`.", pair.value);
        return Some(report_node_error(pair, &cause, features));
    }
    let names_other_topology = |pair: &&KeyValue| {
        let mut items = pair.value.split(',');
        items.any(|item| item.split(':').next() != Some(Topology::DEFAULT_NAME))
    };
    if !config.uses_topology_yaml
        && !config.is_whole_directory
        && let Some(pair) = present_pairs.find(names_other_topology).cloned()
    {
        return note_missing_yaml(config, &pair);
    }
    if config.topologies.is_empty() {
        return None;
    }
    assign_nodes(
        &mut config.topologies,
        &pairs,
        &config.nodes,
        invalid_nodes,
        features,
    )
}

/// Returns `None` if topology.yaml has an error that hides its names.
fn report_undefined_topology(pair: &KeyValue, config: &SlurmConf) -> Option<ConfigFinding> {
    config.topologies.first()?;
    let message = format!(
        "slurmctld will not start. topology.yaml has no topology `{}`.",
        pair.value
    );
    let finding = rules::UNDEFINED_TOPOLOGY.create_finding(message);
    Some(
        finding
            .with_span(pair.span)
            .with_slurm_message("Invalid partition topology"),
    )
}

/// Records that `pair` needs a topology.yaml that was not given. Only the first is reported.
fn note_missing_yaml(config: &mut SlurmConf, pair: &KeyValue) -> Option<ConfigFinding> {
    if std::mem::replace(&mut config.lacks_topology_yaml, true) {
        return None;
    }
    let message = "`Topology=` needs topology.yaml, which was not given. \
                   slurmctld will not start unless that file defines this topology.";
    let finding = rules::UNDEFINED_TOPOLOGY
        .create_finding(message)
        .with_severity(config.get_missing_file_severity())
        .with_span(pair.span)
        .with_follow_up_command("cat /etc/slurm/topology.yaml");
    Some(finding)
}

/// Names what keeps gresmap from placing jobs as the topology at `index` does.
fn describe_unmodelled_topology(
    config: &SlurmConf,
    index: usize,
    features: &ReleaseFeatures,
) -> Option<String> {
    if config.lacks_topology_yaml {
        return Some("Topology= without its topology.yaml".to_owned());
    }
    let topology = config.topologies.get(index)?;
    let lacks_switches = topology.layout.lacks_switches() && !config.policy.is_topology_optional;
    if !config.uses_topology_yaml {
        let plugin = config.setting("TopologyPlugin")?;
        if lacks_switches {
            return Some("TopologyPlugin=topology/tree without its topology.conf".to_owned());
        }
        if let TopologyLayout::Block(layout) = &topology.layout {
            if layout.blocks.is_empty() {
                return Some("TopologyPlugin=topology/block without its topology.conf".to_owned());
            }
            return (!features.minimizes_block_groups).then(|| plugin.to_string());
        }
        let name = plugin.value.to_ascii_lowercase();
        let is_modelled = MODELLED_PLUGINS.iter().any(|known| name.contains(known));
        return (!is_modelled).then(|| plugin.to_string());
    }
    match topology.layout {
        _ if !topology.is_known || lacks_switches => Some("a topology of topology.yaml".to_owned()),
        TopologyLayout::Flat | TopologyLayout::Tree(_) | TopologyLayout::Block(_) => None,
        _ => Some(format!(
            "{} in topology.yaml",
            topology.layout.plugin_name()
        )),
    }
}
