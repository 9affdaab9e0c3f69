//! The Markdown report for a ticket.

use gresmap::bundle::{BundleScope, redact_request};
use gresmap::markdown::{BundleReference, Scenario, format_scenario_report};
use yew::prelude::*;

use super::bundle::{
    DATA_FILE_NAME, MAX_PORTABLE_LINK_LENGTH, PanelProps, render_rename_toggle, use_bundle,
};
use crate::components::changes::{compare_with_baseline, compare_with_upgrade};
use crate::components::common::{
    CopyButton, DownloadButton, InlineMarkup, Listing, TextProvider, provide_text,
};
use crate::state::input::RequestSlot;
use crate::state::results::Results;

const REPORT_FILE_NAME: &str = "gresmap-report.md";
const VERBATIM_NOTE: &str = "It has your commands as typed and the job options of your scripts, \
    and quotes lines of your files. Passwords are masked. Its link holds what the Link tab shows.";
const RENAMED_NOTE: &str = "It is made from what the Link tab shows, and has nothing else.";
const ATTACHMENT_NOTE: &str = "The input is too large for a link, so attach `cluster.json`.";

#[component]
pub fn ReportPanel(props: &PanelProps) -> Html {
    let page = &props.page;
    let renames_hosts = *props.renames_hosts;
    let bundle = use_bundle(props, BundleScope::Everything);
    let url = format!("{}{}", page.site_url, bundle.fragment);
    let needs_attachment = url.len() > MAX_PORTABLE_LINK_LENGTH;
    let report = use_memo(bundle.clone(), |bundle| {
        let reference = if needs_attachment {
            BundleReference::Attachment(DATA_FILE_NAME)
        } else if page.site_url.is_empty() {
            BundleReference::Fragment(&url)
        } else {
            BundleReference::Url(&url)
        };
        if renames_hosts {
            format_report(&Results::new(&bundle.document.clone().into()), reference)
        } else {
            format_report(&page.results, reference)
        }
    });
    let get_text = provide_text(&report);
    let get_json = TextProvider::from(move |()| bundle.document.to_json());
    html! {
        <>
            <div class="row">
                <CopyButton label="Copy as Markdown" is_primary=true get_text={&get_text} />
                <DownloadButton file_name={REPORT_FILE_NAME} {get_text} />
                {render_rename_toggle(props)}
            </div>
            if needs_attachment {
                <p class="note warning row">
                    <span><InlineMarkup text={ATTACHMENT_NOTE} /></span>
                    <DownloadButton file_name={DATA_FILE_NAME} get_text={get_json} />
                </p>
            }
            <p class="empty">{if renames_hosts { RENAMED_NOTE } else { VERBATIM_NOTE }}</p>
            <Listing label="The report" text={String::clone(&report)} shows_all_lines=true />
        </>
    }
}

/// A script may have secrets that nothing identifies, so only what decides its answer is reported.
fn format_request(request: &str) -> String {
    if request.trim().contains('\n') {
        return redact_request(request);
    }
    request.to_owned()
}

fn format_report(results: &Results, reference: BundleReference) -> String {
    let mut jobs = Vec::new();
    for slot in RequestSlot::ALL {
        if let Some(prediction) = results.simulation.prediction(slot) {
            jobs.push((format_request(results.input.request(slot)), &prediction.job));
        }
    }
    let entries = results.timeline_state.entries.iter();
    let edits = compare_with_baseline(results);
    let upgrade = compare_with_upgrade(results);
    let scenario = Scenario {
        timeline: entries
            .map(|entry| (&*entry.command, &*entry.summary))
            .collect(),
        jobs: &jobs,
        difference: results.simulation.difference.as_deref(),
        edits: edits.as_ref(),
        upgrade: upgrade.as_ref().map(|item| (item.target, &item.comparison)),
        bundle: Some(reference),
    };
    format_scenario_report(&results.analysis_state.analysis, &scenario)
}
