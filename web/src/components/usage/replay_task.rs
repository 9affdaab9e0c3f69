//! Runs a replay in slices, between which the page handles input.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use gloo::timers::future::sleep;
use gresmap::replay::{Replay, ReplayError, is_configuration_changed};
use gresmap::{Analysis, report};
use wasm_bindgen_futures::spawn_local;
use web_sys::js_sys::Date;
use yew::prelude::*;

use crate::browser::deferred;
use crate::browser::tasks::yield_to_event_loop;
use crate::components::page::Page;
use crate::state::results::Results;
use crate::state::shared::Shared;

const SLICE_MS: f64 = 5.0;
/// A replay that ends sooner shows no progress.
const PROGRESS_INTERVAL_MS: f64 = 100.0;
const TYPING_PAUSE: Duration = Duration::from_millis(200);

pub type ReplayResult = Result<report::Replay, ReplayError>;

#[derive(Clone, Default, PartialEq)]
pub struct ReplayStatus {
    /// That of the last replay that ended.
    pub result: Option<Shared<ReplayResult>>,
    /// From 0 to 1, while a replay is in progress.
    pub progress: Option<f64>,
}

/// A replay of the sources and the baseline of `results`. Dropping it cancels the replay.
struct ReplayTask {
    results: Shared<Results>,
    is_cancelled: Rc<Cell<bool>>,
}

/// Starts a replay once `is_needed`, and another only after the sources, the settings or the
/// baseline change. A replay continues when `is_needed` becomes false.
#[hook]
pub fn use_replay(page: &Page, is_needed: bool) -> ReplayStatus {
    let task = use_mut_ref(|| None::<ReplayTask>);
    let status = use_mut_ref(ReplayStatus::default);
    let rerender = use_force_update();

    let results = &page.results;
    let is_edited = results.needs_analysis(page.input());
    let mut task = task.borrow_mut();
    task.take_if(|task| is_edited || !task.is_for(results));
    let has_history = !page.analysis().snapshot.job_histories.is_empty();
    if !has_history || (task.is_none() && !is_needed) {
        status.take();
    } else if task.is_none() && !is_edited {
        let status = status.clone();
        let on_update = Callback::from(move |update| {
            status.borrow_mut().apply_update(update);
            rerender.force_update();
        });
        let is_typing = page.workspace.history.is_typing();
        *task = Some(ReplayTask::spawn(results, is_typing, on_update));
    }
    status.borrow().clone()
}

enum Update {
    Progress(f64),
    Finished(Shared<ReplayResult>),
}

impl ReplayStatus {
    fn apply_update(&mut self, update: Update) {
        self.progress = None;
        match update {
            Update::Progress(progress) => self.progress = Some(progress),
            Update::Finished(result) => self.result = Some(result),
        }
    }
}

impl ReplayTask {
    fn spawn(results: &Shared<Results>, is_typing: bool, on_update: Callback<Update>) -> Self {
        let task = Self {
            results: results.clone(),
            is_cancelled: Rc::default(),
        };
        let results = results.clone();
        let is_cancelled = task.is_cancelled.clone();
        spawn_local(async move {
            if is_typing {
                sleep(TYPING_PAUSE).await;
            }
            yield_to_event_loop().await;
            // The tab loads the code, and offers to try again if that fails.
            deferred::wait_until_loaded().await;
            if is_cancelled.get() {
                return;
            }
            let result = replay_edits(&results, &is_cancelled, &on_update).await;
            if let Some(result) = result.transpose() {
                on_update.emit(Update::Finished(Shared::new(result)));
            }
        });
        task
    }

    fn is_for(&self, results: &Results) -> bool {
        self.results.analysis_state == results.analysis_state
            && self.results.input.baseline == results.input.baseline
    }
}

impl Drop for ReplayTask {
    fn drop(&mut self) {
        self.is_cancelled.set(true);
    }
}

/// Compares with the baseline, if its configuration differs. Returns `None` if cancelled.
async fn replay_edits(
    results: &Results,
    is_cancelled: &Cell<bool>,
    on_update: &Callback<Update>,
) -> Result<Option<report::Replay>, ReplayError> {
    let current = &results.analysis_state.analysis;
    let baseline = deferred::run(|| results.analyze_baseline());
    let sides = (baseline.as_ref())
        .filter(|baseline| baseline.has_node_definitions())
        .filter(|baseline| deferred::run(|| is_configuration_changed(baseline, current)))
        .map(|baseline| deferred::run(|| results.align_with_baseline(baseline)));
    let analysis: &Analysis = sides.as_ref().map_or(current, |sides| &sides.before);
    let after = sides.as_ref().map(|sides| &*sides.after);
    let mut replay = deferred::run(|| Replay::new(analysis, after))?;

    let mut progress_time_ms = Date::now();
    while !is_cancelled.get() {
        let slice_end_ms = Date::now() + SLICE_MS;
        while Date::now() < slice_end_ms {
            if let Some(outcome) = deferred::run(|| replay.advance())? {
                return Ok(Some(deferred::run(|| {
                    report::build_replay(&outcome, analysis)
                })));
            }
        }
        if slice_end_ms - progress_time_ms >= PROGRESS_INTERVAL_MS {
            progress_time_ms = slice_end_ms;
            on_update.emit(Update::Progress(replay.compute_progress()));
        }
        yield_to_event_loop().await;
    }
    Ok(None)
}
