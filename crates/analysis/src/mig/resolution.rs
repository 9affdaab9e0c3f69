//! Applies one configuration of a MIG plan to one machine.

use gresmap_base::{Finding, format_count};
use gresmap_hardware::mig::{GpuMode, LayoutError, MigLayout, MigSupport};
use gresmap_hardware::{Gpu, Machine};
use gresmap_input::mig_plan::{BAD_MIG_PLAN, MigEntry, ParsedMigConfig, RequestedMode};
use gresmap_slurm::Release;

const NVIDIA_VENDOR_ID: u32 = 0x10DE;

/// Why a GPU cannot have a mode.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ModeError {
    #[error(transparent)]
    Layout(#[from] LayoutError),
    #[error("MIG is enabled without an instance, so slurmd would find no device on the GPU.")]
    NoInstance,
    #[error("The {0} has no MIG.")]
    Unsupported(String),
    #[error("gresmap has no table of MIG profiles for the {0}.")]
    UnlistedModel(String),
    #[error("The GPU's whole name is not known. Paste `nvidia-smi -L`.")]
    UnknownModel,
    #[error("Slurm {0} has no shards.")]
    NoShardPlugin(Release),
}

/// Checks `mode` against the model of `gpu`, and places its instances.
pub fn resolve_mode(
    mode: &RequestedMode,
    gpu: &Gpu,
    release: Release,
) -> Result<GpuMode, ModeError> {
    let requests = match mode {
        RequestedMode::Whole => return Ok(GpuMode::Whole),
        RequestedMode::Shards(_) if !release.features().has_shard_plugin => {
            return Err(ModeError::NoShardPlugin(release));
        }
        RequestedMode::Shards(count) => return Ok(GpuMode::Shards(*count)),
        RequestedMode::Mig(requests) => requests,
    };
    let table = gpu
        .find_mig_table()
        .ok_or_else(|| explain_missing_table(gpu))?;
    match GpuMode::from_layout(MigLayout::from_requests(table, requests)?) {
        GpuMode::Whole => Err(ModeError::NoInstance),
        mode => Ok(mode),
    }
}

fn explain_missing_table(gpu: &Gpu) -> ModeError {
    match (gpu.find_mig_support(), gpu.full_name()) {
        (MigSupport::Unsupported, name) => ModeError::Unsupported(name.unwrap_or("GPU").to_owned()),
        (_, Some(name)) => ModeError::UnlistedModel(name.to_owned()),
        (_, None) => ModeError::UnknownModel,
    }
}

/// Returns `machine` with the modes that `parsed` gives its GPUs.
pub(super) fn apply_config(
    parsed: &ParsedMigConfig,
    machine: &Machine,
    release: Release,
) -> Result<Machine, Box<Finding>> {
    let entries = || parsed.config.entries.iter().zip(&parsed.entry_spans);
    let report_error =
        |message, span| Box::new(BAD_MIG_PLAN.create_finding(message).with_span(span));
    // With a filter, an entry may be meant for the larger nodes of another model.
    for (entry, &span) in entries().filter(|(entry, _)| entry.pci_ids.is_empty()) {
        let gpu_count = machine.gpus.len();
        let mut indexes = entry.gpu_indexes.iter().flatten();
        if let Some(index) = indexes.find(|&&index| index as usize >= gpu_count) {
            let gpus = format_count(gpu_count, "GPU");
            let message = format!("`devices` has the index {index}, but the nodes have {gpus}.");
            return Err(report_error(message, span));
        }
    }

    let mut planned = machine.clone();
    for (index, gpu) in (0..).zip(&mut planned.gpus) {
        let support = gpu.find_mig_support();
        let Some((entry, &span)) = entries().rfind(|(entry, _)| may_apply(entry, index, support))
        else {
            continue;
        };
        let result = if support == MigSupport::Unknown && !entry.pci_ids.is_empty() {
            Err(explain_missing_table(gpu))
        } else {
            resolve_mode(&entry.mode, gpu, release)
        };
        match result {
            Ok(mode) => gpu.apply_mode(mode),
            Err(error) => {
                let message = format!("On nvidia-smi's GPU {index}: {error}");
                return Err(report_error(message, span));
            }
        }
    }
    Ok(planned)
}

/// As for mig-parted, `devices: all` does not include a GPU without MIG. Shards need none.
fn may_apply(entry: &MigEntry, gpu_index: u32, support: MigSupport) -> bool {
    let matches_filter = match support {
        _ if entry.pci_ids.is_empty() => true,
        MigSupport::Listed { pci_device_ids, .. } => pci_device_ids.iter().any(|&device_id| {
            let pci_id = (u32::from(device_id) << 16) | NVIDIA_VENDOR_ID;
            entry.pci_ids.contains(&pci_id)
        }),
        MigSupport::Unknown => true,
        MigSupport::Unsupported => false,
    };
    let has_index = match &entry.gpu_indexes {
        Some(indexes) => indexes.contains(&gpu_index),
        None => {
            support != MigSupport::Unsupported || matches!(entry.mode, RequestedMode::Shards(_))
        }
    };
    matches_filter && has_index
}
