//! The dialog that lists, opens, names and deletes the stored workspaces.

use wasm_bindgen_futures::spawn_local;
use web_sys::js_sys::Date;
use yew::prelude::*;

use super::common::{Button, FileButton, InputField, ModalDialog, SiteLink};
use super::page::Page;
use crate::browser::database::RecordKey;
use crate::browser::persistence::Persistence;
use crate::state::action::Action;
use crate::state::shared::Shared;

pub const WORKSPACE_FILE_NAME: &str = "gresmap-workspace.json";

const STORAGE_NOTE: &str = "Your work is stored in this browser as you go. \
    The values of passwords and tokens are kept only until this tab closes.";

#[derive(Clone, PartialEq, Properties)]
pub struct WorkspacesProps {
    pub page: Page,
    pub persistence: Shared<Persistence>,
}

#[component]
pub fn WorkspacesDialog(props: &WorkspacesProps) -> Html {
    let WorkspacesProps { page, persistence } = props;
    let keys = use_state(Vec::new);
    let reload_keys = {
        let keys = keys.setter();
        let persistence = persistence.clone();
        Callback::from(move |()| {
            let keys = keys.clone();
            let persistence = persistence.clone();
            persistence.flush();
            // The notice about storage reports a failure.
            spawn_local(async move { keys.set(persistence.list_keys().await.unwrap_or_default()) });
        })
    };
    use_effect_with(page.input().clone(), {
        let reload_keys = reload_keys.clone();
        move |_| reload_keys.emit(())
    });

    html! {
        <ModalDialog {page} title="Workspaces">
            <div class="row">
                <InputField
                    label="Name of this workspace"
                    value={page.input().name.clone()}
                    placeholder={page.input().format_title()}
                    on_commit={page.callback(Action::RenameWorkspace)}
                />
                <Button
                    label="New workspace"
                    on_click={page.action_callback(Action::CreateWorkspace)}
                />
                <FileButton {page} label="Open a saved file" />
            </div>
            <ul class="workspaces" aria-label="Stored workspaces">
                for key in keys.iter() {
                    <WorkspaceRow
                        key={key.to_string()}
                        context={props.clone()}
                        record_key={key.clone()}
                        on_change={reload_keys.clone()}
                    />
                }
            </ul>
            <p class="empty">{STORAGE_NOTE}</p>
            <p>
                <SiteLink {page} label="Offline copy" path="gresmap-offline.html" is_download=true />
            </p>
        </ModalDialog>
    }
}

#[derive(Clone, PartialEq, Properties)]
struct WorkspaceRowProps {
    context: WorkspacesProps,
    record_key: RecordKey,
    /// Called when the list is outdated.
    on_change: Callback<()>,
}

#[component]
fn WorkspaceRow(props: &WorkspaceRowProps) -> Html {
    let is_confirming = use_state(|| false);
    let key = &props.record_key;
    let open_workspace = {
        let props = props.clone();
        move |()| spawn_local(open_workspace(props.clone()))
    };
    let request_deletion = {
        let props = props.clone();
        let is_confirming = is_confirming.clone();
        move |()| {
            if *is_confirming {
                spawn_local(delete_workspace(props.clone()));
            }
            is_confirming.set(true);
        }
    };
    let deletion_label = if *is_confirming {
        "Delete permanently"
    } else {
        "Delete"
    };
    html! {
        <li class="row">
            if is_open(props) {
                <strong>{&key.title}{" (open)"}</strong>
            } else {
                <Button class="link" label={key.title.clone()} on_click={open_workspace} />
            }
            <span class="empty">{format_time(key.saved_ms)}</span>
            <Button
                class={classes!(is_confirming.then_some("error"))}
                label={deletion_label}
                aria_label={format!("{deletion_label}: {}", key.title)}
                on_click={request_deletion}
            />
        </li>
    }
}

fn is_open(props: &WorkspaceRowProps) -> bool {
    let WorkspacesProps { page, persistence } = &props.context;
    persistence.get_key(page.input().id).as_ref() == Some(&props.record_key)
}

async fn open_workspace(props: WorkspaceRowProps) {
    let WorkspacesProps { page, persistence } = &props.context;
    match persistence.load_workspace(&props.record_key).await {
        Ok(opened) => page.dispatch(Action::OpenWorkspace(Box::new(opened))),
        // Another tab has saved the workspace since, under a new key.
        Err(_) => props.on_change.emit(()),
    }
}

async fn delete_workspace(props: WorkspaceRowProps) {
    let WorkspacesProps { page, persistence } = &props.context;
    let was_open = is_open(&props);
    match persistence.delete_workspace(&props.record_key).await {
        Ok(()) if was_open => page.dispatch(Action::CreateWorkspace),
        Ok(()) => props.on_change.emit(()),
        Err(error) => page.dispatch(Action::ShowNotice(error.to_string())),
    }
}

/// In the browser's time zone, as `2027-01-31 09:05:00`.
fn format_time(time_ms: u64) -> String {
    let date = Date::new(&(time_ms as f64).into());
    format!(
        "{}-{:02}-{:02} {:02}:{:02}:{:02}",
        date.get_full_year(),
        date.get_month() + 1,
        date.get_date(),
        date.get_hours(),
        date.get_minutes(),
        date.get_seconds()
    )
}
