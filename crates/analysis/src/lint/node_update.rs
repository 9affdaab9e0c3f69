//! Plans the smallest edits that give a node class the generator's values. The class keeps its own
//! style of gres.conf, and the order of its lines.

use gresmap_hardware::NvLinkTopology;
use gresmap_slurm::config::{CoreList, GresItem, LinkList, is_shared_gres};
use gresmap_slurm::registration::rules::FLAGS_DIFFER;
use gresmap_slurm::{AutodetectMode, NodeClass};
use itertools::Itertools;

use super::configured_gpu::ConfiguredGpu;
use super::context::NodeContext;
use super::gpu_editor::GpuEditor;
use super::nodes::fix_plans::{disable_autodetect, set_autodetect, set_node_shape};
use super::withholding::{WithholdingReason, check_plan_evidence};
use crate::fix::{Assignment, ConfigEdit, FixEffect, FixPlan};
use crate::generate::node_values::{GpuValues, HardwareValues};
use crate::generate::{GresConfStyle, count_listed_gres, get_effective_autodetect};
use crate::model::Analysis;

/// Each variant is displayed as whole sentences.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum NodeUpdateError {
    #[error("The input does not give the GPUs' device files, and AutoDetect is not in use.")]
    UnknownDeviceFiles,
    #[error(transparent)]
    Withheld(#[from] WithholdingReason),
}

/// The plan has no edit if the lines of `class` agree with `values`.
pub(crate) fn plan_node_update(
    analysis: &Analysis,
    class: &NodeClass,
    values: &HardwareValues,
) -> Result<FixPlan, NodeUpdateError> {
    let context = &NodeContext::new(analysis, class);
    let mut plan = FixPlan::default();
    if analysis.has_node_definitions() {
        plan = plan_node_line(context, values);
    }
    if analysis.has_gres_conf && !values.gpus.is_empty() {
        plan = plan.chain(plan_gpu_lines(context, values)?);
        plan = plan.chain(plan_other_lines(context, values));
    }
    if !plan.edits.is_empty() {
        plan.uses_hardware = true;
        check_plan_evidence(&mut plan, context)?;
    }
    Ok(plan)
}

/// All assignments are in one edit, so that a shared line is split only once.
fn plan_node_line(context: &NodeContext, values: &HardwareValues) -> FixPlan {
    let definition = context.definition;
    let mut plan = FixPlan::default();
    let mut assignments = Vec::new();
    let shape_plan = set_node_shape(context, values.shape);
    if let [ConfigEdit::UpdateNodeLine(shape_assignments)] = &*shape_plan.edits
        && !shape_assignments.is_empty()
    {
        assignments.clone_from(shape_assignments);
        plan.effects = shape_plan.effects;
    }
    if let Some(memory_mb) = values.memory_mb.filter(|&mb| mb != definition.memory_mb) {
        assignments.push(Assignment::set("RealMemory", memory_mb));
        if memory_mb < definition.memory_mb {
            plan.effects.push(FixEffect::MemoryLowered(memory_mb));
        }
    }
    if let Some(parameters) = &values.parameters {
        assignments.push(Assignment::set("Parameters", parameters));
    }

    let old_items = [&definition.gres[..], &definition.unlisted_gres].concat();
    let names = old_items.iter().chain(&values.gres).map(|item| &item.name);
    let mut is_gres_changed = false;
    for name in names.unique() {
        let old = list_sorted_items(&old_items, name);
        let new = list_sorted_items(&values.gres, name);
        if old.iter().join(",") != new.iter().join(",") {
            is_gres_changed = true;
            plan.effects
                .extend(FixEffect::from_gres_change(name, &old, &new));
        }
    }
    if is_gres_changed {
        assignments.push(Assignment::set("Gres", values.gres.iter().join(",")));
    }
    if !assignments.is_empty() {
        plan.edits.push(ConfigEdit::UpdateNodeLine(assignments));
    }
    plan
}

fn list_sorted_items(items: &[GresItem], name: &str) -> Vec<GresItem> {
    let matching_items = items.iter().filter(|item| item.name == name).cloned();
    matching_items
        .sorted_by(|left, right| left.gres_type.cmp(&right.gres_type))
        .collect()
}

fn plan_gpu_lines(
    context: &NodeContext,
    values: &HardwareValues,
) -> Result<FixPlan, NodeUpdateError> {
    let has_files = values.gpus.iter().all(|gpu| gpu.files.is_some());
    if !context.is_explicit() {
        let has_cores = values.gpus.iter().all(|gpu| gpu.cores.is_some());
        if values.autodetect_mode.is_none() && has_files && has_cores {
            return Ok(disable_autodetect(list_devices(context, values), context));
        }
        let mut plan = update_detected_lines(context, values, has_files);
        if let Some(mode) = values.autodetect_mode
            && !uses_detector(context, mode)
        {
            set_autodetect(&mut plan, mode.as_str(), context);
        }
        return Ok(plan);
    }
    let new_mode = values
        .autodetect_mode
        .filter(|_| context.gpus.is_empty() && values.style != GresConfStyle::Explicit);
    let mut plan = FixPlan::default();
    if let Some(mode) = new_mode {
        plan.edits
            .push(ConfigEdit::AddGresLine(format!("AutoDetect={mode}")));
        if values.style == GresConfStyle::AutoDetect {
            return Ok(plan);
        }
    }
    if !has_files {
        return Err(NodeUpdateError::UnknownDeviceFiles);
    }
    let mut editor = list_devices(context, values);
    if context.gpus.is_empty() || has_conflicting_flags(context) {
        editor.set_vendor_flags();
    }
    Ok(plan.chain(editor.plan_line_edits()))
}

/// AutoDetect finds the GPUs that have no line, so lines are only corrected or removed.
fn update_detected_lines(
    context: &NodeContext,
    values: &HardwareValues,
    has_files: bool,
) -> FixPlan {
    let mut editor = GpuEditor::new(context);
    editor.gpus.retain_mut(|gpu| {
        if gpu.files.is_empty() || !has_files {
            let has_type = |device: &GpuValues| device.gres_type == gpu.gres_type;
            return gpu.gres_type.is_none() || values.gpus.iter().any(has_type);
        }
        // `AutoDetect=amd` lists the card node after the render node.
        let device = values.gpus.iter().find(|device| {
            let files = device.files.as_deref().unwrap_or_default();
            files == gpu.files || gpu.files.split(',').next() == Some(files)
        });
        if let Some(device) = device {
            gpu.gres_type.clone_from(&device.gres_type);
            if gpu.cores.is_some() {
                update_cores(gpu, device);
            }
        }
        device.is_some()
    });
    if has_conflicting_flags(context) {
        editor.set_vendor_flags();
    }
    editor.plan_line_edits()
}

fn uses_detector(context: &NodeContext, mode: AutodetectMode) -> bool {
    let mut lines = context.gres_lines.iter().rev();
    let pair = lines.find_map(|indexed| get_effective_autodetect(indexed.line));
    pair.is_some_and(|pair| pair.contains_item(mode.as_str()))
}

fn has_conflicting_flags(context: &NodeContext) -> bool {
    context.find_daemon_error(FLAGS_DIFFER).is_some()
}

/// Keeps the listed GPUs that exist, in their order, and appends the others to the last line.
fn list_devices<'a>(context: &'a NodeContext<'a>, values: &HardwareValues) -> GpuEditor<'a> {
    let mut missing_devices: Vec<&GpuValues> = values.gpus.iter().collect();
    let mut pairs = Vec::new();
    for gpu in &context.gpus {
        let is_listed = |device: &&GpuValues| {
            let files = device.files.as_deref().unwrap_or_default();
            files.split(',').sorted().eq(gpu.files.split(',').sorted())
        };
        if let Some(index) = missing_devices.iter().position(is_listed) {
            pairs.push((gpu.clone(), missing_devices.remove(index)));
        }
    }
    let is_same_list = missing_devices.is_empty() && pairs.len() == context.gpus.len();
    for device in missing_devices {
        let gpu = ConfiguredGpu {
            // The new line copies the flags and the chunks of that one.
            line_index: context.gpus.last().and_then(|gpu| gpu.line_index),
            files: device.files.clone().unwrap_or_default(),
            ..ConfiguredGpu::default()
        };
        pairs.push((gpu, device));
    }

    let mut gpus = Vec::new();
    for (mut gpu, device) in pairs {
        gpu.gres_type.clone_from(&device.gres_type);
        update_cores(&mut gpu, device);
        gpus.push(gpu);
    }
    let mut editor = GpuEditor::with_gpus(context, gpus);
    if needs_new_links(context, is_same_list) {
        editor.set_hardware_links();
    }
    editor
}

/// A list that names the same cores keeps its spelling.
fn update_cores(gpu: &mut ConfiguredGpu, device: &GpuValues) {
    if device.cores.is_some() && gpu.listed_cores() != device.cores.as_ref() {
        gpu.cores = device.cores.clone().map(CoreList::from);
    }
}

/// `is_same_list` is whether gres.conf lists exactly the node's devices already.
fn needs_new_links(context: &NodeContext, is_same_list: bool) -> bool {
    let has_links = context.gpus.iter().any(|gpu| gpu.links.is_some());
    let mut entries = context.gpu_lines.iter().map(|indexed| &indexed.line.entry);
    if entries.any(|entry| entry.get("ChunkSizes").is_some()) {
        return false;
    }
    let inventory = context.inventory.as_ref();
    let device_count = inventory.map_or(0, |inventory| inventory.devices.len());
    match inventory.and_then(|inventory| inventory.nvlinks.as_ref()) {
        None => has_links && !is_same_list,
        // Behind an NVSwitch, the full lane count to every GPU is equivalent to no links.
        Some(&NvLinkTopology::Switched(lane_count)) => {
            let has_full_links = context.gpus.iter().enumerate().all(|(index, gpu)| {
                gpu.links == Some(LinkList::from_lanes(device_count, index, |_| lane_count))
            });
            has_links && !(is_same_list && has_full_links)
        }
        // Links are needed only if some pairs of GPUs are closer than others.
        Some(NvLinkTopology::Direct(links)) => {
            let is_full_mesh = links.len() * 2 == device_count * device_count.saturating_sub(1);
            let is_uniform = links.iter().map(|&(_, _, lanes)| lanes).all_equal();
            has_links || !(links.is_empty() || (is_full_mesh && is_uniform))
        }
    }
}

/// Replaces the lines of each generated GRES whose count differs, and removes those of a shared
/// GRES that another one replaces.
fn plan_other_lines(context: &NodeContext, values: &HardwareValues) -> FixPlan {
    let mut plan = FixPlan::default();
    let listed_items = count_listed_gres(context.gres_lines.iter().map(|indexed| indexed.line));
    let count_items = |items: &[GresItem], name: &str| -> u64 {
        let matching_items = items.iter().filter(|item| item.name == name);
        matching_items.map(|item| item.count).sum()
    };
    let mut removed_names: Vec<&str> = Vec::new();
    for gres in &values.other_gres {
        if count_items(&listed_items, &gres.name) == count_items(&values.gres, &gres.name) {
            continue;
        }
        removed_names.push(&gres.name);
        if is_shared_gres(&gres.name) {
            let names = listed_items.iter().map(|item| item.name.as_str());
            removed_names.extend(names.filter(|name| is_shared_gres(name)));
        }
        let lines = gres.lines.iter().cloned();
        plan.edits.extend(lines.map(ConfigEdit::AddGresLine));
        if gres.has_device_files {
            plan.effects
                .push(FixEffect::DevicesConfined(gres.name.clone()));
        }
    }
    for indexed in &context.gres_lines {
        let name = indexed.line.name();
        if name.is_some_and(|pair| pair.contains_any_item(&removed_names)) {
            plan.edits.push(ConfigEdit::ReplaceGresLine {
                line_index: indexed.index,
                variants: Vec::new(),
            });
            plan.effects.push(FixEffect::LineRemoved);
        }
    }
    plan
}
