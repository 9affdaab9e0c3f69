use super::fix_plans::report_hardware_mismatch;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// `Gres=` has a type that gres.conf's lines do not.
    ///
    /// Without AutoDetect the two are compared whole, and slurmctld minds their letter case. A line with another type,
    /// or none, does not count, and the node drains. The fix keeps slurm.conf's type, which job scripts name, unless
    /// the hardware speaks for the other.
    RULE = "types-differ", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    if !context.is_explicit() {
        return None;
    }
    let configured_types = context.list_configured_types();
    let (missing_type, _) = configured_types
        .iter()
        .find(|(gres_type, _)| !context.gpus.iter().any(|gpu| gpu.has_type(gres_type)))?;
    let uncounted_gpu = context.gpus.iter().find(|gpu| {
        !configured_types
            .iter()
            .any(|(gres_type, _)| gpu.has_type(gres_type))
    })?;
    let actual_type = match &uncounted_gpu.gres_type {
        Some(gres_type) => format!("`Type={gres_type}`"),
        None => "no `Type=`".to_owned(),
    };
    let finding = RULE
        .create_finding(format!(
            "`Gres=` has the type `{missing_type}`, but gres.conf has {actual_type}."
        ))
        .with_span(context.gres_span())
        .with_related_span(context.find_key_span(uncounted_gpu, &["Type", "Name"]));
    Some(report_hardware_mismatch(
        context,
        finding,
        "Give both files the same types",
    ))
}
