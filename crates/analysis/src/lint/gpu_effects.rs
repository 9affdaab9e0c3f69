//! Compares a node's configured GPUs with those that a fix gives it, to find the fix's effects.

use gresmap_slurm::hostlist;
use gresmap_slurm::registration::rules::DEVICE_FILE_MISSING;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::configured_gpu::ConfiguredGpu;
use super::context::NodeContext;
use crate::fix::{ConfigEdit, FixEffect, FixPlan};

/// The plan of `edits`, which make gres.conf list `new_gpus`.
pub(super) fn build_line_plan(
    edits: Vec<ConfigEdit>,
    new_gpus: &[ConfiguredGpu],
    context: &NodeContext,
) -> FixPlan {
    let mut plan = FixPlan {
        effects: list_removals(&edits),
        edits,
        ..FixPlan::default()
    };
    if plan.edits.is_empty() {
        return plan;
    }
    let old_gpus = &context.gpus;
    let old_index_by_files = index_by_files(old_gpus);
    let has_several_types = context.list_configured_types().len() > 1;
    check_device_list(&mut plan, new_gpus, &old_index_by_files, context);
    for (index, gpu) in new_gpus.iter().enumerate() {
        let old_gpu = match old_index_by_files.get(gpu.files.as_str()) {
            Some(&old_index) => Some(&old_gpus[old_index]),
            // The GPU's file was corrected or added.
            None if old_gpus.len() == new_gpus.len() => Some(&old_gpus[index]),
            None => None,
        };
        if let Some(old_gpu) = old_gpu {
            check_cores(&mut plan, old_gpu, gpu, context);
            check_links(&mut plan, old_gpu, gpu, context);
            // Among several types, only the hardware can say which one a GPU has.
            plan.uses_hardware |= has_several_types && old_gpu.gres_type != gpu.gres_type;
        }
        plan.effects.extend(check_type(old_gpu, gpu, context));
    }
    plan
}

/// The lines and keys that `edits` remove.
pub(super) fn list_removals(edits: &[ConfigEdit]) -> Vec<FixEffect> {
    let mut effects = Vec::new();
    for edit in edits {
        let ConfigEdit::ReplaceGresLine { variants, .. } = edit else {
            continue;
        };
        if variants.is_empty() {
            effects.push(FixEffect::LineRemoved);
        }
        for assignment in variants.iter().flatten() {
            if assignment.value.is_none() {
                effects.push(FixEffect::KeyRemoved(assignment.key));
            }
        }
    }
    effects
}

/// The index of the first GPU with each list of files, other than the empty one.
fn index_by_files(gpus: &[ConfiguredGpu]) -> FxHashMap<&str, usize> {
    let mut index_by_files = FxHashMap::default();
    for (index, gpu) in gpus.iter().enumerate() {
        if !gpu.files.is_empty() {
            index_by_files.entry(gpu.files.as_str()).or_insert(index);
        }
    }
    index_by_files
}

/// Finds the devices that are added, removed, replaced or reordered.
fn check_device_list(
    plan: &mut FixPlan,
    new_gpus: &[ConfiguredGpu],
    old_index_by_files: &FxHashMap<&str, usize>,
    context: &NodeContext,
) {
    let new_index_by_files = index_by_files(new_gpus);
    let removed_files: Vec<&str> = context
        .gpus
        .iter()
        .map(|gpu| gpu.files.as_str())
        .filter(|files| !files.is_empty() && !new_index_by_files.contains_key(files))
        .unique()
        .collect();
    if new_index_by_files.len() < old_index_by_files.len() {
        let files = hostlist::compress(&removed_files);
        plan.effects.push(FixEffect::DevicesRemoved(files));
    } else if new_gpus.len() < context.gpus.len() {
        plan.effects.push(FixEffect::EntriesRemoved);
    } else if !removed_files.is_empty() && context.find_daemon_error(DEVICE_FILE_MISSING).is_none()
    {
        plan.effects.push(FixEffect::FilesReplaced);
    }

    let mut kept_indexes = Vec::new();
    for gpu in new_gpus.iter().filter(|gpu| !gpu.files.is_empty()) {
        match old_index_by_files.get(gpu.files.as_str()) {
            Some(&old_index) => kept_indexes.push(old_index),
            None if context.find_device(gpu).is_some() => plan.uses_hardware = true,
            None => plan.effects.push(FixEffect::FilesGuessed),
        }
    }
    if !kept_indexes.is_sorted() {
        plan.uses_hardware = true;
        plan.effects.push(FixEffect::GpusReordered);
    }
}

/// A type may be added or change its letter case. `old_gpu` is `None` for a GPU that is added.
fn check_type(
    old_gpu: Option<&ConfiguredGpu>,
    gpu: &ConfiguredGpu,
    context: &NodeContext,
) -> Option<FixEffect> {
    let old_gpu = match old_gpu {
        Some(old_gpu) => old_gpu,
        None => context
            .gpus
            .iter()
            .find(|old| old.line_index == gpu.line_index)?,
    };
    let old_type = old_gpu.gres_type.as_ref()?;
    let new_type = gpu.gres_type.as_ref()?;
    if old_type.eq_ignore_ascii_case(new_type) {
        return None;
    }
    Some(FixEffect::LineTypeChanged(old_type.clone()))
}

/// Widening the cores to their sockets needs no hardware.
fn check_cores(
    plan: &mut FixPlan,
    old_gpu: &ConfiguredGpu,
    gpu: &ConfiguredGpu,
    context: &NodeContext,
) {
    let Some(cores) = gpu.listed_cores() else {
        return;
    };
    if old_gpu
        .listed_cores()
        .is_some_and(|old| old.is_subset(cores))
    {
        return;
    }
    if context.find_local_cores(gpu).is_some() {
        plan.uses_hardware = true;
    } else {
        plan.effects.push(FixEffect::ValueGuessed("Cores"));
    }
}

/// Dropping empty columns needs no hardware.
fn check_links(
    plan: &mut FixPlan,
    old_gpu: &ConfiguredGpu,
    gpu: &ConfiguredGpu,
    context: &NodeContext,
) {
    let Some(links) = &gpu.links else {
        return;
    };
    if let Some(old_links) = &old_gpu.links
        && (old_links == links || old_links.without_empty_columns() == *links)
    {
        return;
    }
    let inventory = context.inventory.as_ref();
    if inventory.is_some_and(|inventory| inventory.nvlinks.is_some())
        && context.find_device(gpu).is_some()
    {
        plan.uses_hardware = true;
    } else {
        plan.effects.push(FixEffect::ValueGuessed("Links"));
    }
}
