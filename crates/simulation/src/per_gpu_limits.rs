//! Finds the largest job of one GPU of which a node runs one for each of its GPUs.

use std::sync::Arc;

use gresmap_analysis::generate::resources_per_gpu::ResourcesPerGpu;
use gresmap_hardware::CpuShape;
use gresmap_slurm::config::{NodeDefinition, Partition};
use gresmap_slurm::job::JobOwner;
use gresmap_slurm::request::{OptionName, RequestOption};
use gresmap_slurm::scheduler::JobOutcome;
use gresmap_slurm::{Cluster, NodeId, Scheduler};
use indexmap::IndexMap;
use itertools::Itertools;

use crate::bisection::find_largest;
use crate::form::{build_access_options, format_memory};
use crate::partitions::format_request;

/// Further kinds of node are not tried.
const MAX_NODE_GROUPS: usize = 50;

/// Nodes with more GPUs or MIG slices are not tried.
const MAX_GPUS_PER_NODE: u64 = 256;

/// Larger amounts of memory are rounded down to whole gigabytes.
const MAX_UNROUNDED_MEGABYTES: u64 = 10 * 1024;

/// The limits of nodes that have the same definition and registration.
#[derive(Clone, Debug)]
pub struct PerGpuLimits {
    /// In node order.
    pub nodes: Vec<NodeId>,
    pub size: Result<JobSize, TrialFailure>,
}

/// What a job of one GPU requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobSize {
    pub core_count: u64,
    pub cpu_count: u64,
    /// `None` if the node has less than 1 MB per GPU.
    pub memory_mb: Option<u64>,
}

/// Why no size was found.
#[derive(Clone, Debug)]
pub enum TrialFailure {
    /// The node has more than 256 GPUs.
    TooManyGpus,
    /// The nodes are those of all further kinds, after the first 50.
    TooManyGroups,
    /// Even of the smallest jobs, only `running_count` are certain to run together.
    JobBlocked {
        running_count: u64,
        outcome: Box<JobOutcome>,
    },
}

impl JobSize {
    pub fn format_options(self) -> String {
        let mut options = format!("--cpus-per-gpu={}", self.cpu_count);
        if let Some(megabytes) = self.memory_mb {
            options += &format!(" --mem-per-gpu={}", format_memory(megabytes));
        }
        options
    }
}

/// Groups the GPU nodes of `partition`, and tries one node of each group while the cluster is idle.
pub fn find_per_gpu_limits(partition: &Partition, cluster: &Cluster) -> Vec<PerGpuLimits> {
    let scheduler = Scheduler::idle(cluster);
    let access_options = build_access_options("", "", partition, cluster);
    let mut limits = Vec::new();
    let mut groups = group_gpu_nodes(partition, cluster);
    for nodes in groups.by_ref().take(MAX_NODE_GROUPS) {
        let mut candidates = nodes.iter().copied();
        let node = candidates.find(|&node| scheduler.state().is_up(node));
        let trial = Trial {
            scheduler: &scheduler,
            cluster,
            partition,
            access_options: &access_options,
            node: node.unwrap_or(nodes[0]),
        };
        let size = trial.find_largest_size();
        limits.push(PerGpuLimits { nodes, size });
    }
    let nodes: Vec<NodeId> = groups.flatten().sorted().collect();
    if !nodes.is_empty() {
        let size = Err(TrialFailure::TooManyGroups);
        limits.push(PerGpuLimits { nodes, size });
    }
    limits
}

pub(crate) fn group_gpu_nodes(
    partition: &Partition,
    cluster: &Cluster,
) -> impl Iterator<Item = Vec<NodeId>> {
    let mut groups: IndexMap<_, Vec<NodeId>> = IndexMap::new();
    for &node in &partition.node_indexes {
        if cluster.node(node).definition.gres_count("gpu") > 0 {
            let class_index = cluster.class_indexes()[node];
            groups.entry(class_index).or_default().push(node);
        }
    }
    groups.into_values()
}

/// Submits equal jobs to one idle node.
struct Trial<'a> {
    scheduler: &'a Scheduler<'a>,
    cluster: &'a Cluster,
    partition: &'a Partition,
    /// The QOS that the partition requires, if any.
    access_options: &'a [RequestOption],
    node: NodeId,
}

impl Trial<'_> {
    /// Maximises the cores, and then the memory. The size that it returns has been tried.
    fn find_largest_size(&self) -> Result<JobSize, TrialFailure> {
        let definition = self.cluster.node(self.node).definition;
        if definition.gres_count("gpu") > MAX_GPUS_PER_NODE {
            return Err(TrialFailure::TooManyGpus);
        }
        let (max_size, cpus_per_core) = divide_node(definition);
        let build_size = |core_count: u64, memory_mb: u64| JobSize {
            core_count,
            cpu_count: core_count * cpus_per_core,
            memory_mb: max_size.memory_mb.map(|_| round_memory(memory_mb)),
        };
        self.fill_node(build_size(1, 1))?;
        let core_count = find_largest(max_size.core_count, |core_count| {
            self.fill_node(build_size(core_count, 1)).is_ok()
        });
        let memory_mb = find_largest(max_size.memory_mb.unwrap_or(1), |memory_mb| {
            self.fill_node(build_size(core_count, memory_mb)).is_ok()
        });
        Ok(build_size(core_count, memory_mb))
    }

    /// Starts one job of `size` for each GPU of the node.
    fn fill_node(&self, size: JobSize) -> Result<(), TrialFailure> {
        let node = self.cluster.node(self.node);
        let node_option = RequestOption::new(OptionName::Nodelist, node.name);
        let job_options = self.access_options.iter().chain([&node_option]).join(" ");
        let options = format!("{job_options} -N1 --gres=gpu:1 {}", size.format_options());
        let request = format_request(&options, self.partition, self.cluster);
        let mut scheduler = self.scheduler.clone();
        for running_count in 0..node.definition.gres_count("gpu") {
            let outcome = scheduler.predict(&request);
            if outcome.list_known_allocations().is_empty() {
                return Err(TrialFailure::JobBlocked {
                    running_count,
                    outcome: Box::new(outcome),
                });
            }
            // The jobs stand for those of different users, so no limit per user counts them together.
            let mut allocations = outcome.grants().to_vec();
            for allocation in allocations
                .iter_mut()
                .filter(|item| item.owner.qos.is_some())
            {
                allocation.owner = Arc::new(JobOwner::unknown());
            }
            scheduler.commit_allocations(&allocations);
        }
        Ok(())
    }
}

/// Returns an equal part of the node for each GPU, and the CPUs that a job can request of a core.
pub(crate) fn divide_node(definition: &NodeDefinition) -> (ResourcesPerGpu, u64) {
    // If `CPUs=` counts cores, a job cannot request their threads separately.
    let counts_threads = definition.cpu_count > definition.shape.core_count();
    let threads_per_core = if counts_threads {
        definition.shape.threads_per_core
    } else {
        1
    };
    let shape = CpuShape {
        threads_per_core,
        ..definition.shape
    };
    let gpu_count = definition.gres_count("gpu");
    let resources = ResourcesPerGpu::compute(
        shape,
        Some(definition.memory_mb),
        gpu_count,
        Some(definition),
    );
    let resources = resources.unwrap_or(ResourcesPerGpu {
        core_count: 0,
        cpu_count: 0,
        memory_mb: None,
    });
    (resources, threads_per_core.into())
}

pub(crate) fn round_memory(megabytes: u64) -> u64 {
    if megabytes < MAX_UNROUNDED_MEGABYTES {
        return megabytes;
    }
    megabytes / 1024 * 1024
}
