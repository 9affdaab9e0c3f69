//! The limit that the job as a whole puts on one request's devices on one node.

use super::task_range::TaskRange;
use crate::job::Job;
use crate::request::GresRequest;

/// The state of the node selection when a node is planned.
#[derive(Clone, Copy)]
pub struct SelectionProgress<'a> {
    /// True in the strict pass, and false in the relaxed pass.
    pub is_strict: bool,
    /// The nodes that the job's minimum still needs, including this one. It may be 0.
    pub remaining_node_count: u64,
    /// For each GRES request, the part of its per-job total that the selected nodes provide.
    pub selected_gres_counts: &'a [u64],
}

/// The device limit of the job's request at `request_index`, or `u64::MAX` if there is no limit.
///
/// `available_limit` is the node's `AvailableGres::max_count`. Returns `None` if the request cannot
/// be met within the limit.
pub fn compute_device_limit(
    job: &Job,
    request_index: usize,
    available_limit: Option<u64>,
    tasks: TaskRange,
    progress: SelectionProgress,
) -> Option<u64> {
    let request = &job.gres_requests[request_index];
    let mut quota = compute_quota(job, request_index, progress);
    if job.features.task_gpus_cap_node_gpus && request.per_task > 0 {
        if quota < request.per_task.saturating_mul(tasks.min) {
            return None;
        }
        quota = quota.min(request.per_task.saturating_mul(tasks.max));
    }
    let limit = match available_limit {
        // Quirk: the quota has no effect on a node that has no limit itself.
        None => u64::MAX,
        Some(limit) if quota == 0 => limit,
        Some(limit) => limit.min(quota),
    };
    let min_count = request.per_node.max(count_socket_devices(job, request));
    (limit >= min_count).then_some(limit)
}

/// The node's quota of a request's per-job total. A quota of 0 does not constrain.
fn compute_quota(job: &Job, request_index: usize, progress: SelectionProgress) -> u64 {
    let request = &job.gres_requests[request_index];
    let missing_count = request
        .per_job
        .saturating_sub(progress.selected_gres_counts[request_index]);
    if !job.features.limits_job_gpus_per_node || request.per_job == 0 {
        missing_count
    } else if missing_count > 0 {
        // Every other node needs one device.
        missing_count.saturating_sub(progress.remaining_node_count.saturating_sub(1))
    } else if request.per_node > 0 {
        request.per_node
    } else {
        count_socket_devices(job, request)
            .max(request.per_task)
            .max(1)
    }
}

/// The devices that the request's per-socket amount implies for one node.
fn count_socket_devices(job: &Job, request: &GresRequest) -> u64 {
    request.per_socket * job.sockets_per_node.unwrap_or(1)
}
