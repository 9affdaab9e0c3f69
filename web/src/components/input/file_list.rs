//! The list of files, with a filter if there are many.

use gresmap::{format_count, text};
use yew::prelude::*;

use super::downloads::download_all_files;
use crate::components::common::{Button, InputField};
use crate::components::page::{Page, PageProps};
use crate::state::action::Action;

/// A longer list has a filter.
const MAX_UNFILTERED_FILES: usize = 12;
/// Limits the size of the DOM. The filter reaches the other files.
const MAX_LISTED_FILES: usize = 200;

#[component]
pub fn FileList(PageProps { page }: &PageProps) -> Html {
    let filter = use_state(String::new);
    let files = page.files();
    let has_filter = files.len() > MAX_UNFILTERED_FILES;
    let pattern = filter.trim().to_lowercase();
    let mut indexes = (0..files.len()).filter(|&index| {
        !has_filter || files[index].summary.title.to_lowercase().contains(&pattern)
    });
    let items: Vec<Html> = indexes
        .by_ref()
        .take(MAX_LISTED_FILES)
        .map(|index| render_file(index, page))
        .collect();
    let hidden_count = indexes.count();
    let download_all = {
        let page = page.clone();
        move |()| download_all_files(&page)
    };
    html! {
        <>
            <div class="row">
                <h2>{format_count(files.len(), "file")}</h2>
                if has_filter {
                    <InputField
                        label="Filter"
                        value={String::clone(&filter)}
                        placeholder="name or node"
                        on_input={move |text| filter.set(text)}
                    />
                }
                <div class="row tools">
                    <Button class="link" label="Download all" on_click={download_all} />
                    <Button
                        class="link"
                        label="Clear"
                        on_click={page.action_callback(Action::CreateWorkspace)}
                    />
                </div>
            </div>
            <ul class="file-list" aria-label="Files">
                {items}
                if hidden_count > 0 {
                    <li class="empty">{format!("and {hidden_count} more")}</li>
                }
            </ul>
            {render_set_aside_files(page)}
        </>
    }
}

fn render_file(source_index: usize, page: &Page) -> Html {
    let file = &page.files()[source_index];
    let is_open = source_index == page.workspace.view.open_file_index;
    html! {
        <li>
            <button
                type="button"
                class={file.set_aside_reason.map(|_| "unused")}
                title={file.summary.title.clone()}
                aria-current={is_open.then_some("true")}
                onclick={page.callback(move |_| Action::OpenFile(source_index))}
            >
                <span class="title"><bdi>{&file.summary.title}</bdi></span>
                {render_count(file.error_count, "error")}
                {render_count(file.warning_count, "warning")}
            </button>
        </li>
    }
}

fn render_count(count: usize, severity: &'static str) -> Html {
    html! {
        if count > 0 {
            <span class={classes!("count", severity)} role="img" aria-label={format_count(count, severity)}>
                {count}
            </span>
        }
    }
}

fn render_set_aside_files(page: &Page) -> Html {
    let lines = text::describe_set_aside_files(&page.analysis().input.set_aside_files());
    html! {
        if !lines.is_empty() {
            <p class="empty set-aside">{format!("Set aside: {}.", lines.join("; "))}</p>
        }
    }
}
