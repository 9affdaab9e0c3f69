//! The result of a replay, or the progress towards it.

use gresmap::map::{DEFAULT_WIDTH, draw_usage_plot};
use gresmap::replay::ReplayError;
use gresmap::{COLLECT_SACCT_COMMAND, usage};
use yew::prelude::*;

use super::replay_task::{ReplayResult, ReplayStatus};
use super::summary::render_summary;
use crate::components::common::{Button, InlineMarkup, ShellCommand, Svg};
use crate::components::map::{render_export_button, use_width};
use crate::components::page::Page;
use crate::state::action::Action;
use crate::state::shared::Shared;

const NO_HISTORY_HINT: &str =
    "To see the GPU-hours of past jobs, and to try another policy on them, paste the output of:";
const COMPARISON_HINT: &str = "Edit slurm.conf or gres.conf to compare another policy.";

#[derive(PartialEq, Properties)]
pub struct ReplaySectionProps {
    pub page: Page,
    pub status: ReplayStatus,
}

#[component]
pub fn ReplaySection(ReplaySectionProps { page, status }: &ReplaySectionProps) -> Html {
    html! {
        <section aria-label="Replay">
            <div class="row">
                <h2>{"Past jobs"}</h2>
                if let Some(progress) = status.progress {
                    <progress aria-label="Replay" value={progress.to_string()} />
                }
                if let Some(result) = &status.result && result.is_ok() {
                    {render_tools(result, page)}
                }
            </div>
            if page.analysis().snapshot.job_histories.is_empty() {
                <p class="empty">{NO_HISTORY_HINT}</p>
                <ShellCommand command={COLLECT_SACCT_COMMAND} />
            }
            if let Some(result) = &status.result {
                <div inert={status.progress.is_some()}>
                    <ReplayReport result={result.clone()} />
                </div>
            }
        </section>
    }
}

fn render_tools(result: &Shared<ReplayResult>, page: &Page) -> Html {
    let has_baseline = !page.input().baseline.is_empty();
    let is_comparison = result.iter().any(|report| report.after.is_some());
    let result = result.clone();
    let draw_plots = move |()| {
        let reports = result.iter();
        reports
            .map(|report| draw_usage_plot(report, DEFAULT_WIDTH))
            .collect()
    };
    html! {
        <div class="row tools">
            if has_baseline && !is_comparison {
                <p class="empty">{COMPARISON_HINT}</p>
            } else {
                <Button
                    label="Measure edits from here"
                    on_click={page.action_callback(Action::MarkBaseline)}
                />
            }
            {render_export_button("usage", draw_plots.into())}
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct ReplayReportProps {
    result: Shared<ReplayResult>,
}

#[component]
fn ReplayReport(ReplayReportProps { result }: &ReplayReportProps) -> Html {
    let container = use_node_ref();
    let width = use_width(&container);
    html! {
        <div class="stack" ref={container}>
            {match result.as_ref() {
                Ok(report) => {
                    let root = draw_usage_plot(report, width);
                    let plot = html! { <div class="plot"><Svg {root} /></div> };
                    render_summary(&usage::summarize_replay(report), plot)
                },
                Err(error) => render_error(error),
            }}
        </div>
    }
}

fn render_error(error: &ReplayError) -> Html {
    html! {
        <>
            <p class="headline"><InlineMarkup text={error.to_string()} /></p>
            if error.needs_other_output() {
                <p>{"Paste the output of:"}</p>
                <ShellCommand command={COLLECT_SACCT_COMMAND} />
            }
        </>
    }
}
