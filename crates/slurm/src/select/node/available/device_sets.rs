//! Limits a node's free devices to one linked set or one chunk. See "Linked sets" and "Chunks" in
//! `docs/placement.md`.

use itertools::Itertools;

use super::gres::{AvailableGres, find_gres_index};
use crate::Node;
use crate::job::{Job, NodeRejectionReason};
use crate::registration::Gres;
use crate::request::{GresRequest, LinkMode};
use crate::select::chunks::{ChunkDemand, has_chunks};
use crate::select::links::{DeviceSet, LinkGraph};
use crate::state::NodeUsage;

/// Applies `ChunkSizes=` or `enforce-links` to `available`, of which the job needs `min_count`.
pub(super) fn limit_to_device_set(
    available: &mut AvailableGres,
    job: &Job,
    request: &GresRequest,
    node: Node,
    usage: &NodeUsage,
    min_count: u64,
) -> Result<(), NodeRejectionReason> {
    let Some(gres_index) = find_gres_index(node, request) else {
        return Ok(());
    };
    let gres = &node.class.registration.gres[gres_index];
    let list_free_devices =
        |available: &AvailableGres| FreeDevices::new(available, request, node, usage, gres_index);
    if let Some(demand) = ChunkDemand::new(job, request, gres)? {
        if demand.is_partial() {
            list_free_devices(available).limit_to_chunk(available, demand, job);
        }
        if available.total_count < min_count.max(demand.size as u64) {
            return Err(NodeRejectionReason::NoFreeChunk);
        }
    } else if job.get_link_mode(request) == LinkMode::Enforce && !has_chunks(gres, request) {
        list_free_devices(available).limit_to_linked_set(available, min_count);
        if available.total_count < min_count {
            return Err(NodeRejectionReason::Links);
        }
    }
    Ok(())
}

/// The free devices of a node that match one request and that its binding allows.
struct FreeDevices<'a> {
    gres: &'a Gres,
    /// For each device.
    is_free: Vec<bool>,
}

impl<'a> FreeDevices<'a> {
    fn new(
        available: &AvailableGres,
        request: &GresRequest,
        node: Node<'a>,
        usage: &NodeUsage,
        gres_index: usize,
    ) -> Self {
        let gres = &node.class.registration.gres[gres_index];
        let is_free = |index: usize| {
            let device = &gres.devices[index];
            let socket_count = device
                .socket
                .and_then(|socket| available.count_per_socket.get(socket as usize));
            request.matches_type(device.gres_type.as_ref())
                && socket_count != Some(&0)
                && usage.count_free_on_device(node, gres_index, index) > 0
        };
        Self {
            gres,
            is_free: (0..gres.devices.len()).map(is_free).collect(),
        }
    }

    /// Limits `available` to the largest linked set, and to the devices that are in any set of
    /// `min_count`.
    fn limit_to_linked_set(&self, available: &mut AvailableGres, min_count: u64) {
        let devices = self.is_free.iter().positions(|&is_free| is_free).collect();
        let sets = LinkGraph::new(self.gres.link_matrix.as_deref()).list_linked_sets(devices);
        let usable_devices = sets
            .iter()
            .copied()
            .filter(|set| set.len() >= min_count)
            .reduce(DeviceSet::unite);
        if let Some(devices) = usable_devices {
            self.limit_sockets_to(available, &devices.iter().collect_vec());
        }
        available.limit_to_set_size(sets.iter().map(|set| set.len()).max().unwrap_or(1));
    }

    /// Limits `available` to the largest free chunk. With `enforce-binding`, only the sockets of
    /// the chunk that the job would get keep devices.
    fn limit_to_chunk(&self, available: &mut AvailableGres, demand: ChunkDemand, job: &Job) {
        let max_size = demand.domain.find_largest_free_size(&self.is_free) as u64;
        if job.enforces_binding {
            let chunk = demand.domain.find_best_chunk(demand.size, &self.is_free);
            self.limit_sockets_to(available, chunk.unwrap_or_default());
        }
        for count in &mut available.count_per_socket {
            *count = max_size.min(*count);
        }
        available.limit_to_set_size(max_size);
    }

    /// Lowers each socket's count in `available` to its members of `devices`.
    fn limit_sockets_to(&self, available: &mut AvailableGres, devices: &[usize]) {
        if !self.gres.tracks_devices {
            return;
        }
        let count_members = |socket: Option<u32>| {
            let is_member = |&&index: &&usize| self.gres.devices[index].socket == socket;
            devices.iter().filter(is_member).count() as u64
        };
        available.no_affinity_count = available.no_affinity_count.min(count_members(None));
        for (socket, count) in (0..).zip(&mut available.count_per_socket) {
            *count = count_members(Some(socket)).min(*count);
        }
    }
}
