use gresmap_slurm::AutodetectMode;

use super::fix_plans::report_hardware_mismatch;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// The machine has GPUs or MIG slices that `Gres=` does not count.
    ///
    /// `Gres=` is the ceiling, with AutoDetect too, so no job can get the others. Under AutoDetect the node even
    /// drains, because each GPU's links then name more GPUs than there are. The fix counts and lists them all. If some
    /// are kept from Slurm on purpose, turn AutoDetect off and allow this rule. There is no fix under `AutoDetect=nvidia`
    /// with MIG slices, or `amd` with compute partitions, since those detectors find only whole GPUs.
    RULE = "gpus-not-declared", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    if context.machine.is_none() {
        return check_unused_autodetect(context);
    }
    let device_count = context.inventory.as_ref()?.devices.len() as u64;
    let configured_count = context.configured_gpu_count();
    if device_count <= configured_count {
        return None;
    }
    if let Some(violation) = check_undetected_devices(context) {
        return Some(violation);
    }
    let message = format!(
        "The machine has {}, but `Gres=` counts {configured_count}, so no job can get the rest.",
        context.format_device_count(device_count)
    );
    let finding = RULE.create_finding(message).with_span(context.gres_span());
    Some(report_hardware_mismatch(
        context,
        finding,
        "Declare them all",
    ))
}

/// Counting the devices that the detector cannot see would drain the node, so there is no fix.
fn check_undetected_devices(context: &NodeContext) -> Option<Violation> {
    let machine = context.machine?;
    let message = match context.class.registration.autodetect_mode? {
        AutodetectMode::Nvidia if machine.has_mig() => {
            "`AutoDetect=nvidia` finds only whole GPUs, so no job can ask for a MIG slice. \
             Use `AutoDetect=nvml`, and count the slices in `Gres=`."
        }
        AutodetectMode::Amd if machine.list_whole_gpus().len() < machine.gpus.len() => {
            "`AutoDetect=amd` finds only whole GPUs, so no job can ask for a compute partition. \
             Use `AutoDetect=rsmi`, and count the partitions in `Gres=`."
        }
        _ => return None,
    };
    let finding = RULE
        .create_finding(message)
        .with_span(context.find_autodetect_span());
    Some(Violation::without_plan(finding))
}

/// Without the hardware, AutoDetect in a cluster that declares no GPU is the only evidence.
fn check_unused_autodetect(context: &NodeContext) -> Option<Violation> {
    let mut definitions = context.cluster.slurm_conf.node_definitions.iter();
    if context.class.registration.autodetect_mode.is_none()
        || context.configured_gpu_count() > 0
        || definitions.any(|definition| definition.gres_count("gpu") > 0)
    {
        return None;
    }
    let message = "AutoDetect is on, but no node has GPUs in its `Gres=`, \
                   so slurmd ignores all that it finds. Add `Gres=gpu:N` to the node line.";
    let finding = RULE
        .create_finding(message)
        .with_span(context.gres_span())
        .with_related_span(context.find_autodetect_span())
        .with_slurm_message("The following autodetected GPUs are being ignored:")
        .with_follow_up_command("nvidia-smi -L");
    Some(Violation::without_plan(finding))
}
