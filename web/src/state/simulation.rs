//! The results of the timeline and of the requests.

use gresmap::map::RequestOutcomes;
use gresmap::timeline::{self, Event, PreconditionError};
use gresmap::{Analysis, JobOutcome, Timeline, explain, report};

use super::input::{RequestSlot, UserInput};

/// The cluster after the timeline's commands have run.
pub struct TimelineState {
    pub timeline: Timeline,
    pub entries: Vec<TimelineEntry>,
}

/// One command of the timeline, and its result.
pub struct TimelineEntry {
    /// `None` if the command submits no job.
    pub job_id: Option<u64>,
    pub command: String,
    pub summary: String,
    pub is_invalid: bool,
}

/// The results of the two requests, each submitted after the timeline.
pub struct SimulationState {
    /// Why no request can be simulated.
    pub unmet_precondition: Option<PreconditionError>,
    /// Indexed by [`RequestSlot::index`]. `None` for a request that is empty or not simulated.
    pub predictions: [Option<Prediction>; 2],
    /// A sentence that compares the two predictions.
    pub difference: Option<String>,
}

pub struct Prediction {
    pub outcome: JobOutcome,
    pub job: report::Job,
}

impl TimelineState {
    /// Runs the commands in `text`, unless the cluster can run no job.
    pub fn new(analysis: &Analysis, text: &str) -> Self {
        let mut state = Self {
            timeline: Timeline::from_analysis(analysis),
            entries: Vec::new(),
        };
        if timeline::check_schedulable(analysis).is_ok() {
            for command in timeline::split_commands(text) {
                state.run_command(command, analysis);
            }
        }
        state
    }

    fn run_command(&mut self, command: &str, analysis: &Analysis) {
        let previous_job_id = self.timeline.last_job_id();
        let event = self.timeline.run_command(command, &analysis.cluster);
        let last_job_id = self.timeline.last_job_id();
        self.entries.push(TimelineEntry {
            job_id: (last_job_id > previous_job_id).then_some(last_job_id),
            command: command.to_owned(),
            summary: explain::format_event(&event, &analysis.cluster),
            is_invalid: matches!(event, Event::InvalidCommand(_)),
        });
    }

    /// Returns the id of the job that `entry` started, if that job is still running.
    pub fn get_running_job_id(&self, entry: &TimelineEntry) -> Option<u64> {
        entry.job_id.filter(|&job_id| {
            let mut jobs = self.timeline.jobs.iter();
            jobs.any(|job| !job.is_from_snapshot && job.id == job_id)
        })
    }
}

impl SimulationState {
    pub fn new(analysis: &Analysis, timeline: &Timeline, input: &UserInput) -> Self {
        let mut state = Self {
            unmet_precondition: timeline::check_schedulable(analysis).err(),
            predictions: [None, None],
            difference: None,
        };
        if state.unmet_precondition.is_none() {
            state.predictions =
                RequestSlot::ALL.map(|slot| predict_job(input.request(slot), analysis, timeline));
        }
        if let [Some(first), Some(second)] = state.outcomes() {
            let difference = explain::format_outcome_difference(first, second, &analysis.cluster);
            state.difference = Some(difference);
        }
        state
    }

    pub fn prediction(&self, slot: RequestSlot) -> Option<&Prediction> {
        self.predictions[slot.index()].as_ref()
    }

    pub fn get_job(&self, slot: RequestSlot) -> Option<&report::Job> {
        self.prediction(slot).map(|prediction| &prediction.job)
    }

    pub fn outcomes(&self) -> RequestOutcomes<'_> {
        RequestSlot::ALL.map(|slot| self.prediction(slot).map(|prediction| &prediction.outcome))
    }
}

/// Returns `None` if `request` is blank.
fn predict_job(request: &str, analysis: &Analysis, timeline: &Timeline) -> Option<Prediction> {
    if request.trim().is_empty() {
        return None;
    }
    let outcome = timeline.scheduler(&analysis.cluster).predict(request);
    let job = report::build_job_with_suggestion(request, &outcome, timeline, analysis);
    Some(Prediction { outcome, job })
}
