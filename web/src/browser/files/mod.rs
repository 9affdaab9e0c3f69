//! Reads what the user pastes, chooses or drops.

mod cache;
mod error;
mod listing;
mod reading;

use gloo::timers::callback::Timeout;
use gresmap::document::Document;
use gresmap::files::SetAsideFile;
use gresmap::paste::MAX_BYTES;
use gresmap::text::describe_set_aside_files;
use wasm_bindgen_futures::spawn_local;
use web_sys::ClipboardEvent;

use self::error::ReadError;
pub use self::listing::Selection;
use self::reading::{FileContents, read_selection};
use crate::state::action::Action;
use crate::state::input::{Sources, UserInput};
use crate::state::store::Dispatcher;

/// Long enough for a notice to be painted.
const NOTICE_PAINT_DELAY_MS: u32 = 30;

/// Reads `selection` in the background, then adds it to `input` or shows an error notice.
pub fn open_files(selection: Selection, input: &UserInput, dispatcher: Dispatcher) {
    let open_sources = if input.is_example {
        Vec::new()
    } else {
        input.sources.clone()
    };
    spawn_local(add_selection(selection, open_sources, dispatcher));
}

/// Adds the clipboard's text or files, with their own line endings, in place of the browser's paste.
pub fn receive_paste(event: &ClipboardEvent, dispatcher: &Dispatcher) {
    let Some(clipboard) = event.clipboard_data() else {
        return;
    };
    event.prevent_default();
    let text = clipboard.get_data("text/plain").unwrap_or_default();
    match clipboard.files() {
        Some(files) if text.is_empty() && files.length() > 0 => {
            let selection = Selection::from_transfer(&clipboard);
            spawn_local(add_selection(selection, Vec::new(), dispatcher.clone()));
        }
        _ => add_pasted_text(text, dispatcher),
    }
}

pub fn add_pasted_text(text: String, dispatcher: &Dispatcher) {
    let byte_count = text.len();
    if byte_count > MAX_BYTES {
        dispatcher.dispatch(Action::ShowNotice(ReadError::TooLarge.to_string()));
        return;
    }
    dispatch_addition(vec![Action::Paste(text)], byte_count, dispatcher.clone());
}

async fn add_selection(selection: Selection, open_sources: Sources, dispatcher: Dispatcher) {
    match read_selection(selection, open_sources).await {
        Ok(FileContents::SavedWorkspace(json)) => {
            dispatcher.dispatch(Action::open_document(Document::from_json(&json)));
        }
        Ok(FileContents::Files {
            sources,
            set_aside_files,
        }) => {
            let byte_count = sources.iter().map(|source| source.text.len()).sum();
            let notice = format_notice(sources.len(), &set_aside_files);
            let mut actions = vec![Action::AddFiles(sources)];
            actions.extend(notice.map(Action::ShowNotice));
            dispatch_addition(actions, byte_count, dispatcher);
        }
        Err(error) => dispatcher.dispatch(Action::ShowNotice(error.to_string())),
    }
}

fn format_notice(source_count: usize, set_aside_files: &[SetAsideFile]) -> Option<String> {
    if set_aside_files.is_empty() {
        return (source_count == 0).then(|| "The directory has no files to read.".to_owned());
    }
    let list = describe_set_aside_files(set_aside_files).join("; ");
    Some(format!("Set aside, and not stored: {list}."))
}

/// For a megabyte or more, a notice is painted before the analysis blocks the page.
fn dispatch_addition(actions: Vec<Action>, byte_count: usize, dispatcher: Dispatcher) {
    let megabytes = byte_count >> 20;
    if megabytes == 0 {
        dispatch_actions(actions, &dispatcher);
        return;
    }
    dispatcher.dispatch(Action::ShowNotice(format!("Reading {megabytes} MB…")));
    let add_input = move || {
        dispatcher.dispatch(Action::ClearNotice);
        dispatch_actions(actions, &dispatcher);
    };
    Timeout::new(NOTICE_PAINT_DELAY_MS, add_input).forget();
}

fn dispatch_actions(actions: Vec<Action>, dispatcher: &Dispatcher) {
    for action in actions {
        dispatcher.dispatch(action);
    }
}
