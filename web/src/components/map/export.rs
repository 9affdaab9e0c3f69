//! Downloads maps as an SVG file.

use gresmap::map::{SvgElement, render_svg_document};
use yew::prelude::*;

use crate::browser::export::download_file;
use crate::components::common::Button;

const MAX_STEM_LENGTH: usize = 80;

/// `subject` names the nodes that `draw_maps` draws.
pub fn render_export_button(subject: &str, draw_maps: Callback<(), Vec<SvgElement>>) -> Html {
    let file_name = format_file_name(subject);
    let aria_label = format!("Export {file_name}");
    let on_click = move |()| download_file(&file_name, &render_svg_document(draw_maps.emit(())));
    html! { <Button label="Export" {aria_label} {on_click} /> }
}

/// Converts a host list such as `gpu[01-04],n7` into `gpu01-04_n7.svg`, which needs no quoting.
fn format_file_name(subject: &str) -> String {
    let characters = subject
        .chars()
        .filter(|character| !matches!(character, '[' | ']'));
    let stem: String = characters
        .map(|character| {
            if character.is_ascii_alphanumeric() || character == '-' {
                character
            } else {
                '_'
            }
        })
        .take(MAX_STEM_LENGTH)
        .collect();
    format!("{stem}.svg")
}
