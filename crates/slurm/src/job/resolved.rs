//! A request with every value that the client and slurmctld derive from it.

use std::borrow::Cow;
use std::sync::Arc;

use super::node_choice::NodeChoice;
use super::owner::JobOwner;
use super::sharing::JobSharing;
use crate::config::{ConsumableResource, MemorySpec, Partition, SchedulingPolicy};
use crate::request::{GresRequest, GresScope, LinkMode, Specialization};
use crate::{Node, NodeId, ReleaseFeatures};

/// The cap on a job's counts. It is far above the size of any cluster, and keeps their products
/// from overflowing.
pub(super) const MAX_COUNT: u64 = 1 << 28;

/// What the strategy that selects a job's nodes does with an arbitrary distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArbitraryHandling {
    /// Each node gets the CPUs of its own tasks.
    Applied,
    Ignored,
    Rejected,
}

/// The tasks that `--distribution=arbitrary` puts on one node.
#[derive(Clone, Copy, Debug)]
pub struct NodeTaskCount {
    pub node: NodeId,
    pub task_count: u64,
}

/// A request resolved against one partition.
#[derive(Clone, Debug)]
pub struct Job<'a> {
    /// With the partition's own `SelectTypeParameters`.
    pub policy: Cow<'a, SchedulingPolicy>,
    pub partition: &'a Partition,
    pub features: &'static ReleaseFeatures,
    pub owner: Arc<JobOwner>,
    pub min_nodes: u64,
    pub max_nodes: Option<u64>,
    /// The job gets `max_nodes` nodes if that many are available.
    pub prefers_max_nodes: bool,
    pub node_choice: NodeChoice,
    pub task_count: Option<u64>,
    /// The client sent `task_count`. Otherwise it is slurmctld's estimate for `min_nodes`.
    pub has_explicit_task_count: bool,
    pub tasks_per_node: Option<u64>,
    pub tasks_per_socket: Option<u64>,
    pub tasks_per_core: Option<u64>,
    pub tasks_per_gpu: Option<u64>,
    pub cpus_per_task: u64,
    /// The minimum CPU count before `MaxMemPerCPU` raised it.
    pub requested_cpu_count: u64,
    pub min_cpus: u64,
    pub min_cpus_per_node: u64,
    pub sockets_per_node: Option<u64>,
    pub cores_per_socket: Option<u64>,
    pub threads_per_core: Option<u64>,
    pub memory: MemorySpec,
    pub exceeds_memory_limit: bool,
    /// `memory` came from the command line, so it takes precedence over `memory_per_gpu`.
    pub has_explicit_memory: bool,
    pub memory_per_gpu: Option<u64>,
    pub has_explicit_memory_per_gpu: bool,
    /// Slurm has already tried or tested the job when it selects its nodes, as for a batch job or
    /// one that was pending.
    pub is_selected_after_first_attempt: bool,
    pub cpus_per_gpu: Option<u64>,
    /// `DefCpuPerGPU`, if the job has GPUs and no `--cpus-per-task`.
    pub default_cpus_per_gpu: Option<u64>,
    /// A task of an array, other than the first.
    pub is_later_array_task: bool,
    pub gres_requests: Vec<GresRequest>,
    /// The job gets every core of its nodes.
    pub is_exclusive: bool,
    pub sharing: JobSharing,
    /// The job avoids every node on which a job consents to sharing, unless it shares cores itself.
    pub avoids_all_consenting_jobs: bool,
    /// `--overcommit`: the job's tasks need no CPUs of their own.
    pub is_overcommitted: bool,
    /// `--overcommit` reserves CPUs for only the first task of each node.
    pub reserves_one_task_per_node: bool,
    /// No two tasks get their shards from the same GPU.
    pub is_one_task_per_gpu: bool,
    pub enforces_binding: bool,
    pub disables_binding: bool,
    pub link_mode: LinkMode,
    pub is_block_over_sockets: bool,
    pub plane_size: Option<u64>,
    /// For `--distribution=arbitrary`, by ascending node.
    pub arbitrary_task_counts: Vec<NodeTaskCount>,
    pub arbitrary_handling: ArbitraryHandling,
    /// `None` also if the cluster ignores the option.
    pub specialization: Option<Specialization>,
    /// `CR_Socket` rules out a socket on which any core is not free, whatever the cause.
    pub needs_complete_sockets: bool,
}

impl Job<'_> {
    /// The memory that a node must have free. A default per CPU or per node is checked as well as
    /// the memory per GPU, unless the job has `--mem-per-gpu` or this is not its first attempt.
    /// Slurm's test at submission (`is_submit_test`) ignores those exceptions.
    pub fn required_memory(&self, is_submit_test: bool) -> MemorySpec {
        let is_default_overridden = self.memory == MemorySpec::WholeNode
            || ((self.has_explicit_memory_per_gpu || self.is_selected_after_first_attempt)
                && !is_submit_test);
        match self.memory_per_gpu {
            Some(memory_mb) if !self.has_explicit_memory && is_default_overridden => {
                MemorySpec::PerNode(memory_mb)
            }
            _ => self.memory,
        }
    }

    /// Whether Slurm takes the job's CPU count on a node to include the threads that
    /// `--threads-per-core` leaves idle.
    pub fn discounts_idle_threads(&self) -> bool {
        self.policy.consumable_resource != ConsumableResource::Cpu
            || (self.features.sharing_flag_discounts_threads && self.policy.spreads_shared_gres)
    }

    /// The part of `cpu_count` allocated CPUs of `node` that the job's tasks may use.
    pub fn count_usable_cpus(&self, node: Node, cpu_count: u64) -> u64 {
        let cpus_per_core = u64::from(node.cpus_per_core());
        let usable_threads = self.usable_threads_per_core(node);
        if self.discounts_idle_threads() && usable_threads < cpus_per_core {
            cpu_count / cpus_per_core * usable_threads
        } else {
            cpu_count
        }
    }

    /// Whether the job or its partition limits it to one node.
    pub fn is_limited_to_one_node(&self) -> bool {
        self.max_nodes == Some(1) || self.partition.max_nodes == Some(1)
    }

    /// Whether any option determines how many tasks the job runs. `--ntasks-per-core` does not.
    pub fn has_task_options(&self) -> bool {
        self.task_count
            .or(self.tasks_per_node)
            .or(self.tasks_per_socket)
            .or(self.tasks_per_gpu)
            .is_some()
    }

    /// Shares are on one device, so the job's link mode does not apply to them.
    pub fn get_link_mode(&self, request: &GresRequest) -> LinkMode {
        if request.is_shared() {
            LinkMode::Prefer
        } else {
            self.link_mode
        }
    }

    pub fn has_per_job_gres(&self) -> bool {
        self.gres_requests.iter().any(|request| request.per_job > 0)
    }

    /// Whether each unit of `request` entitles the job to `RestrictedCoresPerGPU` cores.
    pub fn grants_restricted_cores(&self, request: &GresRequest) -> bool {
        request.is_gpu() || (request.is_shared() && self.features.shares_use_restricted_cores)
    }

    /// The CPUs that each device of `request` needs, from the job's options or the default.
    pub fn cpus_per_device(&self, request: &GresRequest) -> Option<u64> {
        let cpus_for_tasks = self
            .tasks_per_gpu
            .map(|task_count| task_count * self.cpus_per_task);
        if request.is_gpu() {
            self.cpus_per_gpu
                .or(cpus_for_tasks)
                .or(self.default_cpus_per_gpu)
        } else {
            cpus_for_tasks
        }
    }

    /// The job's CPUs divided by the devices of `request`, if the division is exact. The strict
    /// pass uses this estimate.
    pub fn estimate_cpus_per_device(&self, request: &GresRequest) -> Option<u64> {
        let device_count = request.per_job;
        if !self.features.estimates_cpus_per_gpu || device_count == 0 || request.is_shared() {
            return None;
        }
        let task_count = self.task_count?;
        if self.features.rounds_up_cpus_per_gpu {
            return Some(task_count.div_ceil(device_count) * self.cpus_per_task);
        }
        if !task_count.is_multiple_of(device_count) && !device_count.is_multiple_of(task_count) {
            return None;
        }
        let cpu_count = task_count * self.cpus_per_task;
        cpu_count
            .is_multiple_of(device_count)
            .then(|| cpu_count / device_count)
    }

    /// The CPUs that the job's GPUs need, on `node_count` nodes with `task_count` tasks in total.
    pub fn count_cpus_for_gpus(&self, node_count: u64, task_count: u64) -> u64 {
        self.count_total_gpus(node_count, task_count)
            .saturating_mul(self.effective_cpus_per_gpu().unwrap_or(0))
            .min(MAX_COUNT)
    }

    /// The job's GPUs, on `node_count` nodes with `task_count` tasks in total.
    pub fn count_total_gpus(&self, node_count: u64, task_count: u64) -> u64 {
        self.gpu_requests()
            .map(|request| match request.per_job {
                0 => self.scale_amount(request, node_count, task_count),
                per_job => per_job,
            })
            .sum::<u64>()
            .min(MAX_COUNT)
    }

    /// The CPUs that the job's GPUs need on every node.
    pub fn count_node_cpus_for_gpus(&self) -> u64 {
        let Some(cpus_per_gpu) = self.effective_cpus_per_gpu() else {
            return 0;
        };
        let has_only_job_totals = self.gpu_requests().all(|request| {
            request.per_node == 0 && request.per_socket == 0 && request.per_task == 0
        });
        let gpu_count = if has_only_job_totals {
            1
        } else {
            let task_count = self.tasks_per_node.unwrap_or(0);
            self.gpu_requests()
                .map(|request| self.scale_amount(request, 1, task_count))
                .fold(0, u64::saturating_add)
                .min(MAX_COUNT)
        };
        (cpus_per_gpu * gpu_count).min(MAX_COUNT)
    }

    /// The threads of each core of `node` that `--threads-per-core` lets the job use.
    pub fn usable_threads_per_core(&self, node: Node) -> u64 {
        u64::from(node.cpus_per_core()).min(self.threads_per_core.unwrap_or(u64::MAX))
    }

    /// The CPUs that a core of `node` provides for devices. Older releases ignore
    /// `--threads-per-core` here.
    pub fn device_cpus_per_core(&self, node: Node) -> u64 {
        if self.features.reserves_cores_for_gpus {
            self.usable_threads_per_core(node)
        } else {
            node.cpus_per_core().into()
        }
    }

    /// The CPUs that a core of `node` contributes to the job's CPU count.
    pub fn cpus_per_core(&self, node: Node) -> u64 {
        if self.counts_every_thread() {
            return node.cpus_per_core().into();
        }
        let thread_count = self.usable_threads_per_core(node);
        match self.tasks_per_core {
            Some(task_count) => thread_count.min(task_count * self.cpus_per_task),
            None => thread_count,
        }
    }

    /// Whether CPUs per GPU override `CR_ONE_TASK_PER_CORE`.
    pub fn counts_every_thread(&self) -> bool {
        self.policy.is_one_task_per_core && self.count_node_cpus_for_gpus() > 0
    }

    /// The cores of one task, if tasks span several cores and may not share any.
    pub fn cores_per_task(&self, cpus_per_core: u64) -> Option<u64> {
        if self.tasks_per_core != Some(1) || self.cpus_per_task <= cpus_per_core {
            return None;
        }
        Some(self.cpus_per_task.div_ceil(cpus_per_core))
    }

    fn gpu_requests(&self) -> impl Iterator<Item = &GresRequest> {
        self.gres_requests.iter().filter(|request| request.is_gpu())
    }

    fn effective_cpus_per_gpu(&self) -> Option<u64> {
        self.cpus_per_gpu.or(self.default_cpus_per_gpu)
    }

    /// Multiplies the amount of `request` by the number of nodes, sockets or tasks that it applies
    /// to. A per-job amount gives 0.
    pub(super) fn scale_amount(
        &self,
        request: &GresRequest,
        node_count: u64,
        task_count: u64,
    ) -> u64 {
        let (scope, amount) = request.effective_scope();
        let factor = match scope {
            GresScope::Node => node_count,
            GresScope::Socket => node_count * self.sockets_per_node.unwrap_or(1),
            GresScope::Task => task_count,
            GresScope::Job => 0,
        };
        amount.saturating_mul(factor).min(MAX_COUNT)
    }
}
