//! Shows a map at a zoom level. It is panned by dragging, by touch, or with the arrow keys.

use gresmap::map::SvgElement;
use web_sys::Element;
use yew::prelude::*;

use crate::components::common::{Button, Svg};

const ZOOM_PERCENTS: [i32; 7] = [50, 75, 100, 125, 150, 200, 300];
/// A pointer that moves less than this many pixels clicks, and does not drag.
const DRAG_THRESHOLD: i32 = 4;

#[derive(Clone, Copy, PartialEq)]
pub struct Zoom {
    percent: i32,
}

impl Default for Zoom {
    fn default() -> Self {
        Self { percent: 100 }
    }
}

impl Zoom {
    fn increase(self) -> Self {
        let percent = ZOOM_PERCENTS
            .into_iter()
            .find(|&percent| percent > self.percent);
        percent.map_or(self, |percent| Self { percent })
    }

    fn decrease(self) -> Self {
        let percent = ZOOM_PERCENTS
            .into_iter()
            .rfind(|&percent| percent < self.percent);
        percent.map_or(self, |percent| Self { percent })
    }
}

/// Where a drag started, in the coordinates of the window and of the scrolled content.
#[derive(Clone, Copy)]
struct DragStart {
    client_x: i32,
    client_y: i32,
    scroll_left: i32,
    scroll_top: i32,
}

#[derive(PartialEq, Properties)]
pub struct ViewportProps {
    pub label: AttrValue,
    pub root: SvgElement,
    pub zoom: UseStateHandle<Zoom>,
    /// Receives the element that was clicked, or on which Enter or Space was pressed. `None` makes
    /// the map read-only.
    pub on_activate: Option<Callback<Element>>,
}

#[component]
pub fn Viewport(props: &ViewportProps) -> Html {
    let viewport = use_node_ref();
    let drag_start = use_mut_ref(|| None::<DragStart>);
    let onpointerdown = {
        let viewport = viewport.clone();
        let drag_start = drag_start.clone();
        move |event: PointerEvent| *drag_start.borrow_mut() = start_drag(&event, &viewport)
    };
    let onpointermove = {
        let viewport = viewport.clone();
        move |event: PointerEvent| {
            if event.buttons() != 1 {
                drag_start.take();
            }
            if let (Some(start), Some(viewport)) = (*drag_start.borrow(), viewport.cast()) {
                continue_drag(&event, start, &viewport);
            }
        }
    };
    let on_activate = props.on_activate.as_ref();
    let onclick = on_activate
        .map(|callback| callback.reform(|event: MouseEvent| event.target_unchecked_into()));
    let onkeydown = {
        let zoom = props.zoom.clone();
        let on_activate = on_activate.cloned();
        move |event| handle_key(&event, &zoom, on_activate.as_ref())
    };
    let percent = props.zoom.percent;
    let is_interactive = on_activate.is_some();
    let class = classes!(
        "viewport",
        is_interactive.then_some("live"),
        (percent > 100).then_some("zoomed")
    );
    html! {
        <div
            {class}
            tabindex="0"
            role="group"
            aria-label={&props.label}
            ref={viewport}
            {onpointerdown}
            {onpointermove}
            {onclick}
            {onkeydown}
        >
            <Svg root={props.root.clone().scale(percent)} {is_interactive} />
        </div>
    }
}

/// Only a mouse drags. The browser scrolls for a finger, and for a press on a scroll bar.
fn start_drag(event: &PointerEvent, viewport: &NodeRef) -> Option<DragStart> {
    let viewport: Element = viewport.cast()?;
    if event.pointer_type() != "mouse" || event.target_unchecked_into::<Element>() == viewport {
        return None;
    }
    Some(DragStart {
        client_x: event.client_x(),
        client_y: event.client_y(),
        scroll_left: viewport.scroll_left(),
        scroll_top: viewport.scroll_top(),
    })
}

fn continue_drag(event: &PointerEvent, start: DragStart, viewport: &Element) {
    let distance_x = event.client_x() - start.client_x;
    let distance_y = event.client_y() - start.client_y;
    if distance_x.abs().max(distance_y.abs()) < DRAG_THRESHOLD {
        return;
    }
    // The click that ends the drag then goes to the viewport, and not to a GPU.
    let _ = viewport.set_pointer_capture(event.pointer_id());
    viewport.set_scroll_left(start.scroll_left - distance_x);
    viewport.set_scroll_top(start.scroll_top - distance_y);
}

fn handle_key(
    event: &KeyboardEvent,
    zoom: &UseStateHandle<Zoom>,
    on_activate: Option<&Callback<Element>>,
) {
    if event.ctrl_key() || event.meta_key() || event.alt_key() {
        return;
    }
    let target: Element = event.target_unchecked_into();
    let is_button = target.get_attribute("role").as_deref() == Some("button");
    match (event.key().as_str(), on_activate) {
        ("+" | "=", _) => zoom.set(zoom.increase()),
        ("-", _) => zoom.set(zoom.decrease()),
        ("0", _) => zoom.set(Zoom::default()),
        ("Enter" | " ", Some(on_activate)) if is_button => on_activate.emit(target),
        _ => return,
    }
    event.prevent_default();
}

pub fn render_zoom_buttons(zoom: &UseStateHandle<Zoom>) -> Html {
    let render_button = |label: String, aria_label: String, target: Zoom| {
        let is_disabled = target == **zoom;
        let zoom = zoom.setter();
        html! { <Button {label} {aria_label} {is_disabled} on_click={move |()| zoom.set(target)} /> }
    };
    let percent = format!("{}%", zoom.percent);
    html! {
        <div class="zoom" role="group" aria-label="Zoom">
            {render_button("−".into(), "Zoom out".into(), zoom.decrease())}
            {render_button(percent.clone(), format!("{percent}: reset the zoom"), Zoom::default())}
            {render_button("+".into(), "Zoom in".into(), zoom.increase())}
        </div>
    }
}

/// Returns the attribute of `element` or of its closest ancestor that has it.
pub fn find_closest_attribute(element: &Element, name: &str) -> Option<String> {
    element
        .closest(&format!("[{name}]"))
        .ok()??
        .get_attribute(name)
}
