//! The draggable boundary between the input and the results.

use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

/// Equals the default of `--input-width` in web/styles/frame.css.
const DEFAULT_PERCENT: i32 = 34;
const MIN_PERCENT: i32 = 15;
const MAX_PERCENT: i32 = 75;
const KEY_STEP_PERCENT: i32 = 3;

/// Sets `--input-width` on its parent element.
#[component]
pub fn Splitter() -> Html {
    let percent = use_state_eq(|| DEFAULT_PERCENT);
    let splitter = use_node_ref();
    use_effect_with((*percent, splitter.clone()), |(percent, splitter)| {
        // The Content-Security-Policy forbids a `style` attribute, and allows this.
        if let Some(parent) = get_parent(splitter) {
            let _ = parent
                .style()
                .set_property("--input-width", &format!("{percent}%"));
        }
    });

    let set_percent = {
        let percent = percent.setter();
        Callback::from(move |value: i32| percent.set(value.clamp(MIN_PERCENT, MAX_PERCENT)))
    };
    let onpointerdown = |event: PointerEvent| {
        event.prevent_default();
        let target: Element = event.target_unchecked_into();
        let _ = target.set_pointer_capture(event.pointer_id());
    };
    let onpointermove = {
        let splitter = splitter.clone();
        let set_percent = set_percent.clone();
        move |event| {
            if let Some(percent) = get_dragged_percent(&event, &splitter) {
                set_percent.emit(percent);
            }
        }
    };
    let current_percent = *percent;
    let onkeydown = move |event: KeyboardEvent| match &*event.key() {
        "ArrowLeft" => set_percent.emit(current_percent - KEY_STEP_PERCENT),
        "ArrowRight" => set_percent.emit(current_percent + KEY_STEP_PERCENT),
        _ => {}
    };
    html! {
        <div
            class="splitter"
            role="separator"
            tabindex="0"
            aria-label="Width of the input"
            aria-orientation="vertical"
            aria-valuenow={current_percent.to_string()}
            ref={splitter}
            {onpointerdown}
            {onpointermove}
            {onkeydown}
        />
    }
}

fn get_parent(splitter: &NodeRef) -> Option<HtmlElement> {
    let parent = splitter.cast::<Element>()?.parent_element()?;
    Some(parent.unchecked_into())
}

/// Returns `None` unless the splitter is being dragged.
fn get_dragged_percent(event: &PointerEvent, splitter: &NodeRef) -> Option<i32> {
    let element = splitter.cast::<Element>()?;
    if !element.has_pointer_capture(event.pointer_id()) {
        return None;
    }
    let bounds = get_parent(splitter)?.get_bounding_client_rect();
    let offset = f64::from(event.client_x()) - bounds.left();
    Some((100.0 * offset / bounds.width()).round() as i32)
}
