//! What one request holds on each node, summed over its components or array tasks.

use gresmap_base::{IdSet, format_count};
use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::scheduler::JobOutcome;
use gresmap_slurm::{Cluster, CoreIndex, GpuIndex, NodeId};
use itertools::Itertools;

/// One of the two requests that are compared.
pub(super) struct Side<'a> {
    pub label: &'static str,
    pub outcome: &'a JobOutcome,
    /// In node order. Empty unless the job starts.
    pub nodes: Vec<NodeHoldings<'a>>,
}

pub(super) struct NodeHoldings<'a> {
    pub node: NodeId,
    /// Held whole, or as shards or MPS shares.
    pub gpus: IdSet<GpuIndex>,
    pub cores: IdSet<CoreIndex>,
    pub memory_mb: u64,
    pub gres: GresCounts<'a>,
}

/// The amount of each GRES name, in order of name.
#[derive(Default, PartialEq, Eq)]
pub(super) struct GresCounts<'a>(Vec<(&'a str, u64)>);

impl<'a> Side<'a> {
    pub fn new(label: &'static str, outcome: &'a JobOutcome, cluster: &'a Cluster) -> Self {
        let mut nodes: Vec<NodeHoldings> = Vec::new();
        for allocation in outcome.list_job_allocations().into_iter().flatten() {
            let index = nodes.partition_point(|item| item.node < allocation.node);
            if nodes
                .get(index)
                .is_none_or(|item| item.node != allocation.node)
            {
                nodes.insert(index, NodeHoldings::new(allocation.node));
            }
            nodes[index].add_allocation(allocation, cluster);
        }
        Self {
            label,
            outcome,
            nodes,
        }
    }

    pub fn iter_node_ids(&self) -> impl Iterator<Item = NodeId> {
        self.nodes.iter().map(|item| item.node)
    }

    pub fn has_node(&self, node: NodeId) -> bool {
        self.iter_node_ids().contains(&node)
    }

    pub fn sum_gres(&self) -> GresCounts<'a> {
        let mut total = GresCounts::default();
        for &(name, count) in self.nodes.iter().flat_map(|item| &item.gres.0) {
            total.add_count(name, count);
        }
        total
    }

    pub fn count_cores(&self) -> usize {
        self.nodes.iter().map(|item| item.cores.len()).sum()
    }
}

impl<'a> NodeHoldings<'a> {
    fn new(node: NodeId) -> Self {
        Self {
            node,
            gpus: IdSet::default(),
            cores: IdSet::default(),
            memory_mb: 0,
            gres: GresCounts::default(),
        }
    }

    fn add_allocation(&mut self, allocation: &NodeAllocation, cluster: &'a Cluster) {
        let gpus = allocation.gpu_indexes(cluster);
        self.gpus = self.gpus.iter().chain(gpus.iter()).collect();
        self.cores = self.cores.iter().chain(allocation.cores.iter()).collect();
        self.memory_mb = self.memory_mb.saturating_add(allocation.memory_mb);
        let node_gres = &cluster.node(self.node).class.registration.gres;
        for gres in allocation.gres.iter().filter(|gres| gres.count > 0) {
            self.gres
                .add_count(&node_gres[gres.gres_index].name, gres.count);
        }
    }

    pub fn list_sockets(&self, cluster: &Cluster) -> IdSet<u32> {
        let socket_size = cluster
            .node(self.node)
            .class
            .registration
            .shape
            .cores_per_socket;
        self.cores.iter().map(|core| core.0 / socket_size).collect()
    }
}

impl<'a> GresCounts<'a> {
    fn add_count(&mut self, name: &'a str, count: u64) {
        match self.0.binary_search_by_key(&name, |item| item.0) {
            Ok(index) => self.0[index].1 = self.0[index].1.saturating_add(count),
            Err(index) => self.0.insert(index, (name, count)),
        }
    }

    pub fn get_count(&self, name: &str) -> u64 {
        let item = self.0.iter().find(|item| item.0 == name);
        item.map_or(0, |item| item.1)
    }

    /// Formats the amounts: `2 GPUs + 1 nic`, `4 shards` or `no GPU`.
    pub fn format_amounts(&self) -> String {
        if self.0.is_empty() {
            return "no GPU".to_owned();
        }
        let mut amounts = self.0.iter().map(|&(name, count)| match name {
            "gpu" => format_count(count, "GPU"),
            "shard" => format_count(count, "shard"),
            "mps" => format_count(count, "MPS share"),
            _ => format!("{count} {name}"),
        });
        amounts.join(" + ")
    }
}
