//! The tab of findings: errors, warnings, advice and assumptions.

use gresmap::map::format_line_key;
use gresmap::{Finding, Fix, Severity, Span, fix, text};
use itertools::Itertools;
use web_sys::HtmlElement;
use yew::prelude::*;

use super::common::{
    Button, InlineMarkup, Listing, MarkupList, ShellCommand, SiteLink, ToggleButton,
};
use super::fix_button::FixButton;
use super::page::{Page, PageProps};
use crate::state::action::Action;
use crate::state::view_state::Toggle;

const FINDINGS_PER_PAGE: usize = 20;
/// The fixes of this many leading errors and warnings are always shown as diffs.
const DEFAULT_PREVIEW_COUNT: usize = 3;
const MAX_PREVIEW_LINES: usize = 32;
const MAX_LOCATION_LINKS: usize = 4;
const MAX_HIGHLIGHTED_LINES: usize = 50;
const MAX_OCCURRENCE_COUNTS: usize = 8;

#[component]
pub fn Findings(PageProps { page }: &PageProps) -> Html {
    let analysis = page.analysis();
    let shown_count = use_state(|| FINDINGS_PER_PAGE);
    let hidden_count = analysis.findings.len().saturating_sub(*shown_count);
    // A fix removes its button, so the focus moves to the summary, which announces what is left.
    let summary = use_node_ref();
    let on_applied = {
        let summary = summary.clone();
        Callback::from(move |()| {
            if let Some(element) = summary.cast::<HtmlElement>() {
                let _ = element.focus();
            }
        })
    };
    let previews_all = page.is_enabled(Toggle::AllFixPreviews);
    html! {
        <section aria-label="Findings">
            <div class="row">
                <h2 tabindex="-1" ref={summary}>{text::format_controller_status(analysis)}</h2>
                {render_toolbar(&on_applied, page)}
            </div>
            <ul class="findings">
                for (index, finding) in analysis.findings.iter().take(*shown_count).enumerate() {
                    {render_finding(finding, previews_all || has_preview(index, finding), &on_applied, page)}
                }
            </ul>
            if analysis.findings.is_empty() {
                <p class="empty">{"No findings."}</p>
            }
            if hidden_count > 0 {
                <p>
                    <Button
                        label={format!("Show more ({hidden_count})")}
                        on_click={move |()| shown_count.set(*shown_count + FINDINGS_PER_PAGE)}
                    />
                </p>
            }
            if !analysis.assumptions.is_empty() {
                <h3>{"Assumed"}</h3>
                <MarkupList items={analysis.assumptions.clone()} />
            }
        </section>
    }
}

/// Whether the fix is shown as a diff even if the toggle is off.
fn has_preview(index: usize, finding: &Finding) -> bool {
    index < DEFAULT_PREVIEW_COUNT && finding.severity != Severity::Advice
}

fn render_toolbar(on_applied: &Callback<()>, page: &Page) -> Html {
    let mut safe_fix_count = 0;
    let mut has_hidden_preview = false;
    for (index, finding) in page.analysis().findings.iter().enumerate() {
        if let Some(fix) = &finding.fix {
            safe_fix_count += usize::from(fix.is_safe() && finding.severity != Severity::Advice);
            has_hidden_preview |= !has_preview(index, finding);
        }
    }
    let dispatcher = page.dispatcher.clone();
    let apply_all = on_applied.reform(move |()| dispatcher.dispatch(Action::ApplySafeFixes));
    html! {
        <div class="row tools">
            if has_hidden_preview {
                <ToggleButton {page} toggle={Toggle::AllFixPreviews} label="Preview every fix" />
            }
            if safe_fix_count > 1 {
                <Button class="primary" label="Apply all safe fixes" on_click={apply_all} />
            }
        </div>
    }
}

fn render_finding(
    finding: &Finding,
    shows_preview: bool,
    on_applied: &Callback<()>,
    page: &Page,
) -> Html {
    html! {
        <li
            class={classes!("note", finding.severity.name())}
            data-rule={finding.rule}
            data-about={format_line_keys(finding)}
        >
            {render_metadata(finding, page)}
            <p><InlineMarkup text={finding.message.clone()} /></p>
            if finding.seen.len() > 1 {
                <p class="says">{format_occurrences(finding)}</p>
            }
            if let Some(slurm_message) = &finding.slurm_says {
                <p class="says">{"Slurm says: "}<samp>{slurm_message}</samp></p>
            }
            <MarkupList items={finding.steps.clone()} is_ordered=true />
            if let Some(command) = finding.command {
                <ShellCommand {command} />
            }
            if let Some(fix) = &finding.fix {
                if shows_preview {
                    {render_fix_preview(fix, page)}
                }
                <FixButton {page} fix={fix.clone()} {on_applied} />
            }
        </li>
    }
}

/// Renders the severity, the nodes, the source locations and the link to the rule.
fn render_metadata(finding: &Finding, page: &Page) -> Html {
    let hidden_count = finding.spans().count().saturating_sub(MAX_LOCATION_LINKS);
    let rule_path = format!("manual/rules.html#{}", finding.rule);
    html! {
        <div class="about">
            <strong>{finding.severity.name()}</strong>
            if let Some(hostlist) = &finding.nodes {
                <span class="nodes">{hostlist}</span>
            }
            for span in finding.spans().take(MAX_LOCATION_LINKS) {
                {render_location_link(span, page)}
            }
            if hidden_count > 0 {
                <span class="empty">{format!("and {hidden_count} more")}</span>
            }
            <SiteLink {page} label={finding.rule} path={rule_path} />
        </div>
    }
}

fn render_location_link(span: Span, page: &Page) -> Html {
    let title = &page.files()[span.source_index].summary.title;
    let label = format!("{title}, line {}", span.line);
    let on_click = page.action_callback(Action::RevealSpan(span));
    html! { <Button class="link" {label} {on_click} /> }
}

fn render_fix_preview(fix: &Fix, page: &Page) -> Html {
    let sources = &page.analysis().input.sources;
    html! {
        for (source_index, diff) in fix::preview(sources, fix, MAX_PREVIEW_LINES) {
            <Listing
                label={format!("The fix in {}", page.files()[source_index].summary.title)}
                text={diff}
                is_diff=true
            />
        }
    }
}

fn format_occurrences(finding: &Finding) -> String {
    finding
        .seen
        .iter()
        .take(MAX_OCCURRENCE_COUNTS)
        .map(|(hostlist, count)| format!("{hostlist} ×{count}"))
        .join(", ")
}

/// Returns the value of `data-about`, or `None` if the finding has no source location.
fn format_line_keys(finding: &Finding) -> Option<String> {
    let keys = finding
        .spans()
        .take(MAX_HIGHLIGHTED_LINES)
        .map(|span| format_line_key(span.source_index, span.line))
        .join(" ");
    if keys.is_empty() { None } else { Some(keys) }
}
