use super::fix_plans::report_hardware_mismatch;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// A GPU's line has no `File=`, and AutoDetect is off.
    ///
    /// slurmd never reports a GPU without a device file, whatever `Count=` says. The node drains with `0 < N`, or
    /// slurmd exits if it has shards to put on those GPUs. The fix adds the files.
    RULE = "gpu-without-file", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    if !context.is_explicit() || context.configured_gpu_count() == 0 {
        return None;
    }
    let gpu = context.gpus.iter().find(|gpu| gpu.files.is_empty())?;
    let finding = RULE
        .create_finding("This line has no `File=`, and slurmd drops every GPU that has none.")
        .with_span(context.find_key_span(gpu, &["Count", "Name"]))
        .with_related_span(context.gres_span());
    let fix_title = match context.inventory {
        Some(_) => "Add the device files",
        None => "Add the usual device files",
    };
    Some(report_hardware_mismatch(context, finding, fix_title))
}
