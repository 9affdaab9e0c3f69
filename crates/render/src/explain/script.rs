//! Sentences about job scripts, their steps and job arrays.

use gresmap_base::format_count;
use gresmap_slurm::job::PendingReason;
use gresmap_slurm::request::RequestNote;
use gresmap_slurm::scheduler::ArrayOutcome;
use gresmap_slurm::step::{StepBlocker, StepStart};

use super::outcome::describe_pending_reason;

pub fn format_note(note: &RequestNote) -> String {
    match note {
        RequestNote::LateDirective(line) => format!(
            "sbatch ignores `{line}`: it reads directives only up to the script's first command."
        ),
        RequestNote::MalformedDirective(line) => format!(
            "sbatch ignores `{line}`: a directive starts with `#SBATCH`, in the first column of its own line."
        ),
        RequestNote::OptionAfterProgram(word) => format!(
            "Slurm does not read `{word}`: options start with `--`, and precede the program or script."
        ),
        RequestNote::MissingShebang => String::from(
            "sbatch refuses a script whose first line is not like `#!/bin/bash`. This answer is for the script with that line.",
        ),
        RequestNote::DosLineEndings => String::from(
            "sbatch refuses a script with DOS line endings. This answer is for the script after `dos2unix`.",
        ),
        RequestNote::SeveralSubmissions => {
            String::from("The text has several Slurm commands. This answer is for the first.")
        }
    }
}

/// Describes `start`, unless the step simply runs alone. `step_offset` is the number of steps that
/// are listed before those of the step's component.
pub fn format_step_start(start: StepStart, step_offset: usize) -> Option<String> {
    let resource = match start {
        StepStart::Immediate { running_count: 0 } => return None,
        StepStart::Immediate { running_count } => {
            return Some(format!(
                "Runs together with {}.",
                format_count(running_count, "earlier step")
            ));
        }
        StepStart::Repeats { step_index } => {
            return Some(format!(
                "Has the same tasks as step {}.",
                step_offset + step_index + 1
            ));
        }
        StepStart::Waits(StepBlocker::PreviousCommand) => {
            return Some(String::from("Waits for the command before it to end."));
        }
        StepStart::Waits(StepBlocker::Cpus) => {
            "CPUs. If one has neither `--exact` nor `-c`, it holds all of them on its nodes"
        }
        StepStart::Waits(StepBlocker::Memory) => {
            "memory. A step inherits the job's `--mem` unless it has a memory option"
        }
        StepStart::Waits(StepBlocker::Gres) => {
            "GPUs or other GRES. A step takes all of them unless it requests some"
        }
    };
    Some(format!(
        "Waits for an earlier step to end, because those hold the job's {resource}."
    ))
}

/// Says how many tasks of `array` run at once, and what limits them.
pub fn format_array(array: &ArrayOutcome) -> String {
    let running_count = array.running_tasks.len();
    let tasks = format_count(array.task_count, "array task");
    match (array.pending_reason, array.max_running_count) {
        _ if running_count == array.task_count => {
            format!("{running_count} of {tasks} run at once.")
        }
        (Some(PendingReason::Resources), _) => {
            format!("{running_count} of {tasks} run at once, and the others wait for resources.")
        }
        (None, Some(limit)) if limit == running_count => format!(
            "{running_count} of {tasks} run at once, as `%{limit}` allows (`JobArrayTaskLimit`)."
        ),
        (None, _) => format!("At least {running_count} of {tasks} run at once."),
        (Some(reason), _) => format!(
            "{running_count} of {tasks} run at once. The next: {}.",
            describe_pending_reason(reason)
        ),
    }
}
