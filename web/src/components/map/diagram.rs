//! The diagram of one node view, in which a click marks a GPU or a core as busy.

use gresmap::map::{DrawOptions, NodeView};
use gresmap::timeline::CommandError;
use web_sys::Element;
use yew::prelude::*;

use super::commands::{get_editable_node, get_settings, toggle_busy};
use super::viewport::{Viewport, Zoom, find_closest_attribute};
use crate::components::common::InlineMarkup;
use crate::components::page::Page;
use crate::state::results::Results;
use crate::state::shared::Shared;

#[derive(PartialEq, Properties)]
pub struct DiagramProps {
    pub page: Page,
    pub view: NodeView,
    pub width: i32,
    pub zoom: UseStateHandle<Zoom>,
}

/// Why the last click did nothing. It is shown until the results or the node change.
struct ClickError {
    error: CommandError,
    results: Shared<Results>,
    view: NodeView,
}

#[component]
pub fn Diagram(
    DiagramProps {
        page,
        view,
        width,
        zoom,
    }: &DiagramProps,
) -> Html {
    let click_error = use_state(|| None::<ClickError>);
    let on_activate = get_editable_node(view, page).map(|node_id| {
        let page = page.clone();
        let view = view.clone();
        let click_error = click_error.setter();
        Callback::from(move |target: Element| {
            let Some(resources) = find_resources(&target) else {
                return;
            };
            let error = toggle_busy(&page, node_id, &resources).err();
            click_error.set(error.map(|error| ClickError {
                error,
                results: page.results.clone(),
                view: view.clone(),
            }));
        })
    });
    let options = DrawOptions {
        width: *width,
        core_labels: get_settings(page).core_labels,
    };
    let root = view.draw(page.analysis(), options);
    let current_error = click_error
        .as_ref()
        .filter(|click| click.results == page.results && click.view == *view);
    html! {
        <div class="map">
            <Viewport label={view.format_title(page.analysis())} {root} zoom={zoom.clone()} {on_activate} />
            <div class="click-error" role="status">
                if let Some(click) = current_error {
                    <p class="note error"><InlineMarkup text={click.error.to_string()} /></p>
                }
            </div>
        </div>
    }
}

/// Returns the argument of `busy` for the GPU, MIG slice or core that contains `target`.
fn find_resources(target: &Element) -> Option<String> {
    if let Some(gpu) = find_closest_attribute(target, "data-idx") {
        return Some(format!("gpus={gpu}"));
    }
    find_closest_attribute(target, "data-core").map(|core| format!("cores={core}"))
}
