//! Renders an SVG tree from the library.

use gresmap::map::SvgElement;
use yew::prelude::*;
use yew::virtual_dom::VTag;

/// An element with one of these attributes can be activated.
const BUTTON_ATTRIBUTES: [&str; 3] = ["data-idx", "data-node", "data-nodes"];

#[derive(PartialEq, Properties)]
pub struct SvgProps {
    pub root: SvgElement,
    /// Makes each GPU, MIG slice and node a focusable button.
    #[prop_or_default]
    pub is_interactive: bool,
}

#[component]
pub fn Svg(props: &SvgProps) -> Html {
    render_element(&props.root, props.is_interactive)
}

/// Builds a `VTag`, because `html!` cannot set attributes whose names are data.
fn render_element(element: &SvgElement, is_interactive: bool) -> Html {
    let mut tag = VTag::new(element.tag);
    if is_interactive
        && BUTTON_ATTRIBUTES
            .iter()
            .any(|name| element.attribute(name).is_some())
    {
        tag.add_attribute("tabindex", "0");
        tag.add_attribute("role", "button");
    }
    for (name, value) in &element.attributes {
        if is_interactive && *name == "role" {
            // The role `img` would hide the buttons from screen readers.
            tag.add_attribute(name, "group");
        } else {
            tag.add_attribute(name, value.clone());
        }
    }
    if let Some(text) = &element.text {
        tag.add_child(text.into());
    }
    for child in &element.children {
        tag.add_child(render_element(child, is_interactive));
    }
    tag.into()
}
