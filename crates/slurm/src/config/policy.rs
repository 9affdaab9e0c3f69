//! The cluster-wide settings that control allocation.

use std::borrow::Cow;

use super::access::AccessPolicy;
use super::array_limits::ArrayLimits;
use super::binding::BindingPolicy;
use super::node_choice::NodeChoicePolicy;
use super::sharing::{LabelPolicy, PartitionSharing};
use crate::schema::parse_integer;
use crate::syntax::{Entry, KeyValue};

const DEFAULT_MAX_TASKS_PER_NODE: u64 = 512;

/// The unit that a job's CPUs are rounded up to: `CR_CPU`, `CR_Core` or `CR_Socket`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ConsumableResource {
    Cpu,
    #[default]
    Core,
    Socket,
}

/// The `SelectType` plugin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SelectType {
    #[default]
    ConsTres,
    ConsRes,
    Linear,
}

/// A job's memory, in megabytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemorySpec {
    PerCpu(u64),
    PerNode(u64),
    WholeNode,
}

/// The `Def*` and `MaxMem*` settings of the cluster or of a partition.
#[derive(Clone, Copy, Debug, Default)]
pub struct JobDefaults {
    pub memory: Option<MemorySpec>,
    pub max_memory: Option<MemorySpec>,
    pub memory_per_gpu: Option<u64>,
    pub cpus_per_gpu: Option<u32>,
    /// A partition's 0 overrides the cluster's value.
    pub segment_size: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct SchedulingPolicy {
    pub select_type: SelectType,
    /// `TopoOptional`: a tree selects the nodes only of a job that asks for switches.
    pub is_topology_optional: bool,
    pub node_choice: NodeChoicePolicy,
    pub consumable_resource: ConsumableResource,
    pub tracks_memory: bool,
    pub is_one_task_per_core: bool,
    pub defaults_to_block_distribution: bool,
    pub prefers_least_loaded_nodes: bool,
    pub enforces_gres_binding: bool,
    pub prefers_least_loaded_shared_gres: bool,
    /// `MULTIPLE_SHARING_GRES_PJ`: a job's shards on a node may be on several GPUs.
    pub spreads_shared_gres: bool,
    /// `ONE_TASK_PER_SHARING_GRES`.
    pub defaults_to_one_task_per_gpu: bool,
    pub packs_serial_jobs_at_end: bool,
    /// `LaunchParameters=srun_exclusive_allocation`: `--exclusive` does not imply `--exact`.
    pub is_exclusive_allocation_only: bool,
    pub labels: LabelPolicy,
    pub enforces_partition_limits: bool,
    pub access: AccessPolicy,
    pub packs_nodes: bool,
    /// `CR_NO_DIST_TOPO`: blocks and leaf switches do not order the nodes of a step.
    pub ignores_topology_in_steps: bool,
    pub array_limits: ArrayLimits,
    /// `SchedulerType` is not sched/backfill.
    pub lacks_backfill: bool,
    /// task/affinity gives each task a CPU mask.
    pub binds_cpus: bool,
    pub binding: BindingPolicy,
    /// Whether task/cgroup enforces `ConstrainDevices=yes`. `None` if that depends on a cgroup.conf
    /// that was not given.
    pub constrains_devices: Option<bool>,
    /// The settings that can change a placement and are not modelled.
    pub unmodelled_settings: Vec<String>,
    /// `MaxTasksPerNode`, which limits the average of a step.
    pub max_tasks_per_node: u64,
    /// `PreemptType`, if a pending job can end others.
    pub preemption_setting: Option<String>,
}

/// The global settings of slurm.conf, in file order.
#[derive(Clone, Copy)]
struct Settings<'a>(&'a [KeyValue]);

impl JobDefaults {
    pub(super) fn from_entry(entry: &Entry) -> Self {
        let parse_amount = |key| entry.parse_u32(key).filter(|&amount| amount > 0);
        let max_per_cpu = parse_amount("MaxMemPerCPU");
        let default_per_cpu = parse_amount("DefMemPerCPU");
        Self {
            memory: select_memory_spec(parse_amount("DefMemPerNode"), default_per_cpu),
            max_memory: select_memory_spec(parse_amount("MaxMemPerNode"), max_per_cpu),
            memory_per_gpu: parse_amount("DefMemPerGPU").map(u64::from),
            cpus_per_gpu: parse_amount("DefCpuPerGPU").map(|count| count.min(u16::MAX.into())),
            segment_size: entry.parse_u32("DefSegmentSize"),
        }
    }

    /// Takes each missing value from `fallback`.
    pub(super) fn with_fallback(self, fallback: Self) -> Self {
        Self {
            memory: self.memory.or(fallback.memory),
            max_memory: self.max_memory.or(fallback.max_memory),
            memory_per_gpu: self.memory_per_gpu.or(fallback.memory_per_gpu),
            cpus_per_gpu: self.cpus_per_gpu.or(fallback.cpus_per_gpu),
            segment_size: self.segment_size.or(fallback.segment_size),
        }
    }
}

/// An amount per node takes precedence over one per CPU.
fn select_memory_spec(per_node_mb: Option<u32>, per_cpu_mb: Option<u32>) -> Option<MemorySpec> {
    match per_node_mb {
        Some(megabytes) => Some(MemorySpec::PerNode(megabytes.into())),
        None => Some(MemorySpec::PerCpu(per_cpu_mb?.into())),
    }
}

impl SchedulingPolicy {
    /// `defaults_to_linear` selects select/linear if `SelectType` is not set.
    pub(super) fn from_settings(pairs: &[KeyValue], defaults_to_linear: bool) -> Self {
        let settings = Settings(pairs);
        let select_type = settings.parse_select_type(defaults_to_linear);
        let (consumable_resource, is_memory_consumable) = settings.parse_consumable_resource();
        let tracks_memory = match select_type {
            SelectType::Linear => settings.has_select_parameter("CR_Memory"),
            SelectType::ConsTres | SelectType::ConsRes => is_memory_consumable,
        };
        let has_cgroup_plugin = settings
            .find_containing("TaskPlugin", &["cgroup"])
            .is_some();
        Self {
            select_type,
            is_topology_optional: settings
                .find_containing("TopologyParam", &["topooptional"])
                .is_some(),
            node_choice: NodeChoicePolicy::from_parameters(settings.get("SchedulerParameters")),
            consumable_resource,
            tracks_memory,
            is_one_task_per_core: settings.has_select_parameter("CR_ONE_TASK_PER_CORE"),
            defaults_to_block_distribution: settings
                .has_select_parameter("CR_CORE_DEFAULT_DIST_BLOCK"),
            prefers_least_loaded_nodes: settings.has_select_parameter("CR_LLN"),
            enforces_gres_binding: settings.has_select_parameter("ENFORCE_BINDING_GRES"),
            prefers_least_loaded_shared_gres: settings.has_select_parameter("LL_SHARED_GRES"),
            spreads_shared_gres: settings.has_select_parameter("MULTIPLE_SHARING_GRES_PJ"),
            defaults_to_one_task_per_gpu: settings
                .has_select_parameter("ONE_TASK_PER_SHARING_GRES"),
            packs_serial_jobs_at_end: settings
                .find_containing("SchedulerParameters", &["pack_serial_at_end"])
                .is_some(),
            is_exclusive_allocation_only: settings
                .find_containing("LaunchParameters", &["srun_exclusive_allocation"])
                .is_some(),
            labels: LabelPolicy::from_settings(
                settings.get("MCSPlugin"),
                settings.get("MCSParameters"),
            ),
            enforces_partition_limits: settings
                .get("EnforcePartLimits")
                .is_some_and(|pair| pair.is_true() || pair.contains_any_item(&["any", "all"])),
            access: AccessPolicy::from_settings(pairs),
            packs_nodes: settings.has_select_parameter("CR_Pack_Nodes"),
            ignores_topology_in_steps: settings.has_select_parameter("CR_NO_DIST_TOPO")
                || settings.has_select_parameter("CR_NO_DIST_TOPO_BLOCK"),
            binding: BindingPolicy::from_settings(pairs),
            array_limits: ArrayLimits::from_settings(
                settings.get("MaxArraySize"),
                settings.get("SchedulerParameters"),
            ),
            lacks_backfill: settings
                .find_lacking("SchedulerType", &["backfill"])
                .is_some(),
            binds_cpus: settings
                .find_containing("TaskPlugin", &["affinity"])
                .is_some(),
            constrains_devices: if has_cgroup_plugin { None } else { Some(false) },
            unmodelled_settings: settings.list_unmodelled(),
            max_tasks_per_node: settings
                .get("MaxTasksPerNode")
                .and_then(|pair| parse_integer(&pair.value))
                .map_or(DEFAULT_MAX_TASKS_PER_NODE, |count| {
                    count.min(u16::MAX.into())
                }),
            preemption_setting: settings
                .find_lacking("PreemptType", &["none"])
                .map(KeyValue::to_string),
        }
    }

    /// This policy, with a partition's own `SelectTypeParameters`. Slurm ignores those under
    /// `CR_CPU` and select/linear.
    pub fn with_partition(&self, partition: PartitionSharing) -> Cow<'_, Self> {
        let is_overridable = self.select_type != SelectType::Linear
            && self.consumable_resource != ConsumableResource::Cpu;
        match partition.consumables {
            Some(consumables) if is_overridable => Cow::Owned(Self {
                consumable_resource: consumables.resource,
                tracks_memory: consumables.tracks_memory,
                ..self.clone()
            }),
            _ => Cow::Borrowed(self),
        }
    }
}

impl<'a> Settings<'a> {
    fn get(self, key: &str) -> Option<&'a KeyValue> {
        self.0.iter().rfind(|pair| pair.has_key(key))
    }

    /// The setting `key`, if its value contains one of the lower-case `words`.
    fn find_containing(self, key: &str, words: &[&str]) -> Option<&'a KeyValue> {
        self.get(key).filter(|pair| contains_any_word(pair, words))
    }

    /// The setting `key`, if its value contains none of the lower-case `words`.
    fn find_lacking(self, key: &str, words: &[&str]) -> Option<&'a KeyValue> {
        self.get(key).filter(|pair| !contains_any_word(pair, words))
    }

    fn has_select_parameter(self, parameter: &str) -> bool {
        self.get("SelectTypeParameters")
            .is_some_and(|pair| pair.contains_item(parameter))
    }

    fn parse_select_type(self, defaults_to_linear: bool) -> SelectType {
        match self.get("SelectType") {
            Some(pair) if contains_any_word(pair, &["cons_res"]) => SelectType::ConsRes,
            Some(pair) if contains_any_word(pair, &["linear"]) => SelectType::Linear,
            None if defaults_to_linear => SelectType::Linear,
            _ => SelectType::ConsTres,
        }
    }

    /// Returns the consumable resource, and whether memory is consumable too. The default is
    /// `CR_Core_Memory`.
    fn parse_consumable_resource(self) -> (ConsumableResource, bool) {
        for (name, resource) in [
            ("CR_CPU", ConsumableResource::Cpu),
            ("CR_Core", ConsumableResource::Core),
            ("CR_Socket", ConsumableResource::Socket),
        ] {
            if self.has_select_parameter(name) {
                return (resource, false);
            }
            if self.has_select_parameter(&format!("{name}_Memory")) {
                return (resource, true);
            }
        }
        (ConsumableResource::Core, true)
    }

    fn list_unmodelled(self) -> Vec<String> {
        let pairs = [
            self.find_lacking("SelectType", &["cons_tres", "cons_res", "linear"]),
            self.find_containing(
                "TopologyParam",
                &["dragonfly", "switchasnoderank", "blockasnoderank"],
            ),
            self.find_containing("PreemptMode", &["gang"]),
        ];
        pairs
            .into_iter()
            .flatten()
            .map(KeyValue::to_string)
            .collect()
    }
}

fn contains_any_word(pair: &KeyValue, words: &[&str]) -> bool {
    let value = pair.value.to_ascii_lowercase();
    words.iter().any(|word| value.contains(word))
}
