//! The field of one request.

use std::rc::Rc;
use std::sync::Arc;

use gresmap::Source;
use yew::prelude::*;

use super::job_tables::RequestProps;
use super::view_update::update_job_view;
use crate::components::common::TextArea;
use crate::components::editor::{Editor, Language, mark_missing_secrets};
use crate::host::View;
use crate::state::action::Action;
use crate::state::input::RequestSlot;

const MAX_REQUEST_ROWS: usize = 12;

/// An embed that shows no files does not load the editor.
#[component]
pub fn RequestField(RequestProps { page, slot }: &RequestProps) -> Html {
    let slot = *slot;
    let input = page.input();
    let request = input.request(slot);
    let label = format!("Request {}", slot.label());
    let placeholder = "salloc -N2 --gpus=4, or a job script";
    let keep_field = update_job_view(page, |view, ()| view.is_comparing = true);
    let closes_when_empty = slot == RequestSlot::B && !page.workspace.view.jobs.is_comparing;
    let on_input = page.callback(move |text: String| {
        if closes_when_empty && text.is_empty() {
            keep_field.emit(());
        }
        Action::TypeInRequest(slot, text)
    });
    html! {
        <div class="ask">
            {render_letter(slot)}
            if page.view == View::All {
                <Editor
                    document_id={input.id.0.to_string()}
                    source={Arc::new(Source::pasted(request))}
                    language={Language::Script}
                diagnostics={Rc::new(mark_missing_secrets(request))}
                    {label}
                    {placeholder}
                    {on_input}
                />
            } else {
                <TextArea
                    value={request.to_owned()}
                    rows={request.split('\n').count().min(MAX_REQUEST_ROWS)}
                    {label}
                    {placeholder}
                    {on_input}
                />
            }
        </div>
    }
}

/// Renders the request's letter, in its colour on the map.
pub fn render_letter(slot: RequestSlot) -> Html {
    let class = match slot {
        RequestSlot::A => "letter a",
        RequestSlot::B => "letter b",
    };
    html! { <span {class} aria-hidden="true">{slot.label()}</span> }
}
