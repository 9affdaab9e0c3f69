//! Requests that are several jobs: job arrays and heterogeneous jobs.

use std::borrow::Cow;

use itertools::{Itertools, chain};

use super::components::place_components;
use super::outcome::{ArrayOutcome, ArrayTask, JobOutcome, JobStatus};
use super::preference::evaluate_with_preference;
use crate::job::{PendingReason, check_client_options};
use crate::limits::check_features;
use crate::request::{JobArray, SubmitError};
use crate::state::ClusterState;
use crate::{Cluster, Request};

/// The number of an array's tasks that are placed. More may be able to start.
const MAX_PLACED_TASKS: usize = 4096;

pub(super) struct GroupPlacer<'a> {
    pub cluster: &'a Cluster,
    pub state: &'a ClusterState,
}

impl GroupPlacer<'_> {
    pub fn evaluate_request(&self, request: &Request) -> JobOutcome {
        let outcome = self.evaluate_in_controller(request);
        if outcome.status.can_start() {
            return outcome;
        }
        // The client's errors precede slurmctld's. Every job that starts has passed its checks.
        let slurm_conf = &self.cluster.slurm_conf;
        let features = self.cluster.release.features();
        let result = chain([request], &request.later_components)
            .try_for_each(|component| check_client_options(component, slurm_conf, features));
        match result {
            Err(error) if outcome.status != JobStatus::Rejected(error.clone()) => {
                JobOutcome::from_error(error)
            }
            _ => outcome,
        }
    }

    /// Adds a condition to the `outcome` of `request`, if the alternative placements of earlier jobs
    /// would change it.
    pub fn record_dependence_on_uncertain_jobs(&self, request: &Request, outcome: &mut JobOutcome) {
        let uncertain_jobs = self.state.uncertain_jobs();
        if uncertain_jobs.is_empty() {
            return;
        }
        if let Some(state) = &uncertain_jobs.apply_alternatives(self.state, self.cluster) {
            let placer = GroupPlacer {
                cluster: self.cluster,
                state,
            };
            let mut alternative = placer.evaluate_request(request);
            let jobs = (alternative.alternative_jobs.take())
                .unwrap_or_else(|| alternative.clone_job_allocations());
            if jobs == outcome.clone_job_allocations()
                && alternative.status.name() == outcome.status.name()
            {
                return;
            }
            outcome.alternative_jobs = Some(jobs);
        }
        let condition = "the uncertain placement of an earlier job";
        outcome.unmodelled_conditions.push(condition.to_owned());
    }

    fn evaluate_in_controller(&self, request: &Request) -> JobOutcome {
        let is_heterogeneous = !request.later_components.is_empty();
        let policy = &self.cluster.slurm_conf.policy;
        let mut components = chain([request], &request.later_components);
        let result = match components.find_map(Request::get_array_value) {
            Some(_) if is_heterogeneous => Err(SubmitError::InvalidArray),
            Some(value) => self.evaluate_array(request, value),
            None if is_heterogeneous && policy.lacks_backfill => Err(SubmitError::BackfillRequired),
            None if is_heterogeneous => Ok(place_components(request, self.cluster, self.state)),
            None => Ok(evaluate_with_preference(request, self.cluster, self.state)),
        };
        result.unwrap_or_else(JobOutcome::from_error)
    }

    /// `value` is that of `--array`.
    fn evaluate_array(&self, request: &Request, value: &str) -> Result<JobOutcome, SubmitError> {
        let features = self.cluster.release.features();
        if features.validates_features_first {
            check_features(request, self.cluster)?;
        }
        let array = JobArray::parse(value, self.cluster.slurm_conf.policy.array_limits, features)?;
        Ok(self.place_array(request, &array))
    }

    /// Starts the tasks in order, until one does not start.
    fn place_array(&self, request: &Request, array: &JobArray) -> JobOutcome {
        let mut whole_array = request.clone();
        whole_array.access.submitted_job_count = Some(array.indexes.len() as u64);
        let mut outcome = evaluate_with_preference(&whole_array, self.cluster, self.state);
        if matches!(outcome.status, JobStatus::Rejected(_)) {
            return outcome;
        }
        if request.has_several_partitions() {
            outcome
                .unmodelled_options
                .push("an array in several partitions".to_owned());
        }
        let max_count = array
            .indexes
            .len()
            .min(array.max_running_count.unwrap_or(usize::MAX));
        let request = Request {
            is_later_array_task: true,
            ..request.without_script()
        };
        let mut state = Cow::Borrowed(self.state);
        let mut running_tasks: Vec<ArrayTask> = Vec::new();
        let mut pending_reason = None;
        for index in array.indexes.iter().take(max_count.min(MAX_PLACED_TASKS)) {
            let status = match running_tasks.last() {
                None => outcome.status.clone(),
                Some(previous) => {
                    state.to_mut().add_job(self.cluster, &previous.allocations);
                    evaluate_with_preference(&request, self.cluster, &state).status
                }
            };
            match status {
                JobStatus::Running(allocations) => {
                    running_tasks.push(ArrayTask { index, allocations })
                }
                JobStatus::Pending(reason) => pending_reason = Some(reason),
                _ => pending_reason = Some(PendingReason::Resources),
            }
            if pending_reason.is_some() {
                break;
            }
        }
        if pending_reason.is_none() && running_tasks.len() < max_count {
            let caveat = format!("array tasks after the first {MAX_PLACED_TASKS}");
            outcome.unmodelled_options.push(caveat);
        }
        if has_topology_race(&running_tasks) {
            let condition = "whether the tasks of an array with --exclusive=topo share nodes";
            outcome.unmodelled_conditions.push(condition.to_owned());
        }
        outcome.array = Some(ArrayOutcome {
            task_count: array.indexes.len(),
            max_running_count: array.max_running_count,
            running_tasks,
            pending_reason,
        });
        outcome
    }
}

/// Whether `tasks` with `--exclusive=topo` share a node, which they can without blocks. In Slurm,
/// the same array gets either these nodes or separate ones.
fn has_topology_race(tasks: &[ArrayTask]) -> bool {
    let allocations = tasks.iter().flat_map(|task| &task.allocations);
    !allocations
        .filter(|allocation| allocation.sharing.is_topology_exclusive)
        .map(|allocation| allocation.node)
        .all_unique()
}
