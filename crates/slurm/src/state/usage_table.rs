//! Interns the usage of a cluster's nodes.

use std::borrow::Cow;
use std::hash::BuildHasher;

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::counters::list_all_sharing_names;
use super::shared_cores::SharedCores;
use super::usage::{FreeResources, NodeUsage};
use crate::job::Job;
use crate::{Cluster, Node, NodeId};

/// The usage of every node. Nodes of one class with equal usage share an entry, so that a job
/// evaluates them once.
#[derive(Clone, Debug, Default)]
pub struct NodeUsageTable {
    /// Starts with the idle usage of each class, in class order. Those entries are never freed.
    entries: Vec<NodeUsage>,
    /// Parallel to `entries`.
    free_resources: Vec<FreeResources>,
    /// Parallel to `entries`: the number of nodes that have each.
    reference_counts: Vec<usize>,
    /// Empty if every node has the first entry.
    entry_index_by_node: Vec<usize>,
    /// Entries that no node has, which can be overwritten.
    unused_entry_indexes: Vec<usize>,
    entry_index_by_hash: FxHashMap<u64, usize>,
}

impl NodeUsageTable {
    pub(super) fn from_idle_cluster(cluster: &Cluster) -> Self {
        let mut table = Self {
            entry_index_by_node: vec![0; cluster.slurm_conf.node_count()],
            ..Self::default()
        };
        let all_sharing_names = list_all_sharing_names(cluster);
        for (entry_index, class) in cluster.classes.iter().enumerate() {
            let first_node = cluster.node(class.node_indexes[0]);
            let usage = NodeUsage::from_idle_node(first_node, &all_sharing_names);
            table.free_resources.push(usage.free_resources(first_node));
            table.entries.push(usage);
            table.reference_counts.push(class.node_indexes.len());
            for &node in &class.node_indexes {
                table.entry_index_by_node[node] = entry_index;
            }
        }
        table
    }

    /// A table for the queries about `node` alone, in which every node has its `usage`.
    pub(super) fn from_uniform_usage(usage: NodeUsage, node: Node) -> Self {
        Self {
            free_resources: vec![usage.free_resources(node)],
            entries: vec![usage],
            reference_counts: vec![1],
            ..Self::default()
        }
    }

    /// Applies `update` to the usage of a table from [`Self::from_uniform_usage`].
    pub(super) fn update_uniform_usage(&mut self, node: Node, update: impl FnOnce(&mut NodeUsage)) {
        self.entries[0].update_without_drain(update);
        self.free_resources[0] = self.entries[0].free_resources(node);
    }

    /// The exclusive upper bound of the entry indexes.
    #[inline]
    pub fn entry_count(&self) -> usize {
        self.entries.len()
    }

    /// Nodes with the same entry index have the same class and usage.
    #[inline]
    pub fn entry_index(&self, node: NodeId) -> usize {
        let entry_index = self.entry_index_by_node.get(node.index());
        entry_index.copied().unwrap_or(0)
    }

    #[inline]
    pub fn entry_usage(&self, entry_index: usize) -> &NodeUsage {
        &self.entries[entry_index]
    }

    #[inline]
    pub fn entry_free_resources(&self, entry_index: usize) -> FreeResources {
        self.free_resources[entry_index]
    }

    #[inline]
    pub fn node_usage(&self, node: NodeId) -> &NodeUsage {
        self.entry_usage(self.entry_index(node))
    }

    /// The partitions whose jobs hold cores that other jobs may share.
    pub fn list_sharing_partitions(&self) -> impl Iterator<Item = usize> {
        self.list_current_entries()
            .flat_map(NodeUsage::shared_cores)
            .map(|cores| cores.partition_index)
            .unique()
    }

    /// Whether some resources are held by a job that the input does not describe.
    pub fn has_unknown_job(&self) -> bool {
        self.list_current_entries().any(NodeUsage::has_unknown_job)
    }

    pub(super) fn has_unreleased_devices(&self) -> bool {
        self.list_current_entries()
            .any(NodeUsage::has_unreleased_devices)
    }

    pub fn has_topology_exclusive_job(&self) -> bool {
        self.list_current_entries()
            .any(|usage| usage.list_topology_exclusive_partitions().next().is_some())
    }

    /// A copy, for queries only, in which `nodes` are excluded by `--exclusive=topo`.
    pub fn exclude_by_topology(&self, cluster: &Cluster, nodes: &[NodeId]) -> Self {
        let mut table = self.clone();
        table.update_view(cluster, nodes, &NodeUsage::exclude_by_topology);
        table
    }

    /// Applies `update` once to each usage of the distinct `nodes`. The table then serves only
    /// queries.
    pub(super) fn update_view(
        &mut self,
        cluster: &Cluster,
        nodes: &[NodeId],
        update: &dyn Fn(&mut NodeUsage),
    ) {
        let mut new_entry_indexes = vec![None; self.entry_count()];
        for &node in nodes {
            let old_entry_index = self.entry_index(node);
            self.entry_index_by_node[node] = *new_entry_indexes[old_entry_index]
                .get_or_insert_with(|| {
                    let mut usage = self.entries[old_entry_index].clone();
                    update(&mut usage);
                    self.intern_usage(usage, cluster.node(node))
                });
        }
    }

    /// Whether a job's policy has added to the weight of some node.
    pub fn has_weight_offsets(&self) -> bool {
        self.entries.iter().any(|usage| usage.weight_offset() > 0)
    }

    fn list_current_entries(&self) -> impl Iterator<Item = &NodeUsage> {
        let entries = self.entries.iter().zip(&self.reference_counts);
        entries.filter_map(|(usage, &count)| (count > 0).then_some(usage))
    }

    /// A copy, for queries only, in which the shared cores that fail `is_retained` are free.
    pub fn retain_shared_cores(
        &self,
        cluster: &Cluster,
        is_retained: &dyn Fn(&SharedCores) -> bool,
    ) -> Self {
        let mut entries = self.entries.clone();
        let free_resources = entries
            .iter_mut()
            .map(|usage| usage.retain_shared_cores(cluster, is_retained))
            .collect();
        Self {
            entries,
            free_resources,
            entry_index_by_node: self.entry_index_by_node.clone(),
            ..Self::default()
        }
    }

    /// Returns the table as `job` sees it, with the job's specialized cores on each idle node.
    pub fn apply_specialization(&self, job: &Job, cluster: &Cluster) -> Cow<'_, Self> {
        if job.specialization.is_none() {
            return Cow::Borrowed(self);
        }
        let mut table = self.clone();
        for (usage, free_resources) in table.entries.iter_mut().zip(&mut table.free_resources) {
            if usage.is_idle() {
                let node = cluster.node(usage.class_representative());
                let cores = job.select_specialized_cores(node);
                usage.update_without_drain(|usage| usage.set_specialized_cores(node, &cores));
                *free_resources = usage.free_resources(node);
            }
        }
        Cow::Owned(table)
    }

    /// Applies `update` to the usage of `node`, and to no other node of its entry.
    pub(super) fn update_node(
        &mut self,
        cluster: &Cluster,
        node: NodeId,
        update: impl FnOnce(&mut NodeUsage),
    ) {
        let idle_entry_index = cluster.class_indexes()[node].index();
        let old_entry_index = self.entry_index(node);
        let mut usage = self.entries[old_entry_index].clone();
        usage.update_without_drain(update);

        self.reference_counts[old_entry_index] -= 1;
        if self.reference_counts[old_entry_index] == 0 && old_entry_index != idle_entry_index {
            self.free_entry(old_entry_index);
        }
        let new_entry_index = if usage.is_modified() {
            self.intern_usage(usage, cluster.node(node))
        } else {
            idle_entry_index
        };
        self.reference_counts[new_entry_index] += 1;
        self.entry_index_by_node[node] = new_entry_index;
    }

    fn free_entry(&mut self, entry_index: usize) {
        let hash = FxBuildHasher.hash_one(&self.entries[entry_index]);
        self.entry_index_by_hash.remove(&hash);
        self.unused_entry_indexes.push(entry_index);
    }

    /// Returns the index of the entry that equals `usage`, which is added if there is none.
    fn intern_usage(&mut self, usage: NodeUsage, node: Node) -> usize {
        let hash = FxBuildHasher.hash_one(&usage);
        if let Some(&entry_index) = self.entry_index_by_hash.get(&hash)
            && self.entries[entry_index] == usage
        {
            return entry_index;
        }
        let free_resources = usage.free_resources(node);
        let entry_index = if let Some(entry_index) = self.unused_entry_indexes.pop() {
            self.entries[entry_index] = usage;
            self.free_resources[entry_index] = free_resources;
            entry_index
        } else {
            self.entries.push(usage);
            self.free_resources.push(free_resources);
            self.reference_counts.push(0);
            self.entries.len() - 1
        };
        self.entry_index_by_hash.insert(hash, entry_index);
        entry_index
    }
}
