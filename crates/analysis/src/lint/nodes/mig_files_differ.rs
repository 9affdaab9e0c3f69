use itertools::Itertools;

use crate::lint::context::NodeContext;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// `MultipleFiles=` does not list the files of any MIG slice of the node.
    ///
    /// A slice is its GPU's file and the capability files of its GPU instance and compute instance. Their numbers
    /// change when the slices are created again. With other files, a job with constrained devices cannot open its
    /// slice. `gresmap generate` writes the lines from the hardware output.
    RULE = "mig-files-differ", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    let machine = context.inventory.as_ref().and(context.machine)?;
    let mut slice_files = Vec::new();
    for gpu in &machine.gpus {
        for device in &gpu.mig_devices {
            slice_files.push(machine.mig_device_files(gpu, device)?);
        }
    }
    if slice_files.is_empty() {
        return None;
    }
    let is_slice = |list: &str| {
        let is_listed = |path: &String| list.split(',').contains(&path.as_str());
        slice_files.iter().any(|files| files.iter().all(is_listed))
    };
    let mut gpus = context.gpus.iter();
    let gpu = gpus.find(|gpu| {
        gpu.has_multiple_files() && gpu.files.contains("/dev/nvidia-caps/") && !is_slice(&gpu.files)
    })?;
    let finding = RULE
        .create_finding(format!(
            "No MIG slice of this node has the files `{}`.",
            gpu.files
        ))
        .with_span(context.find_key_span(gpu, &["MultipleFiles"]));
    Some(Violation::without_plan(finding))
}
