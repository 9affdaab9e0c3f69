//! The jobs that Slurm may have placed otherwise than predicted.

use super::cluster_state::ClusterState;
use crate::Cluster;
use crate::job::NodeAllocation;

/// Past this many, every later placement counts as uncertain.
const MAX_UNCERTAIN_SUBMISSIONS: usize = 64;

/// The allocations of each job that one submission starts.
pub type SubmittedJobs = Vec<Vec<NodeAllocation>>;

#[derive(Clone, Debug, Default)]
pub(crate) struct UncertainJobs {
    submissions: Vec<UncertainSubmission>,
    has_overflowed: bool,
}

#[derive(Clone, Debug)]
struct UncertainSubmission {
    /// Those that still run.
    predicted_jobs: SubmittedJobs,
    alternative_jobs: SubmittedJobs,
}

impl UncertainJobs {
    pub fn is_empty(&self) -> bool {
        self.submissions.is_empty() && !self.has_overflowed
    }

    pub fn add_submission(
        &mut self,
        predicted_jobs: SubmittedJobs,
        alternative_jobs: SubmittedJobs,
    ) {
        if self.submissions.len() == MAX_UNCERTAIN_SUBMISSIONS {
            self.has_overflowed = true;
            return;
        }
        self.submissions.push(UncertainSubmission {
            predicted_jobs,
            alternative_jobs,
        });
    }

    /// A submission's alternative ends with the last of its predicted jobs.
    pub fn remove_job(&mut self, allocations: &[NodeAllocation]) {
        for (index, submission) in self.submissions.iter_mut().enumerate() {
            let jobs = &mut submission.predicted_jobs;
            if let Some(job_index) = jobs.iter().position(|job| job == allocations) {
                jobs.remove(job_index);
                if jobs.is_empty() {
                    self.submissions.remove(index);
                }
                return;
            }
        }
    }

    /// Returns `state` with the alternative of each submission, or `None` if not all are recorded.
    pub fn apply_alternatives(
        &self,
        state: &ClusterState,
        cluster: &Cluster,
    ) -> Option<ClusterState> {
        if self.has_overflowed {
            return None;
        }
        let mut state = state.clone();
        for job in self
            .submissions
            .iter()
            .flat_map(|submission| &submission.predicted_jobs)
        {
            state.remove_job(cluster, job);
        }
        for job in self
            .submissions
            .iter()
            .flat_map(|submission| &submission.alternative_jobs)
        {
            state.add_job(cluster, job);
        }
        Some(state)
    }
}
