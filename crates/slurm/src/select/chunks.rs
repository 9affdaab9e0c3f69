//! What `ChunkSizes=` allows a request. See "Chunks" in `docs/placement.md`.

use crate::job::{Job, NodeRejectionReason};
use crate::registration::{ChunkDomain, Gres};
use crate::request::GresRequest;

/// The one chunk that a request must get on a node.
#[derive(Clone, Copy)]
pub struct ChunkDemand<'a> {
    pub domain: &'a ChunkDomain,
    pub size: usize,
}

/// Whether `request` can draw on devices of `gres` that have chunks. Links then play no part.
pub fn has_chunks(gres: &Gres, request: &GresRequest) -> bool {
    find_domain(gres, request).is_some()
}

fn find_domain<'a>(gres: &'a Gres, request: &GresRequest) -> Option<&'a ChunkDomain> {
    let mut domains = gres.chunk_domains.iter();
    domains.find(|domain| request.matches_type(domain.gres_type.as_ref()))
}

impl<'a> ChunkDemand<'a> {
    /// Returns `None` if chunks do not constrain `request`, and an error if it cannot be a chunk.
    pub fn new(
        job: &Job,
        request: &GresRequest,
        gres: &'a Gres,
    ) -> Result<Option<Self>, NodeRejectionReason> {
        let Some(domain) = find_domain(gres, request) else {
            return Ok(None);
        };
        if job.is_exclusive {
            return Ok(None);
        }
        let has_other_types = domain.devices.len() < gres.devices.len();
        if (request.gres_type.is_none() && has_other_types) || request.per_socket > 0 {
            return Err(NodeRejectionReason::ChunkShape);
        }
        let is_one_node = is_one_node_job(job);
        let device_count = match job.tasks_per_node {
            _ if request.per_node > 0 || request.per_task == 0 => request.per_node,
            Some(task_count) => request.per_task * task_count,
            None if is_one_node => request.per_job,
            None => 0,
        };
        let demand = Self {
            domain,
            size: device_count.try_into().unwrap_or(usize::MAX),
        };
        if !domain.allows_count(demand.size) || (demand.is_partial() && !is_one_node) {
            return Err(NodeRejectionReason::ChunkShape);
        }
        Ok(Some(demand))
    }

    /// Whether it is less than the whole domain.
    pub fn is_partial(self) -> bool {
        self.size < self.domain.devices.len()
    }
}

/// A job without a node count or a task count is expected to get one node, too.
fn is_one_node_job(job: &Job) -> bool {
    job.is_limited_to_one_node()
        || (job.max_nodes.is_none() && job.min_nodes == 1 && job.task_count.is_none())
}
