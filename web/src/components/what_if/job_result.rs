//! The result of one request: its verdict above the map, and its details below.

use gresmap::report::{Job, Step, Suggestion};
use gresmap::secrets::mask_command;
use gresmap::text;
use yew::prelude::*;

use super::job_tables::{NodeTable, RequestProps, TaskTable};
use super::request_field::render_letter;
use crate::components::common::{Button, CopyButton, InlineMarkup, MarkupList, TextProvider};
use crate::components::page::Page;
use crate::state::action::Action;
use crate::state::input::RequestSlot;

/// The verdict has this many placement warnings. The details have the others.
const MAX_VERDICT_WARNINGS: usize = 1;

/// Renders nothing if the request has no result.
#[component]
pub fn Verdict(RequestProps { page, slot }: &RequestProps) -> Html {
    let Some(job) = page.simulation().get_job(*slot) else {
        return Html::default();
    };
    html! {
        <>
            <p class={classes!("verdict", get_verdict_class(job))}>{&job.headline}</p>
            for note in &job.notes {
                {render_remark("warning", note)}
            }
            for warning in job.warnings.iter().take(MAX_VERDICT_WARNINGS) {
                {render_remark("warning flaw", &warning.format_with_line())}
            }
            if let Some(suggestion) = &job.suggestion {
                {render_suggestion(suggestion, slot.other(), page)}
            }
            if let Some(caveat) = &job.caveat {
                {render_remark("advice", caveat)}
            }
        </>
    }
}

/// Renders nothing if the verdict says all that is known.
#[component]
pub fn JobDetails(RequestProps { page, slot }: &RequestProps) -> Html {
    let slot = *slot;
    let Some(job) = page
        .simulation()
        .get_job(slot)
        .filter(|job| has_details(job))
    else {
        return Html::default();
    };
    let get_text = {
        let results = page.results.clone();
        TextProvider::from(move |()| {
            let job = results.simulation.get_job(slot);
            let request = results.input.request(slot);
            job.map_or_default(|job| mask_command(&text::format_job(request, job)))
        })
    };
    let subject = match slot {
        RequestSlot::A => "the answer to A",
        RequestSlot::B => "the answer to B",
    };
    html! {
        <div class="request details" data-details={slot.label()}>
            <div class="row">
                {render_letter(slot)}
                <strong>{"Details"}</strong>
                <span class="empty">{job.format_owner()}</span>
                <div class="tools"><CopyButton {subject} {get_text} /></div>
            </div>
            for warning in job.warnings.iter().skip(MAX_VERDICT_WARNINGS) {
                {render_remark("warning flaw", &warning.format_with_line())}
            }
            if let Some(array) = &job.array {
                <p class="array"><InlineMarkup text={array.summary.clone()} /></p>
            }
            <NodeTable {page} {slot} />
            for (step_index, step) in job.steps.iter().enumerate() {
                {render_step_heading(step)}
                if step.same_tasks_as.is_none() {
                    <TaskTable {page} {slot} {step_index} />
                }
            }
            <MarkupList class="reasons" items={job.reasons.clone()} />
        </div>
    }
}

/// Only a job that is known to run without an error is green.
fn get_verdict_class(job: &Job) -> &'static str {
    if job.has_failed_step {
        "step-failed"
    } else if job.has_unknown_nodes {
        "pending"
    } else {
        job.verdict
    }
}

fn has_details(job: &Job) -> bool {
    !job.nodes.is_empty()
        || !job.steps.is_empty()
        || !job.reasons.is_empty()
        || job.array.is_some()
        || job.format_owner().is_some()
}

fn render_remark(class: &'static str, text: &str) -> Html {
    html! { <p class={classes!("remark", class)}><InlineMarkup text={text.to_owned()} /></p> }
}

fn render_step_heading(step: &Step) -> Html {
    html! {
        <>
            if let Some(command) = &step.command {
                <code class="step-command">{command}</code>
                if let Some(message) = &step.message {
                    <p class="step-failed">{format!("Fails: {message}")}</p>
                }
            }
            if let Some(component) = step.component {
                <small>{format!("In component {component}")}</small>
            }
            if let Some(summary) = &step.summary {
                <p class={classes!("step", step.is_waiting.then_some("pending"))}>
                    <InlineMarkup text={summary.clone()} />
                </p>
            }
        </>
    }
}

/// The button puts the suggested request in `target_slot`, so that the two can be compared. If it is
/// there already, the comparison says the same, and nothing is rendered.
fn render_suggestion(suggestion: &Suggestion, target_slot: RequestSlot, page: &Page) -> Html {
    let current_options = strip_salloc(page.input().request(target_slot));
    if suggestion.request.as_deref().map(strip_salloc) == Some(current_options) {
        return Html::default();
    }
    html! {
        <p class="remark suggestion">
            <span><InlineMarkup text={format!("{} ", suggestion.sentence)} /></span>
            if let Some(request) = suggestion.request.clone() {
                <Button
                    class="link"
                    label={format!("Try it as {}", target_slot.label())}
                    on_click={page.action_callback(Action::SetRequest(target_slot, request))}
                />
            }
        </p>
    }
}

fn strip_salloc(request: &str) -> &str {
    request.trim_start_matches("salloc ")
}
