//! Saves the whole workspace as a file.

use yew::prelude::*;

use crate::components::common::{DownloadButton, TextProvider};
use crate::components::input::describe_missing_secrets;
use crate::components::page::PageProps;
use crate::components::workspaces::WORKSPACE_FILE_NAME;

const DESCRIPTION: &str = "One file with this workspace: its files, requests, timeline and \
    settings. Drop it on this page to open it, or give it to the command line.";
const PASSWORD_WARNING: &str = "The file has everything that the page shows, passwords \
    included. To give your work to someone else, use a link.";

#[component]
pub fn SavePanel(PageProps { page }: &PageProps) -> Html {
    let workspace = page.workspace.clone();
    let get_text = TextProvider::from(move |()| {
        let mut document = workspace.input.to_document();
        workspace.view.write_to_document(&mut document);
        document.to_json()
    });
    let missing_secrets = describe_missing_secrets(0..page.input().sources.len(), page);
    html! {
        <>
            <div class="row">
                <DownloadButton label="Save" is_primary=true file_name={WORKSPACE_FILE_NAME} {get_text} />
            </div>
            <p>{DESCRIPTION}</p>
            <p class="note warning">{PASSWORD_WARNING}</p>
            if let Some(description) = missing_secrets {
                <p class="note warning">{description}</p>
            }
        </>
    }
}
