//! Tracks the width that a map is laid out for.

use gresmap::map::DEFAULT_WIDTH;
use wasm_bindgen::prelude::{Closure, wasm_bindgen};
use web_sys::Element;
use yew::prelude::*;

#[wasm_bindgen]
extern "C" {
    type ResizeObserver;

    #[wasm_bindgen(constructor)]
    fn new(callback: &Closure<dyn Fn()>) -> ResizeObserver;

    #[wasm_bindgen(method)]
    fn observe(this: &ResizeObserver, target: &Element);

    #[wasm_bindgen(method)]
    fn disconnect(this: &ResizeObserver);
}

/// Returns the width of `container` in pixels. That must not depend on its content.
#[hook]
pub fn use_width(container: &NodeRef) -> i32 {
    let width = use_state_eq(|| DEFAULT_WIDTH);
    let setter = width.setter();
    use_effect_with(container.clone(), move |container| {
        let connection = container.cast::<Element>().map(|element| {
            let measure = {
                let element = element.clone();
                move || {
                    // It is 0 while the map is hidden.
                    let width = element.get_bounding_client_rect().width() as i32;
                    if width > 0 {
                        setter.set(width);
                    }
                }
            };
            measure();
            let callback = Closure::new(measure);
            let observer = ResizeObserver::new(&callback);
            observer.observe(&element);
            (observer, callback)
        });
        move || {
            if let Some((observer, _callback)) = connection {
                observer.disconnect();
            }
        }
    });
    *width
}
