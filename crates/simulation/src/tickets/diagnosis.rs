//! Gathers all that the input says about one pending or refused job.

use std::cmp::Reverse;

use gresmap_analysis::Analysis;
use gresmap_input::logs::RefusalDetail;
use gresmap_slurm::job::{JobOwner, PendingReason};
use gresmap_slurm::request::{OptionName, RequestOption, find_job_script};
use gresmap_slurm::scheduler::{JobOutcome, JobStatus, NameClass, UnknownName};
use gresmap_slurm::scontrol::{JobReason, QueuedJob, ReasonCode};
use gresmap_slurm::{NodeId, Scheduler};
use rustc_hash::FxHashSet;

use super::agreement::{Agreement, compare_with_slurm, waits_for_nodes};
use super::blocked_nodes::{HolderIndex, NodeSurvey};
use super::limits::{LimitFinder, ShownLimit};
use super::prediction::Prediction;
use super::release_time::{ReleaseTime, find_release_time};
use super::subject::{RefusedRequest, Subject, find_refused_request};
use crate::Timeline;
use crate::suggest::{Correction, RequestEdit, find_correction};
use crate::timeline::check_schedulable;

/// The other partitions of one job that are tried.
const MAX_OTHER_PARTITIONS: usize = 8;

/// Diagnoses jobs on one state of a cluster.
pub struct Diagnoser<'a> {
    pub analysis: &'a Analysis,
    pub timeline: &'a Timeline,
    scheduler: Scheduler<'a>,
    holders: HolderIndex<'a>,
    /// The nodes that scontrol or sinfo shows.
    shown_nodes: FxHashSet<NodeId>,
}

#[derive(Clone, Debug)]
pub struct Diagnosis<'a> {
    pub subject: Subject<'a>,
    /// `None` if the input lacks the nodes or the request, and for a job that is not pending.
    pub prediction: Option<Prediction>,
    /// The input has a request that may be that of the pasted error.
    pub has_refused_request: bool,
    /// `prediction` is for a script or command that the input does not link to the pasted error.
    pub assumes_request: bool,
    /// The job would start on nodes of which the input does not show the usage.
    pub has_unknown_usage: bool,
    /// `None` if there is nothing to compare.
    pub agreement: Option<Agreement>,
    /// Set if the job waits for nodes.
    pub survey: Option<NodeSurvey<'a>>,
    /// The outcome in each further partition that the job names.
    pub other_partitions: Vec<JobOutcome>,
    /// The limit that the allocator found violated.
    pub violated_limit: Option<ShownLimit<'a>>,
    /// The limits that Slurm's code can stand for, unless the allocator found the same one.
    pub named_limits: Vec<ShownLimit<'a>>,
    /// The partition that a pasted error names, if its request is not known.
    pub unknown_partition: Option<UnknownName>,
    /// The pending jobs of the same partitions with a higher priority, the highest first.
    pub preceding_jobs: Vec<&'a QueuedJob>,
}

/// What takes many trials in the allocator to find.
#[derive(Clone, Debug, Default)]
pub struct Advice<'a> {
    pub correction: Option<Correction>,
    pub release_time: Option<ReleaseTime<'a>>,
}

impl<'a> Diagnoser<'a> {
    pub fn new(analysis: &'a Analysis, timeline: &'a Timeline) -> Self {
        let slurm_conf = &analysis.cluster.slurm_conf;
        let snapshots = analysis.snapshot.nodes.iter();
        Self {
            analysis,
            timeline,
            scheduler: timeline.scheduler(&analysis.cluster),
            holders: HolderIndex::new(analysis, timeline),
            shown_nodes: snapshots
                .filter_map(|node| slurm_conf.node_index(&node.name))
                .collect(),
        }
    }

    /// Whether the input has nodes on which requests can be tried.
    pub fn can_predict(&self) -> bool {
        check_schedulable(self.analysis).is_ok()
    }

    /// Whether the only nodes are generated from planned or pasted hardware.
    pub fn has_only_generated_nodes(&self) -> bool {
        self.can_predict() && !self.analysis.has_node_definitions()
    }

    /// `script` is a job script that came with the input, and may be that of `subject`.
    pub fn diagnose(&self, subject: Subject<'a>, script: Option<&str>) -> Diagnosis<'a> {
        let refused_request = match subject {
            Subject::Refusal(refusal) => find_refused_request(refusal, script, self.analysis),
            _ => None,
        };
        let prediction = self.predict(subject, script, refused_request.as_ref());
        let mut diagnosis = Diagnosis {
            subject,
            prediction: None,
            has_refused_request: refused_request.is_some(),
            assumes_request: prediction.is_some()
                && refused_request.is_some_and(|request| !request.has_command),
            has_unknown_usage: false,
            agreement: None,
            survey: None,
            other_partitions: Vec::new(),
            violated_limit: None,
            named_limits: Vec::new(),
            unknown_partition: None,
            preceding_jobs: self.list_preceding_jobs(subject),
        };
        match &prediction {
            Some(prediction) => self.add_prediction(&mut diagnosis, prediction),
            None => diagnosis.unknown_partition = self.find_unknown_partition(subject),
        }
        diagnosis.prediction = prediction;
        self.add_limits(&mut diagnosis);
        diagnosis
    }

    /// Nothing is advised on a result that contradicts Slurm, or on a part of a request.
    pub fn advise(&self, diagnosis: &Diagnosis) -> Advice<'a> {
        let Some(prediction) = &diagnosis.prediction else {
            return Advice::default();
        };
        let Some(request) = &prediction.request else {
            return Advice::default();
        };
        if prediction.fits_now() || prediction.is_partial || !diagnosis.is_prediction_decisive() {
            return Advice::default();
        }
        let outcome = &prediction.outcome;
        let waits_for_jobs = matches!(
            outcome.status,
            JobStatus::Pending(PendingReason::Resources | PendingReason::LimitReached)
        );
        Advice {
            correction: find_correction(request, outcome, &self.scheduler, self.analysis),
            release_time: waits_for_jobs
                .then(|| find_release_time(request, self.timeline, self.analysis))
                .flatten(),
        }
    }

    /// Whether `outcome` has a node of which the input does not show the usage.
    pub fn has_unknown_usage(&self, outcome: &JobOutcome) -> bool {
        let lists_running_jobs = self.analysis.cluster.site_policy.has_running_jobs;
        let is_shown = |node| match self.shown_nodes.is_empty() {
            true => lists_running_jobs,
            false => self.shown_nodes.contains(&node),
        };
        !outcome.grants().iter().all(|grant| is_shown(grant.node))
    }

    fn predict(
        &self,
        subject: Subject,
        script: Option<&str>,
        refused_request: Option<&RefusedRequest>,
    ) -> Option<Prediction> {
        let Self {
            analysis,
            scheduler,
            ..
        } = self;
        // What Slurm printed cannot be compared with nodes that were only generated from hardware.
        let is_request = matches!(subject, Subject::Request(_));
        if !self.can_predict() || !(is_request || analysis.has_node_definitions()) {
            return None;
        }
        match subject {
            Subject::Request(text) => Some(Prediction::from_text(text, scheduler, analysis)),
            Subject::Job(job) if !job.state.is_pending() => None,
            Subject::Job(job) => Prediction::from_job(job, script, scheduler, analysis),
            Subject::Refusal(_) => {
                let RefusedRequest { text, has_command } = refused_request?;
                let prediction = Prediction::from_text(text, scheduler, analysis);
                // A command whose script is missing may still have the error on its command line.
                let outcome = &prediction.outcome;
                let has_same_error = compare_with_slurm(subject, outcome) == Some(Agreement::Same);
                // Another command than the one above the error may be unrelated to it.
                let is_attributed = *has_command || find_job_script(text).is_some();
                (has_same_error || (is_attributed && outcome.is_fully_modelled()))
                    .then_some(prediction)
            }
        }
    }

    fn add_prediction(&self, diagnosis: &mut Diagnosis<'a>, prediction: &Prediction) {
        let outcome = &prediction.outcome;
        diagnosis.has_unknown_usage = self.has_unknown_usage(outcome);
        let is_job = diagnosis.subject.get_job().is_some();
        let is_inconclusive =
            prediction.fits_now() && (prediction.is_partial || diagnosis.has_unknown_usage);
        if !(is_job && is_inconclusive) {
            diagnosis.agreement = compare_with_slurm(diagnosis.subject, outcome);
        }
        let Some(request) = prediction
            .request
            .as_ref()
            .filter(|_| !prediction.fits_now())
        else {
            return;
        };
        let cluster = &self.analysis.cluster;
        if waits_for_nodes(&outcome.status) {
            diagnosis.survey =
                NodeSurvey::new(request, outcome, &self.scheduler, &self.holders, cluster);
        }
        let (Some(demand), Some(names)) =
            (&outcome.demand, request.get_option(OptionName::Partition))
        else {
            return;
        };
        let own_name = &cluster.slurm_conf.partitions[demand.partition_index].name;
        let other_names = names.split(',').filter(|name| name != own_name);
        for name in other_names.take(MAX_OTHER_PARTITIONS) {
            let option = RequestOption::new(OptionName::Partition, name);
            let edited = RequestEdit::set_option(request, option).apply_to(request);
            let outcome = edited.map(|edited| self.scheduler.predict_first_job(&edited));
            diagnosis.other_partitions.extend(outcome);
        }
    }

    fn add_limits(&self, diagnosis: &mut Diagnosis<'a>) {
        let prediction = diagnosis.prediction.as_ref();
        let request = prediction.and_then(|prediction| prediction.request.as_ref());
        let outcome = prediction.map(|prediction| &prediction.outcome);
        let owner = match diagnosis.subject.get_job() {
            Some(job) => job.owner.clone(),
            None => JobOwner {
                user: request.and_then(|request| request.get_user().map(str::to_owned)),
                ..(outcome.and_then(JobOutcome::find_resolved_owner)).unwrap_or_default()
            },
        };
        let all_partitions = &self.analysis.cluster.slurm_conf.partitions;
        let partitions = match outcome.and_then(|outcome| outcome.demand.as_ref()) {
            Some(demand) => all_partitions[demand.partition_index].name.as_str(),
            None => (diagnosis.subject.get_job()).map_or("", |job| &job.partitions),
        };
        let finder = LimitFinder {
            owner: &owner,
            partitions,
            analysis: self.analysis,
        };
        if let Some(violation) = outcome.and_then(JobOutcome::find_limit_violation) {
            diagnosis.violated_limit = finder.find_violated_limit(violation);
        }
        if let Some(code) = diagnosis.subject.get_limit_code()
            && diagnosis.agreement != Some(Agreement::Same)
        {
            diagnosis.named_limits = finder.list_named_limits(code);
        }
    }

    fn find_unknown_partition(&self, subject: Subject) -> Option<UnknownName> {
        let Subject::Refusal(refusal) = subject else {
            return None;
        };
        let Some(RefusalDetail::Partition(name)) = &refusal.detail else {
            return None;
        };
        if !self.analysis.has_node_definitions() {
            return None;
        }
        UnknownName::check(NameClass::Partition, name, &self.analysis.cluster)
    }

    /// A job that is held, or that waits for a limit, keeps no other job waiting.
    fn list_preceding_jobs(&self, subject: Subject) -> Vec<&'a QueuedJob> {
        let Some(job) = subject.get_job().filter(|job| job.priority.is_some()) else {
            return Vec::new();
        };
        let shares_partition = |other: &QueuedJob| {
            let mut names = other.partitions.split(',');
            names.any(|name| job.partitions.split(',').any(|own_name| own_name == name))
        };
        let is_competing = |other: &QueuedJob| {
            use ReasonCode::{Priority, Resources};
            matches!(other.reason, Some(JobReason::Code(Resources | Priority)))
        };
        // Of two jobs with equal priority, the older one is first.
        let get_rank = |job: &QueuedJob| (Reverse(job.priority), job.number);
        let pending_jobs = self.analysis.snapshot.iter_pending_jobs();
        let mut preceding_jobs: Vec<&QueuedJob> = pending_jobs
            .filter(|other| get_rank(other) < get_rank(job))
            .filter(|other| is_competing(other) && shares_partition(other))
            .collect();
        preceding_jobs.sort_by_key(|job| get_rank(job));
        preceding_jobs
    }
}

impl Diagnosis<'_> {
    /// Whether the job would start if the allocator placed it, apart from its priority.
    pub fn is_prediction_decisive(&self) -> bool {
        let Some(job) = self.subject.get_job() else {
            return matches!(self.agreement, None | Some(Agreement::Same));
        };
        let is_only_queued = matches!(
            job.reason,
            None | Some(JobReason::Code(
                ReasonCode::Priority | ReasonCode::None | ReasonCode::SchedDefer
            ))
        );
        !job.is_component()
            && match self.agreement {
                Some(agreement @ (Agreement::Same | Agreement::Differs)) => {
                    agreement == Agreement::Same
                }
                _ => is_only_queued,
            }
    }
}
