//! The timeline: the jobs and events that come before the two requests.

use gresmap::{format_count, strip_steps};
use yew::prelude::*;

use crate::components::common::{Button, InlineMarkup, Table, TextArea, to_headings};
use crate::components::page::{Page, PageProps};
use crate::state::action::Action;
use crate::state::input::RequestSlot;
use crate::state::simulation::TimelineEntry;

/// The table shows this many of the last entries.
const MAX_TABLE_ROWS: usize = 40;
const MIN_FIELD_ROWS: usize = 3;
const MAX_FIELD_ROWS: usize = 8;
const PLACEHOLDER: &str = "One command a line:\n\
    salloc -n8 --gres=gpu:1    scancel 1    busy NODE gpus=0 cores=0-7\n\
    lose NODE 2    restart slurmd NODE    restart slurmctld";

#[component]
pub fn TimelinePanel(PageProps { page }: &PageProps) -> Html {
    let text = &page.input().timeline;
    let entries = &page.results.timeline_state.entries;
    let headings = to_headings(&["Job", "Command", "Result", ""]);
    let rows: Vec<Html> = entries[entries.len().saturating_sub(MAX_TABLE_ROWS)..]
        .iter()
        .map(|entry| render_entry(entry, page))
        .collect();
    html! {
        <div class="stack panel timeline">
            <TextArea
                label="Earlier jobs"
                value={text.clone()}
                rows={text.lines().count().clamp(MIN_FIELD_ROWS, MAX_FIELD_ROWS)}
                columns=1
                placeholder={PLACEHOLDER}
                on_input={page.callback(Action::TypeInTimeline)}
            />
            <Table label="The timeline" {headings} {rows} />
            {render_toolbar(page)}
        </div>
    }
}

/// One line with the commands that precede the requests, for while the panel is closed.
#[component]
pub fn TimelineSummary(PageProps { page }: &PageProps) -> Html {
    let entries = &page.results.timeline_state.entries;
    let mut parts = Vec::from_iter(describe_snapshot(page));
    parts.extend(
        entries
            .iter()
            .take(MAX_TABLE_ROWS)
            .map(|entry| entry.command.clone()),
    );
    let text = parts.join("; ");
    html! {
        if !text.is_empty() {
            <p class="timeline-summary" title={text.clone()}>{"After "}{text}</p>
        }
    }
}

/// The error of the first command that has no effect.
#[component]
pub fn TimelineError(PageProps { page }: &PageProps) -> Html {
    let mut entries = page.results.timeline_state.entries.iter();
    html! {
        if let Some(entry) = entries.find(|entry| entry.is_invalid) {
            <p class="remark error">
                {"Timeline: "}<code>{&entry.command}</code>{" "}
                <InlineMarkup text={entry.summary.clone()} />
            </p>
        }
    }
}

/// Returns `None` unless the input includes the output of `scontrol show`.
fn describe_snapshot(page: &Page) -> Option<String> {
    let jobs = page.timeline().jobs.iter();
    let job_count = jobs.filter(|job| job.is_from_snapshot).count();
    if job_count == 0 && page.analysis().snapshot.nodes.is_empty() {
        return None;
    }
    let jobs = format_count(job_count, "running job");
    Some(format!("scontrol's state, with {jobs} given"))
}

fn render_entry(entry: &TimelineEntry, page: &Page) -> Html {
    html! {
        <tr>
            <td>{entry.job_id}</td>
            <td>{&entry.command}</td>
            <td class={entry.is_invalid.then_some("rejected")}>
                <InlineMarkup text={entry.summary.clone()} />
            </td>
            <td>
                if let Some(job_id) = page.results.timeline_state.get_running_job_id(entry) {
                    <Button
                        class="link"
                        label="End"
                        aria_label={format!("End job {job_id}")}
                        on_click={append_command(page, format!("scancel {job_id}"))}
                    />
                }
            </td>
        </tr>
    }
}

fn render_toolbar(page: &Page) -> Html {
    let cluster = &page.analysis().cluster;
    let last_lost_gpu = page.timeline().lost_gpus().next_back();
    let node_to_restart = last_lost_gpu.map(|lost_gpu| cluster.node(lost_gpu.node).name);
    html! {
        <div class="row">
            for slot in RequestSlot::ALL {
                {render_start_button(slot, page)}
            }
            <Button
                label="Restart slurmctld"
                on_click={append_command(page, "restart slurmctld".to_owned())}
            />
            if let Some(node_name) = node_to_restart {
                <Button
                    label="Restart slurmd"
                    on_click={append_command(page, format!("restart slurmd {node_name}"))}
                />
            }
            if !page.input().timeline.is_empty() {
                <Button
                    label="Empty the timeline"
                    on_click={page.action_callback(Action::SetTimeline(String::new()))}
                />
            }
        </div>
    }
}

/// Renders a button that adds the request to the timeline, unless the request is empty.
fn render_start_button(slot: RequestSlot, page: &Page) -> Html {
    let command = strip_steps(page.input().request(slot));
    if command.is_empty() {
        return Html::default();
    }
    let label = format!("Start {}", slot.label());
    html! { <Button {label} on_click={append_command(page, command)} /> }
}

fn append_command(page: &Page, command: String) -> Callback<()> {
    page.action_callback(Action::AppendTimelineCommand(command))
}
