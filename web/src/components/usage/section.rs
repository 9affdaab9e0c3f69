//! The content of the Usage tab.

use gresmap::timeline::check_schedulable;
use gresmap::{report, usage};
use yew::prelude::*;

use super::replay::ReplaySection;
use super::replay_task::ReplayStatus;
use super::summary::render_summary;
use crate::components::common::InlineMarkup;
use crate::components::debounce::use_debounced;
use crate::components::page::{Page, PageProps};

const NO_NODES_HINT: &str =
    "Usage is measured on a cluster. Paste its slurm.conf, or the output of `scontrol show node`.";

#[derive(PartialEq, Properties)]
pub struct UsageProps {
    pub page: Page,
    pub replay: ReplayStatus,
}

#[component]
pub fn Usage(UsageProps { page, replay }: &UsageProps) -> Html {
    let analysis = page.analysis();
    let has_history = !analysis.snapshot.job_histories.is_empty();
    html! {
        <div class="stack usage">
            if has_history {
                <ReplaySection {page} status={replay.clone()} />
            }
            if analysis.has_node_definitions() {
                <StrandedSection {page} />
            } else if !has_history {
                <p class="empty"><InlineMarkup text={NO_NODES_HINT} /></p>
            }
            if !has_history {
                <ReplaySection {page} status={replay.clone()} />
            }
        </div>
    }
}

#[component]
fn StrandedSection(PageProps { page }: &PageProps) -> Html {
    let is_typing = page.workspace.history.is_typing();
    let summary = use_debounced(page.results.timeline_state.clone(), is_typing, || {
        check_schedulable(page.analysis()).map(|()| {
            let report = report::build_stranded(page.analysis(), page.timeline());
            usage::summarize_stranded(&report)
        })
    });
    html! {
        <section aria-label="Stranded GPUs">
            <h2>{"Stranded now"}</h2>
            {match &*summary.value {
                Ok(summary) => render_summary(summary, Html::default()),
                Err(error) => html! { <p><InlineMarkup text={error.to_string()} /></p> },
            }}
        </section>
    }
}
