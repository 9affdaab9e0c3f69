//! The sections of the tab. Each renders nothing if the input does not ask its question.

use gresmap::job_output::has_job_output;
use gresmap::tickets::list_subjects;
use yew::prelude::*;

use super::job_output::JobOutputSection;
use super::pending_jobs::PendingJobsSection;
use crate::components::page::PageProps;

const JOB_OUTPUT_INTRODUCTION: &str = "To see why a job failed, paste its script and its errors. \
    To test a prediction, paste the output of the probe, which is under What to paste.";

#[component]
pub fn Tickets(PageProps { page }: &PageProps) -> Html {
    let has_output = has_job_output(page.analysis());
    let has_pending_job = list_subjects(page.analysis()).next().is_some();
    html! {
        <div class="tickets">
            <JobOutputSection {page} />
            if has_pending_job || !has_output {
                <PendingJobsSection {page} />
            }
            if !has_pending_job && !has_output {
                <p class="empty">{JOB_OUTPUT_INTRODUCTION}</p>
            }
        </div>
    }
}
