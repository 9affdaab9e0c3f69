//! The Paste box, which turns what arrives in it into files, and the buttons about all files.

use wasm_bindgen::JsCast;
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use crate::browser::files;
use crate::components::common::{Button, FileButton};
use crate::components::page::{Page, PageProps};
use crate::state::action::Action;
use crate::state::view_state::Dialog;

const PLACEHOLDER: &str =
    "Paste or drop slurm.conf, gres.conf, nvidia-smi topo -m, scontrol, logs or a job script.";

#[component]
pub fn PasteBox(PageProps { page }: &PageProps) -> Html {
    // Typed text stays in the box until it loses the focus.
    let has_typed_text = use_state_eq(|| false);
    let add_text = {
        let dispatcher = page.dispatcher.clone();
        let has_typed_text = has_typed_text.setter();
        Callback::from(move |field: HtmlTextAreaElement| {
            let text = field.value();
            field.set_value("");
            has_typed_text.set(false);
            files::add_pasted_text(text, &dispatcher);
        })
    };
    let onpaste = {
        let dispatcher = page.dispatcher.clone();
        let has_typed_text = *has_typed_text;
        move |event: Event| {
            if !has_typed_text {
                files::receive_paste(event.unchecked_ref(), &dispatcher);
            }
        }
    };
    let oninput = {
        let add_text = add_text.clone();
        let has_typed_text = has_typed_text.clone();
        move |event: InputEvent| {
            let field: HtmlTextAreaElement = event.target_unchecked_into();
            let text = field.value();
            // A phone's keyboard and a drag insert whole texts without a paste event.
            if !*has_typed_text && text.trim().contains(['\n', ' ', '=']) {
                add_text.emit(field);
            } else {
                has_typed_text.set(!text.is_empty());
            }
        }
    };
    html! {
        <div class="paste-box stack">
            <textarea
                aria-label="Paste"
                rows="2"
                spellcheck="false"
                autocomplete="off"
                autocapitalize="off"
                placeholder={PLACEHOLDER}
                {onpaste}
                {oninput}
                onchange={add_text.reform(|event: Event| event.target_unchecked_into())}
            />
            <Button
                class="link paste-help"
                label="What to paste"
                on_click={page.action_callback(Action::SetDialog(Some(Dialog::CollectCommands)))}
            />
            if *has_typed_text {
                <p class="empty">{"This text is added when you leave the box."}</p>
            }
            {render_toolbar(page)}
        </div>
    }
}

fn render_toolbar(page: &Page) -> Html {
    let history = &page.workspace.history;
    html! {
        <div class="row">
            <FileButton {page} label="Add files" />
            <FileButton {page} label="Add a directory" chooses_directory=true />
            <Button
                label="Plan nodes"
                on_click={page.action_callback(Action::SetDialog(Some(Dialog::PlanMachine)))}
            />
            <div class="row tools">
                <Button
                    label="Undo"
                    is_disabled={history.undo_step_count() == 0}
                    on_click={page.action_callback(Action::Undo)}
                />
                <Button
                    label="Redo"
                    is_disabled={history.redo_step_count() == 0}
                    on_click={page.action_callback(Action::Redo)}
                />
            </div>
        </div>
    }
}
