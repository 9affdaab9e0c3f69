//! Builds a [`Job`] from a request, a partition and the cluster's settings.

use std::sync::Arc;

use itertools::Itertools;

use super::arbitrary::{apply_arbitrary_counts, count_arbitrary_tasks};
use super::conflicts::check_option_conflicts;
use super::counts::{ResolvedCounts, resolve_client_counts, resolve_counts};
use super::memory_limit::{ResolvedMemory, resolve_memory};
use super::node_choice::{NodeChoice, check_segment_size};
use super::owner::JobOwner;
use super::resolved::{ArbitraryHandling, Job, MAX_COUNT};
use super::sharing::{
    JobSharing, check_sharing_options, has_other_sharing_partition, reserves_one_task_per_node,
    resolve_label, resolve_sharing_mode,
};
use super::specialization::resolve_specialization;
use crate::config::{Partition, SchedulingPolicy, SelectType, SlurmConf};
use crate::request::{
    GresRequest, JobCounts, Program, SharingMode, SocketDistribution, SubmitError,
};
use crate::{ReleaseFeatures, Request, hostlist};

/// Rejects a request that the client refuses before it contacts slurmctld.
pub(crate) fn check_client_options(
    request: &Request,
    slurm_conf: &SlurmConf,
    features: &ReleaseFeatures,
) -> Result<(), SubmitError> {
    check_option_conflicts(request, &slurm_conf.policy, features)?;
    check_sharing_options(request, &slurm_conf.policy, features)?;
    check_segment_size(request, features)?;
    let request = &*request.apply_hint(features);
    let request = &*apply_arbitrary_counts(request, features)?;
    let named_count = hostlist::expand(request.nodelist.as_deref().unwrap_or_default())
        .map_or(0, |names| names.iter().unique().count());
    resolve_client_counts(request, named_count as u64, slurm_conf, features)?;
    Ok(())
}

impl<'a> Job<'a> {
    /// `named_node_count` is the length of the `-w` list.
    pub fn new(
        request: &Request,
        named_node_count: u64,
        partition: &'a Partition,
        slurm_conf: &'a SlurmConf,
        features: &'static ReleaseFeatures,
    ) -> Result<Self, SubmitError> {
        check_option_conflicts(request, &slurm_conf.policy, features)?;
        check_sharing_options(request, &slurm_conf.policy, features)?;
        check_segment_size(request, features)?;
        let request = &*request.apply_hint(features);
        let request = &*apply_arbitrary_counts(request, features)?;
        let policy = &slurm_conf.policy;
        let ResolvedCounts {
            mut counts,
            mut gres_requests,
            has_explicit_task_count,
        } = resolve_counts(request, named_node_count, partition, slurm_conf, features)?;
        check_select_type_support(request, &gres_requests, policy)?;

        let requested_cpu_count = counts.min_cpus;
        let has_requested_task_cpus = counts.cpus_per_task.is_some();
        let memory = resolve_memory(request, partition, &mut counts);
        cap_counts(&mut counts, &mut gres_requests);
        if request.node_choice.spreads_job && counts.max_nodes.is_none() {
            let node_count = slurm_conf.node_count() as u64;
            counts.max_nodes = counts.task_count.map(|count| count.min(node_count));
        }
        if let Some(task_count) = counts.task_count
            && task_count < counts.min_nodes.unwrap_or(1)
            && features.checks_tasks_against_derived_nodes
        {
            return Err(SubmitError::InvalidTaskCount);
        }

        let builder = JobBuilder {
            request,
            partition,
            policy,
            features,
            counts,
            gres_requests,
            memory,
            has_explicit_task_count,
            requested_cpu_count,
            has_requested_task_cpus,
        };
        let mut job = builder.build();
        job.arbitrary_task_counts = count_arbitrary_tasks(request, slurm_conf, features);
        if request.distribution.is_arbitrary {
            job.arbitrary_handling = job.resolve_arbitrary_handling(slurm_conf);
        }
        let mode = resolve_sharing_mode(request, policy);
        job.sharing.label = resolve_label(request, mode, &job.owner, policy.labels)?;
        job.avoids_all_consenting_jobs = features.sees_sharing_partitions_on_all_nodes
            && has_other_sharing_partition(partition, slurm_conf);
        Ok(job)
    }
}

/// Only `select/cons_tres` supports GRES per job or per socket, and CPUs or memory per GPU.
fn check_select_type_support(
    request: &Request,
    gres_requests: &[GresRequest],
    policy: &SchedulingPolicy,
) -> Result<(), SubmitError> {
    let needs_cons_tres = request.cpus_per_gpu.is_some()
        || request.memory_per_gpu.is_some()
        || gres_requests
            .iter()
            .any(|gres| gres.per_job > 0 || gres.per_socket > 0);
    if needs_cons_tres && policy.select_type != SelectType::ConsTres {
        return Err(SubmitError::GresUnsupportedBySelectType);
    }
    Ok(())
}

/// Caps every count at [`MAX_COUNT`], except for GRES per node: amounts of shards and of count-only
/// resources, such as bandwidth, may be far larger.
fn cap_counts(counts: &mut JobCounts, gres_requests: &mut [GresRequest]) {
    let optional_counts = [
        &mut counts.min_nodes,
        &mut counts.max_nodes,
        &mut counts.task_count,
        &mut counts.tasks_per_node,
        &mut counts.tasks_per_socket,
        &mut counts.sockets_per_node,
        &mut counts.cpus_per_task,
    ];
    for count in optional_counts.into_iter().flatten() {
        *count = MAX_COUNT.min(*count);
    }
    counts.min_cpus = counts.min_cpus.min(MAX_COUNT);
    for gres in gres_requests {
        gres.per_job = gres.per_job.min(MAX_COUNT);
        gres.per_socket = gres.per_socket.min(MAX_COUNT);
        gres.per_task = gres.per_task.min(MAX_COUNT);
    }
}

/// The validated inputs of a [`Job`], with one method for each derived field.
struct JobBuilder<'a, 'r> {
    request: &'r Request,
    partition: &'a Partition,
    policy: &'a SchedulingPolicy,
    features: &'static ReleaseFeatures,
    counts: JobCounts,
    gres_requests: Vec<GresRequest>,
    memory: ResolvedMemory,
    has_explicit_task_count: bool,
    requested_cpu_count: u64,
    /// The request gives the CPUs per task, not only `MaxMemPerCPU`.
    has_requested_task_cpus: bool,
}

impl<'a> JobBuilder<'a, '_> {
    fn build(self) -> Job<'a> {
        let request = self.request;
        let counts = &self.counts;
        Job {
            policy: self.policy.with_partition(self.partition.sharing),
            partition: self.partition,
            features: self.features,
            owner: Arc::new(JobOwner::from_request(request)),
            min_nodes: self.min_nodes(),
            max_nodes: self.max_nodes(),
            prefers_max_nodes: counts.max_nodes.is_some() && !request.uses_min_nodes,
            node_choice: NodeChoice::new(request, self.partition, self.policy),
            task_count: counts.task_count,
            has_explicit_task_count: self.has_explicit_task_count,
            tasks_per_node: counts.tasks_per_node,
            tasks_per_socket: counts.tasks_per_socket,
            tasks_per_core: self.tasks_per_core(),
            tasks_per_gpu: request.tasks_per_gpu.map(u64::from),
            cpus_per_task: self.cpus_per_task(),
            requested_cpu_count: self.requested_cpu_count,
            min_cpus: self.min_cpus(),
            min_cpus_per_node: self.min_cpus_per_node(),
            sockets_per_node: counts.sockets_per_node,
            cores_per_socket: request.cores_per_socket.map(u64::from),
            threads_per_core: request.threads_per_core.map(u64::from),
            memory: self.memory.memory,
            exceeds_memory_limit: self.memory.exceeds_limit,
            has_explicit_memory: request.memory.is_some(),
            memory_per_gpu: self.memory_per_gpu(),
            has_explicit_memory_per_gpu: request.memory_per_gpu.is_some(),
            is_selected_after_first_attempt: request.program == Program::Sbatch,
            cpus_per_gpu: request.cpus_per_gpu.map(u64::from),
            default_cpus_per_gpu: self.default_cpus_per_gpu(),
            is_later_array_task: request.is_later_array_task,
            is_exclusive: self.is_exclusive(),
            sharing: JobSharing::new(
                resolve_sharing_mode(request, self.policy),
                self.is_exclusive(),
                self.partition.sharing,
                self.policy,
            ),
            avoids_all_consenting_jobs: false,
            is_overcommitted: request.sharing.is_overcommitted,
            reserves_one_task_per_node: reserves_one_task_per_node(request, self.features),
            is_one_task_per_gpu: (request.sharing.is_one_task_per_gpu)
                .unwrap_or(self.policy.defaults_to_one_task_per_gpu),
            enforces_binding: self.enforces_binding(),
            disables_binding: request.enforces_binding == Some(false),
            link_mode: request.link_mode,
            is_block_over_sockets: self.is_block_over_sockets(),
            arbitrary_task_counts: Vec::new(),
            arbitrary_handling: ArbitraryHandling::Ignored,
            needs_complete_sockets: false,
            specialization: resolve_specialization(request, self.policy),
            plane_size: request.distribution.plane_size.map(u64::from),
            gres_requests: self.gres_requests,
        }
    }

    fn has_gpus(&self) -> bool {
        self.gres_requests.iter().any(GresRequest::is_gpu)
    }

    fn min_nodes(&self) -> u64 {
        self.counts.min_nodes.unwrap_or(1)
    }

    fn max_nodes(&self) -> Option<u64> {
        if self.counts.max_nodes.is_some() || !self.features.tasks_cap_nodes {
            return self.counts.max_nodes;
        }
        let task_count = self.counts.task_count?;
        let node_count = task_count.div_ceil(self.counts.tasks_per_node.unwrap_or(1));
        Some(node_count.max(self.min_nodes()))
    }

    fn tasks_per_core(&self) -> Option<u64> {
        let is_multithreaded = self.request.has_multithread_hint();
        match self.request.tasks_per_core {
            Some(tasks_per_core) => Some(tasks_per_core.into()),
            None if self.policy.is_one_task_per_core && !is_multithreaded => Some(1),
            None => None,
        }
    }

    /// `DefCpuPerGPU` gives each task the CPUs of its GPUs, and `MaxMemPerCPU` those of its memory.
    fn cpus_per_task(&self) -> u64 {
        let gpus_per_task = self
            .gres_requests
            .iter()
            .filter(|gres| gres.is_gpu())
            .map(|gres| gres.per_task)
            .max()
            .unwrap_or(0);
        let cpus_for_gpus = gpus_per_task * self.default_cpus_per_gpu().unwrap_or(0);
        let mut cpus_per_task = self.counts.cpus_per_task.unwrap_or(1);
        if self.features.memory_limit_sizes_implicit_task && self.counts.task_count.is_none() {
            cpus_per_task = cpus_per_task.max(self.memory.min_cpus_per_node);
        }
        cpus_per_task.max(cpus_for_gpus).min(MAX_COUNT)
    }

    /// With `--overcommit`, a minimum of one CPU per node grows to the requested CPU topology.
    fn min_cpus(&self) -> u64 {
        let request = self.request;
        if !request.sharing.is_overcommitted || self.counts.min_cpus != self.min_nodes() {
            return self.counts.min_cpus;
        }
        let factors = [
            request.sockets_per_node,
            request.cores_per_socket,
            request.threads_per_core,
        ];
        let factors = factors.into_iter().flatten().map(u64::from);
        factors
            .fold(self.counts.min_cpus, u64::saturating_mul)
            .min(MAX_COUNT)
    }

    fn min_cpus_per_node(&self) -> u64 {
        let tasks_per_node = match self.counts.task_count {
            Some(2..) if !self.request.sharing.is_overcommitted => {
                self.counts.tasks_per_node.unwrap_or(1)
            }
            _ => 1,
        };
        let cpus_for_tasks = self.counts.cpus_per_task.unwrap_or(1) * tasks_per_node;
        cpus_for_tasks
            .max(self.request.min_cpus_per_node.map_or(0, u64::from))
            .max(self.memory.min_cpus_per_node)
            .min(MAX_COUNT)
    }

    fn memory_per_gpu(&self) -> Option<u64> {
        if !self.has_gpus() {
            return None;
        }
        let default_memory_mb = self.partition.defaults.memory_per_gpu;
        self.request.memory_per_gpu.or(default_memory_mb)
    }

    fn default_cpus_per_gpu(&self) -> Option<u64> {
        if !self.has_gpus() || self.has_requested_task_cpus {
            return None;
        }
        self.partition.defaults.cpus_per_gpu.map(u64::from)
    }

    fn is_exclusive(&self) -> bool {
        resolve_sharing_mode(self.request, self.policy) == SharingMode::ExclusiveNode
            || self.partition.is_exclusive
            || self.policy.select_type == SelectType::Linear
    }

    fn enforces_binding(&self) -> bool {
        let is_default = self.policy.enforces_gres_binding;
        !self.gres_requests.is_empty() && self.request.enforces_binding.unwrap_or(is_default)
    }

    fn is_block_over_sockets(&self) -> bool {
        match self.request.distribution.sockets {
            Some(distribution) => distribution == SocketDistribution::Block,
            None => self.policy.defaults_to_block_distribution,
        }
    }
}
