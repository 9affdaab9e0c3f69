//! Fills one node with one-GPU jobs in the allocator, and reports the GPUs that remain.

use std::cell::OnceCell;

use gresmap_base::IdSet;
use gresmap_slurm::job::{NodeAllocation, NodeRejectionReason};
use gresmap_slurm::scheduler::{GresAmount, NodeDemand, NodeJob};
use gresmap_slurm::state::IsolatedNode;
use gresmap_slurm::{Cluster, GpuIndex};
use serde::Serialize;

/// A node with more idle GPUs is not filled, and counts as having none stranded.
const MAX_PROBED_GPUS: u64 = 1024;

// What the next one-GPU job lacks. Doc comments here are part of the published JSON schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Shortage {
    Cpus,
    Memory,
    /// Free CPUs on the socket of a GPU, where binding is enforced.
    LocalCpus,
    /// CPUs within the partition's `MaxCPUsPerNode`.
    PartitionCpus,
    /// CPUs that it may share with the node's jobs, or a node of its own.
    SharedCpus,
}

/// The stranded GPUs of one node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stranding {
    pub gpu_count: u64,
    /// Empty if the node's GPUs have no device files.
    pub gpus: IdSet<GpuIndex>,
    /// The node's other idle GPUs, which the one-GPU jobs got.
    pub usable_gpu_count: u64,
    pub shortage: Shortage,
    /// The partition whose jobs have that shortage.
    pub partition_index: usize,
}

pub(crate) struct GpuProbe<'a> {
    cluster: &'a Cluster,
    /// The one-GPU job of each partition, once it is needed. `None` if Slurm rejects it.
    jobs: Vec<OnceCell<Option<Box<NodeJob<'a>>>>>,
}

/// A node after one-GPU jobs were started on it.
struct FilledNode {
    node: IsolatedNode,
    stranding: Stranding,
}

impl<'a> GpuProbe<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        let partitions = cluster.slurm_conf.partitions.iter();
        Self {
            cluster,
            jobs: partitions.map(|_| OnceCell::new()).collect(),
        }
    }

    /// Returns the fewest GPUs that remain if one of `partition_indexes` fills `node`, and then the
    /// others do. Returns `None` if no GPU remains for want of CPUs or memory.
    pub fn find_stranding(
        &self,
        node: &IsolatedNode,
        partition_indexes: &[usize],
    ) -> Option<Stranding> {
        if !(1..=MAX_PROBED_GPUS).contains(&self.count_idle_gpus(node)) {
            return None;
        }
        let mut fills = Vec::new();
        for &partition_index in partition_indexes {
            fills.push(self.fill_node(node.clone(), partition_index)?);
        }
        // A partition that starts no job on the node starts none after another has filled it.
        let usable_indexes: Vec<usize> = fills
            .iter()
            .filter(|fill| fill.stranding.usable_gpu_count > 0)
            .map(|fill| fill.stranding.partition_index)
            .collect();
        fills.retain(|fill| fill.stranding.usable_gpu_count > 0 || usable_indexes.is_empty());
        let mut strandings = Vec::new();
        for fill in fills {
            strandings.push(self.continue_fill(fill, &usable_indexes)?);
        }
        strandings
            .into_iter()
            .min_by_key(|stranding| stranding.gpu_count)
    }

    /// What a one-GPU job of the partition gets on `node`, if it starts there.
    pub fn predict_job(
        &self,
        node: &IsolatedNode,
        partition_index: usize,
    ) -> Option<NodeAllocation> {
        self.get_job(partition_index)?.place(node).ok()
    }

    fn continue_fill(
        &self,
        mut fill: FilledNode,
        partition_indexes: &[usize],
    ) -> Option<Stranding> {
        let first_index = fill.stranding.partition_index;
        for &index in partition_indexes
            .iter()
            .filter(|&&index| index != first_index)
        {
            let next = self.fill_node(fill.node, index)?;
            fill.node = next.node;
            fill.stranding.usable_gpu_count += next.stranding.usable_gpu_count;
            fill.stranding.gpu_count = next.stranding.gpu_count;
            fill.stranding.gpus = next.stranding.gpus;
        }
        Some(fill.stranding)
    }

    /// Returns `None` if every GPU is used, or if jobs are refused for another reason than CPUs or
    /// memory.
    fn fill_node(&self, mut node: IsolatedNode, partition_index: usize) -> Option<FilledNode> {
        let job = self.get_job(partition_index)?;
        let initial_idle_count = self.count_idle_gpus(&node);
        let mut idle_count = initial_idle_count;
        let reason = loop {
            match job.place(&node) {
                Ok(_) if idle_count == 1 => return None,
                Ok(allocation) => node.start_job(allocation, self.cluster),
                Err(reason) => break reason,
            };
            let previous_count = std::mem::replace(&mut idle_count, self.count_idle_gpus(&node));
            // A `no_consume` GPU stays idle.
            if idle_count == 0 || idle_count == previous_count {
                return None;
            }
        };
        let stranding = Stranding {
            shortage: Shortage::from_reason(reason)?,
            gpu_count: idle_count,
            gpus: node.usage().list_idle_gpus(self.cluster.node(node.id)),
            usable_gpu_count: initial_idle_count - idle_count,
            partition_index,
        };
        Some(FilledNode { node, stranding })
    }

    fn get_job(&self, partition_index: usize) -> Option<&NodeJob<'a>> {
        let create_job = || {
            let demand = NodeDemand {
                gres: vec![GresAmount::from_gpu_count(1)],
                ..NodeDemand::default()
            };
            let partition = &self.cluster.slurm_conf.partitions[partition_index];
            NodeJob::new(&demand, partition, self.cluster).map(Box::new)
        };
        self.jobs[partition_index]
            .get_or_init(create_job)
            .as_deref()
    }

    fn count_idle_gpus(&self, node: &IsolatedNode) -> u64 {
        node.usage().count_idle_gpus(self.cluster.node(node.id))
    }
}

impl Shortage {
    fn from_reason(reason: NodeRejectionReason) -> Option<Self> {
        use NodeRejectionReason as Reason;
        match reason {
            Reason::Cpus => Some(Self::Cpus),
            Reason::Memory => Some(Self::Memory),
            Reason::SocketAffinity => Some(Self::LocalCpus),
            Reason::PartitionCpuLimit => Some(Self::PartitionCpus),
            Reason::NotIdle
            | Reason::ExclusiveJob
            | Reason::OtherUser
            | Reason::OtherLabel
            | Reason::UnsharedJob
            | Reason::OversubscribingJob => Some(Self::SharedCpus),
            _ => None,
        }
    }
}
