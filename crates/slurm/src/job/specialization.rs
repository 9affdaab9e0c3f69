//! The cores and threads that a job with `--core-spec` or `--thread-spec` leaves to the system.

use gresmap_base::IdSet;

use super::resolved::Job;
use crate::config::{ConsumableResource, SchedulingPolicy, SelectType, iter_specialization_order};
use crate::request::Specialization;
use crate::{CoreIndex, Node, Request};

/// Returns the specialization of `request`, unless the cluster ignores it.
pub(super) fn resolve_specialization(
    request: &Request,
    policy: &SchedulingPolicy,
) -> Option<Specialization> {
    if !policy.binding.allows_job_specialization || policy.select_type == SelectType::Linear {
        return None;
    }
    request.specialization
}

impl Job<'_> {
    /// The cores of `node` that the job may not use. A count is met from the node's own specialized
    /// cores, the lowest first, and then from the others.
    pub fn select_specialized_cores(&self, node: Node) -> IdSet<CoreIndex> {
        let configured_cores = &node.definition.reserved_cores;
        let core_count = match self.specialization {
            Some(Specialization::Cores(count)) => count,
            Some(Specialization::Threads(count)) if node.cpus_per_core() == 1 => count,
            _ => return configured_cores.clone(),
        };
        let shape = node.class.registration.shape;
        let other_cores =
            iter_specialization_order(shape, self.policy.binding.specializes_first_cores)
                .filter(|&core| !configured_cores.contains(core));
        configured_cores
            .iter()
            .chain(other_cores)
            .take(core_count as usize)
            .collect()
    }

    /// Whether `CR_Socket` applies. A job with a specialization takes partial sockets.
    pub fn needs_idle_sockets(&self) -> bool {
        self.policy.consumable_resource == ConsumableResource::Socket
            && self.specialization.is_none()
    }

    /// The count of `--thread-spec`, or 0.
    pub fn specialized_thread_count(&self) -> u32 {
        match self.specialization {
            Some(Specialization::Threads(count)) => count,
            _ => 0,
        }
    }

    /// Returns what remains of `cpu_count` usable CPUs of `node` after `--thread-spec`. Threads that
    /// the job could not use anyway cost nothing, if there are enough of them.
    pub fn subtract_specialized_threads(&self, node: Node, cpu_count: u64) -> u64 {
        let thread_count = u64::from(self.specialized_thread_count());
        let counts_threads = node.cpus_per_core() == node.class.registration.shape.threads_per_core;
        if counts_threads && cpu_count + thread_count > node.definition.cpu_count.into() {
            cpu_count.saturating_sub(thread_count)
        } else {
            cpu_count
        }
    }
}
