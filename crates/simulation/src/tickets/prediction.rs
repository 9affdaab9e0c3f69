//! Runs the request of a ticket in the allocator.

use gresmap_analysis::Analysis;
use gresmap_slurm::config::format_time_limit;
use gresmap_slurm::job::{Decision, MissingInput, PolicyDecision};
use gresmap_slurm::request::{OptionName, RequestOption};
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::scontrol::{JobReason, QueuedJob, ReasonCode};
use gresmap_slurm::{Cluster, Request, Scheduler};
use itertools::Itertools;

use super::agreement::{Agreement, compare_with_slurm};
use super::subject::Subject;
use crate::suggest::RequestEdit;

/// What the allocator does with a request, on the state in the input.
#[derive(Clone, Debug)]
pub struct Prediction {
    /// `None` if the client would not parse it.
    pub request: Option<Request>,
    /// The command or script that `request` is from, unless it is from a job's record.
    pub text: Option<String>,
    pub outcome: JobOutcome,
    /// `request` has only what squeue shows, so the job needs at least that much.
    pub is_partial: bool,
}

impl Prediction {
    pub(super) fn from_text(text: &str, scheduler: &Scheduler, analysis: &Analysis) -> Self {
        Self {
            request: Request::parse_for_release(text, analysis.cluster.release).ok(),
            text: Some(text.to_owned()),
            outcome: scheduler.predict(text),
            is_partial: false,
        }
    }

    /// Returns `None` if the record of `job` shows too little of its request. If `script` requests
    /// the same, it stands for the record, so that it can be corrected.
    pub(super) fn from_job(
        job: &QueuedJob,
        script: Option<&str>,
        scheduler: &Scheduler,
        analysis: &Analysis,
    ) -> Option<Self> {
        let release = analysis.cluster.release;
        let shown = job.shown_options.as_ref()?;
        let predict = |request: Request| Self {
            outcome: predict_accepted_job(&request, scheduler),
            request: Some(request),
            text: None,
            is_partial: shown.is_partial,
        };
        let readings = list_readings(job, &analysis.cluster).into_iter();
        let predictions = readings.map(predict).collect_vec();
        // Slurm accepted the job. Among the readings that it would accept, its reason decides.
        let rank_reading = |prediction: &Self| {
            let agreement = compare_with_slurm(Subject::Job(job), &prediction.outcome);
            (
                prediction.is_rejected(),
                agreement == Some(Agreement::Differs),
            )
        };
        let mut prediction = predictions.into_iter().min_by_key(rank_reading)?;
        // Slurm also shows these if it derived them, from `MaxMemPerCPU` or `CR_ONE_TASK_PER_CORE`.
        for name in [OptionName::Mincpus, OptionName::NtasksPerCore] {
            if let Some(simplified) = remove_option(prediction.request.as_ref()?, name).map(predict)
                && has_same_demand(&simplified.outcome, &prediction.outcome)
            {
                prediction = simplified;
            }
        }
        if shown.is_partial {
            // A column may be truncated.
            return (!prediction.is_rejected()).then_some(prediction);
        }
        if let Some(text) = script
            && let Ok(request) = Request::parse_for_release(text, release)
        {
            let scripted = predict(request.with_user(job.owner.user.as_deref()));
            if has_same_demand(&scripted.outcome, &prediction.outcome) {
                let text = Some(text.to_owned());
                return Some(Self { text, ..scripted });
            }
        }
        Some(prediction)
    }

    pub fn is_rejected(&self) -> bool {
        matches!(self.outcome.status, JobStatus::Rejected(_))
    }

    /// Whether the job gets its allocation now.
    pub fn fits_now(&self) -> bool {
        matches!(
            self.outcome.status,
            JobStatus::Running(_) | JobStatus::StepFailed(..)
        )
    }
}

/// The requests for which Slurm would show the record of `job`, the likeliest first.
fn list_readings(job: &QueuedJob, cluster: &Cluster) -> Vec<Request> {
    let (Some(shown), Some(request)) = (&job.shown_options, job.to_request(cluster.release)) else {
        return Vec::new();
    };
    // A job without `--time` is shown with the `MaxTime` of one of its partitions.
    let has_max_time = cluster.slurm_conf.partitions.iter().any(|partition| {
        let max_time = partition.max_time_minutes.map(format_time_limit);
        job.partitions.split(',').contains(&partition.name.as_str())
            && max_time.as_deref() == request.get_option(OptionName::Time)
    });
    let mut readings = vec![request];
    let mut add_readings_without = |name, is_likelier| {
        let others = readings
            .iter()
            .filter_map(|request| remove_option(request, name));
        let others = others.collect_vec();
        let index = if is_likelier { 0 } else { readings.len() };
        readings.splice(index..index, others);
    };
    if has_max_time {
        add_readings_without(OptionName::Time, job.partitions.contains(','));
    }
    if shown.has_ambiguous_task_count {
        // `Priority` is no evidence that the job lacks resources.
        let has_priority_reason = job.reason == Some(JobReason::Code(ReasonCode::Priority));
        add_readings_without(OptionName::Ntasks, has_priority_reason);
    }
    readings
}

/// Returns `None` if `request` does not have the option `name`.
fn remove_option(request: &Request, name: OptionName) -> Option<Request> {
    let option = RequestOption::new(name, request.get_option(name)?);
    RequestEdit::Remove(option).apply_to(request)
}

/// The limits on submitted jobs do not concern a job that is in the queue already.
fn predict_accepted_job(request: &Request, scheduler: &Scheduler) -> JobOutcome {
    let mut outcome = scheduler.predict_request(request);
    let irrelevant = Decision::Policy(PolicyDecision::InputMissing(MissingInput::PendingJobs));
    outcome.decisions.retain(|decision| *decision != irrelevant);
    outcome
}

/// A record has a time limit even if the script gives none.
fn has_same_demand(left: &JobOutcome, right: &JobOutcome) -> bool {
    let get_demand = |outcome: &JobOutcome| {
        let mut demand = outcome.demand.clone()?;
        demand.time_limit_minutes = None;
        Some(demand)
    };
    left.demand.is_some()
        && get_demand(left) == get_demand(right)
        && left.gres_requests == right.gres_requests
        && left.status == right.status
}
