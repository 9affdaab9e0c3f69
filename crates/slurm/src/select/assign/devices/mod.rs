//! Selects a job's devices, once its cores are known. Each scope of request has a separate rule.

mod allocations;
mod linked_set;
mod per_job;
mod per_job_local;
mod per_node;
mod selection;
mod selector;
mod shared;

pub use allocations::allocate_all_devices;
use selection::DeviceSelection;
pub use selection::NodeWithCores;

use crate::job::{GpuSelectionRule, GresAllocation, Job};
use crate::request::GresScope;

/// The result of one GRES request on one node.
pub struct SelectedDevices {
    pub allocations: Vec<GresAllocation>,
    /// The count that Slurm records for the job, by which it multiplies the memory per GPU.
    pub device_count: u64,
    pub rule: GpuSelectionRule,
}

/// Selects the devices of the job's GRES request at `request_index` on each of `nodes`. Returns
/// `None` if there are too few and the release detects that.
pub fn select_devices(
    job: &Job,
    request_index: usize,
    nodes: &[NodeWithCores],
) -> Option<Vec<SelectedDevices>> {
    let request = &job.gres_requests[request_index];
    let mut selections = Vec::with_capacity(nodes.len());
    for node in nodes {
        let selection = selections.push_mut(DeviceSelection::new(job, request, node)?);
        if !selection.commit_to_chunk(nodes.len()) {
            return None;
        }
    }
    let (scope, amount) = request.effective_scope();
    let is_satisfied = if scope == GresScope::Job {
        per_job::select_job_total(&mut selections, request_index, amount)
    } else {
        per_node::select_on_each_node(job, &mut selections, scope, amount)
    };
    if !is_satisfied || selections.iter().any(DeviceSelection::violates_links) {
        return None;
    }
    let results = selections.iter().map(|selection| SelectedDevices {
        allocations: allocations::build_allocations(selection),
        device_count: selection.selected_count(),
        rule: selection.get_reported_rule(),
    });
    Some(results.collect())
}
