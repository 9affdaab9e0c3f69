use gresmap_hardware::NvLinkTopology;
use gresmap_slurm::config::LinkList;

use crate::lint::context::NodeContext;
use crate::lint::gpu_editor::GpuEditor;
use crate::lint::violation::Violation;

gresmap_base::rules! {
    /// `Links=` is a sound matrix, but not this machine's.
    ///
    /// Slurm then pairs GPUs that have no link, or avoids those that do. If the hardware shows fewer links than the file,
    /// a link may have failed: `nvidia-smi nvlink -s` shows each one. The fix writes the hardware's links.
    RULE = "links-differ", Warning;
}

pub(super) fn check(context: &NodeContext) -> Option<Violation> {
    if !context.is_explicit() {
        return None;
    }
    let nvlinks = context.inventory.as_ref()?.nvlinks.as_ref()?;
    let mut editor = GpuEditor::new(context);
    editor.update_links();
    for (slurm_index, index) in editor.compute_slurm_order().into_iter().enumerate() {
        let gpu = &context.gpus[index];
        let (Some(configured), Some(expected)) = (&gpu.links, &editor.gpus[index].links) else {
            continue;
        };
        if configured == expected {
            continue;
        }
        // Behind an NVSwitch, the full lane count to every GPU is equivalent to no links.
        if let NvLinkTopology::Switched(lane_count) = *nvlinks
            && *configured == LinkList::from_lanes(context.gpus.len(), slurm_index, |_| lane_count)
        {
            continue;
        }
        let message = format!(
            "`Links={configured}` does not match the hardware. \
             In Slurm's order, {} has `Links={expected}`.",
            gpu.files
        );
        let finding = RULE
            .create_finding(message)
            .with_span(context.find_key_span(gpu, &["Links", "Link"]));
        return Some(Violation::new(
            finding,
            "Write the hardware's links",
            editor.plan_line_edits(),
        ));
    }
    None
}
