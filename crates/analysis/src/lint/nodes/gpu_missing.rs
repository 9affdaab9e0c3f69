use gresmap_slurm::registration::rules::TYPED_AND_UNTYPED;

use super::fix_plans::report_hardware_mismatch;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// The machine has fewer GPUs than `Gres=` counts.
    ///
    /// A GPU has failed, MIG slices were made anew, or the count is wrong. Look for `Xid` in `dmesg` first. The fix
    /// configures the GPUs that are there, so that the node can run until it is repaired. A changed count ends the
    /// jobs that hold the node's GPUs when slurmctld restarts. There is no fix if the output may hide GPUs, or comes from
    /// only some of the nodes.
    RULE = "gpu-missing", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let device_count = context.inventory.as_ref()?.devices.len() as u64;
    let configured_count = context.configured_gpu_count();
    if device_count >= configured_count || context.find_daemon_error(TYPED_AND_UNTYPED).is_some() {
        return None;
    }
    let devices = context.format_device_count(device_count);
    let message = format!("`Gres=` counts {configured_count}, but the machine has {devices}.");
    let finding = RULE.create_finding(message).with_span(context.gres_span());
    Some(report_hardware_mismatch(
        context,
        finding,
        "Configure the GPUs that are there",
    ))
}
