//! The root component: it owns the store, and lays out the sections of the page.

use gloo::timers::callback::Timeout;
use gloo::utils::document;
use wasm_bindgen_futures::spawn_local;
use yew::prelude::*;

use super::common::defer;
use super::header::Header;
use super::input::{CollectDialog, FilePane, PasteBox, PlanDialog};
use super::map::MapSection;
use super::mig::MigDialog;
use super::notices::Notices;
use super::page::Page;
use super::result_tabs::ResultTabs;
use super::sharing::ShareDialog;
use super::splitter::Splitter;
use super::status::StatusStrip;
use super::user_view::UserView;
use super::what_if::WhatIf;
use super::workspaces::WorkspacesDialog;
use crate::browser::highlight::highlight_related;
use crate::browser::shortcuts::listen_for_shortcuts;
use crate::browser::{deferred, files};
use crate::host::{Host, View};
use crate::state::action::Action;
use crate::state::store::Store;
use crate::state::view_state::Dialog;
use crate::state::workspace::Workspace;

/// The whole page, or the part of it that an embed shows.
#[component]
pub fn App(host: &Host) -> Html {
    let store = use_reducer(|| Store::new(Workspace::new(host.initial_workspace.clone())));
    use_persistence(&store, host);
    use_deferred_refresh(&store);
    use_code_prefetch(host.view);
    let root = use_shortcuts(&store, host);

    let page = &Page {
        workspace: store.workspace.clone(),
        results: store.results.clone(),
        dispatcher: store.dispatcher(),
        site_url: host.site_url.clone().into(),
        view: host.view,
    };
    let class = classes!(
        "gresmap",
        host.is_embedded().then_some("embedded"),
        (page.view == View::All).then_some("whole"),
    );
    let ondrop = {
        let page = page.clone();
        move |event| handle_drop(&event, &page)
    };
    html! {
        <div
            {class}
            ref={root}
            aria-busy={store.is_stale().to_string()}
            {ondrop}
            ondragover={|event: DragEvent| event.prevent_default()}
            onmouseover={|event: MouseEvent| highlight_related(&event.target_unchecked_into())}
            onfocusin={|event: FocusEvent| highlight_related(&event.target_unchecked_into())}
        >
            {render_sections(page, host)}
        </div>
    }
}

fn render_sections(page: &Page, host: &Host) -> Html {
    // The page that hosts an embed has a `main` element already.
    let main_tag = if host.is_embedded() { "div" } else { "main" };
    match page.view {
        View::Map => html! { <MapSection {page} /> },
        View::WhatIf => html! { <WhatIf {page} /> },
        View::User => defer(page, |page| html! { <UserView {page} /> }),
        View::All => html! {
            <>
                <Header {page} has_workspaces={!host.is_embedded()} />
                <@{main_tag} class="workbench">
                    <Notices {page} />
                    <StatusStrip {page} />
                    <PasteBox {page} />
                    <FilePane {page} />
                    <Splitter />
                    <ResultTabs {page} />
                </@>
                {render_dialog(page, host)}
            </>
        },
    }
}

fn render_dialog(page: &Page, host: &Host) -> Html {
    match (page.workspace.view.dialog, host.persistence.clone()) {
        (Some(Dialog::CollectCommands), _) => {
            defer(page, |page| html! { <CollectDialog {page} /> })
        }
        (Some(Dialog::PlanMachine), _) => defer(page, |page| html! { <PlanDialog {page} /> }),
        (Some(Dialog::PlanMig), _) => defer(page, |page| html! { <MigDialog {page} /> }),
        (Some(Dialog::Share), _) => html! { <ShareDialog {page} /> },
        (Some(Dialog::Workspaces), Some(persistence)) => {
            html! { <WorkspacesDialog {page} {persistence} /> }
        }
        _ => Html::default(),
    }
}

#[hook]
fn use_persistence(store: &UseReducerHandle<Store>, host: &Host) {
    // This is not an effect, so that the input is saved even if a child's render panics.
    use_memo(store.workspace.input.clone(), |input| {
        if let Some(persistence) = &host.persistence {
            persistence.schedule_save(input);
        }
    });
    let dispatch = store.dispatcher().to_callback();
    use_effect_with(host.persistence.clone(), |persistence| {
        let listeners = persistence.as_ref().map(|item| item.connect(dispatch));
        move || drop(listeners)
    });
}

/// Refreshes stale results shortly after the last render.
#[hook]
fn use_deferred_refresh(store: &UseReducerHandle<Store>) {
    let delay_ms = store.is_stale().then(|| store.get_refresh_delay_ms());
    let dispatcher = store.dispatcher();
    use_effect(move || {
        let refresh = move || dispatcher.dispatch(Action::RefreshResults);
        let timer = delay_ms.map(|delay_ms| Timeout::new(delay_ms, refresh));
        move || drop(timer)
    });
}

/// Loads the deferred code after the first render, so that the page works without a network later.
#[hook]
fn use_code_prefetch(view: View) {
    use_effect_with(view, |&view| {
        if view == View::All {
            // The component that needs the code tries again, and reports a failure.
            spawn_local(async { _ = deferred::load().await });
        }
    });
}

/// Returns the reference for the root element. An embed listens only inside that element.
#[hook]
fn use_shortcuts(store: &UseReducerHandle<Store>, host: &Host) -> NodeRef {
    let root = use_node_ref();
    let dispatcher = store.dispatcher();
    let dependencies = (root.clone(), host.view, host.is_embedded());
    use_effect_with(dependencies, move |(root, view, is_embedded)| {
        let target = match (view, is_embedded) {
            (View::All, false) => Some(document().into()),
            (View::All, true) => root.get(),
            _ => None,
        };
        let listeners = target.map(|target| listen_for_shortcuts(&target, &dispatcher));
        move || drop(listeners)
    });
    root
}

fn handle_drop(event: &DragEvent, page: &Page) {
    let Some(transfer) = event.data_transfer() else {
        return;
    };
    let selection = files::Selection::from_transfer(&transfer);
    if selection.is_empty() {
        return;
    }
    event.prevent_default();
    if page.view == View::All {
        files::open_files(selection, page.input(), page.dispatcher.clone());
    }
}
