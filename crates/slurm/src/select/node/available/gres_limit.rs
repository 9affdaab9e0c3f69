//! Limits a node's free devices to what its CPUs and memory support. See "Available devices" in
//! `docs/placement.md`.

use std::iter::zip;

use super::device_sets::limit_to_device_set;
use super::gres::{AvailableGres, compute_min_amount, estimate_socket_count};
use crate::Node;
use crate::job::{Job, NodeRejectionReason};
use crate::request::GresRequest;
use crate::state::NodeUsage;

/// The cores, CPUs and memory of one node that the job can use.
#[derive(Clone, Copy)]
pub struct NodeCapacity<'a> {
    pub cores_per_socket: &'a [u64],
    pub cpu_count: u64,
    /// `None` if memory is not tracked.
    pub free_memory_mb: Option<u64>,
    pub usage: &'a NodeUsage,
}

/// Narrows `gres` to what `capacity` supports. Returns the number of usable devices that are local
/// to a usable core. After an error `gres` is unspecified.
pub fn limit_available_gres(
    gres: &mut AvailableGres,
    job: &Job,
    request: &GresRequest,
    node: Node,
    capacity: NodeCapacity,
) -> Result<u64, NodeRejectionReason> {
    let min_count = compute_min_count(job, request, gres.total_count);
    let local_count = count_local_devices(gres, capacity);
    if job.enforces_binding {
        if local_count < min_count {
            return Err(NodeRejectionReason::SocketAffinity);
        }
        gres.total_count = local_count;
        clear_remote_sockets(gres, capacity);
    } else if gres.total_count < min_count {
        return Err(NodeRejectionReason::Gres);
    }

    limit_to_device_set(gres, job, request, node, capacity.usage, min_count)?;

    if let Some(memory_bound) = compute_memory_bound(job, request, capacity) {
        if memory_bound < min_count {
            return Err(NodeRejectionReason::Memory);
        }
        gres.total_count = gres.total_count.min(memory_bound);
        gres.max_count = Some(memory_bound);
    }

    if let Some(cpus_per_device) = job.cpus_per_device(request)
        && capacity.cpu_count / cpus_per_device < compute_min_amount(request)
    {
        return Err(NodeRejectionReason::Cpus);
    }

    let bounds = [
        gres.max_count,
        compute_amount_bound(job, request),
        compute_core_bound(job, request, node, capacity),
    ];
    gres.max_count = bounds.into_iter().flatten().min();
    let max_count = gres.max_count.unwrap_or(u64::MAX);
    if max_count >= min_count {
        Ok(local_count
            .min(max_count)
            .min(gres.max_set_size.unwrap_or(u64::MAX)))
    } else if request.is_shared() {
        Err(NodeRejectionReason::Gres)
    } else {
        Err(NodeRejectionReason::Cpus)
    }
}

/// The devices that the job needs on a node where `free_count` are free.
pub fn compute_min_count(job: &Job, request: &GresRequest, free_count: u64) -> u64 {
    let mut min_count = if job.is_exclusive {
        free_count
    } else {
        request.per_node.max(1)
    };
    if job.features.one_node_needs_job_gres && job.is_limited_to_one_node() {
        min_count = min_count.max(request.per_job);
    }
    if request.per_socket > 0 {
        let socket_count = estimate_socket_count(job).unwrap_or(1);
        min_count = min_count.max(request.per_socket * socket_count);
    }
    min_count.max(request.per_task * job.tasks_per_node.unwrap_or(0))
}

/// The devices of `gres`, without those on sockets that have no usable core.
fn count_local_devices(gres: &AvailableGres, capacity: NodeCapacity) -> u64 {
    let remote_count = zip(&gres.count_per_socket, capacity.cores_per_socket)
        .filter(|&(_, &core_count)| core_count == 0)
        .map(|(device_count, _)| device_count)
        .sum();
    gres.total_count.saturating_sub(remote_count)
}

/// Sets `count_per_socket` to 0 on every socket that has no usable core.
fn clear_remote_sockets(gres: &mut AvailableGres, capacity: NodeCapacity) {
    for (device_count, &core_count) in zip(&mut gres.count_per_socket, capacity.cores_per_socket) {
        if core_count == 0 {
            *device_count = 0;
        }
    }
}

/// The GPUs for which the node has enough free memory.
fn compute_memory_bound(job: &Job, request: &GresRequest, capacity: NodeCapacity) -> Option<u64> {
    if !request.is_gpu() {
        return None;
    }
    Some(capacity.free_memory_mb? / job.memory_per_gpu?)
}

/// The lesser of the request's per-node and per-job amounts, where they are given.
fn compute_amount_bound(job: &Job, request: &GresRequest) -> Option<u64> {
    if job.is_exclusive {
        return None;
    }
    let amounts = [request.per_node, request.per_job];
    amounts.into_iter().filter(|&amount| amount > 0).min()
}

/// The devices for which the usable cores have enough CPUs.
fn compute_core_bound(
    job: &Job,
    request: &GresRequest,
    node: Node,
    capacity: NodeCapacity,
) -> Option<u64> {
    // Quirk: of an exclusive array, only the first task needs CPUs for every GPU of its nodes.
    if job.is_exclusive && (job.tasks_per_gpu.is_some() || job.is_later_array_task) {
        return None;
    }
    let cpus_per_device = job.cpus_per_device(request)?;
    let core_count: u64 = capacity.cores_per_socket.iter().sum();
    Some(core_count * u64::from(node.cpus_per_core()) / cpus_per_device)
}
