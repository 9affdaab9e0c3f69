//! Tables about a whole partition: the sweep over GPU counts, and the per-GPU limits.

use gresmap::report::{self, SweepCell, SweepRow};
use gresmap::resources_per_gpu;
use yew::prelude::*;

use super::partition_panel::PartitionProps;
use crate::components::common::{
    Button, CopyButton, InlineMarkup, Table, provide_text, to_headings,
};
use crate::components::page::Page;
use crate::state::action::Action;
use crate::state::input::RequestSlot;

const SWEEP_HINT: &str = "Click a result to make it a request.";
const LIMITS_HINT: &str =
    "The largest job of one GPU that runs on all of an idle node's GPUs at once.";

/// Compares `--gres` with `--gpus` for each GPU count.
#[component]
pub fn SweepTable(props: &PartitionProps) -> Html {
    let page = &props.page;
    let dependencies = (page.results.timeline_state.clone(), props.partition_index);
    let sweep = use_memo(dependencies, |_| {
        report::build_sweep_table(props.get_partition(), page.analysis(), page.timeline())
    });
    let rows: Vec<Html> = sweep
        .iter()
        .map(|row| render_sweep_row(row, page))
        .collect();
    html! {
        <>
            {render_heading(props, SWEEP_HINT, "the sweep", &report::format_sweep_markdown(&sweep))}
            <Table label="Sweep" headings={to_headings(&report::SWEEP_HEADINGS)} {rows} />
        </>
    }
}

fn render_heading(
    props: &PartitionProps,
    hint: &str,
    subject: &'static str,
    markdown: &str,
) -> Html {
    html! {
        <div class="row">
            {props.render_partition_menu()}
            <p class="empty hint">{hint}</p>
            <CopyButton label="Copy as Markdown" {subject} get_text={provide_text(markdown)} />
        </div>
    }
}

fn render_sweep_row(row: &SweepRow, page: &Page) -> Html {
    let class = row.has_difference().then_some("differs");
    html! {
        <tr>
            <td>{row.gpu_count}</td>
            <td {class}>{render_sweep_cell(&row.per_node, RequestSlot::A, page)}</td>
            <td {class}>{render_sweep_cell(&row.per_job, RequestSlot::B, page)}</td>
        </tr>
    }
}

fn render_sweep_cell(cell: &SweepCell, slot: RequestSlot, page: &Page) -> Html {
    let on_click = page.action_callback(Action::SetRequest(slot, cell.request.clone()));
    html! {
        <>
            <Button class="link" label={cell.summary.clone()} {on_click} />
            if let Some(warning) = cell.warning.clone() {
                <small><InlineMarkup text={warning} /></small>
            }
        </>
    }
}

#[component]
pub fn PerGpuLimitsTable(props: &PartitionProps) -> Html {
    let page = &props.page;
    let dependencies = (page.results.analysis_state.clone(), props.partition_index);
    let limits = use_memo(dependencies, |_| {
        resources_per_gpu::build_rows(props.get_partition(), &page.analysis().cluster)
    });
    let rows: Vec<Html> = limits
        .iter()
        .map(|cells| html! { <tr>for cell in cells { <td>{cell}</td> }</tr> })
        .collect();
    let markdown = resources_per_gpu::format_markdown(&limits);
    html! {
        <>
            {render_heading(props, LIMITS_HINT, "the per-GPU limits", &markdown)}
            <Table label="Per-GPU limits" headings={to_headings(&resources_per_gpu::HEADINGS)} {rows} />
        </>
    }
}
