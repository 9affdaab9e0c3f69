//! Builds a [`SlurmConf`] from the statements of slurm.conf.

use gresmap_base::{ConfigFinding, Severity, SourceMap, strip_prefix_ignore_case};
use rustc_hash::FxHashMap;

use super::combinations::check_combinations;
use super::entries_by_type::EntriesByType;
use super::excerpt::complete_excerpt;
use super::gres_types::resolve_gres_types;
use super::include::ResolvedFiles;
use super::node::NodeDefinition;
use super::node_state::NodeState;
use super::node_table::NodeTable;
use super::partition::Partition;
use super::partition_nodes::PartitionNodeResolver;
use super::plugins::check_plugins;
use super::policy::{JobDefaults, SchedulingPolicy};
use super::removed_settings::check_removed_settings;
use super::rules;
use super::slurm_conf::SlurmConf;
use super::statements::ConfigStatements;
use super::topology_selection::{
    assign_partition_topologies, check_ring_without_nodes, load_topologies,
};
use super::values::check_effective_values;
use crate::schema::{CLUSTER_IDENTITY_KEYS, ConfigKind, KeyTable};
use crate::syntax::Entry;
use crate::{ReleaseFeatures, ReleaseSelection};

pub(super) fn parse_slurm_conf(
    files: &ResolvedFiles,
    selection: ReleaseSelection,
    source_map: &SourceMap,
    all_findings: &mut Vec<ConfigFinding>,
) -> SlurmConf {
    let features = selection.release.features();
    let mut findings = Vec::new();
    let statements = files.statements(ConfigKind::Slurm);
    let entries = EntriesByType::from_statements(statements, selection, source_map, &mut findings);
    let is_abridged = files
        .roots_of_kind(ConfigKind::Slurm)
        .any(|file| file.is_abridged);
    let mut config = parse_settings(&entries.settings, is_abridged, features);

    config.nodes = NodeTable::from_entries(&entries.nodes, features, &mut findings);
    let node_entries = &entries.nodes[..config.nodes.definition_count()];
    let specializes_first_cores = config.policy.binding.specializes_first_cores;
    config.node_definitions =
        parse_node_definitions(node_entries, specializes_first_cores, &mut findings);
    apply_memory_percent(&mut config, features);
    for entry in &entries.down_nodes {
        apply_down_nodes(&mut config, entry);
    }
    check_removed_settings(&config, selection, &mut findings);

    let mut job_defaults = JobDefaults::default();
    for entry in &entries.settings {
        job_defaults = JobDefaults::from_entry(entry).with_fallback(job_defaults);
    }
    // A missing include, or the rest of an excerpt, may define the nodes that a partition names.
    let is_complete = files.missing_paths.is_empty() && !config.is_excerpt;
    config.is_whole_directory = is_complete && files.has_auxiliary_file;
    let has_all_nodes =
        is_complete && !entries.has_unread_keys && !findings.iter().any(is_parse_error);
    load_topologies(&mut config, files, has_all_nodes, selection, &mut findings);
    let node_sets = entries.node_sets.iter().rev();
    let resolver = PartitionNodeResolver {
        config: &config,
        node_sets: &node_sets
            .map(|entry| (&*entry.first_pair().value, entry))
            .collect(),
        is_complete,
        features,
    };
    config.partitions = parse_partitions(resolver, &entries, job_defaults, &mut findings);
    if config.is_excerpt && config.node_count() > 0 {
        complete_excerpt(&mut config, job_defaults);
    }
    assign_partition_topologies(&mut config, &entries.partitions, features, &mut findings);
    compute_partition_totals(&mut config);
    resolve_gres_types(&mut config, &mut findings);

    check_effective_values(
        &config,
        &entries.nodes,
        &entries.partitions,
        selection,
        &mut findings,
    );
    config.is_fully_read = is_complete && !entries.has_unread_keys;
    check_combinations(&config, &entries, selection.release, &mut findings);

    config.is_partly_parsed = entries.has_unread_keys || findings.iter().any(is_parse_error);
    config.statements = ConfigStatements {
        settings: entries.settings,
        partitions: entries.partitions,
        node_sets: entries.node_sets,
        down_nodes: entries.down_nodes,
        include_paths: files.include_paths.clone(),
        ..ConfigStatements::default()
    };
    config.has_fatal_error = findings
        .iter()
        .any(|finding| finding.severity == Severity::Error);
    all_findings.append(&mut findings);
    all_findings.extend(check_ring_without_nodes(&mut config));
    let settings = config.settings.clone();
    check_plugins(
        &mut config,
        &settings,
        KeyTable::Setting,
        selection,
        all_findings,
    );
    config
}

/// Whether `finding` is about text that is missing from the parsed configuration.
fn is_parse_error(finding: &ConfigFinding) -> bool {
    [
        rules::NOT_A_PAIR,
        rules::NOT_A_NUMBER,
        rules::BAD_HOST_LIST,
        rules::NODE_DEFINED_TWICE,
        rules::PAST_LIMIT,
    ]
    .into_iter()
    .any(|rule| finding.has_rule(rule))
}

/// Returns a configuration with the global settings, and no nodes or partitions.
fn parse_settings(entries: &[Entry], is_abridged: bool, features: &ReleaseFeatures) -> SlurmConf {
    let mut config = SlurmConf {
        release: features.release,
        settings: entries
            .iter()
            .map(|entry| entry.first_pair().clone())
            .collect(),
        ..SlurmConf::default()
    };
    config.slurmd_parameters = config.setting("SlurmdParameters").cloned();
    config.is_excerpt = is_abridged
        || CLUSTER_IDENTITY_KEYS
            .iter()
            .all(|key| config.setting(key).is_none());
    let defaults_to_linear = features.selects_linear_by_default && !config.is_excerpt;
    config.policy = SchedulingPolicy::from_settings(&config.settings, defaults_to_linear);
    if let Some(pair) = config.setting("GresTypes") {
        config.gres_types = pair.value.split(',').map(str::to_owned).collect();
    }
    config
}

fn parse_node_definitions(
    entries: &[Entry],
    specializes_first_cores: bool,
    findings: &mut Vec<ConfigFinding>,
) -> Vec<NodeDefinition> {
    let mut definitions: Vec<NodeDefinition> = Vec::with_capacity(entries.len());
    // Many sites have one line for each node. A line without findings is parsed only once.
    let mut valid_index_by_hash: FxHashMap<u64, usize> = FxHashMap::default();
    for entry in entries {
        if let Some(&index) = valid_index_by_hash.get(&entry.attributes_hash()) {
            definitions.push(NodeDefinition {
                entry: entry.clone(),
                ..definitions[index].clone()
            });
            continue;
        }
        let (definition, line_findings) =
            NodeDefinition::from_entry(entry.clone(), specializes_first_cores);
        if line_findings.is_empty() {
            valid_index_by_hash.insert(entry.attributes_hash(), definitions.len());
        }
        findings.extend(line_findings);
        definitions.push(definition);
    }
    definitions
}

/// Sets the share of `RealMemory=` that each node must report.
fn apply_memory_percent(config: &mut SlurmConf, features: &ReleaseFeatures) {
    const CLOUD_PERCENT: f64 = 90.0;
    if !features.has_memory_percent {
        return;
    }
    let configured_percent = config.setting("SlurmctldParameters").and_then(|pair| {
        let mut items = pair.value.split(',');
        let text =
            items.find_map(|item| strip_prefix_ignore_case(item, "node_reg_mem_percent="))?;
        text.parse().ok().filter(|&percent: &f64| percent >= 0.0)
    });
    for definition in &mut config.node_definitions {
        if let Some(percent) = configured_percent {
            definition.min_memory_percent = percent;
        } else if definition.is_cloud() {
            definition.min_memory_percent = CLOUD_PERCENT;
        }
    }
}

fn apply_down_nodes(config: &mut SlurmConf, entry: &Entry) {
    let state = entry
        .get("State")
        .map_or(NodeState::Down, NodeState::from_state_setting);
    config.down_nodes_states.resize(config.node_count(), None);
    config.down_nodes_reasons.resize(config.node_count(), None);
    let reason = entry
        .get("Reason")
        .map_or_else(|| "Set in slurm.conf".into(), |pair| pair.value.clone());
    let is_future = entry
        .get("State")
        .is_some_and(|pair| pair.contains_item("future"));
    for node in config.resolve_hostlist(&entry.first_pair().value) {
        if is_future {
            config.future_down_nodes.insert(node);
        } else {
            config.future_down_nodes.remove(&node);
        }
        config.down_nodes_reasons[node] = Some(reason.clone());
        config.down_nodes_states[node] = Some(state);
    }
}

fn parse_partitions(
    resolver: PartitionNodeResolver,
    entries: &EntriesByType,
    job_defaults: JobDefaults,
    findings: &mut Vec<ConfigFinding>,
) -> Vec<Partition> {
    let mut partitions = Vec::new();
    for entry in &entries.partitions {
        let nodes = match entry.get("Nodes") {
            Some(pair) => resolver.resolve(pair, findings),
            None => Vec::new(),
        };
        partitions.push(Partition::from_entry(
            entry,
            nodes,
            job_defaults,
            resolver.features,
        ));
    }
    partitions
}

fn compute_partition_totals(config: &mut SlurmConf) {
    for (index, partition) in config.partitions.iter_mut().enumerate() {
        partition.index = index;
        for &node in &partition.node_indexes {
            let definition = &config.node_definitions[config.nodes.definition_index(node)];
            partition.cpu_count += u64::from(definition.cpu_count);
        }
        if let Some(&node) = partition.node_indexes.first() {
            let definition = &config.node_definitions[config.nodes.definition_index(node)];
            partition.first_node_memory_mb = definition.usable_memory_mb();
        }
    }
}
