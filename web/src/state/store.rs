//! The page's one reducer: the workspace, and the results derived from it.
//!
//! Results are computed in the reducer. If a render computed them, Yew would exceed its time slice
//! and defer the rest of the page to a later frame.

use std::rc::Rc;

use web_sys::js_sys::Date;
use yew::{Reducible, UseReducerDispatcher};

use super::action::{Action, TextField};
use super::input::UserInput;
use super::results::Results;
use super::shared::Shared;
use super::workspace::Workspace;

/// If an update is expected to take longer, a keystroke is painted first. This is half a frame at
/// 60 Hz, which leaves the other half for rendering.
const MAX_BLOCKING_UPDATE_MS: f64 = 8.0;

/// Long enough for a keystroke to be painted before its results are computed.
const PAINT_DELAY_MS: u32 = 8;
/// A slower update could delay the next keystroke, so it waits for a pause in the typing.
const MAX_UPDATE_BETWEEN_KEYSTROKES_MS: f64 = 60.0;
const TYPING_PAUSE_MS: u32 = 400;

pub type Dispatcher = UseReducerDispatcher<Store>;

#[derive(Clone)]
pub struct Store {
    pub workspace: Shared<Workspace>,
    pub results: Shared<Results>,
    /// The duration of the last update that ran the analysis.
    analysis_update_ms: f64,
    /// The duration of the last update that only simulated jobs.
    simulation_update_ms: f64,
}

impl Store {
    pub fn new(mut workspace: Workspace) -> Self {
        let start_ms = Date::now();
        let results = Results::new(&workspace.input);
        if workspace.view.tab.is_none() {
            workspace.view.choose_tab(&results);
        }
        Self {
            workspace: Shared::new(workspace),
            results: Shared::new(results),
            analysis_update_ms: Date::now() - start_ms,
            simulation_update_ms: 0.0,
        }
    }

    /// Whether the results are those of a previous input, until [`Action::RefreshResults`].
    pub fn is_stale(&self) -> bool {
        self.results.input != self.workspace.input
    }

    /// How long after the last keystroke stale results are refreshed.
    pub fn get_refresh_delay_ms(&self) -> u32 {
        if self.estimate_update_ms(&self.workspace.input) > MAX_UPDATE_BETWEEN_KEYSTROKES_MS {
            TYPING_PAUSE_MS
        } else {
            PAINT_DELAY_MS
        }
    }

    fn estimate_update_ms(&self, input: &UserInput) -> f64 {
        if self.results.needs_analysis(input) {
            self.analysis_update_ms
        } else {
            self.simulation_update_ms
        }
    }

    fn update_results(&mut self, input: &UserInput) {
        let start_ms = Date::now();
        let results = self.results.update(input);
        let elapsed_ms = Date::now() - start_ms;
        if results.analysis_state == self.results.analysis_state {
            self.simulation_update_ms = elapsed_ms;
        } else {
            self.analysis_update_ms = elapsed_ms;
        }
        self.results = Shared::new(results);
    }
}

impl Reducible for Store {
    type Action = Action;

    fn reduce(self: Rc<Self>, action: Action) -> Rc<Self> {
        let max_update_ms = match action.get_typed_field() {
            // The editor reports a keystroke after it has been painted.
            Some(TextField::File(_)) => MAX_UPDATE_BETWEEN_KEYSTROKES_MS,
            Some(_) => MAX_BLOCKING_UPDATE_MS,
            None => f64::INFINITY,
        };
        let mut store = Rc::unwrap_or_clone(self);
        let parsed = &store.results.analysis_state.analysis.input;
        let mut workspace = store.workspace.reduce(action, parsed);
        let is_deferred = store.estimate_update_ms(&workspace.input) > max_update_ms;
        if !is_deferred && store.results.input != workspace.input {
            store.update_results(&workspace.input);
        }
        if workspace.view.tab.is_none() {
            workspace.view.choose_tab(&store.results);
        }
        store.workspace = Shared::new(workspace);
        Rc::new(store)
    }
}
