//! Buttons that copy or download text.

use gloo::timers::future::TimeoutFuture;
use wasm_bindgen_futures::spawn_local;
use web_sys::{HtmlDialogElement, HtmlTextAreaElement};
use yew::prelude::*;

use super::buttons::Button;
use crate::browser::export::{download_file, write_clipboard};

/// How long a copy button shows its result.
const FEEDBACK_DURATION_MS: u32 = 2000;
const COPIED_TEXT_FILE_NAME: &str = "gresmap.txt";
const MANUAL_COPY_INSTRUCTION: &str =
    "The browser did not let this page copy. The text is selected: copy it, or download it.";

/// Builds the text on a click, so that a render does not have to.
pub type TextProvider = Callback<(), String>;

pub fn provide_text(text: &str) -> TextProvider {
    let text = text.to_owned();
    Callback::from(move |()| text.clone())
}

#[derive(PartialEq, Properties)]
pub struct CopyButtonProps {
    pub get_text: TextProvider,
    #[prop_or("Copy")]
    pub label: &'static str,
    /// What is copied. A screen reader reads it after the label.
    #[prop_or_default]
    pub subject: &'static str,
    /// The main action of a dialog, which has the focus when that opens.
    #[prop_or_default]
    pub is_primary: bool,
}

#[component]
pub fn CopyButton(props: &CopyButtonProps) -> Html {
    let is_copied = use_state(|| false);
    let refused_text = use_state(|| None::<AttrValue>);
    let label = if *is_copied { "Copied" } else { props.label };
    let aria_label = format!("{label} {}", props.subject).trim_end().to_owned();
    let onclick = {
        let get_text = props.get_text.clone();
        let refused_text = refused_text.setter();
        move |_| {
            let text = get_text.emit(());
            let pending_write = write_clipboard(&text);
            let is_copied = is_copied.setter();
            let refused_text = refused_text.clone();
            spawn_local(async move {
                if !pending_write.await {
                    refused_text.set(Some(text.into()));
                    return;
                }
                is_copied.set(true);
                TimeoutFuture::new(FEEDBACK_DURATION_MS).await;
                is_copied.set(false);
            });
        }
    };
    html! {
        <>
            <button
                type="button"
                class={props.is_primary.then_some("primary")}
                autofocus={props.is_primary}
                aria-label={aria_label}
                {onclick}
            >
                {label}
            </button>
            if let Some(text) = Option::clone(&refused_text) {
                <ManualCopyDialog {text} on_close={move |()| refused_text.set(None)} />
            }
        </>
    }
}

#[derive(PartialEq, Properties)]
struct ManualCopyDialogProps {
    text: AttrValue,
    on_close: Callback<()>,
}

/// Shows `text` selected. It can open above another dialog.
#[component]
fn ManualCopyDialog(props: &ManualCopyDialogProps) -> Html {
    let dialog = use_node_ref();
    let field = use_node_ref();
    use_effect_with((dialog.clone(), field.clone()), |(dialog, field)| {
        if let Some(dialog) = dialog.cast::<HtmlDialogElement>()
            && dialog.show_modal().is_ok()
            && let Some(field) = field.cast::<HtmlTextAreaElement>()
        {
            field.select();
            field.set_scroll_top(0);
        }
    });
    let onclose = props
        .on_close
        .reform(|event: Event| event.stop_propagation());
    html! {
        <dialog class="manual-copy" aria-label="Copy by hand" ref={dialog} {onclose}>
            <h2>{"Copy by hand"}</h2>
            <p>{MANUAL_COPY_INSTRUCTION}</p>
            <textarea aria-label="Text to copy" rows="12" readonly=true value={&props.text} ref={field} />
            <div class="row">
                <DownloadButton file_name={COPIED_TEXT_FILE_NAME} get_text={provide_text(&props.text)} />
            </div>
            <form class="close" method="dialog"><button>{"Close"}</button></form>
        </dialog>
    }
}

#[derive(PartialEq, Properties)]
pub struct DownloadButtonProps {
    pub get_text: TextProvider,
    pub file_name: &'static str,
    #[prop_or("Download")]
    pub label: &'static str,
    #[prop_or_default]
    pub is_primary: bool,
}

#[component]
pub fn DownloadButton(props: &DownloadButtonProps) -> Html {
    let file_name = props.file_name;
    let get_text = props.get_text.clone();
    html! {
        <Button
            class={classes!(props.is_primary.then_some("primary"))}
            label={props.label}
            aria_label={format!("{} {file_name}", props.label)}
            on_click={move |()| download_file(file_name, &get_text.emit(()))}
        />
    }
}

#[derive(PartialEq, Properties)]
pub struct ShellCommandProps {
    pub command: AttrValue,
}

/// A command for the user to run, with a button that copies it.
#[component]
pub fn ShellCommand(ShellCommandProps { command }: &ShellCommandProps) -> Html {
    html! {
        <div class="command">
            <code>{command}</code>
            <CopyButton subject="the command" get_text={provide_text(command)} />
        </div>
    }
}
