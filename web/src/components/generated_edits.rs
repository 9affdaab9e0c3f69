//! The generated values as edits to the user's own files, and the button that applies them.

use gresmap::diff;
use gresmap::generate::{ConfigEdits, FileChange, generate_edits};
use yew::prelude::*;

use super::common::{Button, InlineMarkup, Listing, MarkupList};
use super::debounce::use_debounced;
use super::page::{Page, PageProps};
use crate::state::action::Action;

#[component]
pub fn GeneratedEdits(PageProps { page }: &PageProps) -> Html {
    let state = &page.results.analysis_state;
    let options = page.input().generator_options;
    let is_typing = page.workspace.history.is_typing();
    let generated = use_debounced((state.clone(), options), is_typing, || {
        let settings = &page.input().settings;
        let edits = generate_edits(&state.analysis, &state.session, settings, &options)?;
        Some((edits, state.analysis.input.sources.clone()))
    });
    let Some((edits, original_sources)) = &*generated.value else {
        return Html::default();
    };
    // Edits of an earlier input would undo the keystrokes since then.
    let is_stale = generated.is_stale || *original_sources != page.input().sources;
    render_edits(edits, &edits.list_changes(original_sources), is_stale, page)
}

fn render_edits(edits: &ConfigEdits, changes: &[FileChange], is_stale: bool, page: &Page) -> Html {
    let note_class = if edits.is_complete {
        "note"
    } else {
        "note warning"
    };
    html! {
        <>
            if changes.is_empty() && edits.is_complete {
                <p class="empty">{"Your files need no edit."}</p>
            }
            if !edits.consequences.is_empty() {
                <div class="note warning" role="group" aria-label="What the edits change">
                    <p>{"Check these before you install the files. After you apply the edits, Changes shows the rollout."}</p>
                    <MarkupList items={edits.consequences.clone()} />
                </div>
            }
            for note in &edits.notes {
                <p class={note_class}><InlineMarkup text={note.clone()} /></p>
            }
            if !changes.is_empty() {
                <div class="row" inert={is_stale}>
                    <Button
                        class="primary"
                        label="Apply to my files"
                        on_click={page.action_callback(Action::ApplyEdits(edits.sources.clone()))}
                    />
                </div>
            }
            for change in changes {
                {render_change(change, page)}
            }
        </>
    }
}

fn render_change(change: &FileChange, page: &Page) -> Html {
    let existing_file = change.original.and(page.files().get(change.source_index));
    let title = match existing_file {
        Some(file) => file.summary.title.clone(),
        None => format!("{} (new)", change.updated.display_name()),
    };
    let original_text = change.original.map_or("", |source| &source.text);
    html! {
        <figure data-edits={title.clone()}>
            <figcaption class="row"><strong>{&title}</strong></figcaption>
            <Listing
                label={format!("Edits to {title}")}
                text={diff::between(original_text, &change.updated.text)}
                is_diff=true
            />
        </figure>
    }
}
