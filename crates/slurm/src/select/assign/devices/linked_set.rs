//! Selects devices under `--gres-flags=enforce-links`. See "Linked sets" in `docs/placement.md`.

use std::cmp::Reverse;

use crate::select::links::{DeviceSet, LinkGraph, find_smallest_set};

/// The requirement that all of a request's devices on one node are linked to each other.
pub struct LinkRequirement {
    graph: LinkGraph,
    /// The devices that the request is to have on the node in all.
    total_count: u64,
    /// The set that made the node eligible.
    preferred_set: DeviceSet,
    /// Whether a socket's quota must be met by devices of that socket.
    pub is_socket_bound: bool,
}

impl LinkRequirement {
    /// `min_count` is the number of devices for which the node was eligible.
    pub fn new(graph: LinkGraph, available: DeviceSet, min_count: u64, total_count: u64) -> Self {
        let mut preferred_set = DeviceSet::default();
        if min_count > 1 {
            let sets = graph.list_linked_sets(available);
            preferred_set = find_smallest_set(&sets, min_count).unwrap_or_default();
        }
        Self {
            graph,
            total_count,
            preferred_set,
            is_socket_bound: true,
        }
    }

    /// Whether a node with `selected_count` devices gets several once `quota` more are selected.
    pub fn applies_to(&self, selected_count: u64, quota: u64) -> bool {
        self.total_count.max(selected_count + quota) > 1
    }

    /// The devices from which to take the `quota` of a socket, whose own are `socket_devices`. They
    /// are among `available`, and linked to each other and to all `selected` devices.
    pub fn find_devices(
        &self,
        available: DeviceSet,
        selected: &[usize],
        socket_devices: DeviceSet,
        quota: u64,
    ) -> DeviceSet {
        let candidates = selected.iter().fold(available, |devices, &device| {
            devices.intersect(self.graph.get_neighbors(device))
        });
        let missing_count = quota.max(self.total_count.saturating_sub(selected.len() as u64));
        let preferred_set = self.preferred_set.intersect(candidates);
        if !self.is_socket_bound && preferred_set.len() >= missing_count {
            return preferred_set;
        }

        let mut sets = self.graph.list_linked_sets(candidates);
        if !self.is_socket_bound {
            let largest_set = sets.iter().copied().min_by_key(|set| Reverse(set.len()));
            return find_smallest_set(&sets, missing_count)
                .or(largest_set)
                .unwrap_or_default();
        }
        sets.retain(|set| set.len() >= missing_count);
        let count_local = |set: &DeviceSet| set.intersect(socket_devices).len();
        let sufficient_sets = sets.iter().filter(|set| count_local(set) >= quota);
        let best_set = sufficient_sets
            .min_by_key(|set| (count_local(set), set.len()))
            .or_else(|| sets.iter().min_by_key(|set| Reverse(count_local(set))));
        best_set.map_or_else(DeviceSet::default, |set| set.intersect(socket_devices))
    }
}
