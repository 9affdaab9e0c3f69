//! The resources that running jobs hold on one node.

mod devices;
mod job_cores;
mod updates;

use std::sync::Arc;

use super::counters::GresCounters;
use super::drain::DrainedResources;
use super::occupants::Occupants;
use super::shared_cores::{SharedCoreList, SharedCores};
use crate::config::NodeState;
use crate::job::{Job, JobOwner, JobSharing, NodeRejectionReason};
use crate::{CoreIndex, Node, NodeId};

/// The resources that running jobs hold on one node. A method's `node` must be that node, or
/// another of its class.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NodeUsage {
    /// The first node of the class, so that usages of different classes are never equal.
    class_representative: NodeId,
    /// For each core, whether it is allocated or specialized.
    cores_in_use: Vec<bool>,
    free_cores_per_socket: Vec<u64>,
    /// One for each partition that holds cores here.
    partitions: Vec<PartitionUsage>,
    allocated_core_count: u64,
    shared_cores: SharedCoreList,
    memory_mb: u64,
    occupants: Occupants,
    /// The node was drained after it registered.
    is_drained: bool,
    /// Set only in one job's view of the cluster: `--exclusive=topo` keeps that job off the node.
    is_excluded_by_topology: bool,
    drained: DrainedResources,
    /// The drained cores that no job holds, ascending. They count as in use.
    withheld_cores: Vec<CoreIndex>,
    /// Set only in one job's view of the cluster: what its policy adds to the node's sort key.
    weight_offset: u64,
    /// Parallel to the node's registered GRES.
    gres: Vec<GresCounters>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct PartitionUsage {
    partition_index: usize,
    cores_per_socket: Vec<u64>,
}

/// A summary of a node's free resources, small enough to be read for every node and every job.
#[derive(Clone, Copy, Debug)]
pub struct FreeResources {
    pub memory_mb: u64,
    pub gpu_count: u32,
    pub has_free_cores: bool,
    pub is_idle: bool,
    pub is_up: bool,
    pub is_all_memory_free: bool,
}

impl NodeUsage {
    /// Whether the node has no job.
    pub fn is_idle(&self) -> bool {
        self.occupants.is_empty()
    }

    /// Whether the usage differs from that at registration.
    pub(super) fn is_modified(&self) -> bool {
        !self.is_idle()
            || self.is_drained
            || !self.drained.is_empty()
            || self.is_excluded_by_topology
            || self.has_unreleased_devices()
    }

    /// The parts of the node that are drained on their own.
    pub fn drained(&self) -> &DrainedResources {
        &self.drained
    }

    pub(crate) fn weight_offset(&self) -> u64 {
        self.weight_offset
    }

    /// The memory that jobs hold.
    pub fn memory_mb(&self) -> u64 {
        self.memory_mb
    }

    pub fn free_memory_mb(&self, node: Node) -> u64 {
        node.definition
            .usable_memory_mb()
            .saturating_sub(self.memory_mb + self.drained.memory_mb)
    }

    /// The CPUs of the cores that jobs hold.
    pub fn allocated_cpu_count(&self, node: Node) -> u64 {
        self.allocated_core_count * u64::from(node.cpus_per_core())
    }

    /// Whether a job under `OverSubscribe` holds `core`.
    pub(crate) fn is_core_shared(&self, core: CoreIndex) -> bool {
        self.shared_cores.contains_core(core)
    }

    pub(super) fn shared_cores(&self) -> &[SharedCores] {
        &self.shared_cores.0
    }

    pub(crate) fn list_topology_exclusive_partitions(&self) -> impl Iterator<Item = usize> {
        self.occupants.list_topology_exclusive_partitions()
    }

    /// The owner of the node's oldest job, and how that job shares the node.
    pub(crate) fn get_first_occupant(&self) -> Option<(&Arc<JobOwner>, &JobSharing)> {
        self.occupants.get_first()
    }

    pub(crate) fn has_unknown_job(&self) -> bool {
        self.occupants.has_unknown_job()
    }

    /// Why `job` may not join the node's jobs, whatever resources they leave free.
    pub(crate) fn find_sharing_conflict(&self, job: &Job) -> Option<NodeRejectionReason> {
        if self.is_excluded_by_topology {
            return Some(NodeRejectionReason::ExclusiveTopology);
        }
        if self.is_idle() {
            return None;
        }
        // Under `FORCE`, a job of whole nodes may share every core, but no GRES.
        let has_used_gres = || (0..self.gres.len()).any(|index| self.used_gres_count(index) > 0);
        if job.is_exclusive && (self.allocated_core_count > 0 || has_used_gres()) {
            return Some(NodeRejectionReason::NotIdle);
        }
        self.occupants.find_conflict(job)
    }

    /// The cores that a partition's jobs hold on each socket. Empty if they hold none.
    pub(crate) fn partition_core_counts(&self, partition_index: usize) -> &[u64] {
        self.partitions
            .iter()
            .find(|partition| partition.partition_index == partition_index)
            .map_or(&[], |partition| &partition.cores_per_socket)
    }

    pub(crate) fn free_cores_per_socket(&self) -> &[u64] {
        &self.free_cores_per_socket
    }

    pub(crate) fn free_core_count(&self) -> u64 {
        self.free_cores_per_socket.iter().sum()
    }

    /// The CPUs of the cores that are not allocated, specialized or drained.
    pub fn count_free_cpus(&self, node: Node) -> u64 {
        self.free_core_count() * u64::from(node.cpus_per_core())
    }

    /// Whether `core` is allocated, specialized or drained.
    pub fn is_core_in_use(&self, core: CoreIndex) -> bool {
        self.cores_in_use.get(core.0 as usize) == Some(&true)
    }

    /// Whether `core` is specialized, or is drained and held by no job.
    pub(crate) fn is_core_withheld(&self, node: Node, core: CoreIndex) -> bool {
        node.definition.reserved_cores.contains(core)
            || self.withheld_cores.binary_search(&core).is_ok()
    }

    /// The lowest free cores that satisfy `is_allowed`, up to `cores_per_socket` on each socket.
    pub(crate) fn lowest_free_cores<'a>(
        &'a self,
        cores_per_socket: &'a [u64],
        is_allowed: &'a impl Fn(CoreIndex) -> bool,
    ) -> impl Iterator<Item = CoreIndex> + 'a {
        let socket_size = (self.cores_in_use.len() / self.free_cores_per_socket.len()) as u32;
        (0..)
            .zip(cores_per_socket)
            .flat_map(move |(socket, &core_count)| {
                (socket * socket_size..(socket + 1) * socket_size)
                    .map(CoreIndex)
                    .filter(|&core| !self.is_core_in_use(core) && is_allowed(core))
                    .take(core_count as usize)
            })
    }

    pub(super) fn free_resources(&self, node: Node) -> FreeResources {
        FreeResources {
            memory_mb: self.free_memory_mb(node),
            gpu_count: self.count_free_gpus(node).try_into().unwrap_or(u32::MAX),
            has_free_cores: self.free_core_count() > 0,
            is_idle: self.is_idle(),
            is_up: node.class.registration.state == NodeState::Up && !self.is_drained,
            is_all_memory_free: self.memory_mb == 0,
        }
    }
}
