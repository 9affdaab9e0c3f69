//! Finds when running jobs have released enough for a waiting one, by their time limits.

use gresmap_analysis::Analysis;
use gresmap_slurm::Request;
use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::scontrol::{QueuedJob, Timestamp};
use rustc_hash::FxHashMap;

use crate::Timeline;

/// The end of the running job after which a request fits, if no other job starts until then.
#[derive(Clone, Copy, Debug)]
pub struct ReleaseTime<'a> {
    pub job: &'a QueuedJob,
    pub time: &'a Timestamp,
}

/// Bisects the running jobs in the order of their ends. Returns `None` if `request` does not fit
/// once all whose end is known have ended.
pub(super) fn find_release_time<'a>(
    request: &Request,
    timeline: &Timeline,
    analysis: &'a Analysis,
) -> Option<ReleaseTime<'a>> {
    let ending_jobs = list_ending_jobs(timeline, analysis);
    // The request does not fit after `released_count` jobs, and does after `sufficient_count`.
    let mut scheduler = timeline.scheduler(&analysis.cluster);
    let mut released_count = 0;
    let mut sufficient_count = ending_jobs.len() + 1;
    while sufficient_count - released_count > 1 {
        let count = released_count.midpoint(sufficient_count);
        let mut trial = scheduler.clone();
        for (_, allocations) in &ending_jobs[released_count..count] {
            trial.release_allocations(allocations);
        }
        if trial.predict_first_job(request).grants().is_empty() {
            scheduler = trial;
            released_count = count;
        } else {
            sufficient_count = count;
        }
    }
    Some(ending_jobs.get(sufficient_count - 1)?.0)
}

fn list_ending_jobs<'a, 't>(
    timeline: &'t Timeline,
    analysis: &'a Analysis,
) -> Vec<(ReleaseTime<'a>, &'t [NodeAllocation])> {
    let mut ends_by_number = FxHashMap::default();
    for job in &analysis.snapshot.queue {
        if let (Some(number), Some(time)) = (job.number, &job.end_time) {
            ends_by_number.insert(number, ReleaseTime { job, time });
        }
    }
    let mut ending_jobs = Vec::new();
    for running in timeline.jobs.iter().filter(|job| job.is_from_snapshot) {
        if let Some(&end) = ends_by_number.get(&running.id) {
            ending_jobs.push((end, &running.allocations[..]));
        }
    }
    ending_jobs.sort_by_key(|(end, _)| end.time);
    ending_jobs
}
