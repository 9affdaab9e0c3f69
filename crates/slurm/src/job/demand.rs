//! The least that a job needs, in numbers that can be set beside those of a node or a partition.

use super::allocation::NodeAllocation;
use super::resolved::Job;
use crate::config::MemorySpec;
use crate::request::{GresRequest, GresScope};
use crate::state::NodeUsage;
use crate::{Cluster, Node};

/// The amounts of a job in one partition, with every default applied.
#[derive(Clone, Debug, PartialEq)]
pub struct JobDemand {
    pub partition_index: usize,
    pub min_nodes: u64,
    pub max_nodes: Option<u64>,
    /// On all of its nodes together.
    pub cpu_count: u64,
    pub time_limit_minutes: Option<u64>,
    task_count: u64,
    is_single_node: bool,
    node_cpu_count: u64,
    node_task_count: u64,
    sockets_per_node: u64,
    /// The CPUs of one core that count for the job.
    max_cpus_per_core: u64,
    is_exclusive: bool,
    /// `None` if memory is not a consumable resource.
    memory: Option<MemorySpec>,
    memory_per_gpu: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resource {
    Cpus,
    /// In megabytes.
    Memory,
    Gres {
        name: String,
        gres_type: Option<String>,
    },
}

/// One resource of one node, beside what a job needs of it there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceAmount {
    pub resource: Resource,
    pub needed: u64,
    pub free: u64,
    /// What jobs can be allocated, so without specialized cores and memory.
    pub total: u64,
}

impl JobDemand {
    pub(crate) fn new(job: &Job, time_limit_minutes: Option<u64>) -> Self {
        let is_single_node = job.is_limited_to_one_node() && job.min_nodes == 1;
        let task_count = job.task_count.unwrap_or(job.min_nodes);
        let cpu_count = (job.min_cpus).max(job.count_cpus_for_gpus(job.min_nodes, task_count));
        let mut node_cpu_count = job.min_cpus_per_node.max(job.count_node_cpus_for_gpus());
        let mut node_task_count = job.tasks_per_node.unwrap_or(1).min(task_count);
        if is_single_node {
            node_cpu_count = node_cpu_count.max(cpu_count);
            node_task_count = task_count;
        }
        let mut max_cpus_per_core = job.threads_per_core.unwrap_or(u64::MAX);
        if let Some(tasks_per_core) = job.tasks_per_core {
            max_cpus_per_core = max_cpus_per_core.min(tasks_per_core * job.cpus_per_task);
        }
        Self {
            partition_index: job.partition.index,
            min_nodes: job.min_nodes,
            max_nodes: job.max_nodes,
            cpu_count,
            time_limit_minutes,
            task_count,
            is_single_node,
            node_cpu_count,
            node_task_count,
            sockets_per_node: job.sockets_per_node.unwrap_or(1),
            max_cpus_per_core: match job.counts_every_thread() {
                true => u64::MAX,
                false => max_cpus_per_core.max(1),
            },
            is_exclusive: job.is_exclusive,
            memory: job.policy.tracks_memory.then_some(job.memory),
            memory_per_gpu: job.memory_per_gpu.filter(|_| !job.has_explicit_memory),
        }
    }

    /// The job's memory for each CPU or node. `None` if it is counted per GPU, or not at all.
    pub fn get_memory(&self) -> Option<MemorySpec> {
        self.memory.filter(|_| self.memory_per_gpu.is_none())
    }

    /// Whether the job uses only some threads of each core of `node`, and so needs more CPUs there.
    pub fn leaves_threads_unused(&self, node: Node) -> bool {
        self.max_cpus_per_core < node.cpus_per_core().into()
    }

    /// The amount of `request` on all of the job's nodes together.
    fn count_total_gres(&self, request: &GresRequest) -> u64 {
        let (scope, amount) = request.effective_scope();
        let factor = match scope {
            GresScope::Node => self.min_nodes,
            GresScope::Socket => self.min_nodes * self.sockets_per_node,
            GresScope::Task => self.task_count,
            GresScope::Job => 1,
        };
        amount.saturating_mul(factor).max(request.per_job)
    }

    /// What the whole job needs of each of `gres_requests` and of CPUs, with nothing free.
    pub fn list_totals(&self, gres_requests: &[GresRequest]) -> Vec<ResourceAmount> {
        let gres = gres_requests.iter().map(|request| {
            (
                Resource::from_request(request),
                self.count_total_gres(request),
            )
        });
        gres.chain([(Resource::Cpus, self.cpu_count)])
            .map(|(resource, needed)| ResourceAmount {
                resource,
                needed,
                free: 0,
                total: 0,
            })
            .collect()
    }

    /// Returns the amounts of each of `gres_requests`, of the CPUs and of the memory of `node`.
    pub fn measure_node(
        &self,
        gres_requests: &[GresRequest],
        node: Node,
        usage: &NodeUsage,
    ) -> Vec<ResourceAmount> {
        let mut amounts = Vec::new();
        let mut gpu_count: u64 = 0;
        for request in gres_requests {
            let needed = self.count_node_gres(request);
            if request.is_gpu() {
                gpu_count = gpu_count.saturating_add(needed);
            }
            amounts.push(measure_gres(request, needed, node, usage));
        }
        let cpus = self.measure_cpus(node, usage);
        let charged_cpus = if self.is_exclusive {
            cpus.total
        } else {
            self.node_cpu_count
        };
        amounts.push(cpus);
        if let Some(memory) = self.memory {
            let total = node.definition.usable_memory_mb();
            amounts.push(ResourceAmount {
                resource: Resource::Memory,
                needed: match (self.memory_per_gpu, memory) {
                    (Some(megabytes), _) => megabytes.saturating_mul(gpu_count),
                    (None, MemorySpec::PerCpu(megabytes)) => megabytes.saturating_mul(charged_cpus),
                    (None, MemorySpec::PerNode(megabytes)) => megabytes,
                    (None, MemorySpec::WholeNode) => total,
                },
                free: usage.free_memory_mb(node),
                total,
            });
        }
        amounts
    }

    fn count_node_gres(&self, request: &GresRequest) -> u64 {
        if self.is_single_node {
            return self.count_total_gres(request);
        }
        match request.effective_scope() {
            (GresScope::Node, amount) => amount,
            (GresScope::Socket, amount) => amount.saturating_mul(self.sockets_per_node),
            (GresScope::Task, amount) => amount.saturating_mul(self.node_task_count),
            (GresScope::Job, _) => 1,
        }
    }

    fn measure_cpus(&self, node: Node, usage: &NodeUsage) -> ResourceAmount {
        let cpus_per_core = u64::from(node.cpus_per_core());
        let core_count = u64::from(node.class.registration.shape.core_count());
        let specialized_count = node.definition.reserved_cores.len() as u64;
        let total = core_count.saturating_sub(specialized_count) * cpus_per_core;
        let mut needed = self.node_cpu_count;
        if self.leaves_threads_unused(node) {
            needed = needed.div_ceil(self.max_cpus_per_core) * cpus_per_core;
        }
        ResourceAmount {
            resource: Resource::Cpus,
            needed: needed.max(if self.is_exclusive { total } else { 0 }),
            free: usage.free_core_count() * cpus_per_core,
            total,
        }
    }
}

impl Resource {
    pub fn from_request(request: &GresRequest) -> Self {
        Self::Gres {
            name: request.name.clone(),
            gres_type: request.gres_type.clone(),
        }
    }

    pub fn is_gpu(&self) -> bool {
        matches!(self, Self::Gres { name, .. } if name == "gpu")
    }
}

impl NodeAllocation {
    /// The amount of `resource` that others cannot get. A GPU of which it has shares counts whole.
    pub fn count_resource(&self, resource: &Resource, cluster: &Cluster) -> u64 {
        let node = cluster.node(self.node);
        let registration = &node.class.registration;
        match resource {
            Resource::Cpus => self.cores.len() as u64 * u64::from(node.cpus_per_core()),
            Resource::Memory => self.memory_mb,
            Resource::Gres { gres_type, .. }
                if resource.is_gpu() && !registration.gpus().is_empty() =>
            {
                let gpu_indexes = self.gpu_indexes(cluster);
                let devices = gpu_indexes
                    .iter()
                    .filter_map(|gpu| registration.gpus().get(gpu.0 as usize));
                devices
                    .filter(|device| gres_type.is_none() || device.gres_type == *gres_type)
                    .count() as u64
            }
            Resource::Gres { name, .. } => (self.gres.iter())
                .filter(|gres| registration.gres[gres.gres_index].name == *name)
                .map(|gres| gres.count)
                .sum(),
        }
    }
}

impl ResourceAmount {
    /// Whether less is free than the job needs.
    pub fn is_short(&self) -> bool {
        self.free < self.needed
    }

    /// Whether the node has less than the job needs even when it is idle.
    pub fn is_too_small(&self) -> bool {
        self.total < self.needed
    }
}

fn measure_gres(
    request: &GresRequest,
    needed: u64,
    node: Node,
    usage: &NodeUsage,
) -> ResourceAmount {
    let mut amount = ResourceAmount {
        resource: Resource::from_request(request),
        needed,
        free: 0,
        total: 0,
    };
    let node_gres = &node.class.registration.gres;
    let Some(gres_index) = node_gres.iter().position(|gres| gres.name == request.name) else {
        return amount;
    };
    let gres = &node_gres[gres_index];
    for (device_index, device) in gres.devices.iter().enumerate() {
        if request.matches_type(device.gres_type.as_ref()) {
            amount.total += device.capacity;
            amount.free += usage.count_unallocated_on_device(node, gres_index, device_index);
        }
    }
    if gres.devices.is_empty() {
        for (item, &used_count) in gres.items.iter().zip(usage.used_item_counts(gres_index)) {
            if request.matches_type(item.gres_type.as_ref()) {
                amount.total = amount.total.saturating_add(item.count);
                amount.free = (amount.free).saturating_add(item.count.saturating_sub(used_count));
            }
        }
    }
    amount
}
