//! The GRES of which `Flags=explicit` gives a job of whole nodes only what it requests.

use crate::job::{GresAllocation, Job};
use crate::request::GresRequest;
use crate::{Cluster, Node};

/// The requests of a job of whole nodes for a GRES that has the flag on some node of the cluster.
pub struct ExplicitRequests<'a>(Vec<&'a GresRequest>);

impl<'a> ExplicitRequests<'a> {
    pub fn new(job: &'a Job, cluster: &Cluster) -> Self {
        let has_flag = |request: &&GresRequest| {
            let mut all_gres = (cluster.classes.iter()).flat_map(|class| &class.registration.gres);
            job.is_exclusive && all_gres.any(|gres| gres.is_explicit && gres.name == request.name)
        };
        Self(job.gres_requests.iter().filter(has_flag).collect())
    }

    /// Whether the job gets only the requested amount of the GRES and type of `allocation`. Quirk:
    /// that holds on a node without the flag too, if the request has exactly that type, or neither
    /// has one.
    pub fn limits_allocation(&self, node: Node, allocation: &GresAllocation) -> bool {
        let gres = &node.class.registration.gres[allocation.gres_index];
        gres.is_explicit
            || self.0.iter().any(|request| {
                request.name == gres.name && request.gres_type == allocation.gres_type
            })
    }
}
