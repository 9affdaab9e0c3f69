//! The state and the dispatcher that every section of the page receives.

use gresmap::{Analysis, Fix, Timeline};
use yew::html::ImplicitClone;
use yew::prelude::*;

use crate::host::View;
use crate::state::action::Action;
use crate::state::file_list::FileEntry;
use crate::state::input::UserInput;
use crate::state::results::Results;
use crate::state::shared::Shared;
use crate::state::simulation::SimulationState;
use crate::state::store::Dispatcher;
use crate::state::view_state::Toggle;
use crate::state::workspace::Workspace;

#[derive(Clone, PartialEq)]
pub struct Page {
    pub workspace: Shared<Workspace>,
    /// On a large cluster, these are briefly those of the input before the last keystroke.
    pub results: Shared<Results>,
    pub dispatcher: Dispatcher,
    /// The base URL of the manual and the embed script. It is empty for the offline file.
    pub site_url: AttrValue,
    pub view: View,
}

impl ImplicitClone for Page {}

/// The properties of a component that needs only the [`Page`].
#[derive(PartialEq, Properties)]
pub struct PageProps {
    pub page: Page,
}

/// The properties of a component about one file.
#[derive(PartialEq, Properties)]
pub struct FileProps {
    pub page: Page,
    pub source_index: usize,
}

impl Page {
    pub fn input(&self) -> &UserInput {
        &self.workspace.input
    }

    pub fn analysis(&self) -> &Analysis {
        &self.results.analysis_state.analysis
    }

    /// Parallel to the sources.
    pub fn files(&self) -> &[FileEntry] {
        &self.results.analysis_state.files
    }

    pub fn timeline(&self) -> &Timeline {
        &self.results.timeline_state.timeline
    }

    pub fn simulation(&self) -> &SimulationState {
        &self.results.simulation
    }

    pub fn is_enabled(&self, toggle: Toggle) -> bool {
        self.workspace.view.enabled_toggles.contains(&toggle)
    }

    pub fn dispatch(&self, action: Action) {
        self.dispatcher.dispatch(action);
    }

    /// Does nothing while the analysis is stale, since its edits would be at the wrong offsets.
    pub fn apply_fix(&self, fix: &Fix) {
        if self.analysis().input.sources == self.input().sources {
            self.dispatch(Action::ApplyFix(fix.clone()));
        }
    }

    /// Returns a callback that dispatches the action that `to_action` makes of its argument.
    pub fn callback<T>(&self, to_action: impl Fn(T) -> Action + 'static) -> Callback<T> {
        let dispatcher = self.dispatcher.clone();
        Callback::from(move |value| dispatcher.dispatch(to_action(value)))
    }

    /// Returns a callback that dispatches `action`.
    pub fn action_callback(&self, action: Action) -> Callback<()> {
        self.callback(move |()| action.clone())
    }
}
