//! Generates the configuration for the hardware of an analysis.

use gresmap_slurm::config::GresLine;
use gresmap_slurm::{Cluster, NodeClass, hostlist};
use rustc_hash::FxHashSet;

use super::analysis::{Analysis, NodeSummary};
use super::inferred_config::list_node_lines;
use crate::generate::{
    ExistingFiles, GeneratedConfig, Generation, GenerationTarget, GeneratorOptions,
    GroupDefinition, PlannedDefinition, define_planned_nodes, format_placeholder_name,
    generate_for_targets,
};

/// Returns `None` if the input has no hardware to generate from.
pub fn generate_config(analysis: &Analysis, options: &GeneratorOptions) -> Option<GeneratedConfig> {
    let targets = build_targets(analysis);
    Some(run_generator(analysis, &targets, options)?.config)
}

/// Like [`generate_config`], but with the values as data, and with no GPU type that the admin's
/// files do without. Each item of `nodes` is for the next summary that has a hardware profile.
/// `skipped_nodes` has the names of the nodes whose lines cannot be edited.
pub(crate) fn generate_for_edits(
    analysis: &Analysis,
    options: &GeneratorOptions,
    skipped_nodes: &FxHashSet<String>,
) -> Option<Generation> {
    let mut targets = build_targets(analysis);
    for target in &mut targets {
        target.keeps_untyped_gpus = true;
        target.is_skipped = (target.node_names.iter()).any(|name| skipped_nodes.contains(name));
    }
    run_generator(analysis, &targets, options)
}

fn build_targets(analysis: &Analysis) -> Vec<GenerationTarget<'_>> {
    let summaries = analysis.node_summaries.iter();
    summaries
        .filter_map(|summary| build_target(analysis, summary))
        .collect()
}

fn run_generator(
    analysis: &Analysis,
    targets: &[GenerationTarget],
    options: &GeneratorOptions,
) -> Option<Generation> {
    if targets.is_empty() {
        return None;
    }
    Some(generate_for_targets(
        targets,
        &collect_existing_files(analysis),
        analysis.cluster.release,
        options,
    ))
}

/// The definition of the nodes of `class`, whose hardware has a MIG plan.
pub(crate) fn define_planned_class(
    analysis: &Analysis,
    class: &NodeClass,
) -> Option<PlannedDefinition> {
    let class_index = analysis.cluster.class_indexes()[class.node_indexes[0]];
    let target = build_target(analysis, &analysis.node_summaries[class_index.index()])?;
    let files = collect_existing_files(analysis);
    define_planned_nodes(&target, &files, analysis.cluster.release)
}

fn collect_existing_files(analysis: &Analysis) -> ExistingFiles<'_> {
    let cluster = &analysis.cluster;
    let mut settings = cluster.slurm_conf.statements.settings.iter();
    let has_own_setting = settings.any(|entry| !entry.first_pair().span.is_generated());
    ExistingFiles {
        slurm_conf: &cluster.slurm_conf,
        gres_conf: cluster
            .gres_conf
            .as_ref()
            .filter(|_| analysis.has_gres_conf),
        cloud_nodes: collect_cloud_nodes(analysis),
        has_cluster: analysis.has_node_definitions() || has_own_setting,
        has_missing_includes: !analysis.missing_includes.is_empty(),
        nvlink_domains: &analysis.nvlink_domains,
    }
}

/// The cloud nodes of slurm.conf and of scontrol's output, unless AutoDetect may apply to those.
fn collect_cloud_nodes(analysis: &Analysis) -> FxHashSet<&str> {
    let cluster = &analysis.cluster;
    let mut names = FxHashSet::default();
    if cluster.release.features().allows_autodetect_on_cloud_nodes {
        return names;
    }
    for class in &cluster.classes {
        if cluster.slurm_conf.node_definitions[class.definition_index].is_cloud() {
            let nodes = class.node_indexes.iter();
            names.extend(nodes.map(|&node| cluster.slurm_conf.node_name(node)));
        }
    }
    let snapshot_nodes = analysis.snapshot.nodes.iter();
    names.extend(
        snapshot_nodes
            .filter(|node| node.is_cloud())
            .map(|node| node.name.as_str()),
    );
    names
}

/// The lines of the provided gres.conf that apply to the nodes of `summary`.
fn list_existing_lines<'a>(
    analysis: &'a Analysis,
    summary: &NodeSummary,
    first_node_name: &str,
) -> Vec<&'a GresLine> {
    let cluster = &analysis.cluster;
    if !analysis.has_gres_conf {
        return Vec::new();
    }
    match analysis.node_class(summary) {
        Some(class) => cluster
            .group_gres_lines(&cluster.groups[class.group_indexes[0]])
            .collect(),
        None => {
            let mut lines = list_node_lines(cluster.gres_lines(), first_node_name);
            // The devices for all nodes describe those of slurm.conf, and not a node that it lacks.
            if analysis.has_node_definitions() && summary.hostlist.is_some() {
                lines.retain(|line| line.hostlist.is_some() || line.name().is_none());
            }
            lines
        }
    }
}

/// Returns `None` if the hardware of the nodes is unknown.
fn build_target<'a>(
    analysis: &'a Analysis,
    summary: &'a NodeSummary,
) -> Option<GenerationTarget<'a>> {
    let profile_index = summary.profile_index?;
    let profile = &analysis.profiles[profile_index];
    let list = summary.hostlist.as_deref().unwrap_or_default();
    let mut node_names = hostlist::expand(list).unwrap_or_default();
    let is_named = !node_names.is_empty() && !profile.has_placeholder_name;
    if node_names.is_empty() {
        node_names.push(format_placeholder_name(profile_index));
    }

    let core_numbering = summary.core_numbering.as_deref();
    let mut target = GenerationTarget::new(node_names, &profile.machine, core_numbering);
    target.is_named = is_named;
    target.is_cpu_only = analysis.is_cpu_only(summary);
    target.gres_lines = list_existing_lines(analysis, summary, &target.node_names[0]);
    if analysis.has_node_definitions()
        && let Some(class) = analysis.node_class(summary)
    {
        let cluster = &analysis.cluster;
        target.definition = Some(&cluster.slurm_conf.node_definitions[class.definition_index]);
        if class.group_indexes.len() > 1 {
            target.equivalent_definitions = list_group_definitions(cluster, class);
        }
    }
    Some(target)
}

/// The definition and the node names of each group of `class`.
fn list_group_definitions<'a>(cluster: &'a Cluster, class: &NodeClass) -> Vec<GroupDefinition<'a>> {
    let slurm_conf = &cluster.slurm_conf;
    let mut definitions = Vec::new();
    for &group_index in &class.group_indexes {
        let group = &cluster.groups[group_index];
        let node_names = group
            .node_indexes
            .iter()
            .map(|&node| slurm_conf.node_name(node).to_owned())
            .collect();
        definitions.push(GroupDefinition {
            definition: &slurm_conf.node_definitions[group.definition_index],
            node_names,
        });
    }
    definitions
}
