//! The overview of the whole cluster, in which the user finds a node and opens its map.

use gresmap::format_count;
use gresmap::map::{ClusterOverview, DEFAULT_WIDTH, Grouping, search_nodes};
use web_sys::Element;
use yew::prelude::*;

use super::commands::{build_scene, get_settings, select_view, update_settings};
use super::export::render_export_button;
use super::viewport::{Viewport, Zoom, find_closest_attribute, render_zoom_buttons};
use super::width::use_width;
use crate::components::common::{Button, InlineMarkup, InputField, Select, SelectOption};
use crate::components::page::{Page, PageProps};
use crate::state::action::Action;
use crate::state::map_view::MapSelection;
use crate::state::view_state::ResultTab;

const EMPTY_HINT: &str =
    "There are no nodes. Add slurm.conf, or the output of `scontrol show node`.";

#[component]
pub fn Overview(PageProps { page }: &PageProps) -> Html {
    let container = use_node_ref();
    let width = use_width(&container);
    let zoom = use_state_eq(Zoom::default);
    html! {
        <section class="map-section" aria-label="Cluster" ref={container}>
            if page.analysis().cluster.classes.is_empty() {
                <p class="empty"><InlineMarkup text={EMPTY_HINT} /></p>
            } else {
                {render_overview(width, &zoom, page)}
            }
        </section>
    }
}

fn render_overview(width: i32, zoom: &UseStateHandle<Zoom>, page: &Page) -> Html {
    let settings = get_settings(page);
    let groupings = Grouping::list_available(&page.analysis().cluster);
    let grouping = match groupings[..] {
        [first, ..] if !groupings.contains(&settings.grouping) => first,
        _ => settings.grouping,
    };
    let scene = build_scene(page);
    let overview = ClusterOverview::new(&scene, grouping, &settings.search);
    let page_count = overview.count_pages();
    let page_index = settings.page_index.min(page_count - 1);
    let on_activate = {
        let page = page.clone();
        Callback::from(move |target| activate_tile(&target, &page))
    };
    let draw_maps = {
        let page = page.clone();
        move |()| {
            let scene = build_scene(&page);
            let overview = ClusterOverview::new(&scene, grouping, &get_settings(&page).search);
            vec![overview.draw(None, DEFAULT_WIDTH)]
        }
    };
    html! {
        <>
            <div class="row map-toolbar">
                {render_search(page)}
                {render_grouping_choice(&groupings, grouping, page)}
                <div class="row tools">
                    {render_zoom_buttons(zoom)}
                    {render_export_button("cluster", draw_maps.into())}
                </div>
            </div>
            <div class="row">
                <p class="empty" role="status">{format_status(overview.node_count, &settings.search)}</p>
                if page_count > 1 {
                    {render_pager(page_index, page_count, page)}
                }
            </div>
            if overview.node_count > 0 {
                <div class="overview">
                    <Viewport
                        label="Nodes of the cluster"
                        root={overview.draw(Some(page_index), width)}
                        zoom={zoom.clone()}
                        on_activate={Some(on_activate)}
                    />
                </div>
            }
        </>
    }
}

fn format_status(node_count: usize, search: &str) -> String {
    match node_count {
        0 => "No such node.".to_owned(),
        _ if search.trim().is_empty() => {
            "Click a node to open its map, or a tile of equal nodes to list them.".to_owned()
        }
        1 => "1 node found. Enter opens its map.".to_owned(),
        _ => format!("{} found.", format_count(node_count, "node")),
    }
}

fn render_search(page: &Page) -> Html {
    let on_input = {
        let page = page.clone();
        move |search: String| set_search(&page, &search)
    };
    let onkeydown = {
        let page = page.clone();
        move |event: KeyboardEvent| {
            let cluster = &page.analysis().cluster;
            if event.key() == "Enter"
                && let [node_id] = search_nodes(&get_settings(&page).search, cluster)[..]
            {
                open_node(&page, cluster.node(node_id).name.to_owned());
            }
        }
    };
    html! {
        <div role="search" {onkeydown}>
            <InputField
                label="Find nodes"
                input_type="search"
                value={get_settings(page).search.clone()}
                placeholder="a name or a host list"
                {on_input}
            />
        </div>
    }
}

fn render_grouping_choice(groupings: &[Grouping], grouping: Grouping, page: &Page) -> Html {
    let options: Vec<SelectOption> = groupings
        .iter()
        .map(|&grouping| SelectOption::new(<&str>::from(grouping), grouping.get_label()))
        .collect();
    let value: &str = grouping.into();
    let page = page.clone();
    let on_change = move |value: String| {
        update_settings(&page, &|settings| {
            settings.grouping = value.parse().unwrap_or_default();
            settings.page_index = 0;
        });
    };
    html! { <Select label="Group by" {options} {value} {on_change} /> }
}

fn render_pager(page_index: usize, page_count: usize, page: &Page) -> Html {
    let render_button = |label: &'static str, target_index: usize| {
        let page = page.clone();
        let on_click =
            move |()| update_settings(&page, &|settings| settings.page_index = target_index);
        html! { <Button {label} is_disabled={target_index == page_index} {on_click} /> }
    };
    html! {
        <div class="row tools">
            {render_button("Previous", page_index.saturating_sub(1))}
            <small>{format!("Page {} of {page_count}", page_index + 1)}</small>
            {render_button("Next", (page_index + 1).min(page_count - 1))}
        </div>
    }
}

fn activate_tile(target: &Element, page: &Page) {
    if let Some(name) = find_closest_attribute(target, "data-node") {
        open_node(page, name);
    } else if let Some(hostlist) = find_closest_attribute(target, "data-nodes") {
        set_search(page, &hostlist);
    }
}

fn set_search(page: &Page, search: &str) {
    update_settings(page, &|settings| {
        search.clone_into(&mut settings.search);
        settings.page_index = 0;
    });
}

fn open_node(page: &Page, name: String) {
    select_view(page, Some(MapSelection::Node(name)));
    page.dispatch(Action::SelectTab(ResultTab::Jobs));
}
