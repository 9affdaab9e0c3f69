//! The report of a MIG plan.

use gresmap_analysis::generate::{GeneratorOptions, GresConfStyle};
use gresmap_analysis::mig_editor::{GpuGroup, format_plan};
use gresmap_analysis::{Analysis, generate_config};
use gresmap_hardware::Gpu;
use gresmap_hardware::mig::{GpuMode, MigTable};
use serde::Serialize;

use crate::mig_commands::format_mig_commands;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MigPlan {
    pub groups: Vec<MigGroup>,
    /// The profiles of each model among the GPUs.
    pub models: Vec<MigModel>,
    /// The plan as mig-parted's YAML. `None` if no GPU is planned.
    pub plan: Option<String>,
    pub gres_conf: String,
    /// The lines to merge into slurm.conf.
    pub slurm_conf: String,
    /// False if the input does not determine every value of the two files.
    pub complete: bool,
}

/// Nodes whose GPUs are divided in the same way.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MigGroup {
    /// A host list. `None` if the input names no node.
    pub nodes: Option<String>,
    /// If false, `gpus` are as the input shows them.
    pub planned: bool,
    /// In nvidia-smi's order.
    pub gpus: Vec<MigGpu>,
    /// A shell script that partitions the GPUs of one node. `None` if they need no change.
    pub commands: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MigGpu {
    pub name: Option<String>,
    /// 0 unless it is divided into shards.
    pub shards: u32,
    /// Empty unless it is in MIG mode.
    pub slices: Vec<MigSlice>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MigSlice {
    pub profile: Option<String>,
    /// The first memory slot of its GPU instance. `None` unless the slice is yet to be created.
    pub start_slot: Option<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MigModel {
    pub name: &'static str,
    pub source: &'static str,
    pub profiles: Vec<MigProfile>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct MigProfile {
    pub name: String,
    /// The number that `nvidia-smi mig -cgi` takes.
    pub id: u8,
    pub compute_slices: u8,
    pub memory_slots: u8,
    pub start_slots: &'static [u8],
}

/// `groups` are those of `analysis`. The files use AutoDetect where it is right, whatever the
/// style of `options`.
pub fn build_mig_plan(
    groups: &[GpuGroup],
    analysis: &Analysis,
    options: &GeneratorOptions,
) -> MigPlan {
    let mut options = options.to_owned();
    options.style = GresConfStyle::AutoDetect;
    let config = generate_config(analysis, &options).unwrap_or_default();
    let mut tables = Vec::new();
    let gpus = groups.iter().flat_map(|group| &group.machine.gpus);
    for table in gpus.filter_map(Gpu::find_mig_table) {
        if !tables.contains(&table) {
            tables.push(table);
        }
    }
    MigPlan {
        groups: groups.iter().map(build_group).collect(),
        models: tables.into_iter().map(build_model).collect(),
        plan: format_plan(groups),
        gres_conf: config.gres_conf,
        slurm_conf: config.slurm_conf,
        complete: config.is_complete,
    }
}

fn build_group(group: &GpuGroup) -> MigGroup {
    let gpus = group.machine.gpus.iter().zip(&group.modes);
    MigGroup {
        nodes: group.format_hostlist(),
        planned: group.is_planned,
        gpus: gpus
            .map(|(gpu, mode)| build_gpu(gpu, mode.as_ref()))
            .collect(),
        commands: format_mig_commands(&group.machine),
    }
}

fn build_gpu(gpu: &Gpu, mode: Option<&GpuMode>) -> MigGpu {
    let mut report = MigGpu {
        name: gpu.name.clone(),
        shards: 0,
        slices: Vec::new(),
    };
    match mode {
        Some(&GpuMode::Shards(count)) => report.shards = count,
        Some(GpuMode::Mig(layout)) if gpu.needs_partitioning() => {
            for instance in layout.instances() {
                let names = instance.list_device_names().into_iter();
                report.slices.extend(names.map(|name| MigSlice {
                    profile: Some(name.to_string()),
                    start_slot: Some(instance.start_slot),
                }));
            }
        }
        _ => report
            .slices
            .extend(gpu.mig_devices.iter().map(|device| MigSlice {
                profile: device.profile.clone(),
                start_slot: None,
            })),
    }
    report
}

fn build_model(table: &MigTable) -> MigModel {
    let profiles = table.profiles.iter().map(|profile| MigProfile {
        name: profile.name.to_string(),
        id: profile.id,
        compute_slices: profile.name.compute_slices,
        memory_slots: profile.slot_count,
        start_slots: profile.start_slots,
    });
    MigModel {
        name: table.title,
        source: table.source,
        profiles: profiles.collect(),
    }
}
