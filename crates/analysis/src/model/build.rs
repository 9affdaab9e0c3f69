//! Combines the parsed sections into a registered cluster.

use std::sync::Arc;

use gresmap_hardware::{CoreNumbering, Machine};
use gresmap_input::Input;
use gresmap_input::file_faults::{FileFault, find_file_faults};
use gresmap_input::files::ConfigFiles;
use gresmap_input::logs::LogSummary;
use gresmap_input::parsed::SectionContent;
use gresmap_slurm::scontrol::{ClusterSnapshot, SnapshotGap};
use gresmap_slurm::{AutodetectMode, Cluster, Configuration, NodeClassId, NodeHardware, Release};
use itertools::Itertools;

use super::analysis::{Analysis, NodeSource, NodeSummary, Settings};
use super::dynamic_nodes::DynamicNodeResolver;
use super::inferred_config::{ConfigInference, create_table_profiles};
use super::release::choose_release;
use crate::inventory::plans::describe_planned_profiles;
use crate::inventory::{HardwareInventory, HardwareProfile, ProfileAssignment};
use crate::mig::MigPlanner;

/// The values of `AutoDetect=` of which the lab has recordings.
const VERIFIED_DETECTORS: [AutodetectMode; 4] = [
    AutodetectMode::Nvml,
    AutodetectMode::Nvidia,
    AutodetectMode::Rsmi,
    AutodetectMode::Amd,
];

/// Builds the analysis of `input`, with only the findings of parsing.
///
/// `inventory` is that of the previous analysis, and is rebuilt if its inputs have changed.
pub(crate) fn build_analysis(
    input: &Input,
    settings: &Settings,
    inventory: &mut Arc<HardwareInventory>,
) -> Analysis {
    let snapshot = merge_snapshots(input);
    let log_summary = merge_logs(input, &snapshot);
    let version = snapshot
        .version
        .as_deref()
        .or(log_summary.version.as_deref());
    let mut files = ConfigFiles::new(input, &snapshot);
    let choice = choose_release(settings.release, version, &files.collect_release_evidence());
    let selection = choice.selection;
    let release = selection.release;
    let mut assumptions = choice.assumptions;

    let mut provided = files.parse_configuration(&[], selection);
    let file_faults = find_file_faults(input);
    let mut findings = input.collect_findings();
    findings.extend(file_faults.iter().filter_map(FileFault::create_finding));
    findings.extend(choice.finding);
    for finding in &provided.findings {
        findings.push(provided.source_map.resolve_finding(finding.clone()));
    }
    if !snapshot.dynamic_node_commands.is_empty() {
        *inventory = inventory.update(input, &provided.slurm_conf, &settings.node_assignments);
    }
    let resolver = DynamicNodeResolver {
        slurm_conf: &provided.slurm_conf,
        profiles: &inventory.profiles,
        selection,
    };
    if let Some(file) = resolver.infer_node_lines(&snapshot, &mut findings) {
        files.add_derived_file(file);
        provided = files.parse_configuration(&[], selection);
    }
    let has_gres_conf = provided.gres_conf.is_some();
    let missing_includes = provided.missing_includes.clone();
    let node_source = get_node_source(&provided, &snapshot);

    let inference = ConfigInference {
        files,
        selection,
        file_faults: &file_faults,
    };
    let mut configuration =
        inference.infer_from_slurm_output(provided, &snapshot, &log_summary, &mut assumptions);
    if snapshot
        .nodes
        .iter()
        .any(|node| node.allocated_memory_mb > 0)
    {
        configuration.slurm_conf.assume_tracked_memory();
    }
    *inventory = inventory.update(input, &configuration.slurm_conf, &settings.node_assignments);
    findings.extend_from_slice(&inventory.unmatched.findings);
    assumptions.extend(inventory.unmatched.assumption.map(str::to_owned));
    let mut profiles = inventory.profiles.clone();
    assumptions.extend(describe_planned_profiles(&profiles));
    let mut mig_planner = MigPlanner::new(input, release);
    if node_source == NodeSource::Generated {
        if profiles.is_empty() {
            profiles = create_table_profiles(&log_summary.gres_tables);
        }
        mig_planner.partition_profiles(&mut profiles);
        configuration = inference.infer_from_hardware(
            &configuration,
            &mut profiles,
            &log_summary.gres_tables,
            &inventory.unmatched.nvlink_domains,
            &mut assumptions,
        );
    }

    let mut assignment = ProfileAssignment::new(profiles, &configuration.slurm_conf, &|machine| {
        mig_planner.list_device_counts(machine, &configuration.slurm_conf)
    });
    if node_source != NodeSource::Generated {
        mig_planner.partition_assigned(&mut assignment, &configuration.slurm_conf);
    }
    findings.extend(mig_planner.finish());
    assumptions.extend(MigPlanner::describe_assumption(&assignment.profiles));
    assumptions.extend(register_future_nodes(&mut configuration, &assignment));
    let source_map = std::mem::take(&mut configuration.source_map);
    let mut cluster = register_cluster(configuration, &assignment, release);
    cluster.site_policy = snapshot.build_site_policy(&cluster.slurm_conf);
    let node_summaries = summarize_nodes(&cluster, &assignment.profiles);
    assumptions.extend(assignment.assumption);
    assumptions.extend(list_snapshot_assumptions(&snapshot, node_source));
    assumptions.extend(list_cluster_assumptions(&cluster, &node_summaries));
    Analysis {
        input: input.clone(),
        source_map,
        profiles: assignment.profiles,
        nvlink_domains: inventory.unmatched.nvlink_domains.clone(),
        cluster: Arc::new(cluster),
        release_basis: selection.basis,
        node_source,
        nodes_with_assumed_hardware: assignment.nodes_with_assumed_hardware,
        has_gres_conf,
        file_faults,
        missing_includes,
        node_summaries,
        snapshot,
        log_summary,
        findings,
        suppressed_findings: Vec::new(),
        assumptions,
    }
}

fn merge_snapshots(input: &Input) -> ClusterSnapshot {
    let mut merged = ClusterSnapshot::default();
    for section in input.sections() {
        if let SectionContent::Snapshot(snapshot) = &section.content {
            merged.merge(snapshot);
        }
    }
    merged.remove_superseded_nodes();
    merged.remove_superseded_jobs();
    merged
}

/// Merges every log, and the drain reasons of `snapshot`, which are Slurm's messages too.
fn merge_logs(input: &Input, snapshot: &ClusterSnapshot) -> LogSummary {
    let mut merged = LogSummary::default();
    for section in input.sections() {
        if let SectionContent::Log(summary) = &section.content {
            merged.merge(summary);
        }
    }
    merged.add_drain_reasons(&snapshot.nodes);
    merged
}

fn list_snapshot_assumptions(snapshot: &ClusterSnapshot, node_source: NodeSource) -> Vec<String> {
    let mut assumptions = Vec::new();
    if snapshot.gaps.contains(&SnapshotGap::NodeUsage) {
        let assumption = "sinfo shows busy nodes without all that their jobs hold, so the rest is taken to be free. `scontrol -d show node` settles it.";
        assumptions.push(assumption.to_owned());
    }
    if snapshot.lacks_drained_tres() {
        let assumption = "A node is `DEGRADED`, but the output does not say what is drained, so all of it is taken to be usable. `scontrol show drainedtres` settles it.";
        assumptions.push(assumption.to_owned());
    }
    if snapshot.gaps.contains(&SnapshotGap::PartitionSettings)
        && node_source == NodeSource::Scontrol
    {
        let assumption = "Per-GPU defaults and access limits are not read from scontrol's JSON, so partitions are taken to have none. `scontrol show partition` settles it.";
        assumptions.push(assumption.to_owned());
    }
    assumptions
}

fn get_node_source(provided: &Configuration, snapshot: &ClusterSnapshot) -> NodeSource {
    if provided.slurm_conf.node_count() > 0 {
        NodeSource::SlurmConf
    } else if !snapshot.defines_nodes() {
        NodeSource::Generated
    } else {
        NodeSource::Scontrol
    }
}

/// Assumes that slurmd runs on each future node that the hardware output names, and returns that
/// assumption.
fn register_future_nodes(
    configuration: &mut Configuration,
    assignment: &ProfileAssignment,
) -> Option<String> {
    let slurm_conf = &mut configuration.slurm_conf;
    let nodes = slurm_conf.register_future_nodes(|node| assignment.has_named_hardware(node));
    let names: Vec<&str> = nodes
        .iter()
        .map(|&node| slurm_conf.node_name(node))
        .collect();
    (!names.is_empty()).then(|| {
        format!(
            "slurmd is taken to run on `{}`, whose hardware was given, which ends `State=FUTURE`.",
            gresmap_slurm::hostlist::compress(&names)
        )
    })
}

fn register_cluster(
    configuration: Configuration,
    assignment: &ProfileAssignment,
    release: Release,
) -> Cluster {
    let machines: Vec<Arc<Machine>> = assignment
        .profiles
        .iter()
        .map(|profile| Arc::clone(&profile.machine))
        .collect();
    let hardware = NodeHardware {
        machines: &machines,
        machine_index_by_node: &assignment.profile_index_by_node,
    };
    Cluster::register_nodes(configuration, hardware, release)
}

fn summarize_nodes(cluster: &Cluster, profiles: &[HardwareProfile]) -> Vec<NodeSummary> {
    let mut summaries = Vec::new();
    for (class_index, class) in cluster.classes.iter().enumerate() {
        summaries.push(NodeSummary {
            hostlist: Some(class.hostlist.clone()),
            profile_index: class.machine_index,
            class_index: Some(NodeClassId::new(class_index)),
            core_numbering: class.core_numbering.clone(),
        });
    }
    for (profile_index, profile) in profiles.iter().enumerate() {
        let has_undefined_nodes = !profile.undefined_hostlist.is_empty();
        let is_unmatched = profile.matched_hostlist.is_empty()
            || (profile.has_explicit_names && has_undefined_nodes);
        if is_unmatched {
            let core_numbering = CoreNumbering::from_machine(&profile.machine, None).ok();
            summaries.push(NodeSummary {
                hostlist: has_undefined_nodes.then(|| profile.undefined_hostlist.clone()),
                profile_index: Some(profile_index),
                class_index: None,
                core_numbering: core_numbering.map(Arc::new),
            });
        }
    }
    summaries
}

/// The assumptions about slurm.conf, the core numbering and AutoDetect.
fn list_cluster_assumptions(cluster: &Cluster, summaries: &[NodeSummary]) -> Vec<String> {
    let mut assumptions = Vec::new();
    if !cluster.slurm_conf.assumptions.is_empty() {
        let settings = cluster.slurm_conf.assumptions.join(", ");
        assumptions.push(format!(
            "What slurm.conf would add is taken to be: {settings}."
        ));
    }

    let host_dependent_keys = cluster.slurm_conf.list_host_dependent_keys();
    if !host_dependent_keys.is_empty() {
        assumptions.push(format!(
            "Not checked: that the hosts have the programs, directories, users and plugins in `{}`.",
            host_dependent_keys.join("`, `")
        ));
    }

    let unmodelled_settings = cluster.slurm_conf.list_unmodelled_features();
    if !unmodelled_settings.is_empty() {
        let mut features = unmodelled_settings
            .iter()
            .map(|setting| format!("{} (`{}`)", setting.feature, setting.key));
        assumptions.push(format!(
            "Not modelled, so every what-if is without them: {}.",
            features.join(", ")
        ));
    }

    let has_assumed_os_ids = summaries
        .iter()
        .filter_map(|summary| summary.core_numbering.as_deref())
        .any(|core_numbering| !core_numbering.has_unambiguous_os_ids);
    if has_assumed_os_ids {
        let assumption = "A core's threads are taken to have OS ids one machine's worth of cores \
                          apart, as is usual. `lscpu -p` settles it.";
        assumptions.push(assumption.to_owned());
    }

    let mut registrations = cluster.classes.iter().map(|class| &class.registration);
    if registrations.any(|registration| registration.autodetect_mode == Some(AutodetectMode::Amd)) {
        let assumption = "`AutoDetect=amd` is taken to find one link between two GPUs that XGMI \
                          connects, and none otherwise, unless `Links=` gives the counts.";
        assumptions.push(assumption.to_owned());
    }

    let unverified_mode = cluster
        .classes
        .iter()
        .filter_map(|class| class.registration.autodetect_mode)
        .find(|mode| !VERIFIED_DETECTORS.contains(mode));
    if let Some(mode) = unverified_mode {
        assumptions.push(format!(
            "Not verified: `AutoDetect={mode}` follows Slurm's source, and has no recordings."
        ));
    }
    assumptions
}
