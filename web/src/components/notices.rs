//! Messages about the last action, and about storage. They are the first thing under the header.

use itertools::Itertools;
use yew::prelude::*;

use super::common::{Button, DownloadButton, TextProvider};
use super::page::{Page, PageProps};
use super::workspaces::WORKSPACE_FILE_NAME;
use crate::state::action::Action;

const MAX_NAMED_FILES: usize = 4;

#[component]
pub fn Notices(PageProps { page }: &PageProps) -> Html {
    let view = &page.workspace.view;
    let dismiss_button = html! {
        <Button class="link" label="Dismiss" on_click={page.action_callback(Action::ClearNotice)} />
    };
    html! {
        <div role="status" class="notices">
            if page.workspace.has_storage_failed {
                {render_storage_failure(page)}
            }
            if let Some(notice) = &view.notice {
                <p class="note warning row"><span>{notice}</span>{dismiss_button.clone()}</p>
            }
            if !view.replaced_files.is_empty() {
                <p class="note row">
                    <span>{describe_replacement(page)}</span>
                    <Button
                        label="Keep both"
                        on_click={page.action_callback(Action::KeepReplacedFiles)}
                    />
                    {dismiss_button}
                </p>
            }
        </div>
    }
}

fn render_storage_failure(page: &Page) -> Html {
    let workspace = page.workspace.clone();
    let get_text = TextProvider::from(move |()| workspace.input.to_document().to_json());
    html! {
        <p class="note error row">
            <span>{"The browser did not store your work, so closing this tab would lose it."}</span>
            <DownloadButton label="Save" file_name={WORKSPACE_FILE_NAME} {get_text} />
        </p>
    }
}

fn describe_replacement(page: &Page) -> String {
    let files = &page.workspace.view.replaced_files;
    let mut titles = files.iter().take(MAX_NAMED_FILES).map(|file| &file.title);
    let mut list = titles.join(", ");
    if files.len() > MAX_NAMED_FILES {
        list += &format!(" and {} more", files.len() - MAX_NAMED_FILES);
    }
    format!("Replaced the earlier {list}.")
}
