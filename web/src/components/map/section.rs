//! The map section's layout: its toolbar, and one node view or two side by side.

use yew::prelude::*;

use super::commands::get_settings;
use super::diagram::Diagram;
use super::tables::render_tables;
use super::toolbar::render_toolbar;
use super::view_list::ViewList;
use super::viewport::Zoom;
use super::width::use_width;
use crate::components::common::InlineMarkup;
use crate::components::page::{Page, PageProps};
use crate::state::map_view::MapSelection;

/// Equals the gap of `.diagrams` in web/styles/map.css.
const DIAGRAM_GAP: i32 = 16;
const MIN_PAIRED_WIDTH: i32 = 380;
/// A wider map would only have wider boxes.
const MAX_WIDTH: i32 = 1400;
const EMPTY_HINT: &str = "A map needs `nvidia-smi topo -m`, or a `NodeName=` line from slurm.conf.";

#[component]
pub fn MapSection(PageProps { page }: &PageProps) -> Html {
    let container = use_node_ref();
    let full_width = use_width(&container);
    let zoom = use_state_eq(Zoom::default);
    let state = &page.workspace.view.map;
    let list = use_memo(
        (
            page.results.simulation.clone(),
            state.selection.clone(),
            state.settings.step,
        ),
        |_| ViewList::new(page),
    );

    let half_width = (full_width - DIAGRAM_GAP) / 2;
    let fits_half = |&index: &usize| list.views[index].fits_in_one_row(page.analysis(), half_width);
    let mut shown_indexes = &list.shown_indexes[..];
    let is_paired = shown_indexes.len() == 2
        && half_width >= MIN_PAIRED_WIDTH
        && shown_indexes.iter().all(fits_half);
    if !is_paired {
        shown_indexes = &shown_indexes[..shown_indexes.len().min(1)];
    }
    let width = if is_paired { half_width } else { full_width }.min(MAX_WIDTH);
    html! {
        <section class="map-section" aria-label="Map" ref={container}>
            if list.views.is_empty() {
                <p class="empty"><InlineMarkup text={EMPTY_HINT} /></p>
            } else {
                {render_toolbar(&list, shown_indexes, &zoom, page)}
                if shown_indexes.is_empty() {
                    {render_missing_node(page)}
                }
                <div class="diagrams">
                    for &index in shown_indexes {
                        <Diagram {page} view={list.views[index].clone()} {width} zoom={zoom.clone()} />
                    }
                </div>
                if get_settings(page).shows_tables {
                    for &index in shown_indexes {
                        if is_paired {
                            <h3>{&list.labels[index]}</h3>
                        }
                        {render_tables(&list.views[index], page)}
                    }
                }
            }
        </section>
    }
}

fn render_missing_node(page: &Page) -> Html {
    let Some(MapSelection::Node(name)) = &page.workspace.view.map.selection else {
        return Html::default();
    };
    html! { <p class="empty">{"No such node: "}<code>{name}</code></p> }
}
