//! Runs code that the first screen does not need, and that is downloaded after it.
//!
//! The site build moves the functions and data that only [`run`] can reach into a second wasm module.
//! crates/xtask/src/deferred_code.rs finds them.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::hint::black_box;
use std::task::{Poll, Waker};

use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::js_sys::{Function, Promise};

thread_local! {
    static LOADER: RefCell<Option<Function>> = const { RefCell::new(None) };
    static WAKERS: RefCell<Vec<Waker>> = const { RefCell::new(Vec::new()) };
    static IS_LOADED: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error(
    "gresmap could not load its file gresmap-deferred.wasm. If the site has been updated, reload \
     the page."
)]
pub struct LoadError;

/// `loader` returns a promise that resolves once the second module is instantiated.
pub fn set_deferred_code_loader(loader: Function) {
    LOADER.set(Some(loader));
}

/// Without a loader, as in tests and in the offline file, all code is present from the start.
pub fn is_loaded() -> bool {
    IS_LOADED.get() || LOADER.with_borrow(Option::is_none)
}

pub async fn load() -> Result<(), LoadError> {
    if let Some(loader) = LOADER.with_borrow(Clone::clone) {
        let promise = loader.call0(&JsValue::UNDEFINED).map_err(|_| LoadError)?;
        let future = JsFuture::from(promise.unchecked_into::<Promise>());
        future.await.map_err(|_| LoadError)?;
    }
    IS_LOADED.set(true);
    WAKERS.take().into_iter().for_each(Waker::wake);
    Ok(())
}

/// Waits until another task's call of [`load`] succeeds.
pub async fn wait_until_loaded() {
    poll_fn(|context| {
        if is_loaded() {
            return Poll::Ready(());
        }
        WAKERS.with_borrow_mut(|wakers| wakers.push(context.waker().clone()));
        Poll::Pending
    })
    .await;
}

/// Calls `function`. [`load`] must have succeeded.
pub fn run<T>(function: impl FnOnce() -> T) -> T {
    assert!(
        is_loaded(),
        "deferred::run was called before deferred::load"
    );
    enter_deferred_code(function)
}

/// The site build finds the instances of this function by its name.
#[inline(never)]
fn enter_deferred_code<T>(function: impl FnOnce() -> T) -> T {
    // This keeps the compiler from merging an instance with an equal function of the first module.
    static MARKER: u8 = 1;
    black_box(&MARKER);
    function()
}
