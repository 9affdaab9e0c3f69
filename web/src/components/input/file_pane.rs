//! The layout of the list of files and the open file.

use yew::prelude::*;

use super::file_editor::FileEditor;
use super::file_list::FileList;
use super::file_toolbar::FileToolbar;
use super::node_assignments::NodeAssignments;
use crate::components::page::PageProps;

#[component]
pub fn FilePane(PageProps { page }: &PageProps) -> Html {
    let source_index = page.workspace.view.open_file_index;
    html! {
        <div class="file-pane stack" role="group" aria-label="Input">
            if source_index < page.input().sources.len() {
                <FileList {page} />
                <NodeAssignments {page} />
                <FileToolbar {page} {source_index} />
                <FileEditor {page} {source_index} />
            } else {
                <p class="empty">{"This workspace has no files yet."}</p>
            }
        </div>
    }
}
