//! The planner's dialog. Each change rewrites the plan among the input's files.

use gresmap::mig::{self, GpuGroup, GpuMode, MigProfile, MigTable, NodeSelection};
use yew::prelude::*;

use super::gpu_row::{GpuEdit, GpuRow};
use super::outputs::render_outputs;
use crate::components::common::{Button, InlineMarkup, ModalDialog, Select, SelectOption};
use crate::components::page::{Page, PageProps};
use crate::state::action::Action;

const NO_HARDWARE_HINT: &str = "A plan needs the GPUs. Paste `nvidia-smi -L`, or plan a machine.";
const REAL_SLICES_NOTE: &str =
    "The output does not show the slots of existing slices, so they are drawn where they fit.";
const INSTRUCTION: &str =
    "Choose a profile, then a slot to start it at. Press a slice to remove it.";

#[component]
pub fn MigDialog(PageProps { page }: &PageProps) -> Html {
    // A node name stays valid when an edit splits or reorders the groups.
    let selected_node = use_state(String::new);
    let profile_index = use_state(|| 0);
    let groups = use_memo(page.results.analysis_state.clone(), |state| {
        mig::list_gpu_groups(&state.analysis)
    });
    let is_selected = |group: &GpuGroup| group.node_names.contains(&selected_node);
    let group_index = groups.iter().position(is_selected).unwrap_or(0);
    let content = {
        if let Some(finding) = mig::find_plan_fault(page.analysis()) {
            let text = format!("Correct the plan's file first. {}", finding.message);
            return html! { <p class="note warning" role="alert"><InlineMarkup {text} /></p> };
        }
        let Some(group) = groups.get(group_index) else {
            return html! { <p class="empty"><InlineMarkup text={NO_HARDWARE_HINT} /></p> };
        };
        html! {
            <>
                {render_group_choice(&groups, group_index, &selected_node)}
                {render_gpus(&groups, group_index, &profile_index, page)}
                if group.is_planned {
                    {render_outputs(&groups, group_index, page)}
                }
            </>
        }
    };
    html! {
        <ModalDialog {page} title="MIG and shards">
            {render_config_choice(page)}
            {content}
        </ModalDialog>
    }
}

/// Offers the configurations of a mig-parted file that has several.
fn render_config_choice(page: &Page) -> Html {
    let names = mig::list_unselected_configs(&page.analysis().input);
    if names.is_empty() {
        return Html::default();
    }
    let options: Vec<_> = names
        .iter()
        .map(|&name| SelectOption::new(name, name))
        .collect();
    let page = page.clone();
    let on_change = move |name: String| {
        if let Some(sources) = mig::select_config(&page.analysis().input, &name, NodeSelection::All)
        {
            page.dispatch(Action::SetMigPlan(sources));
        }
    };
    html! {
        <Select label="For all nodes, use" placeholder="a configuration…" {options} value="" {on_change} />
    }
}

fn render_group_choice(
    groups: &[GpuGroup],
    group_index: usize,
    selected_node: &UseStateHandle<String>,
) -> Html {
    if let [only] = groups {
        return html! { <h3>{only.format_hostlist().unwrap_or_else(|| "This node".to_owned())}</h3> };
    }
    let create_option = |group: &GpuGroup| {
        let name = &group.node_names[0];
        SelectOption::new(
            name,
            group.format_hostlist().unwrap_or_else(|| name.clone()),
        )
    };
    let options: Vec<_> = groups.iter().map(create_option).collect();
    let selected_node = selected_node.setter();
    html! {
        <Select
            label="Nodes"
            {options}
            value={groups[group_index].node_names[0].clone()}
            on_change={move |name| selected_node.set(name)}
        />
    }
}

/// The GPUs, with the profiles of each model above its first GPU.
fn render_gpus(
    groups: &[GpuGroup],
    group_index: usize,
    profile_index: &UseStateHandle<usize>,
    page: &Page,
) -> Html {
    let group = &groups[group_index];
    let on_edit = {
        let groups = groups.to_vec();
        let page = page.clone();
        Callback::from(move |(gpu_index, edit)| {
            let mut groups = groups.clone();
            match edit {
                GpuEdit::SetMode(mode) => groups[group_index].set_mode(gpu_index, mode),
                GpuEdit::CopyToAll => groups[group_index].copy_mode(gpu_index),
            }
            let sources = mig::write_plan(&groups, &page.analysis().input);
            page.dispatch(Action::SetMigPlan(sources));
        })
    };
    let allows_shards = page.analysis().cluster.release.features().has_shard_plugin;
    let mut rows = Vec::new();
    let mut previous_table = None;
    for (index, gpu) in group.machine.gpus.iter().enumerate() {
        let table = gpu.find_mig_table();
        let profile = table.map(|table| get_profile(table, **profile_index));
        let is_new_model = table != std::mem::replace(&mut previous_table, table);
        let mode: Option<GpuMode> = group.modes[index].clone();
        rows.push(html! {
            <>
                if let Some(table) = table.filter(|_| is_new_model) {
                    {render_profiles(table, profile_index)}
                }
                <GpuRow
                    label={format!("{} {index}", gpu.vendor.smi_tool_name())}
                    name={gpu.name.clone().unwrap_or_default()}
                    {table}
                    {profile}
                    {mode}
                    {allows_shards}
                    on_edit={on_edit.reform(move |edit| (index, edit))}
                />
            </>
        });
    }
    let mut gpus = group.machine.gpus.iter();
    let has_real_slices = gpus.any(|gpu| !gpu.mig_devices.is_empty() && !gpu.needs_partitioning());
    html! {
        <div class="stack" key={group.node_names[0].clone()}>
            <>{rows}</>
            if has_real_slices {
                <p class="empty">{REAL_SLICES_NOTE}</p>
            }
        </div>
    }
}

/// A table with fewer profiles than `index` gives its first.
fn get_profile(table: &'static MigTable, index: usize) -> &'static MigProfile {
    table.profiles.get(index).unwrap_or(&table.profiles[0])
}

fn render_profiles(table: &'static MigTable, profile_index: &UseStateHandle<usize>) -> Html {
    let selected = get_profile(table, **profile_index);
    let render_button = |(index, profile): (usize, &MigProfile)| {
        let profile_index = profile_index.setter();
        html! {
            <Button
                label={profile.name.to_string()}
                is_pressed={profile == selected}
                on_click={move |()| profile_index.set(index)}
            />
        }
    };
    html! {
        <>
            <p class="empty">{INSTRUCTION}</p>
            <div class="row" role="group" aria-label={format!("Profiles of the {}", table.title)}>
                {table.profiles.iter().enumerate().map(render_button).collect::<Html>()}
            </div>
        </>
    }
}
