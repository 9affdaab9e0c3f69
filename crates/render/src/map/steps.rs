//! The steps of the requests whose tasks a map can show.

use std::fmt;
use std::str::FromStr;

use gresmap_slurm::step::{StepStart, Task};
use serde::{Deserialize, Serialize};

use super::overlay::{REQUEST_LABELS, RequestOutcomes};

/// Identifies a step of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepId {
    /// An index into [`REQUEST_LABELS`].
    pub request_index: usize,
    /// Counts the steps of all components of the job, from 0.
    pub step_index: usize,
}

/// The step whose tasks are painted. It is written as `auto`, `none`, or such as `A` or `B2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepChoice {
    /// The first step that has several tasks.
    #[default]
    Automatic,
    /// Only the allocations are painted.
    NoStep,
    /// If the tasks of this step are not known, the choice is automatic.
    Step(StepId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InvalidStepError;

/// A step whose tasks are known.
#[derive(Clone)]
pub struct DrawableStep<'a> {
    pub id: StepId,
    /// Such as `A`, or `A, step 2` if the request has several steps.
    pub label: String,
    /// The `srun` line of a script.
    pub command: Option<&'a str>,
    /// In rank order.
    pub(super) tasks: &'a [Task],
}

/// Lists the steps of `outcomes` that start, and whose tasks are known.
pub fn list_drawable_steps(outcomes: RequestOutcomes<'_>) -> Vec<DrawableStep<'_>> {
    let mut drawable_steps = Vec::new();
    for (request_index, outcome) in outcomes.into_iter().enumerate() {
        let Some(outcome) = outcome.filter(|outcome| !outcome.has_unknown_allocation) else {
            continue;
        };
        let request_label = REQUEST_LABELS[request_index];
        let steps: Vec<_> = outcome
            .iter_components()
            .flat_map(|component| component.steps.iter().map(move |step| (component, step)))
            .collect();
        for (step_index, &(component, step)) in steps.iter().enumerate() {
            let original = match step.start {
                StepStart::Repeats { step_index } => {
                    component.steps.get(step_index).unwrap_or(step)
                }
                _ => step,
            };
            let tasks = original.tasks.as_deref().unwrap_or_default();
            if tasks.is_empty() || step.has_unknown_tasks || original.has_unknown_tasks {
                continue;
            }
            let label = if steps.len() == 1 {
                request_label.to_owned()
            } else {
                format!("{request_label}, step {}", step_index + 1)
            };
            drawable_steps.push(DrawableStep {
                id: StepId {
                    request_index,
                    step_index,
                },
                label,
                command: step.command.as_deref(),
                tasks,
            });
        }
    }
    drawable_steps
}

impl StepChoice {
    /// Returns the one of `steps` to show.
    pub fn select<'a, 'b>(self, steps: &'a [DrawableStep<'b>]) -> Option<&'a DrawableStep<'b>> {
        match self {
            Self::NoStep => None,
            Self::Step(id) if let Some(step) = steps.iter().find(|step| step.id == id) => {
                Some(step)
            }
            Self::Automatic | Self::Step(_) => steps.iter().find(|step| step.tasks.len() > 1),
        }
    }
}

impl fmt::Display for StepChoice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Automatic => formatter.write_str("auto"),
            Self::NoStep => formatter.write_str("none"),
            Self::Step(id) => {
                let label = REQUEST_LABELS.get(id.request_index).unwrap_or(&"?");
                write!(formatter, "{label}{}", id.step_index.saturating_add(1))
            }
        }
    }
}

impl FromStr for StepChoice {
    type Err = InvalidStepError;

    fn from_str(text: &str) -> Result<Self, InvalidStepError> {
        match text {
            "auto" => return Ok(Self::Automatic),
            "none" => return Ok(Self::NoStep),
            _ => {}
        }
        let (label, number) = text.split_at_checked(1).ok_or(InvalidStepError)?;
        let request_index = REQUEST_LABELS.iter().position(|&other| other == label);
        let step_index = match number {
            "" => Some(0),
            _ => number
                .parse::<usize>()
                .ok()
                .and_then(|number| number.checked_sub(1)),
        };
        Ok(Self::Step(StepId {
            request_index: request_index.ok_or(InvalidStepError)?,
            step_index: step_index.ok_or(InvalidStepError)?,
        }))
    }
}

impl fmt::Display for InvalidStepError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("expected `auto`, `none`, or a request and a step number such as `A2`")
    }
}

impl std::error::Error for InvalidStepError {}
