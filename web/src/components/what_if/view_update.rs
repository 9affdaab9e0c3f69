//! Callbacks that change the [`JobViewState`].

use yew::Callback;

use crate::components::page::Page;
use crate::state::action::Action;
use crate::state::job_view::JobViewState;

/// Returns a callback that applies `update` to the view state, with the callback's argument.
pub fn update_job_view<T>(
    page: &Page,
    update: impl Fn(&mut JobViewState, T) + 'static,
) -> Callback<T> {
    let workspace = page.workspace.clone();
    page.callback(move |value| {
        let mut view = workspace.view.jobs.clone();
        update(&mut view, value);
        Action::SetJobView(view)
    })
}
