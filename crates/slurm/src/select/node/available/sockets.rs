//! The sockets that `CR_Socket` and `--cores-per-socket` rule out.

use std::cmp::Reverse;
use std::iter::zip;

use super::gres::AvailableGres;
use crate::job::Job;
use crate::state::NodeUsage;
use crate::{CoreIndex, Node};

/// Returns the sockets that have free cores and that the job may not use.
pub fn list_unusable_sockets(
    job: &Job,
    node: Node,
    usage: &NodeUsage,
    cores_per_socket: &[u64],
    is_submit_test: bool,
) -> Vec<usize> {
    let needs_idle_sockets = job.needs_idle_sockets();
    let needs_complete_sockets = is_submit_test || job.needs_complete_sockets;
    let socket_size = u64::from(node.class.registration.shape.cores_per_socket);
    let is_occupied = |socket: usize| {
        if needs_complete_sockets {
            usage.free_cores_per_socket()[socket] < socket_size
        } else {
            has_partition_job(job, node, usage, socket)
        }
    };
    let min_core_count = job.cores_per_socket.unwrap_or(1);
    (0..cores_per_socket.len())
        .filter(|&socket| {
            let core_count = cores_per_socket[socket];
            core_count > 0
                && (core_count < min_core_count || (needs_idle_sockets && is_occupied(socket)))
        })
        .collect()
}

/// Whether a job of the same partition may hold a core of `socket`. Quirk: `CR_Socket` overlooks the
/// cores that are specialized, drained, reserved or held by other partitions.
fn has_partition_job(job: &Job, node: Node, usage: &NodeUsage, socket: usize) -> bool {
    if !usage.has_unknown_job() {
        let core_counts = usage.partition_core_counts(job.partition.index);
        return core_counts.get(socket).is_some_and(|&count| count > 0);
    }
    let socket_size = node.class.registration.shape.cores_per_socket;
    let first_core = socket as u32 * socket_size;
    let mut cores = (first_core..first_core + socket_size).map(CoreIndex);
    cores.any(|core| usage.is_core_in_use(core) && !usage.is_core_withheld(node, core))
}

/// Returns the sockets on which the job must have a core for its GRES: for each request, those with
/// the most free devices, until they hold its per-node or per-task amount. The lower socket wins a tie.
pub fn list_required_sockets(
    job: &Job,
    available_gres: &[AvailableGres],
    cores_per_socket: &[u64],
) -> Vec<usize> {
    let mut required_sockets = Vec::new();
    for (request, gres) in zip(&job.gres_requests, available_gres) {
        let counts = &gres.count_per_socket;
        let mut sockets: Vec<usize> = (0..counts.len())
            .filter(|&socket| counts[socket] > 0 && cores_per_socket[socket] > 0)
            .collect();
        sockets.sort_by_key(|&socket| Reverse(counts[socket]));
        let min_count = request.per_node.max(request.per_task);
        let mut device_count = gres.no_affinity_count;
        for socket in sockets {
            if device_count >= min_count {
                break;
            }
            device_count += counts[socket];
            required_sockets.push(socket);
        }
    }
    required_sockets
}
