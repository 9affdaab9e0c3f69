//! The fields that assign nodes to each machine whose output names no host.

use gresmap::{HardwareProfile, format_count};
use yew::prelude::*;

use crate::components::common::InputField;
use crate::components::page::{Page, PageProps};
use crate::state::action::Action;

const MAX_FIELDS: usize = 14;

#[component]
pub fn NodeAssignments(PageProps { page }: &PageProps) -> Html {
    let analysis = page.analysis();
    let fields = analysis
        .profiles
        .iter()
        .filter_map(|profile| Some(render_field(profile.unlabelled_index?, profile, page)))
        .take(MAX_FIELDS);
    html! {
        <div class="stack">
            if analysis.has_node_definitions() {
                {for fields}
            }
        </div>
    }
}

fn render_field(machine_index: usize, profile: &HardwareProfile, page: &Page) -> Html {
    let gpu_count = format_count(profile.machine.gpus.len(), "GPU");
    let label = format!("The machine with {gpu_count} is");
    let assignments = &page.input().settings.node_assignments;
    let value = assignments.get(machine_index).cloned().unwrap_or_default();
    let placeholder = if profile.matched_hostlist.is_empty() {
        "no node: name some".to_owned()
    } else {
        profile.matched_hostlist.clone()
    };
    let on_input = page.callback(move |hostlist| Action::AssignNodes {
        machine_index,
        hostlist,
    });
    html! { <InputField {label} {value} {placeholder} {on_input} /> }
}
