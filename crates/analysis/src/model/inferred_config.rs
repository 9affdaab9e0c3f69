//! Infers the configuration files that were not given.

use std::slice;
use std::sync::Arc;

use gresmap_hardware::CoreNumbering;
use gresmap_input::file_faults::{FileFault, FileFaultCause};
use gresmap_input::files::{ConfigFiles, InferredFile};
use gresmap_input::logs::{LogSummary, LoggedGresTable};
use gresmap_slurm::config::{GresConf, GresItem, GresLine};
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::scontrol::ClusterSnapshot;
use gresmap_slurm::scontrol::table::GresTableRow;
use gresmap_slurm::{Configuration, ReleaseSelection, hostlist};
use rustc_hash::FxHashSet;

use crate::generate::{self, ExistingFiles, GenerationTarget};
use crate::inventory::HardwareProfile;

pub(super) struct ConfigInference<'a> {
    pub files: ConfigFiles<'a>,
    pub selection: ReleaseSelection,
    pub file_faults: &'a [FileFault],
}

impl ConfigInference<'_> {
    /// Completes `provided` with scontrol's nodes if it defines none, and with the device tables
    /// that slurmd logged if it has no gres.conf.
    pub fn infer_from_slurm_output(
        &self,
        provided: Configuration,
        snapshot: &ClusterSnapshot,
        log_summary: &LogSummary,
        assumptions: &mut Vec<String>,
    ) -> Configuration {
        let mut inferred = infer_gres_confs(&provided, snapshot, log_summary);
        let has_inferred_gres_conf = !inferred.is_empty();
        if uses_scontrol_nodes(&provided, snapshot) {
            let mut text = snapshot.format_node_lines(&|_| true);
            if provided.slurm_conf.partitions.is_empty() {
                text += &snapshot.format_partition_lines();
            }
            inferred.push(InferredFile::parse(ConfigKind::Slurm, None, &text));
            let assumption = "The nodes and partitions are those of Slurm's output. Where it \
                              gives only the sockets of a type, its GPUs are taken to be spread \
                              evenly over them.";
            assumptions.push(assumption.to_owned());
        }
        if has_inferred_gres_conf {
            assumptions.push("slurmd's own table of devices stands in for gres.conf.".to_owned());
        }
        for fault in self.file_faults {
            let is_replaced = fault.kind == ConfigKind::Gres && has_inferred_gres_conf;
            if !is_replaced && let Some(file) = infer_missing_file(fault, &provided) {
                inferred.push(file);
                let name = fault.kind.file_name();
                let assumption = format!("There is no {name} where a command reports none.");
                if !assumptions.contains(&assumption) {
                    assumptions.push(assumption);
                }
            }
        }
        if inferred.is_empty() {
            return provided;
        }
        self.files.parse_configuration(&inferred, self.selection)
    }

    /// Completes `provided` with the node lines, gres.conf and blocks that gresmap would generate for
    /// `profiles`, and gives each profile a node name. A provided gres.conf is used unchanged.
    pub fn infer_from_hardware(
        &self,
        provided: &Configuration,
        profiles: &mut [HardwareProfile],
        gres_tables: &[LoggedGresTable],
        nvlink_domains: &[Vec<String>],
        assumptions: &mut Vec<String>,
    ) -> Configuration {
        let gres_conf = provided.gres_conf.as_ref();
        let table_files = add_logged_gpus(profiles, gres_tables);
        let core_numberings: Vec<Option<CoreNumbering>> = profiles
            .iter()
            .map(|profile| CoreNumbering::from_machine(&profile.machine, None).ok())
            .collect();
        assign_node_names(profiles, &core_numberings, gres_conf);
        let targets = build_targets(profiles, &core_numberings, gres_conf);
        let generated = generate::generate_default_definitions(
            &targets,
            &provided.slurm_conf,
            self.selection.release,
        );

        let node_lines = generated.node_lines.join("\n");
        let mut inferred = vec![InferredFile::parse(ConfigKind::Slurm, None, &node_lines)];
        if !targets.is_empty() {
            if gres_conf.is_none() {
                inferred.extend(
                    generated
                        .gres_conf
                        .as_ref()
                        .map(|text| InferredFile::parse(ConfigKind::Gres, None, text)),
                );
                if generated.gres_conf.is_none() {
                    inferred.extend(self.infer_planned_gres_confs(&targets, provided));
                }
                for (index, text) in table_files {
                    let list = hostlist::compress(&profiles[index].node_names);
                    inferred.push(InferredFile::parse(ConfigKind::Gres, Some(&list), &text));
                }
            }
            let files = match gres_conf {
                Some(_) => "your gres.conf and node lines that match it",
                None => "the generated node lines and gres.conf",
            };
            assumptions.push(format!(
                "No node lines were given, so Slurm's view and the what-if use {files}, but not \
                 the generated `DefCpuPerGPU` and `DefMemPerCPU`."
            ));
        }
        let mut configuration = self.files.parse_configuration(&inferred, self.selection);
        assumptions.extend(generate::assume_generated_blocks(
            &mut configuration.slurm_conf,
            nvlink_domains,
            &targets,
        ));
        configuration
    }

    /// A gres.conf with AutoDetect for each of `targets` that has a MIG plan.
    fn infer_planned_gres_confs(
        &self,
        targets: &[GenerationTarget],
        provided: &Configuration,
    ) -> Vec<InferredFile> {
        let files = ExistingFiles {
            slurm_conf: &provided.slurm_conf,
            gres_conf: None,
            cloud_nodes: FxHashSet::default(),
            has_cluster: false,
            has_missing_includes: false,
            nvlink_domains: &[],
        };
        let mut inferred = Vec::new();
        for target in targets {
            if target.machine.has_planned_modes()
                && let Some(definition) =
                    generate::define_planned_nodes(target, &files, self.selection.release)
                && let Some(text) = definition.assumed_gres_conf
            {
                let list = hostlist::compress(&target.node_names);
                inferred.push(InferredFile::parse(ConfigKind::Gres, Some(&list), &text));
            }
        }
        inferred
    }
}

/// A profile with only the GPUs of each device table, for input without hardware output.
pub(super) fn create_table_profiles(tables: &[LoggedGresTable]) -> Vec<HardwareProfile> {
    let mut profiles = Vec::new();
    for table in tables {
        let mut profile = HardwareProfile::default();
        if let Some(list) = &table.hostlist {
            profile.node_names = hostlist::expand(list).unwrap_or_default();
        }
        add_logged_gpus(slice::from_mut(&mut profile), slice::from_ref(table));
        if !profile.machine.gpus.is_empty() {
            profiles.push(profile);
        }
    }
    profiles
}

/// Gives each profile without GPUs those of its node's device table. Returns the index of each
/// such profile, with the table as a gres.conf.
fn add_logged_gpus(
    profiles: &mut [HardwareProfile],
    tables: &[LoggedGresTable],
) -> Vec<(usize, String)> {
    let is_unambiguous = profiles.len() == 1 && tables.len() == 1;
    let mut files = Vec::new();
    for (index, profile) in profiles.iter_mut().enumerate() {
        let is_match = |table: &&LoggedGresTable| {
            is_unambiguous
                || table
                    .hostlist
                    .as_ref()
                    .is_some_and(|name| profile.node_names.contains(name))
        };
        if profile.machine.gpus.is_empty()
            && !profile.machine.has_failed_tool()
            && let Some(table) = tables.iter().find(is_match)
            && let Some(gpus) = table.rows.iter().map(GresTableRow::to_gpu).collect()
        {
            Arc::make_mut(&mut profile.machine).gpus = gpus;
            files.push((index, table.to_gres_conf()));
        }
    }
    files
}

/// Slurm treats a missing gres.conf or cgroup.conf as an empty one.
fn infer_missing_file(fault: &FileFault, provided: &Configuration) -> Option<InferredFile> {
    let slurm_conf = &provided.slurm_conf;
    if fault.cause != FileFaultCause::Missing || slurm_conf.node_count() == 0 {
        return None;
    }
    let label = fault.label.as_deref();
    let node_scope = label.filter(|list| slurm_conf.resolve_hostlist(list).next().is_some());
    // Such a node gets its files from slurmctld.
    if node_scope.is_some() && slurm_conf.is_configless() {
        return None;
    }
    match fault.kind {
        ConfigKind::Gres if node_scope.is_some() || provided.gres_conf.is_none() => {
            Some(InferredFile::parse(fault.kind, node_scope, ""))
        }
        ConfigKind::Cgroup if slurm_conf.statements.cgroup.is_none() => {
            Some(InferredFile::parse(fault.kind, None, ""))
        }
        _ => None,
    }
}

fn uses_scontrol_nodes(provided: &Configuration, snapshot: &ClusterSnapshot) -> bool {
    provided.slurm_conf.node_count() == 0 && snapshot.defines_nodes()
}

/// A gres.conf for each logged device table whose nodes are known.
fn infer_gres_confs(
    provided: &Configuration,
    snapshot: &ClusterSnapshot,
    log_summary: &LogSummary,
) -> Vec<InferredFile> {
    if provided.gres_conf.is_some() {
        return Vec::new();
    }
    let is_defined = |hostlist: &&str| {
        if uses_scontrol_nodes(provided, snapshot) {
            snapshot.nodes.iter().any(|node| node.name == *hostlist)
        } else {
            provided
                .slurm_conf
                .resolve_hostlist(hostlist)
                .next()
                .is_some()
        }
    };
    let definition_count = provided.slurm_conf.node_definitions.len() + snapshot.nodes.len();
    let is_unambiguous = definition_count == 1 && log_summary.gres_tables.len() == 1;

    let mut files = Vec::new();
    for table in &log_summary.gres_tables {
        let node_scope = table.hostlist.as_deref().filter(is_defined);
        if node_scope.is_some() || is_unambiguous {
            files.push(InferredFile::parse(
                ConfigKind::Gres,
                node_scope,
                &table.to_gres_conf(),
            ));
        }
    }
    files
}

/// Names each unnamed profile that has a core numbering. A single profile takes the first host
/// list of `gres_conf`, and any other gets a placeholder.
fn assign_node_names(
    profiles: &mut [HardwareProfile],
    core_numberings: &[Option<CoreNumbering>],
    gres_conf: Option<&GresConf>,
) {
    let mut configured_names = None;
    if profiles.len() == 1
        && let Some(gres_conf) = gres_conf
        && let Some(list) = gres_conf
            .lines
            .iter()
            .find_map(|line| line.hostlist.as_deref())
    {
        configured_names = hostlist::expand(list).ok();
    }
    for (index, profile) in profiles.iter_mut().enumerate() {
        if !profile.node_names.is_empty() || core_numberings[index].is_none() {
            continue;
        }
        profile.has_placeholder_name = configured_names.is_none();
        profile.node_names = match &configured_names {
            Some(names) => names.clone(),
            None => vec![generate::format_placeholder_name(index)],
        };
    }
}

fn build_targets<'a>(
    profiles: &'a [HardwareProfile],
    core_numberings: &'a [Option<CoreNumbering>],
    gres_conf: Option<&GresConf>,
) -> Vec<GenerationTarget<'a>> {
    let mut targets = Vec::new();
    for (profile, core_numbering) in profiles.iter().zip(core_numberings) {
        if let Some(core_numbering) = core_numbering
            && let Some(first_name) = profile.node_names.first()
        {
            let node_names = profile.node_names.clone();
            targets.push(GenerationTarget {
                gres_override: gres_conf.and_then(|conf| count_listed_gres(conf, first_name)),
                ..GenerationTarget::new(node_names, &profile.machine, Some(core_numbering))
            });
        }
    }
    targets
}

/// The `Gres=` items that count exactly what `gres_conf` lists for the node. `None` if it lists
/// no GPU.
fn count_listed_gres(gres_conf: &GresConf, node_name: &str) -> Option<Vec<GresItem>> {
    let items =
        generate::count_listed_gres(list_node_lines(&gres_conf.lines, node_name).into_iter());
    let has_gpu = items.iter().any(|item| item.name == "gpu");
    has_gpu.then_some(items)
}

/// Those of `lines` that apply to the node.
pub(super) fn list_node_lines<'a>(lines: &'a [GresLine], node_name: &str) -> Vec<&'a GresLine> {
    lines
        .iter()
        .filter(|line| applies_to_node(line, node_name))
        .collect()
}

fn applies_to_node(line: &GresLine, node_name: &str) -> bool {
    let Some(list) = &line.hostlist else {
        return true;
    };
    hostlist::expand(list).is_ok_and(|names| names.iter().any(|name| name == node_name))
}
