use super::fix_plans::report_hardware_mismatch;
use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// A MIG slice's files stand in `File=`, where each counts as a GPU.
    ///
    /// A slice is three files together: its GPU's, and two under /dev/nvidia-caps. They belong in `MultipleFiles=`, one
    /// line a slice. With the hardware pasted, the fix writes those lines.
    RULE = "mig-files-as-devices", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let mut gpus = context.gpus.iter();
    let gpu =
        gpus.find(|gpu| gpu.files.starts_with("/dev/nvidia-caps/") && !gpu.has_multiple_files())?;
    let message = format!(
        "Slurm counts `{}` as a GPU of its own, though it is only part of a MIG slice.",
        gpu.files
    );
    let finding = RULE
        .create_finding(message)
        .with_span(context.find_key_span(gpu, &["File"]));
    if context.inventory.is_none() {
        return Some(Violation::without_plan(finding));
    }
    Some(report_hardware_mismatch(
        context,
        finding,
        "List each slice with its three files",
    ))
}
