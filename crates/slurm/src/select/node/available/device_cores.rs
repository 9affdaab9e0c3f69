//! The cores that a job keeps near its devices when a release trims a node's cores to its tasks.
//! See "Trimmed cores" in `docs/placement.md`.

use std::cmp::Reverse;
use std::iter::zip;

use super::gres::AvailableGres;
use crate::job::Job;

/// Returns the cores of each socket that are kept before any others, if the job can use `cpu_count`
/// CPUs of `cores_per_socket`. It is empty if no socket is preferred.
pub(super) fn count_device_cores(
    job: &Job,
    available_gres: &[AvailableGres],
    cores_per_socket: &[u64],
    cpus_per_core: u64,
    cpu_count: u64,
) -> Vec<u64> {
    if !job.features.trims_cores_of_gres_jobs {
        return Vec::new();
    }
    let sockets = list_device_sockets(job, available_gres, cores_per_socket);
    let core_count: u64 = sockets.iter().map(|&socket| cores_per_socket[socket]).sum();
    // Quirk: a socket keeps one core more than its share of the CPUs fills.
    let max_core_count = if core_count * cpus_per_core > cpu_count {
        cpu_count / sockets.len() as u64 / cpus_per_core + 1
    } else {
        u64::MAX
    };
    let mut kept_counts = vec![0; cores_per_socket.len()];
    let mut kept_cpus = 0;
    for socket in sockets {
        if kept_cpus < cpu_count {
            kept_counts[socket] = cores_per_socket[socket].min(max_core_count);
            kept_cpus += kept_counts[socket] * cpus_per_core;
        }
    }
    kept_counts
}

/// The fewest sockets with cores that have each request's per-node or per-task amount.
/// They are in ascending order.
fn list_device_sockets(
    job: &Job,
    available_gres: &[AvailableGres],
    cores_per_socket: &[u64],
) -> Vec<usize> {
    let mut device_sockets = Vec::new();
    for (request, gres) in zip(&job.gres_requests, available_gres) {
        let mut sockets: Vec<usize> = (0..gres.count_per_socket.len())
            .filter(|&socket| gres.count_per_socket[socket] > 0 && cores_per_socket[socket] > 0)
            .collect();
        sockets.sort_by_key(|&socket| Reverse(gres.count_per_socket[socket]));
        let mut device_count = gres.no_affinity_count;
        for socket in sockets {
            if device_count < request.per_node.max(request.per_task) {
                device_count += gres.count_per_socket[socket];
                device_sockets.push(socket);
            }
        }
    }
    device_sockets.sort();
    device_sockets.dedup();
    device_sockets
}
