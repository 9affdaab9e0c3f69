//! The layout of the tab: the toolbar and its open panel, the requests with their verdicts, the map,
//! and the details.

use yew::prelude::*;

use super::job_result::{JobDetails, Verdict};
use super::partition_panel::render_partition_panel;
use super::request_field::RequestField;
use super::request_form::RequestFormPanel;
use super::summaries::{PerGpuLimitsTable, SweepTable};
use super::timeline::{TimelineError, TimelinePanel, TimelineSummary};
use super::view_update::update_job_view;
use crate::components::common::{Button, InlineMarkup, Section, defer};
use crate::components::map::MapSection;
use crate::components::page::{Page, PageProps};
use crate::host::View;
use crate::state::action::Action;
use crate::state::input::RequestSlot;
use crate::state::job_view::JobPanel;

#[component]
pub fn WhatIf(PageProps { page }: &PageProps) -> Html {
    let simulation = page.simulation();
    let slots = &RequestSlot::ALL[..=usize::from(is_comparing(page))];
    let mut jobs = slots.iter().filter_map(|&slot| simulation.get_job(slot));
    let has_steps = jobs.any(|job| !job.steps.is_empty());
    let shows_timeline = page.workspace.view.jobs.open_panel == Some(JobPanel::Timeline);
    html! {
        <Section title="What if" toolbar={render_toolbar(page, shows_timeline)}>
            {render_open_panel(page)}
            if let Some(error) = simulation.unmet_precondition {
                <p class="empty"><InlineMarkup text={error.to_string()} /></p>
            }
            if !shows_timeline {
                <TimelineError {page} />
            }
            <div class="requests">
                for &slot in slots {
                    <div class="request" data-request={slot.label()}>
                        <RequestField {page} {slot} />
                        <Verdict {page} {slot} />
                    </div>
                }
            </div>
            <p class="difference" aria-live="polite">
                if let Some(difference) = &simulation.difference {
                    <InlineMarkup text={difference.clone()} />
                }
            </p>
            <MapSection {page} />
            <div class={classes!("requests", has_steps.then_some("full-width"))}>
                for &slot in slots {
                    <JobDetails {page} {slot} />
                }
            </div>
        </Section>
    }
}

fn is_comparing(page: &Page) -> bool {
    page.workspace.view.jobs.is_comparing || !page.input().request(RequestSlot::B).is_empty()
}

fn render_toolbar(page: &Page, shows_timeline: bool) -> Html {
    html! {
        <>
            {render_compare_button(page)}
            if !shows_timeline {
                <TimelineSummary {page} />
            }
            <div class="row tools">
                if page.view == View::All {
                    {render_panel_button(JobPanel::Timeline, "Timeline", page)}
                }
                {render_panel_button(JobPanel::RequestForm, "Build a request", page)}
                {render_panel_button(JobPanel::Sweep, "Sweep", page)}
                {render_panel_button(JobPanel::PerGpuLimits, "Per-GPU limits", page)}
            </div>
        </>
    }
}

/// Switching it off clears request B, as one undo step.
fn render_compare_button(page: &Page) -> Html {
    let is_pressed = is_comparing(page);
    let toggle_field = update_job_view(page, move |view, ()| view.is_comparing = !is_pressed);
    let on_click = page.callback(move |()| {
        toggle_field.emit(());
        Action::SetRequest(RequestSlot::B, String::new())
    });
    html! { <Button label="Compare" {is_pressed} {on_click} /> }
}

fn render_panel_button(panel: JobPanel, label: &'static str, page: &Page) -> Html {
    let is_pressed = page.workspace.view.jobs.open_panel == Some(panel);
    let on_click = update_job_view(page, move |view, ()| {
        view.open_panel = (!is_pressed).then_some(panel);
    });
    html! { <Button {label} {is_pressed} {on_click} /> }
}

fn render_open_panel(page: &Page) -> Html {
    let Some(panel) = page.workspace.view.jobs.open_panel else {
        return Html::default();
    };
    match panel {
        JobPanel::Timeline => html! { <TimelinePanel {page} /> },
        _ if page.simulation().unmet_precondition.is_some() => Html::default(),
        JobPanel::RequestForm => render_partition_panel(page, |partition_index| {
            defer(
                page,
                move |page| html! { <RequestFormPanel {page} {partition_index} /> },
            )
        }),
        JobPanel::Sweep => render_partition_panel(page, |partition_index| {
            defer(
                page,
                move |page| html! { <SweepTable {page} {partition_index} /> },
            )
        }),
        JobPanel::PerGpuLimits => render_partition_panel(page, |partition_index| {
            defer(
                page,
                move |page| html! { <PerGpuLimitsTable {page} {partition_index} /> },
            )
        }),
    }
}
