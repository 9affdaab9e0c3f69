//! The phrases beside a map's title.

use gresmap_analysis::{Analysis, NodeSummary};
use gresmap_base::format_count;
use gresmap_hardware::CpuShape;

use crate::map::registered_gpus::list_registered_gpus;

pub(super) fn list_summary_phrases(analysis: &Analysis, summary: &NodeSummary) -> Vec<String> {
    let machine = analysis.machine(summary);
    let slurm_shape = analysis
        .node_class(summary)
        .map(|class| class.registration.shape);
    let hardware_shape = summary
        .core_numbering
        .as_ref()
        .map(|numbering| numbering.shape);

    let mut phrases = Vec::new();
    if let Some(shape) = hardware_shape.or(slurm_shape) {
        phrases.push(format_shape(shape));
    }
    if let Some(slurm_shape) = slurm_shape
        && hardware_shape.is_some_and(|shape| shape != slurm_shape)
    {
        phrases.push(format!("Slurm sees {}", format_shape(slurm_shape)));
    }
    if machine.is_some_and(|machine| machine.plan.is_some()) {
        phrases.push("planned".to_owned());
    }
    match machine {
        None => phrases.push("as configured".to_owned()),
        Some(machine) if machine.has_failed_tool() => {
            phrases.push("GPUs may be missing".to_owned());
        }
        Some(machine) if machine.gpus.is_empty() => {
            phrases.push("no GPU in the pasted output".to_owned());
        }
        Some(machine) => {
            let gpus = list_registered_gpus(analysis.node_class(summary), Some(machine));
            let lacks_files = machine.gpus.iter().any(|gpu| gpu.device_file().is_none());
            if lacks_files && gpus.iter().any(|gpu| gpu.physical_index.is_none()) {
                phrases.push("jobs are not drawn on GPUs without a device file".to_owned());
            }
        }
    }
    phrases
}

fn format_shape(shape: CpuShape) -> String {
    format!(
        "{} × {} × {}",
        format_count(shape.socket_count, "socket"),
        format_count(shape.cores_per_socket, "core"),
        format_count(shape.threads_per_core, "thread")
    )
}
