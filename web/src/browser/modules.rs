//! Loads the JavaScript modules of web/modules, each when it is first needed.

use std::cell::RefCell;

use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::js_sys::{Function, Promise};

thread_local! {
    static MODULE_LOADER: RefCell<Option<Function>> = const { RefCell::new(None) };
}

#[derive(Debug, thiserror::Error)]
#[error("gresmap could not load its file {name}.js.")]
pub struct ModuleError {
    name: &'static str,
}

/// `loader` takes the name of a module, and returns a promise of its exports.
pub fn set_module_loader(loader: Function) {
    MODULE_LOADER.set(Some(loader));
}

/// `T` is the type of the module's exports.
pub async fn load_module<T: JsCast>(name: &'static str) -> Result<T, ModuleError> {
    let loader = MODULE_LOADER.with_borrow(Clone::clone);
    let call = loader.and_then(|loader| loader.call1(&JsValue::UNDEFINED, &name.into()).ok());
    let promise: Promise = call.ok_or(ModuleError { name })?.unchecked_into();
    match JsFuture::from(promise).await {
        Ok(exports) => Ok(exports.unchecked_into()),
        Err(_) => Err(ModuleError { name }),
    }
}
