use gresmap_base::{Severity, format_count};
use gresmap_hardware::mig::ProfileName;
use gresmap_slurm::registration::GresDevice;

use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;
use crate::model::devices::find_physical_gpu;

gresmap_base::rules! {
    /// Shards or MPS shares are on MIG slices.
    ///
    /// A count without `File=` is spread evenly over all of a node's devices, whatever their size. A shard of a small
    /// slice then counts the same as one of a whole GPU, and the jobs on a slice are no longer isolated. To keep
    /// shards on whole GPUs, write one line with `File=` and `Count=` for each of those.
    SHARES_ON_SLICES = "shares-on-slices", Warning;

    /// A node has both MIG slices and whole GPUs, so a request without a type can take a whole GPU.
    ///
    /// To Slurm, each is one `gpu`. Require a type in a job-submit plugin, or keep slices and whole GPUs on separate
    /// nodes. Slurm runs such a node as configured, so this is advice. It is a warning for a
    /// node with a MIG plan, unless slurm.conf has `JobSubmitPlugins`.
    UNTYPED_TAKES_WHOLE_GPU = "untyped-takes-whole-gpu", Advice;
}

/// Whether `device` is a MIG slice, or `None` if the input does not say.
fn is_slice(device: &GresDevice, context: &NodeContext) -> Option<bool> {
    if let Some(machine) = context.machine
        && let Some((_, gpu)) = find_physical_gpu(machine, context.class, device)
        && machine.has_mig()
    {
        return Some(!gpu.mig_devices.is_empty());
    }
    let has_profile = device.gres_type.as_deref().map(ProfileName::find_in);
    if device.file.contains("/dev/nvidia-caps/") {
        return Some(true);
    }
    has_profile.map(|profile| profile.is_some())
}

pub(super) fn check_shares(context: &NodeContext) -> Option<Violation> {
    let registration = &context.class.registration;
    let gres = registration.gres.iter().find(|gres| gres.is_shared)?;
    let mut slice_count = 0;
    let mut share_count = 0;
    let mut has_whole_gpu = false;
    for (gpu, share) in registration.gpus().iter().zip(&gres.devices) {
        if is_slice(gpu, context) != Some(true) {
            has_whole_gpu = true;
        } else if share.capacity > 0 && share.file == gpu.file {
            slice_count += 1;
            share_count += share.capacity;
        }
    }
    if slice_count == 0 {
        return None;
    }
    let mut message = format!(
        "slurmd puts {share_count} of the {} `{}` on {}.",
        gres.total_count,
        gres.name,
        format_count(slice_count, "MIG slice")
    );
    if has_whole_gpu && !context.analysis.has_gres_conf {
        message += " That assumes a gres.conf whose lines for them have no `File=`.";
    }
    let finding = SHARES_ON_SLICES.create_finding(message);
    Some(Violation::without_plan(
        finding.with_span(context.gres_span()),
    ))
}

pub(super) fn check_untyped_request(context: &NodeContext) -> Option<Violation> {
    let is_planned = context
        .machine
        .is_some_and(|machine| machine.has_planned_modes());
    if context.has_assumed_node_line() && !is_planned {
        return None;
    }
    let gpus = context.class.registration.gpus();
    let count_devices = |expected| {
        let kinds = gpus.iter().map(|gpu| is_slice(gpu, context));
        kinds.filter(|&kind| kind == Some(expected)).count()
    };
    let slice_count = count_devices(true);
    let whole_count = count_devices(false);
    if slice_count == 0 || whole_count == 0 {
        return None;
    }
    let mut finding = UNTYPED_TAKES_WHOLE_GPU.create_finding(format!(
        "A plain `--gres=gpu:1` can take a whole card: the node has {} beside {}.",
        format_count(whole_count, "whole GPU"),
        format_count(slice_count, "MIG slice")
    ));
    let slurm_conf = &context.cluster.slurm_conf;
    if is_planned && slurm_conf.setting("JobSubmitPlugins").is_none() {
        finding.severity = Severity::Warning;
    }
    Some(Violation::without_plan(
        finding.with_span(context.gres_span()),
    ))
}
