//! A hook for derived values far down the page, which may follow their input after a delay.

use std::cell::Cell;
use std::rc::Rc;

use gloo::timers::callback::Timeout;
use web_sys::js_sys::Date;
use yew::prelude::*;

const DELAY_MS: u32 = 200;
/// A value is debounced if its last computation took longer than this.
const MAX_BLOCKING_MS: f64 = 16.0;
/// The same limit, after a keystroke.
const MAX_BLOCKING_WHILE_TYPING_MS: f64 = 3.0;

pub struct Debounced<T> {
    pub value: Rc<T>,
    /// `value` is that of previous dependencies. The component renders again after the delay.
    pub is_stale: bool,
}

struct Computation<D, T> {
    dependencies: D,
    value: Rc<T>,
    duration_ms: f64,
}

/// Like `use_memo`, but a slow `compute` runs only once the component has not rendered for
/// [`DELAY_MS`]. `is_typing` is whether the last change was a keystroke.
#[hook]
pub fn use_debounced<D, T, F>(dependencies: D, is_typing: bool, compute: F) -> Debounced<T>
where
    D: PartialEq + 'static,
    T: 'static,
    F: FnOnce() -> T,
{
    let last_computation = use_mut_ref(|| None::<Computation<D, T>>);
    let timer = use_mut_ref(|| None::<Timeout>);
    let has_delay_elapsed = use_ref(|| Cell::new(false));
    let rerender = use_force_update();

    let is_due = has_delay_elapsed.take();
    let max_blocking_ms = if is_typing {
        MAX_BLOCKING_WHILE_TYPING_MS
    } else {
        MAX_BLOCKING_MS
    };
    if let Some(last) = &*last_computation.borrow() {
        let value = last.value.clone();
        let is_stale = last.dependencies != dependencies;
        if !is_stale {
            return Debounced { value, is_stale };
        }
        if !is_due && last.duration_ms > max_blocking_ms {
            timer.replace(Some(Timeout::new(DELAY_MS, move || {
                has_delay_elapsed.set(true);
                rerender.force_update();
            })));
            return Debounced { value, is_stale };
        }
    }

    let start_ms = Date::now();
    let value = Rc::new(compute());
    last_computation.replace(Some(Computation {
        dependencies,
        value: value.clone(),
        duration_ms: Date::now() - start_ms,
    }));
    Debounced {
        value,
        is_stale: false,
    }
}
