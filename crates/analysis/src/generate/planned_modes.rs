//! The types, shard counts and lines of GPUs that have a MIG plan.

use gresmap_hardware::mig::ProfileName;
use gresmap_hardware::{Machine, MinorNumber};
use gresmap_slurm::config::{GresItem, is_shared_gres};
use gresmap_slurm::syntax::quote_value;
use itertools::Itertools;

use super::devices::DeviceInventory;
use super::flags::GresFlags;
use super::gpu_types::TypedDevice;
use super::line::GeneratedLine;
use super::options::GeneratorOptions;
use super::plan::GenerationPlan;
use super::type_names::sanitize_name;

/// Corrects the types of the devices that a plan changes, since the configured types are those of
/// their predecessors.
pub(super) fn retype_planned_devices(
    devices: &mut [TypedDevice],
    inventory: &DeviceInventory,
    machine: &Machine,
) {
    if !machine.has_planned_modes() {
        return;
    }
    let find_profile = |name: &Option<String>| Some(ProfileName::find_in(name.as_deref()?)?.0);
    for typed in devices.iter_mut().filter(|typed| typed.gres_type.is_some()) {
        let device = &inventory.devices[typed.inventory_index];
        let gpu = &machine.gpus[device.smi_index.0 as usize];
        if (gpu.needs_partitioning() || gpu.mig_devices.is_empty())
            && find_profile(&typed.gres_type) != find_profile(&device.short_name)
            && device.short_name.is_some()
        {
            typed.gres_type.clone_from(&device.short_name);
        }
    }

    // AutoDetect gives a slice the longest type in its name, which can be that of the whole GPUs.
    let gres_types: Vec<_> = devices
        .iter()
        .map(|typed| typed.gres_type.clone())
        .collect();
    let whole_types = gres_types
        .iter()
        .filter(|name| find_profile(name).is_none());
    let whole_types: Vec<&String> = whole_types.flatten().unique().collect();
    for typed in devices.iter_mut() {
        let detected_name = &inventory.devices[typed.inventory_index].detected_name;
        if let (Some(gres_type), Some(detected_name)) = (&typed.gres_type, detected_name)
            && ProfileName::find_in(gres_type).is_some()
            && whole_types.iter().any(|other| {
                other.len() >= gres_type.len()
                    && detected_name.contains(&other.to_ascii_lowercase())
            })
        {
            typed.gres_type = Some(sanitize_name(detected_name));
        }
    }

    devices.sort_by_key(|typed| typed.inventory_index);
    let gres_types: Vec<_> = devices
        .iter()
        .map(|typed| typed.gres_type.clone())
        .collect();
    devices.sort_by_key(|typed| gres_types.iter().position(|name| *name == typed.gres_type));
}

/// If `machine` has a plan, replaces the shared GRES among `items` with its shards.
pub(super) fn replace_shared_items(items: &mut Vec<GresItem>, machine: &Machine) {
    if !machine.has_planned_modes() {
        return;
    }
    items.retain(|item| !is_shared_gres(&item.name));
    let count = count_shards(machine);
    if count > 0 {
        items.push(GresItem::new("shard", None, count));
    }
}

fn count_shards(machine: &Machine) -> u64 {
    let counts = machine.gpus.iter().map(|gpu| gpu.count_planned_shards());
    counts.map(u64::from).sum()
}

/// The comments about the plan, and then its shard lines. Those that need an unknown minor number
/// are incomplete.
pub(super) fn build_planned_lines(
    plan: &GenerationPlan,
    options: &GeneratorOptions,
) -> Vec<GeneratedLine> {
    let machine = plan.target.machine;
    let mut lines = Vec::new();
    if machine.needs_partitioning() && machine.has_mig() {
        lines.push(GeneratedLine::comment(
            "The slices are planned. Create them before slurmd starts. Their device files exist \
             only then, so until then only AutoDetect can describe them.",
        ));
    }
    let shared_items = plan
        .existing
        .gres
        .iter()
        .filter(|item| is_shared_gres(&item.name));
    let removed_items = shared_items
        .filter(|item| !plan.gres.contains(item))
        .join(",");
    if !removed_items.is_empty() {
        lines.push(GeneratedLine::check(format!(
            "your {removed_items} is not kept, because the MIG plan decides which GPUs are shared."
        )));
    }
    if options.shared_gres.is_some() {
        lines.push(GeneratedLine::check(
            "the sharing option does not apply to these nodes, because the MIG plan decides it.",
        ));
    }
    let minors: Vec<_> = machine.gpus.iter().map(|gpu| gpu.minor).collect();
    let shard_lines = build_shard_lines(plan, &minors);
    if shard_lines.iter().any(GeneratedLine::is_incomplete) {
        lines.push(GeneratedLine::comment(
            "INCOMPLETE: shards on only some GPUs need their device files, which are not known. \
             Without these lines, slurmd spreads the shards over all devices. Paste `nvidia-smi -q`.",
        ));
    }
    lines.extend(shard_lines);
    lines
}

/// `minors` has the minor number of each GPU.
pub(super) fn build_shard_lines(
    plan: &GenerationPlan,
    minors: &[Option<MinorNumber>],
) -> Vec<GeneratedLine> {
    let machine = plan.target.machine;
    let total_count = count_shards(machine);
    if total_count == 0 {
        return Vec::new();
    }
    let flags = GresFlags::from_lines(plan.target.gres_lines.iter().copied(), "shard");
    let flags =
        (flags.format_value()).map_or_default(|flags| format!(" Flags={}", quote_value(&flags)));
    let counts = machine.gpus.iter().map(|gpu| gpu.count_planned_shards());
    if counts.clone().all_equal() {
        let text = format!("Name=shard Count={total_count}{flags}");
        return vec![GeneratedLine::Setting(text)];
    }
    let prefix = machine.vendor().device_file_prefix();
    let mut lines = Vec::new();
    for (count, minor) in counts.zip(minors).filter(|&(count, _)| count > 0) {
        let number = minor.map_or_else(|| "?".to_owned(), |minor| minor.to_string());
        let text = format!("Name=shard File={prefix}{number} Count={count}{flags}");
        lines.push(GeneratedLine::setting(text, minor.is_some()));
    }
    lines
}
