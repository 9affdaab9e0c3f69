//! Paste, undo and redo, wherever no text field has the focus.

use gloo::events::{EventListener, EventListenerOptions};
use wasm_bindgen::JsCast;
use web_sys::{ClipboardEvent, Element, Event, EventTarget, KeyboardEvent};

use super::files;
use crate::state::action::Action;
use crate::state::store::Dispatcher;

/// An event in an editor's shadow root has the editor's host element as its target.
const TEXT_FIELD_SELECTOR: &str = "input:not([type=file]), textarea, .editor, dialog";

pub fn listen_for_shortcuts(target: &EventTarget, dispatcher: &Dispatcher) -> Vec<EventListener> {
    let listen = |event_type: &'static str, handle_event: fn(&Event, &Dispatcher)| {
        let dispatcher = dispatcher.clone();
        let options = EventListenerOptions::enable_prevent_default();
        EventListener::new_with_options(target, event_type, options, move |event| {
            if !is_in_text_field(event) {
                handle_event(event, &dispatcher);
            }
        })
    };
    vec![
        listen("paste", |event, dispatcher| {
            files::receive_paste(event.unchecked_ref::<ClipboardEvent>(), dispatcher);
        }),
        listen("keydown", |event, dispatcher| {
            handle_history_shortcut(event.unchecked_ref(), dispatcher);
        }),
    ]
}

fn is_in_text_field(event: &Event) -> bool {
    let element = event.target().and_then(|target| target.dyn_into().ok());
    element
        .is_some_and(|element: Element| matches!(element.closest(TEXT_FIELD_SELECTOR), Ok(Some(_))))
}

fn handle_history_shortcut(event: &KeyboardEvent, dispatcher: &Dispatcher) {
    if !event.ctrl_key() && !event.meta_key() {
        return;
    }
    let action = match event.key().to_ascii_lowercase().as_str() {
        "z" if !event.shift_key() => Action::Undo,
        "z" | "y" => Action::Redo,
        _ => return,
    };
    event.prevent_default();
    dispatcher.dispatch(action);
}
