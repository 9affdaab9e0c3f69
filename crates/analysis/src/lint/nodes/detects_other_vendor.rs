use gresmap_base::{Edit, Fix};
use gresmap_hardware::Vendor;
use gresmap_slurm::AutodetectMode::{Amd, Nvidia, Nvml, OneApi, Rsmi};
use gresmap_slurm::registration::rules::COUNT_TOO_LOW;

use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// `AutoDetect=` looks for another vendor's GPUs than the machine has.
    ///
    /// `nvml` finds only NVIDIA's, `rsmi` only AMD's and `oneapi` only Intel's, so the node drains with `0 < N`. In a mixed cluster, give the
    /// other nodes a line such as `NodeName=amd[1-4] AutoDetect=rsmi`. If all nodes are alike, the fix changes the value.
    RULE = "detects-other-vendor", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let registration = &context.class.registration;
    let mode = registration.autodetect_mode?;
    if context.find_daemon_error(COUNT_TOO_LOW).is_none() || !registration.gpus().is_empty() {
        return None;
    }
    let expected_mode = match (context.machine?.gpus.first()?.vendor, mode) {
        (Vendor::Amd, Nvml | Nvidia | OneApi) => Rsmi,
        (Vendor::Nvidia, Rsmi | Amd | OneApi) => Nvml,
        (Vendor::Intel, Nvml | Nvidia | Rsmi | Amd) => OneApi,
        _ => return None,
    };
    if !context
        .cluster
        .release
        .features()
        .autodetect_modes
        .contains(&expected_mode)
    {
        return None;
    }
    let span = context.find_autodetect_span()?;
    let expected_pair = format!("AutoDetect={expected_mode}");
    let message = format!("`{mode}` finds none of these GPUs, which need `{expected_pair}`.");
    let mut finding = RULE.create_finding(message).with_span(span);
    if context.cluster.classes.len() == 1 {
        finding.fix = Some(Fix::new_unsafe(
            format!("Write `{expected_pair}`"),
            [Edit::new(span, expected_pair)],
            "slurmd loads another vendor's plugin on every node that the line applies to.",
        ));
    }
    Some(Violation::without_plan(finding))
}
