//! A `PartitionName=` line of slurm.conf.

use super::access::PartitionAccess;
use super::binding::DefaultBinding;
use super::policy::JobDefaults;
use super::sharing::{Oversubscription, PartitionSharing};
use super::time_limit::parse_time_limit_minutes;
use crate::syntax::{Entry, KeyValue};
use crate::{NodeId, ReleaseFeatures};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PartitionState {
    #[default]
    Up,
    /// Jobs are queued but do not start.
    Down,
    /// Jobs are rejected.
    DrainOrInactive,
}

#[derive(Clone, Debug, Default)]
pub struct Partition {
    pub name: String,
    /// Its index in [`SlurmConf::partitions`](super::SlurmConf::partitions).
    pub index: usize,
    /// Ascending.
    pub node_indexes: Vec<NodeId>,
    /// Its topology in [`SlurmConf::topologies`](super::SlurmConf::topologies).
    pub topology_index: usize,
    /// The total of all its nodes.
    pub cpu_count: u64,
    /// The memory that jobs can be allocated on its first node.
    pub first_node_memory_mb: u64,
    pub is_default: bool,
    /// It stands in for the partitions that an excerpt leaves out.
    pub is_assumed: bool,
    /// sinfo omits it by default. Jobs may still name it.
    pub is_hidden: bool,
    pub state: PartitionState,
    pub defaults: JobDefaults,
    /// A job that names several partitions tries those of the highest tier first.
    pub priority_tier: u32,
    pub max_time_minutes: Option<u64>,
    pub min_nodes: u32,
    pub max_nodes: Option<u32>,
    /// A limit on all of the partition's jobs together, as is `max_cpus_per_socket`.
    pub max_cpus_per_node: Option<u32>,
    pub max_cpus_per_socket: Option<u32>,
    /// Every job is allocated whole nodes.
    pub is_exclusive: bool,
    pub sharing: PartitionSharing,
    pub access: PartitionAccess,
    pub prefers_least_loaded_nodes: bool,
    /// `CpuBind`.
    pub default_binding: Option<DefaultBinding>,
    /// The pairs that can change a placement and are not modelled.
    pub unmodelled_settings: Vec<String>,
}

impl Partition {
    /// The name of the assumed partition, and of the one in a generated slurm.conf.
    pub const ASSUMED_NAME: &str = "main";
    /// Stored requests also use this name for the assumed partition.
    const ASSUMED_ALIAS: &str = "all";

    /// Whether `name`, as a job gives it, selects this partition.
    pub fn has_name(&self, name: &str) -> bool {
        self.name == name || (self.is_assumed && name == Self::ASSUMED_ALIAS)
    }

    /// Whether a job with a time limit of `minutes` exceeds `MaxTime`.
    pub(crate) fn exceeds_max_time(&self, minutes: Option<u64>) -> bool {
        let max_minutes = self.max_time_minutes.unwrap_or(u64::MAX);
        !self.access.exempts_from_max_time && minutes.is_some_and(|minutes| minutes > max_minutes)
    }

    /// Leaves `index`, `cpu_count` and `first_node_memory_mb` at zero.
    pub(super) fn from_entry(
        entry: &Entry,
        node_indexes: Vec<NodeId>,
        cluster_defaults: JobDefaults,
        features: &ReleaseFeatures,
    ) -> Self {
        let sharing = PartitionSharing::from_entry(entry, features);
        let priority_tier = entry.get("PriorityTier").or(entry.get("Priority"));
        Self {
            name: entry.first_pair().value.to_string(),
            node_indexes,
            is_default: entry.get("Default").is_some_and(KeyValue::is_true),
            is_hidden: entry.get("Hidden").is_some_and(KeyValue::is_true),
            state: entry.get("State").map(parse_state).unwrap_or_default(),
            defaults: JobDefaults::from_entry(entry).with_fallback(cluster_defaults),
            priority_tier: priority_tier
                .and_then(|pair| pair.value.parse().ok())
                .unwrap_or(1),
            max_time_minutes: entry
                .get("MaxTime")
                .and_then(|pair| parse_time_limit_minutes(&pair.value)),
            min_nodes: entry.parse_u32("MinNodes").unwrap_or(0),
            max_nodes: entry.parse_u32("MaxNodes"),
            max_cpus_per_node: entry.parse_u32("MaxCPUsPerNode"),
            max_cpus_per_socket: entry.parse_u32("MaxCPUsPerSocket"),
            is_exclusive: sharing.oversubscription == Oversubscription::Exclusive,
            sharing,
            default_binding: DefaultBinding::from_entry(entry),
            prefers_least_loaded_nodes: entry.get("LLN").is_some_and(KeyValue::is_true),
            access: PartitionAccess::from_entry(entry),
            ..Self::default()
        }
    }
}

fn parse_state(pair: &KeyValue) -> PartitionState {
    if pair.contains_item("down") {
        PartitionState::Down
    } else if pair.contains_any_item(&["drain", "inactive"]) {
        PartitionState::DrainOrInactive
    } else {
        PartitionState::Up
    }
}
