//! Launches the steps of a job that has an allocation.

use super::workloads::read_step_workload;
use crate::job::{Job, NodeAllocation};
use crate::request::{CommandContext, ScriptSummary, SubmitError};
use crate::step::{self, Step, StepRequest, StepStart};
use crate::{Cluster, Request};

pub(super) const UNDEFINED_BINDING: &str =
    "--accel-bind with another GPU binding, for which this slurmd reads freed memory";

#[derive(Clone, Copy)]
pub(super) struct StepLauncher<'a> {
    /// The request of the job.
    pub request: &'a Request,
    pub job: &'a Job<'a>,
    pub allocations: &'a [NodeAllocation],
    pub cluster: &'a Cluster,
}

impl StepLauncher<'_> {
    /// Describes what `step`, from [`Self::launch_implicit_step`], runs.
    pub fn summarize_implicit_step(&self, step: &Step) -> ScriptSummary {
        let words = &self.request.script.task_words;
        let tasks = step.tasks.as_deref().unwrap_or_default();
        let mut workload =
            read_step_workload(words, &CommandContext::default(), tasks, self.cluster);
        workload.step_index = Some(0);
        ScriptSummary {
            workloads: vec![workload],
            is_complete: true,
            ..ScriptSummary::default()
        }
    }

    /// Launches the step of an `srun` that created the job. Appends what is not modelled to
    /// `unmodelled_options`.
    pub fn launch_implicit_step(
        &self,
        unmodelled_options: &mut Vec<String>,
    ) -> Result<Step, SubmitError> {
        // The step has every node of the job, even one that has no task.
        if self.allocations.iter().any(|node| node.cpu_count == 0) {
            return Err(SubmitError::NodesBusy);
        }
        let request = self.request.to_implicit_step();
        if (request.task_count).is_some_and(|count| (count as usize) < self.allocations.len()) {
            return Err(SubmitError::InvalidTaskCount);
        }
        let allocations = self.allocations;
        let mut step = StepRequest::new(&request, self.job, allocations, self.cluster)?;
        step.is_implicit = true;
        // The job may have more nodes than it requested.
        step.max_nodes = None;
        let tasks = step::launch_step(&step, self.job, allocations, allocations, self.cluster)?;
        let has_unknown_tasks = step.has_undefined_gpus(&tasks, self.job.features);
        unmodelled_options.extend(has_unknown_tasks.then(|| UNDEFINED_BINDING.to_owned()));
        Ok(Step {
            command: None,
            start: StepStart::default(),
            tasks: Ok(tasks),
            line: None,
            has_unknown_tasks,
        })
    }
}
