//! A node view as tables: the four numbers of each GPU, and the links between GPUs.

use gresmap::map::tables::{self, GpuRow, LinkCell};
use gresmap::map::{NodeView, format_gpu_key};
use yew::prelude::*;

use super::commands::{append_node_command, get_editable_node};
use crate::components::common::{Button, Table, to_headings};
use crate::components::page::Page;

/// A node with more GPUs has no link matrix.
const MAX_MATRIX_SIZE: usize = 32;

pub fn render_tables(view: &NodeView, page: &Page) -> Html {
    let gpus = tables::build_gpu_rows(view, page.analysis());
    let mut headings = to_headings(&tables::build_headings(view, page.analysis()));
    headings.push(AttrValue::default());
    let rows: Vec<Html> = gpus
        .iter()
        .map(|gpu| render_gpu_row(gpu, view, page))
        .collect();
    html! {
        <div class="stack">
            <Table label="GPUs" {headings} {rows} />
            {render_link_matrix(&gpus, view, page)}
        </div>
    }
}

fn render_gpu_row(gpu: &GpuRow, view: &NodeView, page: &Page) -> Html {
    html! {
        <tr data-is={format_gpu_key(view.summary_index, gpu.card_number)}>
            for cell in &gpu.cells {
                <td>{cell}</td>
            }
            <td>{render_lose_button(gpu, view, page)}</td>
        </tr>
    }
}

/// Renders a button that adds a `lose` command for `gpu` to the timeline.
fn render_lose_button(gpu: &GpuRow, view: &NodeView, page: &Page) -> Html {
    let Some(node_id) = get_editable_node(view, page) else {
        return Html::default();
    };
    let Some(gpu_index) = gpu.slurm_indexes.first() else {
        return Html::default();
    };
    let node_name = page.analysis().cluster.node(node_id).name;
    let command = format!("lose {node_name} {gpu_index}");
    let page = page.clone();
    html! {
        <Button
            class="link"
            label="Drop off"
            aria_label={format!("Drop off IDX {gpu_index}")}
            on_click={move |()| append_node_command(&page, node_id, command.clone())}
        />
    }
}

fn render_link_matrix(gpus: &[GpuRow], view: &NodeView, page: &Page) -> Html {
    let Some(matrix) = tables::build_link_cells(view, page.analysis()) else {
        return Html::default();
    };
    if matrix.len() > MAX_MATRIX_SIZE {
        return Html::default();
    }
    let mut headings = vec![AttrValue::default()];
    for gpu in gpus {
        headings.push(gpu.name.clone().into());
    }
    let rows: Vec<Html> = (0..)
        .zip(&matrix)
        .zip(&headings[1..])
        .map(|((row, links), heading)| render_link_row(row, heading, links, view))
        .collect();
    html! { <Table label="Link matrix" {headings} {rows} /> }
}

fn render_link_row(row: u32, heading: &str, links: &[LinkCell], view: &NodeView) -> Html {
    let row_key = format_gpu_key(view.summary_index, row);
    html! {
        <tr>
            <th scope="row" data-is={row_key.clone()}>{heading}</th>
            for (column, link) in (0..).zip(links) {
                <td
                    class={link.is_direct.then_some("direct")}
                    data-about={format!("{row_key} {}", format_gpu_key(view.summary_index, column))}
                >
                    {&link.text}
                </td>
            }
        </tr>
    }
}
