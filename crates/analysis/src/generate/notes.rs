//! The comments that name each existing value which the generated lines change.

use gresmap_base::format_count;
use gresmap_slurm::hostlist;
use itertools::Itertools;

use super::flags::get_vendor_flag;
use super::line::GeneratedLine;
use super::plan::GenerationPlan;

/// The comments about the GPUs and their flags, in any style.
pub(super) fn describe_gpu_changes(plan: &GenerationPlan) -> Vec<GeneratedLine> {
    [
        describe_missing_gpus(plan),
        describe_removed_types(plan),
        describe_dropped_flags(plan),
        describe_missing_vendor_flag(plan),
        describe_replaced_cores(plan),
    ]
    .into_iter()
    .flatten()
    .map(GeneratedLine::check)
    .collect()
}

fn describe_missing_gpus(plan: &GenerationPlan) -> Option<String> {
    let devices = &plan.inventory.devices;
    let missing_files: Vec<&str> = plan
        .existing
        .gpus
        .iter()
        .filter(|gpu| !devices.iter().any(|device| gpu.is_device(device)))
        .map(|gpu| gpu.files.as_str())
        .collect();
    if plan.inventory.has_all_files() && !missing_files.is_empty() {
        return Some(format!(
            "your gres.conf lists {}, which the output does not show as devices. They are left out.",
            hostlist::compress(missing_files)
        ));
    }
    let configured_count = plan.existing.count_gpus();
    (configured_count > devices.len() as u64).then(|| {
        format!(
            "your files count {}, but the output shows {}. The others are left out.",
            format_count(configured_count, "GPU"),
            devices.len()
        )
    })
}

fn describe_removed_types(plan: &GenerationPlan) -> Option<String> {
    let is_kept = |gres_type: &str| {
        let mut devices = plan.devices.iter();
        devices.any(|device| device.gres_type.as_deref() == Some(gres_type))
    };
    let removed_types = plan
        .existing
        .list_gpu_types()
        .into_iter()
        .map(|(gres_type, _)| gres_type)
        .filter(|gres_type| !is_kept(gres_type))
        .join(", ");
    (!removed_types.is_empty())
        .then(|| format!("no GPU keeps the type {removed_types}, so jobs cannot request it."))
}

fn describe_dropped_flags(plan: &GenerationPlan) -> Option<String> {
    let dropped_flags = &plan.existing.gpu_flags.dropped_flags;
    (!dropped_flags.is_empty()).then(|| {
        format!(
            "the flag {} is left out, because slurmd exits unless a node's GPUs select the same \
             environment variables.",
            dropped_flags.iter().unique().join(", ")
        )
    })
}

fn describe_missing_vendor_flag(plan: &GenerationPlan) -> Option<String> {
    let flags = &plan.existing.gpu_flags;
    let vendor_flag = get_vendor_flag(plan.target.machine.vendor());
    (flags.selects_environment() && !flags.contains(vendor_flag)).then(|| {
        format!("your Flags= is kept. It lacks {vendor_flag}, so jobs do not get that variable.")
    })
}

fn describe_replaced_cores(plan: &GenerationPlan) -> Option<String> {
    let mut replaced_lists = Vec::new();
    for typed_device in &plan.devices {
        let device = plan.get_device(typed_device);
        if let Some(gpu) = plan.existing.find_gpu(device)
            && let Some(cores) = &gpu.cores
            && plan.find_existing_cores(device).is_none()
        {
            replaced_lists.push(format!("Cores={cores}"));
        }
    }
    (!replaced_lists.is_empty()).then(|| {
        format!(
            "your {} is not kept, because it does not fit the GPU's sockets on this release.",
            replaced_lists.iter().unique().join(", ")
        )
    })
}
