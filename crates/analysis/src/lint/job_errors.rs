//! Reports the errors in a job's output, for which the job's script is not needed.

use gresmap_base::{Finding, format_count};
use gresmap_input::logs::job_errors::JobError;
use gresmap_input::logs::rules::LOGGED_JOB_ERROR;

const SCRIPT_STEP: &str = "Give the job's script too, to `gresmap allocate` or as request A, to see \
    whether its placement causes this. The page answers under Tickets.";

pub(super) fn report_job_error(error: &JobError) -> Finding {
    let message = format!(
        "{}: {}",
        format_count(error.message_count, "message"),
        error.kind.describe_meaning()
    );
    let mut finding = LOGGED_JOB_ERROR
        .create_finding(message)
        .with_span(error.span);
    finding.steps = vec![
        SCRIPT_STEP.to_owned(),
        error.kind.describe_other_causes().to_owned(),
    ];
    finding
}
