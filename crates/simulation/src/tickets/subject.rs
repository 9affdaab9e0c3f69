//! What a ticket is about.

use gresmap_analysis::Analysis;
use gresmap_input::logs::{Refusal, RefusalDetail};
use gresmap_slurm::request::{attach_script, find_job_script, find_script_path};
use gresmap_slurm::request::{find_submit_command, split_attached_script};
use gresmap_slurm::scontrol::{JobReason, LimitCode, QueuedJob};

#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    /// A job that scontrol or squeue lists.
    Job(&'a QueuedJob),
    /// A pasted error of sbatch, salloc or srun.
    Refusal(&'a Refusal),
    /// A command or a script that has not been submitted.
    Request(&'a str),
}

/// The refusals of the input, and then its pending jobs.
pub fn list_subjects(analysis: &Analysis) -> impl Iterator<Item = Subject<'_>> + Clone {
    let refusals = analysis.log_summary.refusals.iter().map(Subject::Refusal);
    refusals.chain(analysis.snapshot.iter_pending_jobs().map(Subject::Job))
}

/// The jobs that `id` names. Of an array, those are its pending tasks if it has any.
pub fn find_job_subjects<'a>(id: &str, analysis: &'a Analysis) -> Vec<Subject<'a>> {
    let jobs = (analysis.snapshot.queue.iter()).filter(|job| job.matches_id(id));
    let has_pending_job = jobs.clone().any(|job| job.state.is_pending());
    jobs.filter(|job| job.state.is_pending() || !has_pending_job)
        .map(Subject::Job)
        .collect()
}

impl<'a> Subject<'a> {
    pub fn get_job(self) -> Option<&'a QueuedJob> {
        match self {
            Self::Job(job) => Some(job),
            _ => None,
        }
    }

    /// The code of the accounting limit that Slurm named.
    pub fn get_limit_code(self) -> Option<&'a LimitCode> {
        match self {
            Self::Job(QueuedJob {
                reason: Some(JobReason::Limit(code)),
                ..
            })
            | Self::Refusal(Refusal {
                detail: Some(RefusalDetail::Limit(code)),
                ..
            }) => Some(code),
            _ => None,
        }
    }
}

/// A request that may be the one that Slurm refused.
pub(super) struct RefusedRequest {
    pub text: String,
    /// The input has a command above the error.
    pub has_command: bool,
}

/// Returns the request that Slurm refused: the command above the error, `script`, or both.
pub(super) fn find_refused_request(
    refusal: &Refusal,
    script: Option<&str>,
    analysis: &Analysis,
) -> Option<RefusedRequest> {
    let script = script
        .filter(|text| find_job_script(text).is_some() || find_submit_command(text).is_some());
    let Some(command) = analysis.input.find_command_above(refusal.span) else {
        return script.map(|text| RefusedRequest {
            text: text.to_owned(),
            has_command: false,
        });
    };
    let script_text = script.and_then(|text| {
        let text = split_attached_script(text).1.unwrap_or(text);
        // A paste's line endings are not those of the file.
        Some(text[find_job_script(text)?].replace("\r\n", "\n"))
    });
    let text = match script_text {
        Some(text) if find_script_path(&command).is_some() && text.starts_with("#!") => {
            attach_script(&command, &text)
        }
        Some(text) if find_script_path(&command).is_some() => format!("{command}\n{text}"),
        _ => command,
    };
    Some(RefusedRequest {
        text,
        has_command: true,
    })
}
