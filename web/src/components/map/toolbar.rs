//! The controls above the map: the nodes, the step, the labels of the cores, and the tools.

use std::rc::Rc;

use gresmap::map::{
    CoreLabels, DrawOptions, NodeView, StepChoice, elide_middle, list_drawable_steps,
};
use yew::prelude::*;

use super::commands::{get_settings, select_view, update_settings};
use super::export::render_export_button;
use super::view_list::ViewList;
use super::viewport::{Zoom, render_zoom_buttons};
use crate::components::common::{Button, Select, SelectOption};
use crate::components::page::Page;
use crate::host::View;
use crate::state::action::Action;
use crate::state::map_view::MapSelection;
use crate::state::view_state::Dialog;

/// Views whose labels are longer than this in all are in a menu, and not buttons.
const MAX_BUTTON_LABELS_LENGTH: usize = 32;
const MAX_BUTTON_COUNT: usize = 3;
const MAX_COMMAND_LENGTH: usize = 60;

/// `shown_indexes` are those of the views of `list` that are drawn.
pub fn render_toolbar(
    list: &Rc<ViewList>,
    shown_indexes: &[usize],
    zoom: &UseStateHandle<Zoom>,
    page: &Page,
) -> Html {
    let shown_views: Vec<NodeView> = shown_indexes
        .iter()
        .map(|&index| list.views[index].clone())
        .collect();
    let toggle_tables = {
        let page = page.clone();
        move |()| {
            update_settings(&page, &|settings| {
                settings.shows_tables = !settings.shows_tables
            })
        }
    };
    html! {
        <div class="row map-toolbar">
            {render_view_choice(list, shown_indexes, page)}
            {render_step_choice(page)}
            if !shown_views.is_empty() {
                <div class="row tools">
                    {render_core_label_choice(&shown_views, page)}
                    {render_zoom_buttons(zoom)}
                    if page.view == View::All && !page.analysis().profiles.is_empty() {
                        <Button label="MIG" on_click={page.action_callback(Action::SetDialog(Some(Dialog::PlanMig)))} />
                    }
                    <Button label="Tables" is_pressed={get_settings(page).shows_tables} on_click={toggle_tables} />
                    {render_export(shown_views, page)}
                </div>
            }
        </div>
    }
}

fn render_view_choice(list: &Rc<ViewList>, shown_indexes: &[usize], page: &Page) -> Html {
    if list.views.len() == 1 && !shown_indexes.is_empty() {
        return Html::default();
    }
    let on_choose = {
        let list = list.clone();
        let page = page.clone();
        Callback::from(move |index: usize| {
            let selection = list
                .views
                .get(index)
                .map(|view| MapSelection::from_view(view, page.analysis()));
            select_view(&page, selection);
        })
    };
    let labels_length: usize = list.labels.iter().map(|label| label.chars().count()).sum();
    let labels = list.labels.iter().enumerate();
    if list.views.len() <= MAX_BUTTON_COUNT && labels_length <= MAX_BUTTON_LABELS_LENGTH {
        return html! {
            for (index, label) in labels {
                <Button
                    label={label.clone()}
                    is_pressed={shown_indexes.contains(&index)}
                    on_click={on_choose.reform(move |()| index)}
                />
            }
        };
    }
    let options: Vec<SelectOption> = labels
        .map(|(index, label)| SelectOption::new(index, label))
        .collect();
    html! {
        <Select
            label="Nodes"
            {options}
            value={shown_indexes.first().map_or_default(usize::to_string)}
            on_change={on_choose.reform(|value: String| value.parse().unwrap_or_default())}
        />
    }
}

fn render_step_choice(page: &Page) -> Html {
    let steps = list_drawable_steps(page.simulation().outcomes());
    if steps.is_empty() {
        return Html::default();
    }
    let mut options = vec![SelectOption::new(StepChoice::NoStep, "none")];
    for step in &steps {
        let label = match step.command {
            Some(command) => format!(
                "{}: {}",
                step.label,
                elide_middle(command, MAX_COMMAND_LENGTH)
            ),
            None => step.label.clone(),
        };
        options.push(SelectOption::new(StepChoice::Step(step.id), label));
    }
    let shown_step = get_settings(page).step.select(&steps);
    let choice = shown_step.map_or(StepChoice::NoStep, |step| StepChoice::Step(step.id));
    let on_change = {
        let state = page.workspace.view.map.clone();
        page.callback(move |value: String| {
            let mut state = state.clone();
            state.settings.step = value.parse().unwrap_or_default();
            // The step may have no task on the selected node.
            state.selection = None;
            Action::SetMapView(state)
        })
    };
    html! { <Select label="Step" {options} value={choice.to_string()} {on_change} /> }
}

fn render_core_label_choice(views: &[NodeView], page: &Page) -> Html {
    let create_option = |labels: CoreLabels, text| SelectOption::new(<&str>::from(labels), text);
    let mut options = vec![create_option(CoreLabels::CoreIndex, "index")];
    let summaries = &page.analysis().node_summaries;
    if views
        .iter()
        .any(|view| summaries[view.summary_index].core_numbering.is_some())
    {
        options.push(create_option(CoreLabels::OsCpuId, "OS CPU id"));
    }
    if views.iter().any(|view| view.overlay.step.is_some()) {
        options.push(create_option(CoreLabels::TaskRank, "task rank"));
    }
    if options.len() == 1 {
        return Html::default();
    }
    let mut value: &str = get_settings(page).core_labels.into();
    if options.iter().all(|option| option.value != value) {
        value = CoreLabels::CoreIndex.into();
    }
    let page = page.clone();
    let on_change = move |value: String| {
        update_settings(&page, &|settings| {
            settings.core_labels = value.parse().unwrap_or_default()
        });
    };
    html! { <Select label="Cores" {options} {value} {on_change} /> }
}

fn render_export(views: Vec<NodeView>, page: &Page) -> Html {
    let titles: Vec<String> = views
        .iter()
        .map(|view| view.format_title(page.analysis()))
        .collect();
    let options = DrawOptions {
        core_labels: get_settings(page).core_labels,
        ..DrawOptions::default()
    };
    let page = page.clone();
    let draw_maps = move |()| {
        views
            .iter()
            .map(|view| view.draw(page.analysis(), options))
            .collect()
    };
    render_export_button(&titles.join(","), draw_maps.into())
}
