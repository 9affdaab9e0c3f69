//! The one-line summary of a job's outcome, and its caveat.

use gresmap_base::format_count;
use gresmap_simulation::usage::count_gpus;
use gresmap_slurm::Cluster;
use gresmap_slurm::job::{NodeAllocation, PendingReason};
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::step::Task;
use itertools::Itertools;

use super::policy::format_missing_input;

/// Summarises `outcome` in one line.
pub fn format_summary(outcome: &JobOutcome, cluster: &Cluster) -> String {
    let jobs = outcome.list_job_allocations();
    if outcome.has_unknown_allocation && !jobs.is_empty() {
        return "May run: its nodes depend on what is not modelled, and are withheld".to_owned();
    }
    let allocations = jobs.iter().copied().flatten();
    let hostlist = || {
        cluster.format_hostlist(
            allocations
                .clone()
                .map(|allocation| allocation.node)
                .sorted()
                .dedup(),
        )
    };
    match &outcome.array {
        Some(array) if !jobs.is_empty() => {
            format!(
                "Runs {} of {} on {}",
                jobs.len(),
                format_count(array.task_count, "array task"),
                hostlist()
            )
        }
        None if jobs.len() > 1 => format!("Runs its {} components on {}", jobs.len(), hostlist()),
        _ => format_status(&outcome.status, cluster),
    }
}

pub(super) fn format_status(status: &JobStatus, cluster: &Cluster) -> String {
    match status {
        JobStatus::Running(allocations) => {
            format!("Runs on {}", format_hostlist(allocations, cluster))
        }
        JobStatus::Pending(reason) => describe_pending_reason(*reason).to_owned(),
        JobStatus::Rejected(error) => format!("Rejected: {error}"),
        JobStatus::StepFailed(_, error) => format!("Allocated, but its step fails: {error}"),
    }
}

pub fn describe_pending_reason(reason: PendingReason) -> &'static str {
    match reason {
        PendingReason::Resources => "Waits for running jobs to end",
        PendingReason::ResourcesDrained => "Waits for GPUs, CPUs or memory that are drained",
        PendingReason::Switches => "Waits for nodes on fewer switches, until its wait expires",
        PendingReason::NodesUnavailable => "Waits for nodes that are drained or down",
        PendingReason::PartitionSize | PendingReason::PartitionCpuCount { .. } => {
            "Waits for ever: it needs more than its partition has or allows"
        }
        PendingReason::NodeLimit => {
            "Waits for ever: it is outside its partition's MinNodes and MaxNodes"
        }
        PendingReason::MemoryLimit => "Waits for ever: it asks for more memory than MaxMemPerNode",
        PendingReason::TimeLimit => {
            "Waits for ever: it asks for more time than its partition's MaxTime"
        }
        PendingReason::PartitionDown => "Waits for its partition, which is down",
        PendingReason::AccessDenied => "Waits for ever: its partition does not admit it",
        PendingReason::LimitExceeded => "Waits for ever: it violates an accounting limit",
        PendingReason::LimitReached => "Waits for other jobs under its accounting limit to end",
        PendingReason::ResourcesReserved => "Waits for nodes or cores that are reserved",
        PendingReason::ReservationInactive => "Waits for its reservation to start",
        PendingReason::NeverSchedulable => {
            "Waits for ever: Slurm accepts it, but would not start it even on an idle cluster"
        }
    }
}

/// Describes what could change `outcome` and is not modelled or not verified, if anything.
pub fn format_caveat(outcome: &JobOutcome, cluster: &Cluster) -> Option<String> {
    let mut sentences = list_model_caveats(outcome, cluster);
    sentences.extend(format_missing_input(outcome));
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

/// Lists the sentences of [`format_caveat`] that no further input would remove.
pub fn list_model_caveats(outcome: &JobOutcome, cluster: &Cluster) -> Vec<String> {
    let mut sentences = Vec::new();
    if !cluster.release.features().is_verified {
        sentences.push(format!(
            "Not verified: placements on Slurm {} follow its notes and history, and have few or no \
             recordings.",
            cluster.release
        ));
    }
    if !outcome.unmodelled_options.is_empty() {
        let options = outcome.unmodelled_options.join("`, `");
        sentences.push(format!(
            "Not modelled, and could change this answer: `{options}`. Advice and some warnings are withheld."
        ));
    }
    if !outcome.unmodelled_conditions.is_empty() {
        let conditions = outcome.unmodelled_conditions.join("`, `");
        sentences.push(format!(
            "Not modelled, and could change when or on which nodes it starts: `{conditions}`."
        ));
    }
    sentences
}

/// Formats the GPU count and the nodes of `allocations`: `5 GPUs on gpu[1-2]`.
pub(crate) fn format_gpu_total(allocations: &[NodeAllocation], cluster: &Cluster) -> String {
    let gpus = format_count(count_gpus(allocations, cluster), "GPU");
    format!("{gpus} on {}", format_hostlist(allocations, cluster))
}

pub(super) fn format_hostlist(allocations: &[NodeAllocation], cluster: &Cluster) -> String {
    cluster.format_hostlist(allocations.iter().map(|allocation| allocation.node))
}

/// Iterates over the tasks of every step that starts.
pub(super) fn iter_tasks(outcome: &JobOutcome) -> impl Iterator<Item = &Task> {
    outcome
        .steps
        .iter()
        .flat_map(|step| step.tasks.iter().flatten())
}
