//! The wasm module's entry points, which static/boot.js and static/embed.js call.

use std::cell::RefCell;
use std::panic::PanicHookInfo;

use gresmap::document::parse_site_text;
use gresmap::secrets::mask_text;
use gresmap_page::{App, Host};
use wasm_bindgen::prelude::{JsValue, wasm_bindgen};
use wasm_bindgen_futures::spawn_local;
use web_sys::Element;
use web_sys::js_sys::Function;

/// Faster than the standard library's allocator.
#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

thread_local! {
    /// A panic hook must be `Send`, so it cannot capture a JavaScript function.
    static PANIC_HANDLER: RefCell<Option<Function>> = const { RefCell::new(None) };
}

fn main() {}

/// On a panic, calls `handler` with one string: the panic's location and message.
#[wasm_bindgen(js_name = setPanicHandler)]
pub fn set_panic_handler(handler: Function) {
    PANIC_HANDLER.set(Some(handler));
    // Yew would replace a hook from `std::panic::set_hook` with its own on the first render.
    yew::set_custom_panic_hook(Box::new(report_panic));
}

fn report_panic(info: &PanicHookInfo) {
    let Some(handler) = PANIC_HANDLER.with_borrow(Clone::clone) else {
        return;
    };
    // The module traps next, so an exception from `handler` cannot be reported anywhere.
    let _ = handler.call1(&JsValue::UNDEFINED, &mask_text(&info.to_string()).into());
}

/// `loader` takes the name of a module of web/modules, and returns a promise of its exports.
#[wasm_bindgen(js_name = setModuleLoader)]
pub fn set_module_loader(loader: Function) {
    gresmap_page::set_module_loader(loader);
}

/// `loader` instantiates gresmap-deferred.wasm, and returns a promise.
#[wasm_bindgen(js_name = setDeferredCodeLoader)]
pub fn set_deferred_code_loader(loader: Function) {
    gresmap_page::set_deferred_code_loader(loader);
}

/// `site_url` is the base URL of the manual and the embed script. It is empty for the offline file.
#[wasm_bindgen(js_name = mountPage)]
pub fn mount_page(root: Element, site_url: String) {
    spawn_local(async move {
        let host = Host::load_page(site_url).await;
        yew::Renderer::<App>::with_root_and_props(root, host).render();
    });
}

/// `names` and `texts` are the data files. `attributes` has the values of `view`, `release`,
/// `request-a` and `request-b`, in that order. `site_text_json` has the element's notes and presets.
#[wasm_bindgen(js_name = mountEmbed)]
pub fn mount_embed(
    root: Element,
    site_url: String,
    names: Vec<String>,
    texts: Vec<String>,
    attributes: Vec<String>,
    site_text_json: &str,
) -> Result<(), String> {
    let mut host = Host::parse_embed(site_url, names.into_iter().zip(texts), &attributes)
        .map_err(|error| error.to_string())?;
    host.append_site_text(parse_site_text(site_text_json).map_err(|error| error.to_string())?);
    yew::Renderer::<App>::with_root_and_props(root, host).render();
    Ok(())
}
