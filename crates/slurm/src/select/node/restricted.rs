//! `RestrictedCoresPerGPU`: cores that a job may use only with a GPU, a fixed number per GPU.

use crate::job::Job;
use crate::request::GresRequest;
use crate::state::NodeUsage;
use crate::{CoreIndex, Node};

/// The restricted cores that a job may still be given on a node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AvailableRestrictedCores {
    /// Ascending.
    cores: Vec<CoreIndex>,
    cores_per_gpu: u64,
    cores_per_socket: u32,
}

impl AvailableRestrictedCores {
    /// `core_counts` holds the free cores of each socket. The restricted cores that the job cannot
    /// use are subtracted from it.
    pub fn new(job: &Job, node: Node, usage: &NodeUsage, core_counts: &mut [u64]) -> Self {
        let registration = &node.class.registration;
        let mut restricted = Self {
            cores: Vec::new(),
            cores_per_gpu: node.definition.restricted_cores_per_gpu.into(),
            cores_per_socket: registration.shape.cores_per_socket,
        };
        let mut requests = job.gres_requests.iter();
        if job.is_exclusive && !requests.any(|request| request.is_gpu()) {
            return restricted;
        }
        for reservation in &registration.restricted_cores {
            let free_cores: Vec<CoreIndex> = reservation
                .cores
                .iter()
                .filter(|&core| !usage.is_core_in_use(core))
                .collect();
            let request = job.gres_requests.iter().find(|request| {
                job.grants_restricted_cores(request)
                    && request.matches_type(reservation.gres_type.as_ref())
            });
            restricted.add_cores(&free_cores, request, core_counts);
        }
        restricted.cores.sort();
        restricted
    }

    /// Adds the usable part of one GPU type's `free_cores`, and subtracts the rest from
    /// `core_counts`. `request` is the job's request for that type.
    fn add_cores(
        &mut self,
        free_cores: &[CoreIndex],
        request: Option<&GresRequest>,
        core_counts: &mut [u64],
    ) {
        let cores_per_socket = self.cores_per_socket;
        for socket_cores in
            free_cores.chunk_by(|a, b| a.0 / cores_per_socket == b.0 / cores_per_socket)
        {
            let unusable_count = match request {
                None => socket_cores.len(),
                Some(request) if request.is_shared() => 0,
                // Whole GPUs can use only complete sets of `cores_per_gpu` cores.
                Some(_) => socket_cores.len() % self.cores_per_gpu as usize,
            };
            core_counts[self.get_socket(socket_cores[0])] -= unusable_count as u64;
            self.cores
                .extend(&socket_cores[..socket_cores.len() - unusable_count]);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.cores.is_empty()
    }

    pub fn contains(&self, core: CoreIndex) -> bool {
        self.cores.binary_search(&core).is_ok()
    }

    /// Keeps the cores of `gpu_count` GPUs, and subtracts the others from `core_counts`. The lowest
    /// cores are removed first, starting with the sockets for which `is_device_socket` is false.
    pub fn remove_lowest_cores(
        &mut self,
        gpu_count: u64,
        is_device_socket: &[bool],
        core_counts: &mut [u64],
    ) {
        let mut removal_order = self.list_eligible_cores(core_counts);
        removal_order.sort_by_key(|&core| is_device_socket[self.get_socket(core)]);
        for core in self.remove_excess_cores(removal_order, gpu_count) {
            let socket = self.get_socket(core);
            core_counts[socket] = core_counts[socket].saturating_sub(1);
        }
    }

    /// Keeps the cores of `gpu_count` GPUs, and removes the highest first. An entry of
    /// `core_counts` falls only if the socket's `unrestricted_counts` cannot replace them.
    pub fn remove_highest_cores(
        &mut self,
        gpu_count: u64,
        unrestricted_counts: &[u64],
        core_counts: &mut [u64],
    ) {
        let mut removal_order = self.list_eligible_cores(core_counts);
        removal_order.reverse();
        for core in self.remove_excess_cores(removal_order, gpu_count) {
            let socket = self.get_socket(core);
            let max_count = unrestricted_counts[socket] + self.count_on_socket(socket, &self.cores);
            core_counts[socket] = core_counts[socket].min(max_count);
        }
    }

    /// Each socket's entry of `core_counts` minus its restricted cores. Empty if there are none.
    pub fn count_unrestricted_cores(&self, core_counts: &[u64]) -> Vec<u64> {
        if self.is_empty() {
            return Vec::new();
        }
        core_counts
            .iter()
            .enumerate()
            .map(|(socket, count)| count.saturating_sub(self.count_on_socket(socket, &self.cores)))
            .collect()
    }

    /// For each socket, the GPUs that a job with `allocated_cores` must be given there first.
    /// Empty if there are no restricted cores.
    pub fn count_required_gpus(
        &self,
        allocated_cores: &[CoreIndex],
        socket_count: usize,
    ) -> Vec<u64> {
        if self.is_empty() {
            return Vec::new();
        }
        (0..socket_count)
            .map(|socket| self.count_on_socket(socket, allocated_cores))
            .map(|core_count| core_count.div_ceil(self.cores_per_gpu))
            .collect()
    }

    fn get_socket(&self, core: CoreIndex) -> usize {
        (core.0 / self.cores_per_socket) as usize
    }

    /// The restricted cores on the sockets whose entry of `core_counts` is positive.
    fn list_eligible_cores(&self, core_counts: &[u64]) -> Vec<CoreIndex> {
        self.cores
            .iter()
            .copied()
            .filter(|&core| core_counts[self.get_socket(core)] > 0)
            .collect()
    }

    /// Removes all but the last `gpu_count` GPUs' cores of `removal_order`, and returns them.
    fn remove_excess_cores(
        &mut self,
        mut removal_order: Vec<CoreIndex>,
        gpu_count: u64,
    ) -> Vec<CoreIndex> {
        let allowed_count = gpu_count.saturating_mul(self.cores_per_gpu);
        let excess_count = (removal_order.len() as u64).saturating_sub(allowed_count);
        removal_order.truncate(excess_count as usize);
        self.cores.retain(|core| !removal_order.contains(core));
        removal_order
    }

    /// The number of `cores` that are on `socket` and restricted.
    fn count_on_socket(&self, socket: usize, cores: &[CoreIndex]) -> u64 {
        cores
            .iter()
            .filter(|&&core| self.get_socket(core) == socket && self.contains(core))
            .count() as u64
    }
}
