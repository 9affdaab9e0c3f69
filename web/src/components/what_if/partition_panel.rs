//! The frame of the panels that are about one partition, and the menu that selects it.

use gresmap::Partition;
use gresmap::partitions::{choose_gpu_partition, list_gpu_partitions};
use yew::prelude::*;

use super::view_update::update_job_view;
use crate::components::common::{Select, SelectOption};
use crate::components::page::Page;
use crate::state::input::RequestSlot;

/// The properties of a panel's content.
#[derive(PartialEq, Properties)]
pub struct PartitionProps {
    pub page: Page,
    pub partition_index: usize,
}

impl PartitionProps {
    pub fn get_partition(&self) -> &Partition {
        &self.page.analysis().cluster.slurm_conf.partitions[self.partition_index]
    }

    pub fn render_partition_menu(&self) -> Html {
        let selected_name = self.get_partition().name.as_str();
        let partitions = list_gpu_partitions(&self.page.analysis().cluster);
        let mut names: Vec<&str> = partitions.map(|item| item.name.as_str()).collect();
        if !names.contains(&selected_name) {
            names.push(selected_name);
        }
        html! {
            <Select
                label="Partition"
                options={list_options(&names)}
                value={selected_name.to_owned()}
                on_change={update_job_view(&self.page, |view, name| view.partition_name = name)}
            />
        }
    }
}

/// Renders a panel with the content that `render_content` builds for the partition's index.
pub fn render_partition_panel(page: &Page, render_content: impl Fn(usize) -> Html) -> Html {
    let selected_name = &page.workspace.view.jobs.partition_name;
    let request = page.input().request(RequestSlot::A);
    html! {
        <div class="stack panel">
            if let Some(partition) = choose_gpu_partition(selected_name, request, &page.analysis().cluster) {
                {render_content(partition.index)}
            } else {
                <p class="empty">{"No public partition has GPUs. Name one with -p in request A."}</p>
            }
        </div>
    }
}

pub fn list_options(names: &[&str]) -> Vec<SelectOption> {
    let names = names.iter();
    names.map(|&name| SelectOption::new(name, name)).collect()
}
