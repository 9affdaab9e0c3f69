//! Selects individual devices of one node, by socket and by links.

use std::cmp::Reverse;

use itertools::Itertools;

use super::linked_set::LinkRequirement;
use crate::Node;
use crate::job::Job;
use crate::request::{GresRequest, LinkMode};
use crate::select::chunks::has_chunks;
use crate::select::links::{DeviceSet, LinkGraph};
use crate::state::NodeUsage;

/// The number of levels above 0 to which [`DeviceSelector::select_most_linked`] rounds scores.
const SCORE_LEVEL_COUNT: i32 = 4;

/// The cores that a device is local to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SocketAffinity {
    /// The device has no affinity, so it counts as local to every core.
    AllSockets,
    Socket(u32),
}

/// The devices of one GRES on one node, and those of them that are selected for a request.
pub struct DeviceSelector<'a> {
    /// For each device. `None` if the request cannot have the device.
    affinities: Vec<Option<SocketAffinity>>,
    /// The amount of each device that other jobs hold.
    used_counts: &'a [u64],
    link_matrix: Option<&'a [Vec<i32>]>,
    selected_devices: Vec<usize>,
    /// For each device, the sum of its links from the devices that are being scored against.
    link_scores: Vec<i32>,
    /// Every device, in the order of selection by link score. Ties keep their previous order.
    ranking: Vec<usize>,
    ranks_most_linked_first: bool,
    link_requirement: Option<LinkRequirement>,
}

impl<'a> DeviceSelector<'a> {
    pub fn new(
        job: &Job,
        request: &GresRequest,
        node: Node<'a>,
        usage: &'a NodeUsage,
        gres_index: usize,
    ) -> Self {
        let gres = &node.class.registration.gres[gres_index];
        let mut affinities = Vec::with_capacity(gres.devices.len());
        for (device_index, device) in gres.devices.iter().enumerate() {
            let lacks_local_cores = device
                .socket
                .is_some_and(|socket| usage.free_cores_per_socket()[socket as usize] == 0);
            let is_available = request.matches_type(device.gres_type.as_ref())
                && !(job.enforces_binding && lacks_local_cores)
                && !usage.is_device_unreleased(gres_index, device_index)
                && usage.count_free_on_device(node, gres_index, device_index) > 0;
            let affinity = device
                .socket
                .map_or(SocketAffinity::AllSockets, SocketAffinity::Socket);
            affinities.push(is_available.then_some(affinity));
        }
        let ignores_links =
            job.get_link_mode(request) == LinkMode::Ignore || has_chunks(gres, request);
        Self {
            affinities,
            used_counts: usage.used_device_counts(gres_index),
            link_matrix: gres.link_matrix.as_deref().filter(|_| !ignores_links),
            selected_devices: Vec::new(),
            link_scores: vec![0; gres.devices.len()],
            ranking: (0..gres.devices.len()).collect(),
            ranks_most_linked_first: job.features.ranks_most_linked_first,
            link_requirement: None,
        }
    }

    /// From now on, selects only devices that are all linked to each other. The node was eligible
    /// for `min_count` devices, and is to get `total_count`.
    pub fn require_links(&mut self, min_count: u64, total_count: u64) {
        let graph = LinkGraph::new(self.link_matrix);
        let available = self.list_usable_devices();
        self.link_requirement = Some(LinkRequirement::new(
            graph,
            available,
            min_count,
            total_count,
        ));
    }

    /// From now on, selects only from `devices`.
    pub fn retain_devices(&mut self, devices: &[usize]) {
        for (device, affinity) in self.affinities.iter_mut().enumerate() {
            affinity.take_if(|_| !devices.contains(&device));
        }
    }

    /// For each device, whether the request can have it and its affinity satisfies `is_allowed`.
    pub fn mark_usable_devices(&self, is_allowed: impl Fn(SocketAffinity) -> bool) -> Vec<bool> {
        self.affinities
            .iter()
            .map(|affinity| affinity.is_some_and(&is_allowed))
            .collect()
    }

    /// Sets whether a linked set must meet a socket's quota with devices of that socket.
    pub fn set_socket_bound(&mut self, is_socket_bound: bool) {
        if let Some(requirement) = &mut self.link_requirement {
            requirement.is_socket_bound = is_socket_bound;
        }
    }

    pub fn selected_devices(&self) -> &[usize] {
        &self.selected_devices
    }

    pub fn selected_count(&self) -> u64 {
        self.selected_devices.len() as u64
    }

    /// How many more devices bring the selection to `total_count`.
    pub fn count_missing(&self, total_count: u64) -> u64 {
        total_count.saturating_sub(self.selected_count())
    }

    /// Whether `Links=` ranks the devices, without being a requirement.
    pub fn prefers_links(&self) -> bool {
        self.link_matrix.is_some() && self.link_requirement.is_none()
    }

    /// Whether any two devices are linked.
    pub fn has_linked_devices(&self) -> bool {
        let rows = self.link_matrix.unwrap_or_default();
        rows.iter().flatten().any(|&link_count| link_count > 0)
    }

    /// The devices with `affinity` that can still be selected, ascending.
    pub fn available_devices(&self, affinity: SocketAffinity) -> impl Iterator<Item = usize> {
        (0..self.affinities.len()).filter(move |&device| self.is_available(device, affinity))
    }

    /// The number of devices that the request can have.
    pub fn count_usable_devices(&self) -> u64 {
        self.affinities.iter().flatten().count() as u64
    }

    pub fn select_device(&mut self, device: usize) {
        self.selected_devices.push(device);
    }

    /// Selects up to `max_count` more devices with `affinity`, lowest index first.
    pub fn select_lowest_indexes(&mut self, affinity: SocketAffinity, max_count: u64) {
        if let Some(devices) = self.find_linked_devices(affinity, max_count) {
            self.selected_devices
                .extend(devices.iter().take(max_count as usize));
            return;
        }
        let mut remaining_count = max_count;
        for device in 0..self.affinities.len() {
            if remaining_count == 0 {
                return;
            }
            if self.is_available(device, affinity) {
                self.select_device(device);
                remaining_count -= 1;
            }
        }
    }

    /// Selects up to `max_count` more devices with `affinity`, each the first in the ranking by
    /// links to those that are selected so far.
    pub fn select_by_ranking(&mut self, affinity: SocketAffinity, max_count: u64) {
        if !self.prefers_links() {
            self.select_lowest_indexes(affinity, max_count);
            return;
        }
        for iteration in 0..max_count {
            // Quirk: after the first device, the search skips the first entry of the ranking.
            let skips_first = iteration > 0 && !self.ranks_most_linked_first;
            let mut ranked = self.ranking.iter().skip(usize::from(skips_first));
            let Some(&device) = ranked.find(|&&device| self.is_available(device, affinity)) else {
                break;
            };
            self.select_device(device);
            self.add_link_scores(device);
            self.sort_ranking();
        }
    }

    /// Selects devices until there are `total_count`: the most linked to `anchors` first, and then
    /// in the order of `affinities`. Scores are rounded to five levels, and a device whose level is
    /// negative is never selected.
    pub fn select_most_linked(
        &mut self,
        affinities: &[SocketAffinity],
        total_count: u64,
        anchors: &[usize],
    ) {
        self.link_scores.fill(0);
        for &anchor in anchors {
            self.add_link_scores(anchor);
        }
        let max_score = self.link_scores.iter().copied().max().unwrap_or(0);
        let level_width = ((max_score + SCORE_LEVEL_COUNT - 1) / SCORE_LEVEL_COUNT).max(1);
        let mut candidates: Vec<usize> = affinities
            .iter()
            .flat_map(|&affinity| self.available_devices(affinity))
            .filter(|&device| self.link_scores[device] / level_width >= 0)
            .collect();
        candidates.sort_by_key(|&device| Reverse(self.link_scores[device] / level_width));
        candidates.truncate(self.count_missing(total_count) as usize);
        self.selected_devices.extend(candidates);
    }

    /// Keeps `total_count` of the selected devices: the lower index of the most linked pair, and
    /// those most linked to it. On a tie the lowest index is removed.
    pub fn prune_selection_to(&mut self, total_count: u64) {
        let Some(links) = self.link_matrix else {
            return;
        };
        self.selected_devices.sort();
        let best_pair = self
            .selected_devices
            .iter()
            .copied()
            .array_combinations()
            .filter(|&[lower, higher]| links[lower][higher] >= 0)
            .min_by_key(|&[lower, higher]| Reverse(links[lower][higher]));
        let Some([anchor, _]) = best_pair else {
            return;
        };
        self.selected_devices
            .sort_by_key(|&device| (device == anchor, links[anchor][device]));
        let excess_count = self.selected_count().saturating_sub(total_count.max(1));
        self.selected_devices.drain(..excess_count as usize);
    }

    /// Clears the link scores, and ranks the devices by index.
    pub fn reset_scores(&mut self) {
        self.link_scores.fill(0);
        self.ranking.sort();
    }

    /// Replaces the link scores with the links from all selected devices.
    pub fn recompute_scores(&mut self) {
        self.link_scores.fill(0);
        for index in 0..self.selected_devices.len() {
            self.add_link_scores(self.selected_devices[index]);
        }
        self.sort_ranking();
    }

    /// The devices that the request can have, selected or not.
    fn list_usable_devices(&self) -> DeviceSet {
        self.affinities.iter().positions(Option::is_some).collect()
    }

    /// The devices from which to take the `quota` of `affinity`, if they must be a linked set.
    fn find_linked_devices(&self, affinity: SocketAffinity, quota: u64) -> Option<DeviceSet> {
        let requirement = self.link_requirement.as_ref()?;
        let is_on_socket = |candidate: &Option<SocketAffinity>| *candidate == Some(affinity);
        let socket_devices: DeviceSet = self.affinities.iter().positions(is_on_socket).collect();
        if quota == 0
            || socket_devices.len() == 0
            || !requirement.applies_to(self.selected_count(), quota)
        {
            return None;
        }
        let available = self.list_usable_devices();
        Some(requirement.find_devices(available, &self.selected_devices, socket_devices, quota))
    }

    fn is_available(&self, device: usize, affinity: SocketAffinity) -> bool {
        self.affinities[device] == Some(affinity) && !self.selected_devices.contains(&device)
    }

    /// Adds the links from `source` to the score of every other device that no job holds.
    fn add_link_scores(&mut self, source: usize) {
        let Some(links) = self.link_matrix else {
            return;
        };
        for (device, score) in self.link_scores.iter_mut().enumerate() {
            if device != source && self.used_counts[device] == 0 {
                *score += links[source][device];
            }
        }
    }

    fn sort_ranking(&mut self) {
        let sign = if self.ranks_most_linked_first { -1 } else { 1 };
        self.ranking
            .sort_by_key(|&device| sign * self.link_scores[device]);
    }
}
