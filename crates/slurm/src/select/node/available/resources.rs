//! Combines the limits of cores, devices, the partition and memory on one node.

use std::iter::zip;

use super::cpus::retain_usable_cores;
use super::gpu_sockets::restrict_to_gpu_sockets;
use super::gres::AvailableGres;
use super::gres_limit::{NodeCapacity, limit_available_gres};
use super::memory::limit_cpus_to_memory;
use super::partition::apply_partition_limits;
use super::sockets::{list_required_sockets, list_unusable_sockets};
use crate::Node;
use crate::config::{MemorySpec, SelectType};
use crate::job::{Job, NodeRejectionReason};
use crate::select::node::restricted::AvailableRestrictedCores;
use crate::state::NodeUsage;

/// The maximum that one node can give to a job.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AvailableResources {
    pub cores_per_socket: Vec<u64>,
    /// `cores_per_socket` at the start of a pass. Empty in releases that never change that field.
    pub initial_cores_per_socket: Vec<u64>,
    pub cpu_count: u64,
    /// The CPU count before it was limited to what the job can use.
    pub free_cpu_count: u64,
    pub restricted_cores: AvailableRestrictedCores,
    /// One entry for each of the job's GRES requests.
    pub gres: Vec<AvailableGres>,
    /// See [`compute_node_weight`].
    pub weight: u64,
    pub gpu_count: u64,
    /// Retries exclude the nodes with the lowest score first.
    pub resource_score: u64,
}

/// The sort key of a node: lower is better. `Weight=` decides, then more local GPUs are better.
pub fn compute_node_weight(node: Node, local_gpu_count: u64) -> u64 {
    (u64::from(node.definition.weight) << 8) | (255 - local_gpu_count.min(255))
}

impl AvailableResources {
    /// `node` must have passed the job's `NodePrefilter`. `is_submit_test` selects Slurm's test at
    /// submission.
    pub fn new(
        job: &Job,
        node: Node,
        usage: &NodeUsage,
        is_submit_test: bool,
    ) -> Result<Self, NodeRejectionReason> {
        if let Some(reason) = usage.find_sharing_conflict(job) {
            return Err(reason);
        }
        let mut available = Self::from_free_resources(job, node, usage)?;
        if is_submit_test && !job.features.idle_node_limits_shares {
            available.allow_shares_on_several_gpus(job);
        }
        let cpu_limit = apply_partition_limits(job, node, usage, &mut available.cores_per_socket)
            .ok_or(NodeRejectionReason::PartitionCpuLimit)?;
        available.free_cpu_count =
            available.cores_per_socket.iter().sum::<u64>() * u64::from(node.cpus_per_core());
        available.remove_unusable_sockets(job, node, usage, is_submit_test)?;
        available.cpu_count = retain_usable_cores(
            job,
            node,
            cpu_limit,
            &available.gres,
            &mut available.cores_per_socket,
        )
        .ok_or(NodeRejectionReason::Cpus)?;

        let free_memory_mb = job.policy.tracks_memory.then(|| usage.free_memory_mb(node));
        let local_gpu_count = available.limit_gres(job, node, usage, free_memory_mb)?;
        if let Some(free_memory_mb) = free_memory_mb {
            available.limit_cpus(job, node, free_memory_mb, is_submit_test);
        }
        if available.cpu_count == 0 {
            return Err(NodeRejectionReason::Memory);
        }

        if job.features.least_loaded_trims_all_candidates {
            available.initial_cores_per_socket = available.cores_per_socket.clone();
        }
        available.weight = match job.policy.select_type {
            SelectType::ConsTres => compute_node_weight(node, local_gpu_count),
            SelectType::ConsRes | SelectType::Linear => compute_node_weight(node, 0),
        };
        available.weight += usage.weight_offset();
        available.update_resource_score(job);
        Ok(available)
    }

    /// The free cores and devices, without the cores that the job's GRES requests rule out.
    fn from_free_resources(
        job: &Job,
        node: Node,
        usage: &NodeUsage,
    ) -> Result<Self, NodeRejectionReason> {
        let mut cores_per_socket = usage.free_cores_per_socket().to_vec();
        let restricted_cores =
            AvailableRestrictedCores::new(job, node, usage, &mut cores_per_socket);
        let select_type = job.policy.select_type;
        if select_type != SelectType::ConsTres && !job.disables_binding {
            restrict_to_gpu_sockets(job, node, usage, &mut cores_per_socket);
            // select/linear cannot allocate part of a node.
            if select_type == SelectType::Linear
                && cores_per_socket != usage.free_cores_per_socket()
            {
                return Err(NodeRejectionReason::SocketAffinity);
            }
        }
        let gres = job
            .gres_requests
            .iter()
            .map(|request| AvailableGres::new(job, request, node, usage, &mut cores_per_socket))
            .collect::<Option<_>>()
            .ok_or(NodeRejectionReason::Gres)?;
        Ok(Self {
            cores_per_socket,
            restricted_cores,
            gres,
            ..Self::default()
        })
    }

    /// The test at submission accepts shares that fit the node, but none of its GPUs.
    fn allow_shares_on_several_gpus(&mut self, job: &Job) {
        for (request, gres) in zip(&job.gres_requests, &mut self.gres) {
            if request.is_shared() {
                gres.max_count = None;
            }
        }
    }

    /// Fails if one of the removed sockets is required for the job's GRES.
    fn remove_unusable_sockets(
        &mut self,
        job: &Job,
        node: Node,
        usage: &NodeUsage,
        is_submit_test: bool,
    ) -> Result<(), NodeRejectionReason> {
        let cores_per_socket = &mut self.cores_per_socket;
        let sockets = list_unusable_sockets(job, node, usage, cores_per_socket, is_submit_test);
        if sockets.is_empty() {
            return Ok(());
        }
        let required_sockets = list_required_sockets(job, &self.gres, cores_per_socket);
        for socket in sockets {
            if required_sockets.contains(&socket) && job.policy.select_type == SelectType::ConsTres
            {
                return Err(NodeRejectionReason::SocketAffinity);
            }
            cores_per_socket[socket] = 0;
        }
        Ok(())
    }

    /// Limits each request's devices to what the CPUs and memory support, and sets `gpu_count`.
    /// Returns the number of local GPUs.
    fn limit_gres(
        &mut self,
        job: &Job,
        node: Node,
        usage: &NodeUsage,
        free_memory_mb: Option<u64>,
    ) -> Result<u64, NodeRejectionReason> {
        let capacity = NodeCapacity {
            cores_per_socket: &self.cores_per_socket,
            cpu_count: self.cpu_count,
            free_memory_mb,
            usage,
        };
        let mut local_gpu_count = 0;
        for (request, gres) in zip(&job.gres_requests, &mut self.gres) {
            let local_count = limit_available_gres(gres, job, request, node, capacity)?;
            if request.is_gpu() {
                local_gpu_count += local_count;
                self.gpu_count += gres.total_count;
            }
        }
        Ok(local_gpu_count)
    }

    /// Limits `cpu_count` to what `free_memory_mb` supports.
    fn limit_cpus(&mut self, job: &Job, node: Node, free_memory_mb: u64, is_submit_test: bool) {
        let memory = job.required_memory(is_submit_test);
        if job.policy.select_type != SelectType::Linear {
            self.cpu_count =
                limit_cpus_to_memory(job, node, self.cpu_count, memory, free_memory_mb);
        } else if let MemorySpec::PerCpu(memory_per_cpu) = memory
            && !is_submit_test
            && memory_per_cpu * self.free_cpu_count > free_memory_mb
        {
            self.cpu_count = 0;
        }
    }

    /// Recomputes `resource_score` from `cpu_count` and `gpu_count`.
    pub fn update_resource_score(&mut self, job: &Job) {
        self.resource_score = if job.features.retries_node_by_node {
            self.cpu_count * self.gpu_count.max(1)
        } else {
            self.cpu_count + self.gpu_count
        };
    }

    /// Removes the devices of each socket on which the strict pass found too few cores for them.
    pub fn exclude_cpu_starved_sockets(&mut self, job: &Job, node: Node) {
        let cpus_per_core = job.device_cpus_per_core(node);
        for (request, gres) in zip(&job.gres_requests, &mut self.gres) {
            let Some(cpus_per_device) = job
                .cpus_per_device(request)
                .or(job.estimate_cpus_per_device(request))
            else {
                continue;
            };
            let mut min_count = u64::from(job.enforces_binding);
            if job.features.excludes_cpu_starved_sockets {
                min_count = min_count.max(request.per_socket);
            }
            for (count, core_count) in zip(&mut gres.count_per_socket, &self.cores_per_socket) {
                let usable_count = (core_count * cpus_per_core / cpus_per_device).min(*count);
                if usable_count + gres.no_affinity_count < min_count {
                    *count = 0;
                }
            }
        }
    }
}
