//! What an `srun` requests from the job that it runs in.

use super::cpu_request::resolve_cpu_bind;
use super::task::Task;
use crate::Cluster;
use crate::config::MemorySpec;
use crate::job::{Job, NodeAllocation};
use crate::release::ReleaseFeatures;
use crate::request::{
    CpuBind, Distribution, GresBinding, GresRequest, Request, SubmitError, parse_gres_requests,
};

/// The options of an `srun`, with the values that they imply.
#[derive(Clone, Debug)]
pub(crate) struct StepRequest {
    pub(super) min_nodes: u64,
    pub(crate) max_nodes: Option<u64>,
    pub(super) nodelist: Option<String>,
    pub(super) exclude: Option<String>,
    pub(super) task_count: Option<u64>,
    pub(super) tasks_per_node: Option<u64>,
    pub(super) tasks_per_core: Option<u64>,
    pub(super) tasks_per_socket: Option<u64>,
    pub(super) tasks_per_gpu: Option<u64>,
    pub(super) cpus_per_task: Option<u64>,
    /// `cpus_per_task` follows from the GPUs of a task. Only the controller knows it, so slurmd
    /// binds tasks of one CPU.
    pub(super) has_implied_cpus_per_task: bool,
    pub(super) cpus_per_gpu: Option<u64>,
    pub(super) threads_per_core: Option<u64>,
    pub(super) memory: Option<MemorySpec>,
    /// The cluster's `_Memory`, which steps follow even in a partition that allocates no memory.
    pub(super) tracks_memory: bool,
    /// In megabytes.
    pub(super) memory_per_gpu: Option<u64>,
    /// Its `srun` created the job.
    pub(crate) is_implicit: bool,
    /// The step shares everything with other steps.
    pub(super) overlaps: bool,
    /// The step takes the lowest free GPUs, as it does in a job of several nodes.
    pub(super) ignores_gpu_affinity: bool,
    /// The usable CPUs of the job on all of its nodes, including those that other steps hold.
    pub(super) job_cpu_count: u64,
    /// The index of the first of the job's nodes that the step may use.
    pub(super) first_node_index: usize,
    pub(super) gres_requests: Vec<GresRequest>,
    /// The step uses only the CPUs that its tasks need, and not all of the job's on its nodes.
    pub(super) is_exact: bool,
    /// The step has all of the job's cores, without a selection.
    pub(super) requests_all_cpus: bool,
    /// `--overcommit`: the step may have more tasks than CPUs.
    pub(super) is_overcommitted: bool,
    pub(super) distribution: Distribution,
    pub(super) cpu_bind: CpuBind,
    pub(super) gres_bindings: Vec<GresBinding>,
    pub(super) binds_accelerators: bool,
    pub(super) allows_task_sharing: bool,
}

impl StepRequest {
    pub(crate) fn new(
        request: &Request,
        job: &Job,
        allocations: &[NodeAllocation],
        cluster: &Cluster,
    ) -> Result<Self, SubmitError> {
        let (slurm_conf, features) = (&cluster.slurm_conf, job.features);
        let request = &request.apply_hint(features);
        let mut gres_requests = parse_gres_requests(request, &slurm_conf.gres_types, features)?;
        let cpus_per_gpu = if features.steps_follow_cpus_per_gpu {
            request.cpus_per_gpu.map(u64::from)
        } else {
            None
        };
        // Quirk: an amount per GPU is a request for all of the job's GPUs.
        if request.disables_gres
            && gres_requests.is_empty()
            && (cpus_per_gpu.is_some() || request.memory_per_gpu.is_some())
        {
            gres_requests.push(GresRequest {
                name: "gpu".to_owned(),
                ..GresRequest::default()
            });
        }
        let is_overcommitted = request.sharing.is_overcommitted;
        let has_cpu_count = request.cpus_per_task.is_some() && features.cpus_per_task_implies_exact;
        let implies_exact = request.sharing.implies_exact(&slurm_conf.policy, features)
            || (has_cpu_count && !is_overcommitted)
            || cpus_per_gpu.is_some();
        let implied_cpus_per_task = derive_cpus_per_task(request, &gres_requests, features);
        let count_cpus = |allocation: &NodeAllocation| {
            job.count_usable_cpus(cluster.node(allocation.node), allocation.cpu_count)
        };
        Ok(Self {
            min_nodes: request.node_range.map_or(1, |range| range.min.into()),
            max_nodes: request.node_range.map(|range| range.max.into()),
            nodelist: request.nodelist.clone(),
            exclude: request.exclude.clone(),
            task_count: resolve_task_count(request),
            tasks_per_node: request.tasks_per_node.map(u64::from),
            tasks_per_core: request.tasks_per_core.map(u64::from),
            tasks_per_socket: request.tasks_per_socket.map(u64::from),
            tasks_per_gpu: request.tasks_per_gpu.map(u64::from),
            cpus_per_task: request
                .cpus_per_task
                .map(u64::from)
                .or(implied_cpus_per_task),
            has_implied_cpus_per_task: implied_cpus_per_task.is_some(),
            cpus_per_gpu,
            threads_per_core: request.threads_per_core.map(u64::from),
            memory: request.memory,
            tracks_memory: slurm_conf.policy.tracks_memory,
            memory_per_gpu: request.memory_per_gpu,
            is_implicit: false,
            overlaps: request.overlaps,
            ignores_gpu_affinity: allocations.len() > 1,
            job_cpu_count: allocations.iter().map(count_cpus).sum(),
            first_node_index: request.first_node_index,
            is_exact: !request.requests_all_cpus && (request.is_exact || implies_exact),
            requests_all_cpus: request.requests_all_cpus,
            is_overcommitted,
            distribution: request.distribution,
            cpu_bind: resolve_cpu_bind(request, features),
            gres_bindings: request.resolve_gres_bindings(&gres_requests, features),
            binds_accelerators: request.binds_accelerators,
            allows_task_sharing: request.allows_task_sharing,
            gres_requests,
        })
    }

    /// Whether slurmd reads freed memory after it adds `--accel-bind` to the step's other binding.
    pub(crate) fn has_undefined_gpus(&self, tasks: &[Task], features: &ReleaseFeatures) -> bool {
        let has_several_gpus = |task: &Task| task.unconstrained_devices.gpus.len() > 1;
        self.binds_accelerators
            && !self.gres_bindings.is_empty()
            && !features.accel_bind_selects_gpus
            && tasks.iter().any(has_several_gpus)
    }

    /// Whether `task_count` tasks need exactly the job's CPUs, so that GPU affinity does not restrict
    /// the step's cores.
    pub(super) fn fills_job(&self, task_count: u64) -> bool {
        !self.is_overcommitted && task_count * self.cpus_per_task.unwrap_or(1) == self.job_cpu_count
    }

    /// Whether the step requests an amount of tracked memory, as opposed to none or all of it.
    pub(super) fn requests_memory_amount(&self) -> bool {
        self.tracks_memory
            && self
                .memory
                .is_some_and(|memory| memory != MemorySpec::WholeNode)
    }

    /// Returns the number of nodes that the step uses, out of `available_count`.
    pub(super) fn limit_node_count(&self, available_count: usize) -> u64 {
        (available_count as u64)
            .min(self.max_nodes.unwrap_or(u64::MAX))
            .min(self.task_count.unwrap_or(u64::MAX))
    }
}

/// Returns `--ntasks`, or else the count that sockets, cores and threads imply on a fixed number of
/// nodes.
fn resolve_task_count(request: &Request) -> Option<u64> {
    if request.task_count.is_some()
        || request.tasks_per_node.is_some()
        || request.distribution.is_arbitrary
    {
        return request.task_count.map(u64::from);
    }
    let node_count = match request.node_range {
        Some(range) if range.min == range.max => range.min,
        None if request.node_info_unit.is_some() => 1,
        _ => return None,
    };
    request.derive_topology_task_count(node_count.into())
}

/// Returns the CPUs of a task's GPUs, on the releases whose steps otherwise ignore `--cpus-per-gpu`.
fn derive_cpus_per_task(
    request: &Request,
    gres_requests: &[GresRequest],
    features: &ReleaseFeatures,
) -> Option<u64> {
    if features.steps_follow_cpus_per_gpu || request.cpus_per_task.is_some() {
        return None;
    }
    let gpus = gres_requests
        .iter()
        .find(|gres| gres.is_gpu() && gres.per_task > 0)?;
    let cpu_count = gpus.per_task.saturating_mul(request.cpus_per_gpu?.into());
    Some(cpu_count.clamp(1, u16::MAX.into()))
}

impl Request {
    /// Returns this `srun` as the step of the job that it allocated, which runs on all of that
    /// job's nodes. Unless it is overcommitted, or an option gives its tasks or their CPUs, it also
    /// has all of their CPUs.
    pub(crate) fn to_implicit_step(&self) -> Self {
        let has_cpu_count = resolve_task_count(self).is_some()
            || self.distribution.is_arbitrary
            || self.tasks_per_node.is_some()
            || self.tasks_per_gpu.is_some()
            || self.gpus_per_task.is_some()
            || self.cpus_per_task.is_some()
            || self.cpus_per_gpu.is_some();
        let requests_all_cpus = !has_cpu_count && !self.sharing.is_overcommitted;
        Self {
            requests_all_cpus,
            nodelist: self
                .nodelist
                .clone()
                .filter(|_| self.distribution.is_arbitrary),
            ..self.clone()
        }
    }
}
