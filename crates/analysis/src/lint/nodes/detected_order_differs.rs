use gresmap_base::Severity;
use gresmap_slurm::AutodetectMode;

use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// `AutoDetect=nvidia` numbers the GPUs by device file, and their minor numbers are not in PCI order.
    ///
    /// Without `ConstrainDevices=yes`, `CUDA_VISIBLE_DEVICES` holds Slurm's indexes, which CUDA reads in PCI order. A
    /// job then runs on other GPUs than it was allocated. Constrain devices, or use `AutoDetect=nvml`. If the input
    /// does not show whether devices are constrained, it is advice.
    RULE = "detected-order-differs", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let constrains_devices = context.cluster.slurm_conf.policy.constrains_devices;
    let mode = context.class.registration.autodetect_mode?;
    if mode != AutodetectMode::Nvidia || constrains_devices == Some(true) {
        return None;
    }
    let gpus = context.machine?.gpus.iter();
    let minors: Vec<_> = gpus.map(|gpu| gpu.minor).collect::<Option<_>>()?;
    if minors.is_sorted() {
        return None;
    }
    let mut finding = RULE
        .create_finding(
            "`AutoDetect=nvidia` orders the GPUs by minor number, which is not their PCI order \
             here. Without `ConstrainDevices=yes`, `CUDA_VISIBLE_DEVICES` selects other GPUs than \
             the allocated ones.",
        )
        .with_span(context.find_autodetect_span());
    if constrains_devices.is_none() {
        finding.severity = Severity::Advice;
    }
    Some(Violation::without_plan(finding))
}
