//! Remembers the stranded GPUs of each usage, since the nodes of a replay repeat the same ones.

use gresmap_slurm::Cluster;
use gresmap_slurm::state::{IsolatedNode, NodeUsage};
use rustc_hash::FxHashMap;

use crate::stranded::{GpuProbe, PartitionSets, Stranding};

/// The cache is emptied once it has this many usages.
const MAX_CACHED_USAGES: usize = 32_768;

pub(super) struct StrandingCache<'a> {
    partition_sets: PartitionSets,
    probe: GpuProbe<'a>,
    /// By the index of the node's set of partitions. A usage determines the class of its node.
    strandings: FxHashMap<usize, FxHashMap<NodeUsage, Option<Stranding>>>,
    usage_count: usize,
}

impl<'a> StrandingCache<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        Self {
            partition_sets: PartitionSets::new(cluster),
            probe: GpuProbe::new(cluster),
            strandings: FxHashMap::default(),
            usage_count: 0,
        }
    }

    pub fn partition_sets(&self) -> &PartitionSets {
        &self.partition_sets
    }

    /// See [`GpuProbe::find_stranding`].
    pub fn find_stranding(&mut self, node: &IsolatedNode) -> Option<Stranding> {
        if self.usage_count == MAX_CACHED_USAGES {
            self.strandings.clear();
            self.usage_count = 0;
        }
        let set_index = self.partition_sets.get_set_index(node.id);
        let strandings = self.strandings.entry(set_index).or_default();
        if let Some(stranding) = strandings.get(node.usage()) {
            return stranding.clone();
        }
        let partitions = self.partition_sets.get_partitions(node.id);
        let stranding = self.probe.find_stranding(node, partitions);
        strandings.insert(node.usage().clone(), stranding.clone());
        self.usage_count += 1;
        stranding
    }
}
