//! Formats the events of a timeline.

use gresmap_base::format_count;
use gresmap_simulation::timeline::{CommandEffect, Event};
use gresmap_slurm::Cluster;

use super::job_state::format_headline;

/// Formats the result of a job request or a timeline command as one line.
pub fn format_event(event: &Event, cluster: &Cluster) -> String {
    match event {
        Event::Submitted(outcome) => format_headline(outcome, cluster),
        Event::Applied(effect) => format_effect(effect),
        Event::InvalidCommand(error) => error.to_string(),
    }
}

fn format_effect(effect: &CommandEffect) -> String {
    match *effect {
        CommandEffect::JobCancelled { job_id } => format!("Ends job {job_id}"),
        CommandEffect::ResourcesAllocated {
            gpu_count,
            core_count,
        } => {
            format!(
                "Holds {} and {}",
                format_count(gpu_count, "GPU"),
                format_count(core_count, "core")
            )
        }
        CommandEffect::GpuLost { holding_job_id } => {
            let subject = match holding_job_id {
                Some(job_id) => format!("Job {job_id} still holds it, and Slurm"),
                None => String::from("It"),
            };
            format!(
                "Slurm notices nothing. {subject} hands this GPU out as before, until slurmd \
                 restarts."
            )
        }
        CommandEffect::SlurmdRegistered => {
            String::from("It registers as before, and its jobs run on.")
        }
        CommandEffect::NodeDrained {
            detected_gpu_count,
            configured_gpu_count,
        } => format!(
            "The node drains with `gres/gpu count reported lower than configured \
             ({detected_gpu_count} < {configured_gpu_count})`. Its jobs run on."
        ),
        CommandEffect::SlurmdExited => String::from(
            "slurmd waits 20 seconds for the device file and exits. The node goes down after \
             `SlurmdTimeout`, which ends its jobs.",
        ),
        CommandEffect::ControllerRestarted => String::from(
            "Jobs run on, and drained nodes stay drained. A GPU that has dropped off still goes \
             unnoticed.",
        ),
        CommandEffect::TresUpdated {
            exceeded_limit: Some(ref exceeded),
            ..
        } => format!(
            "The whole node drains, because {} of `{}` is drained and `MaxDrainedTres` allows {}. \
             Its jobs run on.",
            exceeded.drained_count, exceeded.tres, exceeded.limit
        ),
        CommandEffect::TresUpdated {
            degraded_node_count: 0,
            ..
        } => String::from("Nothing stays drained on its own."),
        CommandEffect::TresUpdated {
            degraded_node_count,
            ..
        } => format!(
            "Leaves {} `DEGRADED`. Jobs keep what they hold, and new ones get only what is not \
             drained.",
            format_count(degraded_node_count, "node")
        ),
    }
}
