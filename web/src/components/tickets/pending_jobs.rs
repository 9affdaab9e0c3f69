//! The pending and refused jobs of the input, and the answer for the selected one.

use gresmap::tickets::{Diagnoser, list_subjects};
use gresmap::{COLLECT_POLICY_COMMAND, COLLECT_SCONTROL_COMMAND, report};
use yew::prelude::*;

use super::answer::render_answer;
use super::job_list::JobList;
use crate::components::common::{InlineMarkup, ShellCommand};
use crate::components::page::PageProps;
use crate::state::input::RequestSlot;
use crate::state::results::Results;

const INTRODUCTION: &str = "To see why a job is pending or was refused, paste the output of \
    `scontrol show job` or `squeue`, or sbatch's error. With these, the answer has numbers:";

#[component]
pub fn PendingJobsSection(PageProps { page }: &PageProps) -> Html {
    let chosen_index = use_state(|| 0);
    let subject_count = list_subjects(page.analysis()).count();
    let selected_index = if *chosen_index < subject_count {
        *chosen_index
    } else {
        0
    };
    let ticket = use_memo(
        (page.results.clone(), selected_index),
        |(results, index)| build_ticket(results, *index),
    );
    let on_select = Callback::from(move |index| chosen_index.set(index));
    html! {
        <section aria-label="Pending and refused jobs">
            if subject_count > 1 {
                <JobList {page} {selected_index} {on_select} />
            }
            if let Some(ticket) = &*ticket {
                {render_answer(ticket, page)}
            } else {
                <p class="empty"><InlineMarkup text={INTRODUCTION} /></p>
                <ShellCommand command={COLLECT_SCONTROL_COMMAND} />
                <ShellCommand command={COLLECT_POLICY_COMMAND} />
            }
        </section>
    }
}

fn build_ticket(results: &Results, subject_index: usize) -> Option<report::Ticket> {
    let analysis = &results.analysis_state.analysis;
    let subject = list_subjects(analysis).nth(subject_index)?;
    let diagnoser = Diagnoser::new(analysis, &results.timeline_state.timeline);
    // A pasted script becomes the first request.
    let script = results.input.request(RequestSlot::A);
    Some(report::build_ticket(subject, Some(script), &diagnoser))
}
