//! The free devices of a node that match one GRES request.

use std::iter::zip;

use crate::Node;
use crate::job::Job;
use crate::request::GresRequest;
use crate::state::NodeUsage;

/// The free devices that match one request. For shared GRES the counts are of shares.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AvailableGres {
    /// Empty if the node does not track the devices individually.
    pub count_per_socket: Vec<u64>,
    /// The devices that are local to every core.
    pub no_affinity_count: u64,
    pub total_count: u64,
    pub is_count_only: bool,
    /// The maximum that the job may use on this node, if there is one.
    pub max_count: Option<u64>,
    /// The size of the largest set, if the job's devices must all be in one set. `total_count` is
    /// then not the sum of the sockets' counts.
    pub max_set_size: Option<u64>,
    /// For shares per task, the tasks that the GPUs can hold, each task on one GPU.
    pub max_tasks: Option<u64>,
}

impl AvailableGres {
    /// Returns `None` if the node has too few free devices for `request`. The sockets that enforced
    /// binding rules out are set to 0 in `cores_per_socket`.
    pub(super) fn new(
        job: &Job,
        request: &GresRequest,
        node: Node,
        usage: &NodeUsage,
        cores_per_socket: &mut [u64],
    ) -> Option<Self> {
        let gres_index = find_gres_index(node, request)?;
        if !node.class.registration.gres[gres_index].tracks_devices {
            return Self::from_untracked_count(request, node, usage, gres_index);
        }
        let mut available =
            Self::from_devices(job, request, node, usage, gres_index, cores_per_socket);
        if available.total_count == 0 {
            return None;
        }
        if request.per_socket > 0 {
            available.apply_per_socket_amount(job, request.per_socket, cores_per_socket);
        } else if job.enforces_binding
            && job.features.binding_restricts_sockets
            && request.per_job > 0
        {
            let max_socket_count = estimate_socket_count(job).unwrap_or(u64::MAX);
            available.retain_largest_sockets(max_socket_count, cores_per_socket);
        }
        (available.total_count >= request.per_node.max(request.per_task)).then_some(available)
    }

    pub(super) fn limit_to_set_size(&mut self, size: u64) {
        self.max_set_size = Some(size);
        self.no_affinity_count = self.no_affinity_count.min(size);
        self.total_count = self.total_count.min(size);
    }

    /// `total_count` without the devices of some sockets, which have `excluded_count` in all.
    pub fn count_without_sockets(&self, excluded_count: u64) -> u64 {
        if self.max_set_size.is_none() {
            return self.total_count.saturating_sub(excluded_count);
        }
        let device_count = self.no_affinity_count + self.count_per_socket.iter().sum::<u64>();
        self.total_count.min(device_count - excluded_count)
    }

    fn from_untracked_count(
        request: &GresRequest,
        node: Node,
        usage: &NodeUsage,
        gres_index: usize,
    ) -> Option<Self> {
        let gres = &node.class.registration.gres[gres_index];
        let free_in_items: u64 = zip(&gres.items, usage.used_item_counts(gres_index))
            .filter(|(item, _)| request.matches_type(item.gres_type.as_ref()))
            .map(|(item, used_count)| item.count - used_count)
            .sum();
        let used_on_devices = usage.used_device_counts(gres_index).iter().sum();
        let drained_count =
            usage.count_idle_drained_gres(node, gres_index, request.gres_type.as_ref());
        let free_count = free_in_items
            .saturating_sub(used_on_devices)
            .saturating_sub(drained_count);
        if free_count < compute_min_amount(request) {
            return None;
        }
        Some(Self {
            no_affinity_count: free_count,
            total_count: free_count,
            is_count_only: gres.devices.is_empty() && !request.is_gpu(),
            ..Self::default()
        })
    }

    fn from_devices(
        job: &Job,
        request: &GresRequest,
        node: Node,
        usage: &NodeUsage,
        gres_index: usize,
        cores_per_socket: &[u64],
    ) -> Self {
        let mut available = Self {
            count_per_socket: vec![0; cores_per_socket.len()],
            ..Self::default()
        };
        // A job's shares on a node must fit on one GPU.
        let is_limited_to_one_device = request.is_shared() && !job.policy.spreads_shared_gres;
        let devices = &node.class.registration.gres[gres_index].devices;
        for (device_index, device) in devices.iter().enumerate() {
            if !request.matches_type(device.gres_type.as_ref()) {
                continue;
            }
            let free_count = usage.count_free_on_device(node, gres_index, device_index);
            if request.is_shared() && request.per_task > 0 {
                // Quirk: this count ignores `one_sharing`, so the job may get a node that fails it.
                let share_count = usage.count_unallocated_on_device(node, gres_index, device_index);
                available.add_shared_tasks(job, share_count / request.per_task);
                if job.features.skips_gpus_below_task_shares && free_count < request.per_task {
                    continue;
                }
            }
            if is_limited_to_one_device {
                available.max_count = available.max_count.max(Some(free_count));
            }
            match device.socket.map(|socket| socket as usize) {
                None => available.no_affinity_count += free_count,
                Some(socket) if job.enforces_binding && cores_per_socket[socket] == 0 => continue,
                Some(socket) => available.count_per_socket[socket] += free_count,
            }
            available.total_count += free_count;
        }
        available
    }

    /// Accounts for a GPU that has the shares of `task_count` tasks free.
    fn add_shared_tasks(&mut self, job: &Job, task_count: u64) {
        let task_count = if job.is_one_task_per_gpu {
            task_count.min(1)
        } else {
            task_count
        };
        let max_tasks = self.max_tasks.get_or_insert(0);
        if job.policy.spreads_shared_gres {
            *max_tasks = max_tasks.saturating_add(task_count);
        } else {
            *max_tasks = task_count.max(*max_tasks);
        }
    }

    /// Keeps exactly `amount` devices on each socket that has that many, and none on the others.
    fn apply_per_socket_amount(&mut self, job: &Job, amount: u64, cores_per_socket: &mut [u64]) {
        for (count, core_count) in zip(&mut self.count_per_socket, cores_per_socket) {
            let retained_count = if *count < amount { 0 } else { amount };
            self.total_count -= *count - retained_count;
            *count = retained_count;
            if retained_count == 0 && job.enforces_binding {
                *core_count = 0;
            }
        }
    }

    /// Of the sockets with devices and cores, keeps the `max_socket_count` with the most devices.
    /// The higher socket wins a tie.
    fn retain_largest_sockets(&mut self, max_socket_count: u64, cores_per_socket: &mut [u64]) {
        let mut sockets: Vec<usize> = (0..cores_per_socket.len())
            .filter(|&socket| self.count_per_socket[socket] > 0 && cores_per_socket[socket] > 0)
            .collect();
        sockets.sort_by_key(|&socket| self.count_per_socket[socket]);
        let excess_count = (sockets.len() as u64).saturating_sub(max_socket_count);
        for &socket in &sockets[..excess_count as usize] {
            self.total_count -= std::mem::take(&mut self.count_per_socket[socket]);
            cores_per_socket[socket] = 0;
        }
    }
}

/// The index of the requested GRES in the node's registration.
pub fn find_gres_index(node: Node, request: &GresRequest) -> Option<usize> {
    let node_gres = &node.class.registration.gres;
    node_gres.iter().position(|gres| gres.name == request.name)
}

/// The greatest of a request's per-node, per-socket and per-task amounts, and at least 1.
pub fn compute_min_amount(request: &GresRequest) -> u64 {
    request
        .per_node
        .max(request.per_socket)
        .max(request.per_task)
        .max(1)
}

/// The number of sockets that Slurm expects the job to use on a node, if it has an estimate.
pub fn estimate_socket_count(job: &Job) -> Option<u64> {
    let task_count = job.task_count.unwrap_or(0);
    let mut cpus_per_node = job.min_cpus.max(task_count * job.cpus_per_task) / job.min_nodes;
    if job.features.gpu_cpus_widen_binding
        && let Some(cpus_per_gpu) = job.cpus_per_gpu
    {
        cpus_per_node = cpus_per_node.max(estimate_gpus_per_node(job).saturating_mul(cpus_per_gpu));
    }
    if cpus_per_node <= 1 {
        return Some(1);
    }
    Some((task_count / job.min_nodes).div_ceil(job.tasks_per_socket?))
}

fn estimate_gpus_per_node(job: &Job) -> u64 {
    let mut gpu_count: u64 = 0;
    for request in job.gres_requests.iter().filter(|request| request.is_gpu()) {
        let amounts_by_precedence = [
            request.per_node,
            request.per_task * job.task_count.unwrap_or(0),
            request.per_socket,
            request.per_job / job.min_nodes,
        ];
        let amount = amounts_by_precedence.into_iter().find(|&amount| amount > 0);
        gpu_count = gpu_count.saturating_add(amount.unwrap_or(0));
    }
    gpu_count
}
