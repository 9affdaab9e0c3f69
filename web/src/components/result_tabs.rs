//! The tabs of results, and the open one's content.

use gresmap::job_output::has_job_output;
use gresmap::tickets::list_subjects;
use strum::VariantArray;
use yew::prelude::*;

use super::changes::Changes;
use super::common::{InlineMarkup, Tab, Tabs, defer};
use super::findings::Findings;
use super::generated_files::GeneratedFiles;
use super::map::Overview;
use super::page::{Page, PageProps};
use super::tickets::Tickets;
use super::usage::{Usage, use_replay};
use super::what_if::WhatIf;
use crate::state::action::Action;
use crate::state::examples;
use crate::state::view_state::ResultTab;

#[component]
pub fn ResultTabs(PageProps { page }: &PageProps) -> Html {
    let open_tab = page.workspace.view.tab.unwrap_or_default();
    let tabs: Vec<Tab> = ResultTab::VARIANTS
        .iter()
        .map(|&tab| describe_tab(tab, page))
        .collect();
    let on_select = page.callback(|index: usize| Action::SelectTab(ResultTab::VARIANTS[index]));
    // Called here, so that a replay and its result outlive a visit to another tab.
    let replay = use_replay(page, open_tab == ResultTab::Usage);
    let content = match open_tab {
        ResultTab::Jobs => html! { <WhatIf {page} /> },
        ResultTab::Findings => html! { <Findings {page} /> },
        ResultTab::Tickets => defer(page, |page| html! { <Tickets {page} /> }),
        ResultTab::Usage => defer(
            page,
            move |page| html! { <Usage {page} replay={replay.clone()} /> },
        ),
        ResultTab::Generated => defer(page, |page| html! { <GeneratedFiles {page} /> }),
        ResultTab::Cluster => html! { <Overview {page} /> },
        ResultTab::Changes => defer(page, |page| html! { <Changes {page} /> }),
    };
    html! {
        <div class="results">
            if let Some(example) = examples::find_example(page.input()) {
                <p class="note lesson"><InlineMarkup text={example.lesson} /></p>
            }
            <Tabs label="Results" {tabs} selected_index={open_tab as usize} {on_select}>
                {content}
            </Tabs>
        </div>
    }
}

fn describe_tab(tab: ResultTab, page: &Page) -> Tab {
    let analysis = page.analysis();
    let input = page.input();
    let (label, count) = match tab {
        ResultTab::Jobs => ("Map and jobs", 0),
        ResultTab::Findings => ("Findings", analysis.findings.len()),
        ResultTab::Tickets => {
            let output_count = usize::from(has_job_output(analysis));
            ("Tickets", list_subjects(analysis).count() + output_count)
        }
        ResultTab::Usage => ("Usage", 0),
        ResultTab::Generated => ("Generated files", 0),
        ResultTab::Cluster => ("Cluster", analysis.cluster.class_indexes().len()),
        ResultTab::Changes => {
            let has_edits = !input.baseline.is_empty() && input.baseline != input.sources;
            let has_upgrade = input.upgrade_to.is_some();
            ("Changes", usize::from(has_edits) + usize::from(has_upgrade))
        }
    };
    Tab { label, count }
}
