//! The status strip: totals of the cluster and of the findings.

use gresmap::format_count;
use gresmap::report::{self, LabelledCount};
use yew::prelude::*;

use super::page::PageProps;

#[component]
pub fn StatusStrip(PageProps { page }: &PageProps) -> Html {
    let status = use_memo(page.results.timeline_state.clone(), |state| {
        report::build_cluster_status(page.analysis(), &state.timeline)
    });
    html! {
        <ul class="status-strip" aria-label="Status">
            if let Some(problem) = status.controller_problem {
                <li class="error">{problem}</li>
            }
            {render_total(status.node_count, "node", &status.node_states)}
            {render_total(status.gpu_count, "GPU", &status.gpu_states)}
            <li>
                <span class={(status.error_count > 0).then_some("error")}>
                    {format_count(status.error_count, "error")}
                </span>
                {", "}
                <span class={(status.warning_count > 0).then_some("warning")}>
                    {format_count(status.warning_count, "warning")}
                </span>
            </li>
        </ul>
    }
}

/// Renders nothing if `total` is 0.
fn render_total(total: u64, noun: &str, parts: &[LabelledCount]) -> Html {
    html! {
        if total > 0 {
            <li>
                {format_count(total, noun)}
                for (index, part) in parts.iter().enumerate() {
                    {if index == 0 { ": " } else { ", " }}
                    <span class={part.is_problem.then_some("warning")}>
                        {format!("{} {}", part.count, part.label)}
                    </span>
                }
            </li>
        }
    }
}
