//! Loads the editor, and keeps it up to date with the component's properties.

use std::cell::RefCell;
use std::rc::Rc;

use wasm_bindgen_futures::spawn_local;
use web_sys::Element;
use yew::prelude::*;

use super::bindings::{EditorClient, EditorHandle, EditorModule};
use super::properties::{EditorProps, Language};
use crate::browser::modules::{ModuleError, load_module};
use crate::components::common::TextArea;

/// The height of the text area that stands in for an editor that could not be loaded.
const FALLBACK_ROW_COUNT: usize = 8;

#[derive(Clone, PartialEq)]
enum LoadState {
    Loading,
    Ready(EditorHandle),
    Failed,
}

#[component]
pub fn Editor(props: &EditorProps) -> Html {
    let host = use_node_ref();
    let state = use_editor(&host, props);
    let editor = match &state {
        LoadState::Ready(editor) => Some(editor.clone()),
        _ => None,
    };
    use_synchronization(editor, props);

    let is_script = props.language == Language::Script;
    html! {
        if state == LoadState::Failed {
            <TextArea
                label={&props.label}
                value={props.source.text.clone()}
                rows={FALLBACK_ROW_COUNT}
                placeholder={props.placeholder}
                on_input={props.on_input.clone()}
            />
        } else {
            <div class={classes!("editor", is_script.then_some("script"))} ref={host} />
        }
    }
}

/// Creates the editor in `host`, and destroys it with the component.
#[hook]
fn use_editor(host: &NodeRef, props: &EditorProps) -> LoadState {
    let latest_props = use_mut_ref(|| props.clone());
    latest_props.replace(props.clone());
    let state = use_state(|| LoadState::Loading);
    let set_state = state.setter();
    use_effect_with(host.clone(), move |host| {
        let host = host.clone();
        spawn_local(async move {
            match create_editor(host, latest_props).await {
                Ok(Some(editor)) => set_state.set(LoadState::Ready(editor)),
                Ok(None) => {}
                Err(_) => set_state.set(LoadState::Failed),
            }
        });
    });
    use_effect_with(LoadState::clone(&state), |state| {
        let state = state.clone();
        move || {
            if let LoadState::Ready(editor) = state {
                editor.destroy();
            }
        }
    });
    LoadState::clone(&state)
}

/// Returns `None` if the component was removed while the module loaded.
async fn create_editor(
    host: NodeRef,
    props: Rc<RefCell<EditorProps>>,
) -> Result<Option<EditorHandle>, ModuleError> {
    let module: EditorModule = load_module("editor").await?;
    let Some(host) = host.cast::<Element>() else {
        return Ok(None);
    };
    let client = EditorClient::new(host.clone(), props);
    Ok(Some(module.create_editor(&host, client)))
}

/// Passes the editor what has changed since the previous render.
#[hook]
fn use_synchronization(editor: Option<EditorHandle>, props: &EditorProps) {
    let shown_props = use_mut_ref(|| None::<EditorProps>);
    let revealed_span = use_mut_ref(|| None);
    use_effect_with((editor, props.clone()), move |(editor, props)| {
        let Some(editor) = editor else {
            return;
        };
        let previous = shown_props.replace(Some(props.clone()));
        let previous = previous.filter(|previous| previous.document_id == props.document_id);
        let has_new_text = previous
            .as_ref()
            .is_none_or(|previous| previous.source != props.source);
        if has_new_text {
            editor.show_document(&props.document_id, &props.source.text);
        }
        editor.configure(
            &props.label,
            props.language.get_name(),
            props.placeholder,
            &props.line_key_prefix,
            props.is_read_only,
        );

        let previous_diagnostics = previous.and_then(|previous| previous.diagnostics);
        if let Some(diagnostics) = &props.diagnostics
            && (has_new_text || props.diagnostics != previous_diagnostics)
        {
            // Serializing strings and numbers cannot fail.
            editor.set_diagnostics(&serde_json::to_string(diagnostics).unwrap_or_default());
        }
        if revealed_span.replace(props.revealed_span) != props.revealed_span
            && let Some(request) = props.revealed_span
        {
            let span = request.span;
            editor.reveal_range(span.line, span.start, span.end);
        }
    });
}
