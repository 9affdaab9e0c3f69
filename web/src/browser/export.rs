//! Passes text to the user, through the clipboard or as a download.

use std::cell::Cell;
use std::rc::Rc;

use gloo::events::{EventListener, EventListenerOptions, EventListenerPhase};
use gloo::file::{Blob, ObjectUrl};
use gloo::timers::callback::Timeout;
use gloo::utils::{document, window};
use wasm_bindgen::JsCast;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ClipboardEvent, HtmlAnchorElement};

use super::modules::{ModuleError, load_module};

#[wasm_bindgen]
extern "C" {
    /// The exports of web/modules/archive.js.
    type ArchiveModule;

    #[wasm_bindgen(method, js_name = createZip)]
    fn create_zip(this: &ArchiveModule, paths: Vec<String>, texts: Vec<String>) -> web_sys::Blob;

    #[wasm_bindgen(js_namespace = document, js_name = execCommand)]
    fn execute_command(name: &str) -> bool;
}

/// How long a download's object URL stays valid.
const OBJECT_URL_LIFETIME_MS: u32 = 60_000;

/// Resolves to false if the browser refuses. The write starts in this call and not on the first
/// poll, because browsers allow it only during the user's click.
pub fn write_clipboard(text: &str) -> impl Future<Output = bool> + use<> {
    // A page that is served over plain HTTP has no clipboard API.
    let pending_write = window()
        .is_secure_context()
        .then(|| JsFuture::from(window().navigator().clipboard().write_text(text)));
    let is_copied = pending_write.is_none() && run_copy_command(text);
    async move {
        match pending_write {
            Some(write) => write.await.is_ok(),
            None => is_copied,
        }
    }
}

/// Triggers a copy event, and replaces its data with `text`. Returns whether that succeeded.
fn run_copy_command(text: &str) -> bool {
    let is_written = Rc::new(Cell::new(false));
    let write_text = {
        let text = text.to_owned();
        let is_written = Rc::clone(&is_written);
        move |event: &web_sys::Event| {
            event.prevent_default();
            // An editor with a selection would write its own text.
            event.stop_immediate_propagation();
            let data = event.unchecked_ref::<ClipboardEvent>().clipboard_data();
            is_written.set(data.is_some_and(|data| data.set_data("text/plain", &text).is_ok()));
        }
    };
    let options = EventListenerOptions {
        phase: EventListenerPhase::Capture,
        passive: false,
    };
    let _listener = EventListener::new_with_options(&window(), "copy", options, write_text);
    execute_command("copy") && is_written.get()
}

pub fn download_file(file_name: &str, text: &str) {
    let blob = Blob::new_with_options(text, Some("application/octet-stream"));
    download_blob(file_name, blob);
}

/// Downloads a ZIP archive in which each of `paths` has the text at the same index.
pub async fn download_archive(
    file_name: &str,
    paths: Vec<String>,
    texts: Vec<String>,
) -> Result<(), ModuleError> {
    let module: ArchiveModule = load_module("archive").await?;
    download_blob(file_name, module.create_zip(paths, texts).into());
    Ok(())
}

fn download_blob(file_name: &str, blob: Blob) {
    let Ok(element) = document().create_element("a") else {
        return;
    };
    let url = ObjectUrl::from(blob);
    let anchor: HtmlAnchorElement = element.unchecked_into();
    anchor.set_href(&url);
    anchor.set_download(file_name);
    anchor.click();
    Timeout::new(OBJECT_URL_LIFETIME_MS, move || drop(url)).forget();
}
