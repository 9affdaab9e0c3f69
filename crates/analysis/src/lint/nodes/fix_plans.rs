//! The configuration edits that several node rules share.

use gresmap_base::{ConfigFinding, IdSet};
use gresmap_hardware::CpuShape;
use gresmap_slurm::config::CoreList;
use gresmap_slurm::registration::SocketUnit;
use gresmap_slurm::{CoreAffinityRule, CoreIndex};
use itertools::Itertools;

use crate::fix::{Assignment, ConfigEdit, FixEffect, FixPlan};
use crate::generate::devices::{DeviceInventory, expand_to_sockets};
use crate::lint::configured_gpu::{ConfiguredGpu, IndexedLine};
use crate::lint::context::NodeContext;
use crate::lint::expected::plan_expected_gpus;
use crate::lint::gpu_editor::GpuEditor;
use crate::lint::violation::Violation;

/// A violation whose fix makes both files describe the node's GPUs.
pub(super) fn report_hardware_mismatch(
    context: &NodeContext,
    finding: ConfigFinding,
    fix_title: &str,
) -> Violation {
    Violation::new(finding, fix_title, plan_expected_gpus(context))
}

/// Turns AutoDetect off for the nodes, and makes gres.conf list the GPUs of `editor`, with the flags
/// that AutoDetect implied.
pub(in crate::lint) fn disable_autodetect(mut editor: GpuEditor, context: &NodeContext) -> FixPlan {
    editor.set_vendor_flags();
    let mut plan = editor.plan_line_edits();
    plan.effects.insert(0, FixEffect::AutodetectDisabled);
    set_autodetect(&mut plan, "off", context);
    plan
}

/// Adds the edit to `plan` that gives the nodes `value` as their `AutoDetect=`.
pub(in crate::lint) fn set_autodetect(plan: &mut FixPlan, value: &str, context: &NodeContext) {
    let mut has_node_setting = false;
    for &IndexedLine { index, line } in &context.gres_lines {
        if line.entry.first_pair().has_key("NodeName") && line.entry.get("AutoDetect").is_some() {
            plan.add_line_assignment(index, Assignment::set("AutoDetect", value));
            has_node_setting = true;
        }
    }
    if !has_node_setting {
        let edit = ConfigEdit::AddGresLine(format!("AutoDetect={value}"));
        plan.edits.insert(0, edit);
    }
}

/// Turns AutoDetect off, and lists each GPU that it found, with whole sockets.
pub(super) fn list_detected_gpus(context: &NodeContext, inventory: &DeviceInventory) -> FixPlan {
    let mut editor = GpuEditor::new(context);
    editor.gpus.retain(|gpu| !gpu.files.is_empty());
    let records = context.class.registration.gres_records.iter();
    for record in records.filter(|record| record.name == "gpu") {
        let files = &record.files[0];
        let device = inventory.find_device(files);
        let cores = device
            .and_then(|device| device.cores.clone())
            .map(CoreList::from);
        match editor.gpus.iter_mut().find(|gpu| gpu.files == *files) {
            Some(gpu) => gpu.cores = cores,
            None => editor.gpus.push(ConfiguredGpu {
                line_index: None,
                files: files.clone(),
                gres_type: record.gres_type.clone(),
                cores,
                links: record.links.clone(),
            }),
        }
    }
    editor.update_links();
    disable_autodetect(editor, context)
}

/// Replaces each `Cores=` that does not fit its GPU. If the GPU's sockets are unknown, it widens the
/// listed cores as far as the release requires.
pub(super) fn correct_cores(context: &NodeContext) -> FixPlan {
    let core_count = context.class.registration.shape.core_count();
    let accepts_any_cores =
        context.cluster.release.features().core_affinity_rule == CoreAffinityRule::AnyCores;
    let mut editor = GpuEditor::new(context);
    let mut has_widened = false;
    for gpu in &mut editor.gpus {
        let Some(core_list) = &gpu.cores else {
            continue;
        };
        let valid_cores = core_list.resolve(core_count);
        let cores = match context.select_cores(gpu) {
            Some(cores) => Some(cores.clone()),
            None if accepts_any_cores && valid_cores.is_some() => continue,
            None => expand_listed_cores(gpu, context),
        };
        if cores.as_ref() != gpu.listed_cores() {
            has_widened |= valid_cores
                .zip(cores.as_ref())
                .is_some_and(|(old, new)| old.is_subset(new));
            gpu.cores = cores.map(CoreList::from);
        }
    }
    let mut plan = editor.plan_line_edits();
    // Lists of equal length may be NUMA nodes or L3 caches, which earlier releases accept.
    let listed_cores = context.gpus.iter().filter_map(ConfiguredGpu::listed_cores);
    plan.is_release_specific = has_widened && listed_cores.map(IdSet::len).all_equal();
    plan
}

/// A listed id past the core count is taken to be another thread of a core.
fn expand_listed_cores(gpu: &ConfiguredGpu, context: &NodeContext) -> Option<IdSet<CoreIndex>> {
    let shape = context.class.registration.shape;
    let cores = gpu
        .listed_cores()?
        .iter()
        .map(|core| core.0 % shape.core_count());
    let socket_cores = expand_to_sockets(cores, shape, context.cluster.release);
    if socket_cores.is_empty() {
        return None;
    }
    Some(socket_cores)
}

/// Adds `Cores=` to each GPU that lacks it and whose sockets are known.
pub(super) fn add_missing_cores(context: &NodeContext) -> FixPlan {
    let mut editor = GpuEditor::new(context);
    for gpu in editor.gpus.iter_mut().filter(|gpu| gpu.cores.is_none()) {
        gpu.cores = context.select_cores(gpu).cloned().map(CoreList::from);
    }
    editor.plan_line_edits()
}

/// Makes slurmd count `unit` as a socket.
pub(super) fn select_socket_unit(context: &NodeContext, unit: SocketUnit) -> FixPlan {
    let edit = ConfigEdit::UpdateSetting {
        key: "SlurmdParameters",
        value: unit.format_slurmd_parameters(&context.cluster.slurm_conf),
    };
    FixPlan::with_effect([edit], FixEffect::SocketUnitChanged).mark_hardware_use()
}

/// Changes the counts on the node line that differ from `shape`.
pub(in crate::lint) fn set_node_shape(context: &NodeContext, shape: CpuShape) -> FixPlan {
    let definition = context.definition;
    let has_key = |key: &str| definition.entry.get(key).is_some();
    let mut assignments = Vec::new();
    // `CPUs=` may count either the cores or the threads.
    if ![shape.core_count(), shape.cpu_count()].contains(&definition.cpu_count) {
        for key in ["CPUs", "Procs"].into_iter().filter(|key| has_key(key)) {
            assignments.push(Assignment::set(key, shape.cpu_count()));
        }
    }
    if definition.shape.socket_count != shape.socket_count {
        if has_key("Boards") {
            assignments.push(Assignment::set("Boards", 1));
        }
        let key = if has_key("SocketsPerBoard") {
            "SocketsPerBoard"
        } else {
            "Sockets"
        };
        assignments.push(Assignment::set(key, shape.socket_count));
    }
    if definition.shape.cores_per_socket != shape.cores_per_socket {
        assignments.push(Assignment::set("CoresPerSocket", shape.cores_per_socket));
    }
    if definition.shape.threads_per_core != shape.threads_per_core {
        assignments.push(Assignment::set("ThreadsPerCore", shape.threads_per_core));
    }
    let effect = FixEffect::ShapeChanged {
        old_shape: definition.shape,
        new_shape: shape,
    };
    FixPlan::with_effect([ConfigEdit::UpdateNodeLine(assignments)], effect).mark_hardware_use()
}
