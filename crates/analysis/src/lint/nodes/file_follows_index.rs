use std::collections::BTreeMap;

use gresmap_base::Severity;
use gresmap_slurm::config::CoreList;
use gresmap_slurm::registration::rules::{CORES_NOT_A_SOCKET, CORES_OUT_OF_RANGE};

use super::links_misplaced;
use crate::generate::devices::InventoryDevice;
use crate::lint::context::NodeContext;
use crate::lint::gpu_editor::GpuEditor;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// `File=` follows nvidia-smi's index on a machine whose minor numbers differ from it.
    ///
    /// /dev/nvidiaN is numbered by the driver, and nvidia-smi and CUDA go by PCI order. Slurm numbers GPUs in the order
    /// of their lines. If the two differ, `Cores=` and `Links=` describe another GPU, monitoring reads the wrong card,
    /// and without `ConstrainDevices` jobs run on a GPU that is not theirs. The fix lists the files in PCI order.
    RULE = "file-follows-index", Warning;
}

/// In PCI order, the configured GPU at `index` would have the device of the one at `source_index`.
struct Move {
    index: usize,
    source_index: usize,
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let machine = context.machine?;
    if !context.is_explicit() || machine.has_mig() || has_rejected_cores(context) {
        return None;
    }
    let devices: Vec<&InventoryDevice> = context
        .gpus
        .iter()
        .map(|gpu| context.find_device(gpu))
        .collect::<Option<_>>()?;
    let moves = list_moves(context, &devices);
    let first_index = moves.first()?.index;
    let first_gpu = &context.gpus[first_index];

    let mut editor = GpuEditor::new(context);
    let slurm_index = editor
        .compute_slurm_order()
        .iter()
        .position(|&index| index == first_index)?;
    let (severity, effect) = describe_effect(context);
    let mut message = format!(
        "Slurm's GPU {slurm_index} is {}, which is {}'s GPU {}. {effect}",
        first_gpu.files,
        machine.vendor().smi_tool_name(),
        devices[first_index].smi_index
    );
    if let Some(link_violation) = links_misplaced::check(context) {
        message += &format!(" {}", link_violation.finding.message);
    }
    let finding = RULE
        .create_finding(message)
        .with_severity(severity)
        .with_span(context.find_key_span(first_gpu, &["File"]));

    for Move {
        index,
        source_index,
    } in moves
    {
        let gpu = &mut editor.gpus[index];
        gpu.files.clone_from(&context.gpus[source_index].files);
        if gpu.cores.is_some()
            && let Some(cores) = &devices[source_index].cores
        {
            gpu.cores = Some(CoreList::from(cores.clone()));
        }
    }
    editor.update_links();
    Some(Violation::new(
        finding,
        "List the files in PCI order",
        editor.plan_line_edits(),
    ))
}

/// The order of the files cannot make Slurm reject `Cores=`, so such an error has another cause.
fn has_rejected_cores(context: &NodeContext) -> bool {
    [CORES_NOT_A_SOCKET, CORES_OUT_OF_RANGE]
        .into_iter()
        .filter_map(|rule| context.find_daemon_error(rule))
        .any(|finding| finding.severity == Severity::Error)
}

/// Slurm numbers GPUs type by type, so only the order within each type can be changed.
fn list_moves(context: &NodeContext, devices: &[&InventoryDevice]) -> Vec<Move> {
    let mut indexes_by_type: BTreeMap<Option<&str>, Vec<usize>> = BTreeMap::new();
    for (index, gpu) in context.gpus.iter().enumerate() {
        indexes_by_type
            .entry(gpu.gres_type.as_deref())
            .or_default()
            .push(index);
    }
    let mut moves = Vec::new();
    for indexes in indexes_by_type.into_values() {
        let mut pci_order = indexes.clone();
        pci_order.sort_by_key(|&index| devices[index].smi_index);
        for (index, source_index) in indexes.into_iter().zip(pci_order) {
            if index != source_index {
                moves.push(Move {
                    index,
                    source_index,
                });
            }
        }
    }
    moves
}

fn describe_effect(context: &NodeContext) -> (Severity, &'static str) {
    if context
        .gpus
        .iter()
        .any(|gpu| context.has_only_remote_cores(gpu))
    {
        let effect =
            "`Cores=` describes other GPUs than the files do, so jobs run far from theirs.";
        (Severity::Warning, effect)
    } else if context.cluster.slurm_conf.policy.constrains_devices == Some(true) {
        let effect = "Jobs get the right devices, \
                      but monitoring that goes by Slurm's index reads the wrong card.";
        (Severity::Advice, effect)
    } else {
        let effect = "Unless `ConstrainDevices=yes`, a job is told Slurm's index \
                      and so runs on another GPU than it holds.";
        (Severity::Warning, effect)
    }
}
