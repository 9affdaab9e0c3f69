//! Runs candidate edits through the allocator until one improves the outcome.

use std::cell::Cell;
use std::cmp::Reverse;

use gresmap_analysis::Analysis;
use gresmap_slurm::request::{OptionName, RequestOption, SubmitError};
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::{Request, Scheduler};

use super::amount::Amount;
use super::candidates::{list_edits_for_failure, list_edits_for_warnings};
use super::edit::{RequestEdit, find_options};
use crate::bisection::find_largest;
use crate::script_checks::find_size_mismatch;
use crate::usage::count_gpus;
use crate::warnings::{PlacementWarning, WarningKind, find_placement_warnings};

/// Options whose value ends in an amount that can be reduced.
const AMOUNT_OPTIONS: &[OptionName] = &[
    OptionName::Mem,
    OptionName::MemPerCpu,
    OptionName::MemPerGpu,
    OptionName::CpusPerTask,
    OptionName::CpusPerGpu,
    OptionName::Mincpus,
    OptionName::Ntasks,
    OptionName::NtasksPerNode,
    OptionName::NtasksPerGpu,
    OptionName::Nodes,
    OptionName::Gpus,
    OptionName::Gres,
    OptionName::GpusPerNode,
    OptionName::GpusPerTask,
    OptionName::GpusPerSocket,
];

/// Options that request GPUs or other GRES.
const GRES_OPTIONS: &[OptionName] = &[
    OptionName::Gres,
    OptionName::Gpus,
    OptionName::GpusPerNode,
    OptionName::GpusPerSocket,
    OptionName::GpusPerTask,
];

/// An edit that improves a request, with the result of applying it.
#[derive(Clone, Debug)]
pub struct Suggestion {
    pub edit: RequestEdit,
    /// The edited request.
    pub request: Request,
    /// The outcome of the edited request, which always runs.
    pub outcome: JobOutcome,
    pub improvement: Improvement,
}

/// How an edited request is better than the original.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Improvement {
    /// The original does not run, or has a failing step.
    Runs,
    /// The original has these warnings, and the edited request does not.
    ResolvesWarnings(Vec<WarningKind>),
}

/// Suggests one edit of `command`, for which `scheduler` has predicted `outcome`.
///
/// Returns `None` if the job runs without warnings, if its outcome is uncertain, or if no single
/// edit improves it.
pub fn suggest_request(
    command: &str,
    outcome: &JobOutcome,
    scheduler: &Scheduler,
    analysis: &Analysis,
) -> Option<Suggestion> {
    let request = Request::parse_for_release(command, analysis.cluster.release).ok()?;
    Search::new(request, outcome, scheduler, analysis)?.find_single_edit()
}

pub(super) struct Search<'a> {
    scheduler: &'a Scheduler<'a>,
    analysis: &'a Analysis,
    original_request: Request,
    original_outcome: &'a JobOutcome,
    /// `None` if the job does not run, or has a failing step.
    original_warnings: Option<Vec<WarningKind>>,
    /// An edit may leave the script's commands at odds with the job's new size, as it may if they
    /// are at odds with the original.
    pub(super) allows_script_mismatch: bool,
    /// An improvement was rejected only because `allows_script_mismatch` is false.
    pub(super) has_rejected_mismatch: Cell<bool>,
}

/// A suggestion that lowers one amount.
struct Reduction {
    suggestion: Suggestion,
    /// The suggested amount, in millionths of the requested amount.
    retained_fraction: u128,
}

impl<'a> Search<'a> {
    /// Returns `None` if there is nothing to improve, or if no edit could be verified.
    pub(super) fn new(
        request: Request,
        outcome: &'a JobOutcome,
        scheduler: &'a Scheduler<'a>,
        analysis: &'a Analysis,
    ) -> Option<Self> {
        let original_warnings = list_warning_kinds(outcome, scheduler, analysis);
        if !outcome.is_fully_modelled() || original_warnings.as_ref().is_some_and(Vec::is_empty) {
            return None;
        }
        // An edit applies to one component, and is tried on one task of an array.
        let has_invalid_array = matches!(
            outcome.status,
            JobStatus::Rejected(SubmitError::InvalidArray | SubmitError::ArrayIndexTooLarge)
        );
        if !request.later_components.is_empty() || has_invalid_array {
            return None;
        }
        Some(Self {
            scheduler,
            analysis,
            original_request: request,
            original_outcome: outcome,
            original_warnings,
            allows_script_mismatch: find_size_mismatch(outcome, analysis).is_some(),
            has_rejected_mismatch: Cell::new(false),
        })
    }

    /// Edits that keep the requested amounts take precedence over those that request less.
    pub(super) fn find_single_edit(&self) -> Option<Suggestion> {
        self.try_keeping_amounts()
            .or_else(|| self.try_reducing_amounts())
            .or_else(|| self.try_removing_amounts())
    }

    fn try_keeping_amounts(&self) -> Option<Suggestion> {
        let cluster = &self.analysis.cluster;
        let edits = if self.original_warnings.is_some() {
            list_edits_for_warnings(&self.original_request, self.original_outcome, cluster)
        } else {
            list_edits_for_failure(&self.original_request, self.original_outcome, cluster)
        };
        edits.into_iter().find_map(|edit| self.try_edit(edit))
    }

    /// Reduces the amount that needs the smallest relative reduction. The first wins a tie.
    fn try_reducing_amounts(&self) -> Option<Suggestion> {
        find_options(&self.original_request, AMOUNT_OPTIONS)
            .filter_map(|option| self.find_smallest_reduction(&option))
            .min_by_key(|reduction| Reverse(reduction.retained_fraction))
            .map(|reduction| reduction.suggestion)
    }

    fn try_removing_amounts(&self) -> Option<Suggestion> {
        find_options(&self.original_request, AMOUNT_OPTIONS)
            .find_map(|option| self.try_edit(RequestEdit::Remove(option)))
    }

    /// Finds the largest amount of `option` that improves the outcome, by bisection.
    fn find_smallest_reduction(&self, option: &RequestOption) -> Option<Reduction> {
        let amount = Amount::parse(&option.value)?;
        if amount.number <= 1 {
            return None;
        }
        let try_number = |number| self.try_value(option, amount.format_with_number(number));
        try_number(1)?;
        let accepted_number =
            find_largest(amount.number - 1, |number| try_number(number).is_some());
        let suggestion = try_number(accepted_number)?;
        Some(Reduction {
            suggestion,
            retained_fraction: u128::from(accepted_number) * 1_000_000 / u128::from(amount.number),
        })
    }

    fn try_value(&self, option: &RequestOption, value: String) -> Option<Suggestion> {
        self.try_edit(RequestEdit::Replace {
            old: option.clone(),
            new: RequestOption::new(option.name, value),
        })
    }

    /// Returns `None` unless `edit` improves the outcome.
    fn try_edit(&self, edit: RequestEdit) -> Option<Suggestion> {
        let request = edit.apply_to(&self.original_request)?;
        let (outcome, improvement) = self.try_request(&request)?;
        Some(Suggestion {
            edit,
            request,
            outcome,
            improvement,
        })
    }

    pub(super) fn predict_request(&self, request: &Request) -> JobOutcome {
        self.scheduler.predict_first_job(request)
    }

    /// Returns the outcome of the edited `request`, if it is an improvement.
    pub(super) fn try_request(&self, request: &Request) -> Option<(JobOutcome, Improvement)> {
        let outcome = self.predict_request(request);
        let improvement = self.find_improvement(request, &outcome)?;
        // A limit can reject an array whose first task would run.
        let is_array = request.get_option(OptionName::Array).is_some();
        if !outcome.is_fully_modelled()
            || (is_array
                && improvement == Improvement::Runs
                && self.scheduler.predict_request(request).grants().is_empty())
        {
            return None;
        }
        if !self.allows_script_mismatch && find_size_mismatch(&outcome, self.analysis).is_some() {
            self.has_rejected_mismatch.set(true);
            return None;
        }
        Some((outcome, improvement))
    }

    /// Compares the edited `request` and its `outcome` with the original. An improvement never
    /// gives up the job's GPUs, and never adds a warning to a job that already runs.
    fn find_improvement(&self, request: &Request, outcome: &JobOutcome) -> Option<Improvement> {
        let warnings = list_warning_kinds(outcome, self.scheduler, self.analysis)?;
        let Some(original_warnings) = &self.original_warnings else {
            if warnings.contains(&WarningKind::ShortOfGpus)
                || has_gres_option(request) != has_gres_option(&self.original_request)
            {
                return None;
            }
            return Some(Improvement::Runs);
        };

        let cluster = &self.analysis.cluster;
        let has_new_warning = warnings
            .iter()
            .any(|kind| !original_warnings.contains(kind));
        let mut resolved_warnings = original_warnings.clone();
        resolved_warnings.retain(|kind| !warnings.contains(kind));
        if has_new_warning
            || resolved_warnings.is_empty()
            || count_gpus(outcome.grants(), cluster)
                < count_gpus(self.original_outcome.grants(), cluster)
        {
            return None;
        }
        Some(Improvement::ResolvesWarnings(resolved_warnings))
    }
}

/// Returns `None` if the job does not run, or has a failing step.
fn list_warning_kinds(
    outcome: &JobOutcome,
    scheduler: &Scheduler,
    analysis: &Analysis,
) -> Option<Vec<WarningKind>> {
    let is_running = matches!(outcome.status, JobStatus::Running(_));
    if !is_running || outcome.steps.iter().any(|step| step.tasks.is_err()) {
        return None;
    }
    let warnings = find_placement_warnings(outcome, scheduler.state(), analysis);
    Some(warnings.iter().map(PlacementWarning::kind).collect())
}

fn has_gres_option(request: &Request) -> bool {
    request
        .given_options
        .iter()
        .any(|option| GRES_OPTIONS.contains(&option.name))
}
