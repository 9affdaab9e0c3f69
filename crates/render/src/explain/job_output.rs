//! Sentences about the errors in a job's output, and about the probe.

use gresmap_base::format_count;
use gresmap_input::logs::job_errors::JobErrorKind;
use gresmap_simulation::job_output::{
    Diagnosis, ErrorCause, PredictionBasis, ProbeComparison, ProbeObstacle,
};
use gresmap_slurm::Cluster;
use gresmap_slurm::step::StepStart;

use super::script::format_step_start;
use super::script_warning::{format_script_problem, prefix_line};
use super::warning::format_warning;

/// Says whether the placement accounts for an error of `kind`, and what to do. `diagnosis` is
/// `None` without a request.
pub fn format_diagnosis(
    kind: JobErrorKind,
    diagnosis: Option<&Diagnosis>,
    cluster: &Cluster,
) -> String {
    let conclusion = match diagnosis {
        Some(Diagnosis::Explained { cause, line }) => {
            let cause = prefix_line(*line, &format_cause(cause, cluster));
            return format!("The placement accounts for it. {cause}");
        }
        Some(Diagnosis::NotExplained) => "The placement does not account for it.",
        Some(Diagnosis::JobNotPlaced) => {
            "The request gets no known allocation on this cluster, so it cannot be compared."
        }
        Some(Diagnosis::CommandsUnknown) => {
            "The request shows no cause, but does not show all that the job runs."
        }
        None => "Give the job's script, to see whether its placement accounts for it.",
    };
    format!("{conclusion} {}", kind.describe_other_causes())
}

fn format_cause(cause: &ErrorCause, cluster: &Cluster) -> String {
    let get_name = |&node| cluster.node(node).name;
    match cause {
        ErrorCause::Script(problem) => format_script_problem(problem, cluster),
        ErrorCause::Placement(warning) => format!(
            "{} Request GPUs with `--gpus-per-node`, or add `--gres-flags=allow-task-sharing` to \
             `srun` where Slurm has it, and let each task select its own.",
            format_warning(warning, cluster)
        ),
        ErrorCause::SharedGpus {
            node,
            task_count,
            gpu_count,
        } => format!(
            "On {}, {task_count} tasks share {}. Start one task for each GPU.",
            get_name(node),
            format_count(gpu_count, "GPU")
        ),
        ErrorCause::FewVisibleGpus {
            node,
            task_count,
            gpu_count,
        } => format!(
            "On {}, there are {task_count} tasks and the last sees {}, so its local rank {} is no \
             GPU number. Let every task see a GPU for each task, with `--gpus-per-node={task_count}` \
             and no GPU binding.",
            get_name(node),
            format_count(gpu_count, "GPU"),
            task_count - 1
        ),
        ErrorCause::NoGpu { node, has_job_gpus } if *has_job_gpus => format!(
            "On {}, this command sees none of the job's GPUs. Check the GPU options of its `srun`.",
            get_name(node)
        ),
        ErrorCause::NoGpu { node, .. } => format!(
            "The job has no GPU on {}. Request some with `--gres=gpu:1` or `--gpus-per-node`.",
            get_name(node)
        ),
        ErrorCause::MemoryLimit {
            node,
            memory_mb,
            node_memory_mb,
        } => format!(
            "On {}, the job may use {memory_mb} of {node_memory_mb} MB. Raise `--mem`.",
            get_name(node)
        ),
        ErrorCause::StepFails(error) => format!(
            "This `srun` fails in the job's allocation: {error}. Fit its options to the job's."
        ),
        ErrorCause::StepWaits(blocker) => {
            format_step_start(StepStart::Waits(*blocker), 0).unwrap_or_default()
        }
    }
}

pub fn format_probe_obstacle(obstacle: &ProbeObstacle) -> String {
    match obstacle {
        ProbeObstacle::JobNotPlaced => {
            "Not compared: the request does not start on this cluster, although the job ran.".into()
        }
        ProbeObstacle::StepFails(error) => {
            format!("Not compared: its step is predicted to fail ({error}), although it ran.")
        }
        ProbeObstacle::TasksUnknown => {
            "Not compared: the step's tasks depend on what is not modelled.".into()
        }
    }
}

/// Lists what `comparison` of the job `job_id` rests on, and what it leaves out.
pub fn list_probe_notes(comparison: &ProbeComparison, job_id: u64) -> Vec<String> {
    let advice =
        format!("Add `scontrol -d show job {job_id}` to compare within its real allocation.");
    let mut notes = vec![match comparison.basis {
        PredictionBasis::RealAllocation => {
            "Predicted within the cores and GPUs that scontrol lists for the job.".to_owned()
        }
        PredictionBasis::IdleNodes => format!(
            "Predicted as if the job's nodes were idle. A busy node gives other cores and GPUs. {advice}"
        ),
        PredictionBasis::IdleNodesAfterMismatch => String::from(
            "Predicted as if the job's nodes were idle, since the request does not start in the \
             cores and GPUs that scontrol lists for the job.",
        ),
        PredictionBasis::IdleCluster => {
            "Predicted on an idle cluster, since the request does not start on the probed nodes alone."
                .to_owned()
        }
    }];
    if let Some(is_constrained) = comparison.assumed_constraint {
        let value = if is_constrained { "yes" } else { "no" };
        notes.push(format!(
            "The input lacks `ConstrainDevices`, so it is taken to be `{value}`, which fits best."
        ));
    }
    let lacks_cpus = comparison.tasks.iter().any(|task| {
        let predicted = task.predicted.as_ref();
        task.observed.os_cpus.is_empty() || predicted.is_some_and(|task| task.os_cpus.is_none())
    });
    if lacks_cpus {
        notes.push(
            "CPUs are compared only for a task that Slurm binds, on a node whose `lscpu -p` is given \
             and that has `taskset`."
                .to_owned(),
        );
    }
    notes
}
