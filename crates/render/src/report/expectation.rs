//! Compares what happens to jobs with what a CI run expects.

use gresmap_slurm::request::RequestNote;
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::step::{Step, StepStart};
use serde::Serialize;
use strum::{Display, EnumString, VariantNames};

use crate::explain;

/// What happens to a job. Only one that is known to start with all of its steps is `running`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumString, VariantNames)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verdict {
    Running,
    Pending,
    Rejected,
    /// An `srun` fails, or never starts.
    StepFailed,
    /// Something that is not modelled could change the answer.
    Unknown,
}

/// One job under `--expect`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Expectation {
    /// The request, or the file that has it.
    pub name: String,
    pub verdict: Verdict,
    pub flaw_count: usize,
    pub is_met: bool,
}

impl Verdict {
    pub const NAMES: &[&str] = Self::VARIANTS;

    pub fn from_outcome(outcome: &JobOutcome) -> Self {
        // The outcome is then that of a corrected script.
        let is_refused_as_saved = outcome.notes.iter().any(|note| {
            matches!(
                note,
                RequestNote::DosLineEndings | RequestNote::MissingShebang
            )
        });
        match outcome.status {
            _ if is_refused_as_saved => Self::Rejected,
            _ if outcome.has_unknown_allocation => Self::Unknown,
            JobStatus::Rejected(_) => Self::Rejected,
            _ if explain::has_failed_step(outcome) => Self::StepFailed,
            _ if !outcome.is_fully_modelled() => Self::Unknown,
            _ if outcome.iter_components().any(has_blocked_step) => Self::StepFailed,
            JobStatus::Pending(_) => Self::Pending,
            JobStatus::Running(_) | JobStatus::StepFailed(..) => Self::Running,
        }
    }
}

fn has_blocked_step(outcome: &JobOutcome) -> bool {
    find_blocked_step(outcome).is_some()
}

/// Finds a step that waits although no earlier one can be running.
pub fn find_blocked_step(outcome: &JobOutcome) -> Option<&Step> {
    let workloads = outcome.script.workloads.iter();
    let background_indexes = workloads
        .filter(|workload| workload.is_background)
        .filter_map(|workload| workload.step_index);
    let step_count = background_indexes
        .min()
        .map_or(usize::MAX, |index| index + 1);
    let mut steps = outcome.steps.iter().take(step_count);
    steps.find(|step| matches!(step.start, StepStart::Waits(_)))
}
