//! Places the part of a job that runs on one node, with the allocator's rules for that node.
//!
//! Access rules, accounting limits and the topology have no part in it.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use super::oversubscription::SharedCoreSearch;
use crate::config::{MemorySpec, Partition};
use crate::job::{Decision, Job, NodeAllocation, NodeRejectionReason};
use crate::limits::EligibleNodes;
use crate::select::assign::allocate_on_nodes;
use crate::select::node::prefilter::NodePrefilter;
use crate::select::strategy::NodeSelector;
use crate::state::{IsolatedNode, NodeUsageTable};
use crate::{Cluster, Request};

/// An amount of one GRES. `Display` gives an item of `--gres`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct GresAmount {
    pub name: String,
    pub gres_type: Option<String>,
    pub count: u64,
}

/// What a job requests on one node. An amount of `None` is left to the partition's defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeDemand {
    pub gres: Vec<GresAmount>,
    pub cpu_count: Option<u32>,
    pub memory_mb: Option<u64>,
}

/// A [`NodeDemand`] that is resolved against one partition.
#[derive(Debug)]
pub struct NodeJob<'a> {
    job: Job<'a>,
    cluster: &'a Cluster,
    prefilter: NodePrefilter,
}

impl GresAmount {
    pub fn from_gpu_count(count: u64) -> Self {
        Self {
            name: "gpu".to_owned(),
            gres_type: None,
            count,
        }
    }

    pub fn is_gpu(&self) -> bool {
        self.name == "gpu"
    }
}

impl fmt::Display for GresAmount {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.gres_type {
            Some(gres_type) => write!(formatter, "{}:{gres_type}:{}", self.name, self.count),
            None => write!(formatter, "{}:{}", self.name, self.count),
        }
    }
}

impl<'a> NodeJob<'a> {
    /// Returns `None` if Slurm rejects `demand` whatever the node, as for a GRES that it lacks.
    pub fn new(
        demand: &NodeDemand,
        partition: &'a Partition,
        cluster: &'a Cluster,
    ) -> Option<Self> {
        let request = Request {
            release: cluster.release,
            gres: (!demand.gres.is_empty()).then(|| demand.gres.iter().join(",")),
            cpus_per_task: demand.cpu_count,
            memory: demand.memory_mb.map(MemorySpec::PerNode),
            ..Request::default()
        };
        // `MinNodes` concerns the whole job, and not its part on one node.
        let mut lifted = Cow::Borrowed(partition);
        if partition.min_nodes > 1 {
            lifted.to_mut().min_nodes = 0;
        }
        let slurm_conf = &cluster.slurm_conf;
        let job = Job::new(&request, 0, &lifted, slurm_conf, cluster.release.features()).ok()?;
        let job = Job {
            partition,
            // The job waits for a scheduler pass.
            is_selected_after_first_attempt: true,
            policy: slurm_conf.policy.with_partition(partition.sharing),
            ..job
        };
        Some(Self::from_job(job, cluster))
    }

    fn from_job(job: Job<'a>, cluster: &'a Cluster) -> Self {
        Self {
            prefilter: NodePrefilter::new(&job, false),
            job,
            cluster,
        }
    }

    /// A fast test. [`Self::place`] fails on a node that does not pass it.
    pub fn could_fit(&self, node: &IsolatedNode) -> bool {
        if self.job.sharing.shares_cores {
            return true;
        }
        let free = node.table.entry_free_resources(0);
        self.prefilter.find_rejection_reason(free).is_none()
    }

    /// Returns what the job would get on `node` now. If the node is exclusive to one user or
    /// security label, the job has that user or label.
    pub fn place(&self, node: &IsolatedNode) -> Result<NodeAllocation, NodeRejectionReason> {
        use NodeRejectionReason::{Cpus, Gres, Memory, OtherLabel, OtherUser, SocketAffinity};
        let mut result = self.allocate(node);
        if let Err(Some(OtherUser | OtherLabel)) = result
            && let Some((owner, sharing)) = node.usage().get_first_occupant()
        {
            let mut job = self.job.clone();
            job.owner = Arc::clone(owner);
            job.sharing.label.clone_from(&sharing.label);
            result = Self::from_job(job, self.cluster).allocate(node);
        }
        result.map_err(|reason| match reason {
            None if self.fits_without_memory(node) => Memory,
            None | Some(Cpus) if self.is_limited_by_partition(node) => {
                NodeRejectionReason::PartitionCpuLimit
            }
            // Under enforced binding, the devices of a socket without free cores are not counted.
            None | Some(Gres) if self.job.enforces_binding => SocketAffinity,
            None => Cpus,
            Some(reason) => reason,
        })
    }

    /// The error is `None` if the node passed its evaluation, and no plan for it satisfies the job.
    fn allocate(&self, node: &IsolatedNode) -> Result<NodeAllocation, Option<NodeRejectionReason>> {
        if self.job.exceeds_memory_limit {
            return Err(Some(NodeRejectionReason::Memory));
        }
        let mut decisions = Vec::new();
        let allocations = self.run_allocator(node, &mut decisions);
        if let Some(allocation) = allocations.and_then(|mut allocations| allocations.pop()) {
            return Ok(allocation);
        }
        Err(decisions.iter().find_map(|decision| match *decision {
            Decision::NodesSkipped { reason, .. } | Decision::AllocationFailed(reason) => {
                Some(reason)
            }
            _ => None,
        }))
    }

    fn run_allocator(
        &self,
        node: &IsolatedNode,
        decisions: &mut Vec<Decision>,
    ) -> Option<Vec<NodeAllocation>> {
        let Self { job, cluster, .. } = self;
        let eligible_nodes = EligibleNodes::from_required_node(&node.id);
        let mut select_nodes = |usage: &NodeUsageTable, decisions: &mut Vec<Decision>| {
            NodeSelector::new(job, &eligible_nodes, cluster, usage, false)
                .select_required_nodes(decisions)
        };
        if !job.sharing.shares_cores {
            let selected_nodes = select_nodes(&node.table, decisions)?;
            return allocate_on_nodes(job, selected_nodes, cluster, &node.table, decisions);
        }
        let search = SharedCoreSearch {
            job,
            cluster,
            occupied_rows: node.list_occupied_rows(job.partition.index),
            usage: &node.table,
            select_nodes: &mut select_nodes,
        };
        let selection = search.find_selection(decisions)?;
        allocate_on_nodes(job, selection.nodes, cluster, &selection.usage, decisions)
    }

    /// Memory per CPU lowers a node's usable CPUs, which then appear to be what the job lacks.
    fn fits_without_memory(&self, node: &IsolatedNode) -> bool {
        if !matches!(self.job.memory, MemorySpec::PerCpu(_)) {
            return false;
        }
        let job = Job {
            memory: MemorySpec::PerNode(0),
            ..self.job.clone()
        };
        Self::from_job(job, self.cluster).allocate(node).is_ok()
    }

    /// Whether `MaxCPUsPerNode` leaves the partition fewer CPUs than the node has free.
    fn is_limited_by_partition(&self, node: &IsolatedNode) -> bool {
        let partition = self.job.partition;
        let Some(max_cpus) = partition.max_cpus_per_node else {
            return false;
        };
        let usage = node.usage();
        let used_core_count: u64 = usage.partition_core_counts(partition.index).iter().sum();
        let cpus_per_core = u64::from(self.cluster.node(node.id).cpus_per_core());
        let free_core_count = usage.free_core_count();
        free_core_count > 0 && (used_core_count + free_core_count) * cpus_per_core > max_cpus.into()
    }
}
