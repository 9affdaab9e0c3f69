//! The scheduler's answer to a request.

use super::unknown_names::UnknownName;
use crate::job::{
    Decision, JobDemand, JobOwner, LimitViolation, NodeAllocation, PendingReason, PolicyDecision,
};
use crate::request::{GresRequest, RequestNote, ScriptSummary, SubmitError};
use crate::state::SubmittedJobs;
use crate::step::Step;

/// What happens to a submitted job, and why.
#[derive(Clone, Debug, PartialEq)]
pub struct JobOutcome {
    pub status: JobStatus,
    /// The job's resolved request for each GRES.
    pub gres_requests: Vec<GresRequest>,
    /// `None` if the request is too wrong to be resolved against a partition.
    pub demand: Option<JobDemand>,
    /// Empty unless the job is rejected.
    pub unknown_names: Vec<UnknownName>,
    pub steps: Vec<Step>,
    /// What the job runs. Empty unless it starts.
    pub script: ScriptSummary,
    /// In the order in which they were made.
    pub decisions: Vec<Decision>,
    /// Options and settings that could change this outcome and are not modelled, as written.
    pub unmodelled_options: Vec<String>,
    /// The same for those that could change only when the job starts, or on which nodes.
    pub unmodelled_conditions: Vec<String>,
    /// One of `unmodelled_options` could change the nodes or their resources. The allocations in
    /// `status` then serve only to place later jobs, and must not be shown.
    pub has_unknown_allocation: bool,
    /// The jobs that start instead if an assumption that the outcome names does not hold.
    pub alternative_jobs: Option<SubmittedJobs>,
    pub notes: Vec<RequestNote>,
    /// The tasks of a job array. The other fields are those of its first task.
    pub array: Option<ArrayOutcome>,
    /// The other components of a heterogeneous job that runs. The other fields are those of its first.
    pub later_components: Vec<Self>,
}

/// The tasks of a job array that start at once.
#[derive(Clone, Debug, PartialEq)]
pub struct ArrayOutcome {
    pub task_count: usize,
    /// The number after `%` in `--array`.
    pub max_running_count: Option<usize>,
    pub running_tasks: Vec<ArrayTask>,
    /// Why the next task does not start. `None` if no further task may start.
    pub pending_reason: Option<PendingReason>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ArrayTask {
    /// `SLURM_ARRAY_TASK_ID`.
    pub index: u32,
    pub allocations: Vec<NodeAllocation>,
}

/// The state of a job immediately after its submission.
#[derive(Clone, Debug, PartialEq)]
pub enum JobStatus {
    Running(Vec<NodeAllocation>),
    Pending(PendingReason),
    Rejected(SubmitError),
    /// `srun` got these allocations, could not launch its step in them, and released them.
    StepFailed(Vec<NodeAllocation>, SubmitError),
}

impl JobOutcome {
    pub(super) fn from_error(error: SubmitError) -> Self {
        Self {
            status: JobStatus::Rejected(error),
            gres_requests: Vec::new(),
            demand: None,
            unknown_names: Vec::new(),
            steps: Vec::new(),
            script: ScriptSummary::default(),
            decisions: Vec::new(),
            unmodelled_options: Vec::new(),
            unmodelled_conditions: Vec::new(),
            has_unknown_allocation: false,
            alternative_jobs: None,
            notes: Vec::new(),
            array: None,
            later_components: Vec::new(),
        }
    }

    /// Replaces the job's allocation and steps by `reason`, which `decision` explains.
    pub(super) fn into_pending(self, reason: PendingReason, decision: Decision) -> Self {
        Self {
            status: JobStatus::Pending(reason),
            decisions: vec![decision],
            steps: Vec::new(),
            script: ScriptSummary::default(),
            ..self
        }
    }

    /// Whether the CPUs and GPUs of the job are certain enough for warnings and advice.
    pub fn is_fully_modelled(&self) -> bool {
        self.unmodelled_options.is_empty()
    }

    /// This outcome, followed by [`Self::later_components`].
    pub fn iter_components(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.later_components)
    }

    /// The allocations of each job that starts: each component, or each running task of an array.
    pub fn list_job_allocations(&self) -> Vec<&[NodeAllocation]> {
        match &self.array {
            Some(array) => array
                .running_tasks
                .iter()
                .map(|task| &task.allocations[..])
                .collect(),
            None if self.grants().is_empty() => Vec::new(),
            None => self.iter_components().map(Self::grants).collect(),
        }
    }

    pub(super) fn clone_job_allocations(&self) -> SubmittedJobs {
        let jobs = self.list_job_allocations().into_iter();
        jobs.map(<[NodeAllocation]>::to_vec).collect()
    }

    /// [`Self::list_job_allocations`], or none if they are [not known](Self::has_unknown_allocation).
    pub fn list_known_allocations(&self) -> Vec<&[NodeAllocation]> {
        if self.has_unknown_allocation {
            return Vec::new();
        }
        self.list_job_allocations()
    }

    /// The job's account and QOS, if the accounting database was consulted for them.
    pub fn find_resolved_owner(&self) -> Option<JobOwner> {
        let resolved = self.decisions.iter().find_map(|decision| match decision {
            Decision::Policy(PolicyDecision::OwnerResolved { account, qos }) => Some(JobOwner {
                account: account.clone(),
                qos: qos.clone(),
                ..JobOwner::default()
            }),
            _ => None,
        })?;
        // Of several QOS, the job may run under a later one.
        let allocation = self.grants().first();
        Some(allocation.map_or(resolved, |allocation| (*allocation.owner).clone()))
    }

    /// The accounting limit for which the job is pending or rejected.
    pub fn find_limit_violation(&self) -> Option<&LimitViolation> {
        self.decisions.iter().find_map(|decision| match decision {
            Decision::Policy(PolicyDecision::LimitViolated(violation)) => Some(violation),
            _ => None,
        })
    }

    /// The job's allocation on each of its nodes. Empty unless the job is running.
    pub fn grants(&self) -> &[NodeAllocation] {
        match &self.status {
            JobStatus::Running(allocations) => allocations,
            _ => &[],
        }
    }
}

impl JobStatus {
    /// Whether the job gets an allocation, now or once other jobs end.
    pub(super) fn can_start(&self) -> bool {
        matches!(
            self,
            Self::Running(_) | Self::StepFailed(..) | Self::Pending(PendingReason::Resources)
        )
    }

    /// The name of this status in JSON output.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Running(_) => "running",
            Self::Pending(_) => "pending",
            Self::Rejected(_) => "rejected",
            Self::StepFailed(..) => "step-failed",
        }
    }
}
