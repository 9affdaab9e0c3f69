use gresmap_slurm::registration::find_detected_name;

use super::fix_plans::{disable_autodetect, report_hardware_mismatch};
use crate::lint::context::NodeContext;
use crate::lint::expected::assign_configured_types;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// A type in `Gres=` is no part of any detected GPU's name.
    ///
    /// AutoDetect lower-cases the product name and puts `_` for its spaces, and a type must be a substring of that:
    /// `a100` matches `nvidia_a100-sxm4-80gb`, and `a100_80gb` does not. Job scripts name the type, so the fix keeps
    /// it and lists the GPUs. If their device files are unknown, it writes a type that matches.
    RULE = "type-not-detected", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let uses_autodetect = context.class.registration.autodetect_mode.is_some();
    let mut gpus = context.machine?.gpus.iter();
    if !uses_autodetect || gpus.any(|gpu| find_detected_name(gpu).is_none()) {
        return None;
    }
    let devices = &context.inventory.as_ref()?.devices;
    let mut detected_names: Vec<&str> = devices
        .iter()
        .map(|device| device.detected_name.as_deref())
        .collect::<Option<_>>()?;
    detected_names.dedup();

    let has_device = |gres_type: &str| {
        let lowercase_type = gres_type.to_ascii_lowercase();
        detected_names
            .iter()
            .any(|name| name.contains(&lowercase_type))
            || context
                .gpus
                .iter()
                .any(|gpu| gpu.has_type(gres_type) && !gpu.files.is_empty())
    };
    let mut configured_types = context.list_configured_types().into_iter();
    let (gres_type, _) = configured_types.find(|(gres_type, _)| !has_device(gres_type))?;
    let finding = RULE
        .create_finding(format!(
            "The type `{gres_type}` is no part of what AutoDetect finds, which is `{}`.",
            detected_names.join("`, `")
        ))
        .with_span(context.gres_span())
        .with_related_span(context.find_autodetect_span());
    if let Some(editor) = assign_configured_types(context) {
        return Some(Violation::new(
            finding,
            format!("Keep `{gres_type}`: turn AutoDetect off, and list the GPUs"),
            disable_autodetect(editor, context),
        ));
    }
    Some(report_hardware_mismatch(
        context,
        finding,
        "Write types that match",
    ))
}
