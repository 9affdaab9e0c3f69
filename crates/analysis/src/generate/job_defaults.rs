//! The consumable resources, and the CPUs and memory of a job that does not request them.

use gresmap_hardware::CpuShape;
use gresmap_slurm::config::{MemorySpec, NodeDefinition, SelectType, SlurmConf};
use gresmap_slurm::schema::CONSUMABLE_RESOURCES;
use gresmap_slurm::syntax::KeyValue;
use itertools::Itertools;

use super::node_line::compute_real_memory_mb;
use super::plan::{GenerationPlan, list_other_nodes};
use super::resources_per_gpu::ResourcesPerGpu;
use super::setting::{Setting, SettingList};
use super::skipped_nodes::withhold_defaults;

const MEMORY_DEFAULT_KEYS: [&str; 3] = ["DefMemPerCPU", "DefMemPerGPU", "DefMemPerNode"];
const CPU_EFFECT: &str = "New GPU jobs that request no CPUs get this many for each GPU.";
const MEMORY_EFFECT: &str = "New jobs that request no memory get this amount.";

/// What jobs can be allocated on one kind of node.
struct NodeCapacity<'a> {
    /// It has one thread for each core if `CPUs=` counts cores.
    shape: CpuShape,
    memory_mb: Option<u64>,
    gpu_count: u64,
    definition: Option<&'a NodeDefinition>,
}

impl<'a> NodeCapacity<'a> {
    fn new(
        mut shape: CpuShape,
        memory_mb: Option<u64>,
        gpu_count: u64,
        definition: Option<&'a NodeDefinition>,
    ) -> Self {
        if definition.is_some_and(|definition| definition.cpu_count == shape.core_count()) {
            shape.threads_per_core = 1;
        }
        Self {
            shape,
            memory_mb,
            gpu_count,
            definition,
        }
    }

    /// Returns `None` if the CPU shape is unknown.
    fn from_plan(plan: &GenerationPlan<'a>) -> Option<Self> {
        let gpu_items = plan.gres.iter().filter(|item| item.name == "gpu");
        Some(Self::new(
            plan.shape?,
            compute_real_memory_mb(plan.target),
            gpu_items.map(|item| item.count).sum(),
            plan.target.definition,
        ))
    }

    fn from_definition(definition: &'a NodeDefinition) -> Self {
        let has_memory = definition.entry.get("RealMemory").is_some();
        Self::new(
            definition.shape,
            has_memory.then_some(definition.memory_mb),
            definition.gres_count("gpu"),
            Some(definition),
        )
    }

    fn divide_resources(&self, part_count: u64) -> Option<ResourcesPerGpu> {
        ResourcesPerGpu::compute(self.shape, self.memory_mb, part_count, self.definition)
    }

    fn compute_memory_per_cpu_mb(&self) -> Option<u64> {
        let total = self.divide_resources(1)?;
        let memory_mb = total.memory_mb?.checked_div(total.cpu_count)?;
        (memory_mb > 0).then_some(memory_mb)
    }
}

/// The `SelectTypeParameters` of select/linear in `pair`, with cores as the consumable resource.
pub(crate) fn add_core_parameter(pair: Option<&KeyValue>) -> String {
    let Some(pair) = pair else {
        return "CR_Core".to_owned();
    };
    if pair.contains_any_item(CONSUMABLE_RESOURCES) {
        return pair.value.to_string();
    }
    let resource = if pair.contains_item("CR_Memory") {
        "CR_Core_Memory"
    } else {
        "CR_Core"
    };
    let items = pair.value.split(',');
    let other_items = items.filter(|item| !item.eq_ignore_ascii_case("CR_Memory"));
    std::iter::once(resource).chain(other_items).join(",")
}

/// Adds `DefCpuPerGPU` and `DefMemPerGPU`, each as the minimum over `plans`, in place of any
/// existing value.
pub(super) fn add_gpu_defaults(
    list: &mut SettingList,
    slurm_conf: &SlurmConf,
    plans: &[GenerationPlan],
) {
    let capacities = plans.iter().filter_map(NodeCapacity::from_plan);
    let resources = list_resources_per_gpu(&capacities.collect_vec());
    let Some(cpu_count) = find_min_cpu_count(&resources) else {
        return;
    };
    let existing = slurm_conf.setting("DefCpuPerGPU");
    list.push(
        Setting::new("DefCpuPerGPU", cpu_count, existing)
            .with_comment("The most for each GPU that leaves none stranded on any of these nodes.")
            .with_effect(CPU_EFFECT),
    );
    let amounts = resources.iter().filter_map(|per_gpu| per_gpu.memory_mb);
    if let Some(memory_mb) = amounts.min() {
        let existing = slurm_conf.setting("DefMemPerGPU");
        list.push(
            Setting::new("DefMemPerGPU", memory_mb, existing)
                .with_comment("Remove DefMemPerCPU and DefMemPerNode where this should count.")
                .with_effect(MEMORY_EFFECT),
        );
    }
}

/// Adds `SelectTypeParameters` and, unless `has_gpu_defaults`, the defaults that the admin has not
/// chosen. Returns whether memory is consumable, its amount on every node is known, and its default
/// is not withheld.
pub(super) fn add_resource_settings(
    list: &mut SettingList,
    slurm_conf: &SlurmConf,
    plans: &[GenerationPlan],
    has_gpu_defaults: bool,
) -> bool {
    // The settings apply to the whole cluster, so the lines that stay as they are count too.
    let targets = plans.iter().map(|plan| plan.target);
    let written_targets = targets.filter(|target| !target.is_skipped);
    let other_definitions = list_other_nodes(slurm_conf, written_targets)
        .into_iter()
        .map(|node| slurm_conf.definition_index(node))
        .unique()
        .map(|index| NodeCapacity::from_definition(&slurm_conf.node_definitions[index]));
    let capacities: Option<Vec<NodeCapacity>> = plans
        .iter()
        .map(NodeCapacity::from_plan)
        .chain(other_definitions.map(Some))
        .collect();
    let capacities = capacities.unwrap_or_default();
    let amounts = capacities.iter();
    // `None` is the minimum if any amount is unknown.
    let memory_per_cpu_mb = amounts
        .map(NodeCapacity::compute_memory_per_cpu_mb)
        .min()
        .flatten();

    let parameters = build_select_parameters(slurm_conf, memory_per_cpu_mb.is_some());
    let is_memory_consumable = parameters.value.to_ascii_lowercase().contains("_memory");
    list.push(parameters);
    let memory_per_cpu_mb = memory_per_cpu_mb.filter(|_| is_memory_consumable);
    if !has_gpu_defaults {
        list.settings
            .extend(build_cpu_default(slurm_conf, &capacities));
        if let Some(memory_mb) = memory_per_cpu_mb {
            add_memory_default(list, slurm_conf, memory_mb);
        }
        withhold_defaults(list, plans);
    }
    let has_skipped_nodes = plans.iter().any(|plan| plan.target.is_skipped);
    memory_per_cpu_mb.is_some() && (!has_skipped_nodes || has_memory_default(slurm_conf))
}

fn build_select_parameters(slurm_conf: &SlurmConf, is_memory_known: bool) -> Setting {
    const KEY: &str = "SelectTypeParameters";
    let existing = slurm_conf.setting(KEY);
    if slurm_conf.policy.select_type == SelectType::Linear {
        return Setting::new(KEY, add_core_parameter(existing), existing)
            .with_effect("select/cons_tres allocates cores, and not whole nodes.");
    }
    // A whole file without the key has Slurm's default already.
    let value = if is_memory_known || !slurm_conf.is_excerpt {
        "CR_Core_Memory"
    } else {
        "CR_Core"
    };
    Setting::keep_or_set(KEY, value, existing).mark_implied(true)
}

fn build_cpu_default(slurm_conf: &SlurmConf, capacities: &[NodeCapacity]) -> Option<Setting> {
    let cpu_count = find_min_cpu_count(&list_resources_per_gpu(capacities))?;
    let existing = slurm_conf.setting("DefCpuPerGPU");
    let partitions = &slurm_conf.partitions;
    let is_chosen = partitions
        .iter()
        .any(|partition| partition.defaults.cpus_per_gpu.is_some());
    if existing.is_some() {
        return Some(Setting::keep_or_set("DefCpuPerGPU", cpu_count, existing));
    }
    let setting = Setting::new("DefCpuPerGPU", cpu_count, None)
        .with_comment("The most for each GPU that leaves none stranded on any node.")
        .with_effect(CPU_EFFECT);
    (!is_chosen).then_some(setting)
}

/// An amount for each CPU also covers the jobs without GPUs, which would take all of a node's memory.
fn add_memory_default(list: &mut SettingList, slurm_conf: &SlurmConf, memory_per_cpu_mb: u64) {
    for key in MEMORY_DEFAULT_KEYS {
        if let Some(pair) = slurm_conf.setting(key) {
            list.push(Setting::new(key, &pair.value, Some(pair)));
        }
    }
    if !has_memory_default(slurm_conf) {
        list.push(
            Setting::new("DefMemPerCPU", memory_per_cpu_mb, None)
                .with_comment("Without a default, a job takes all of a node's memory.")
                .with_effect(MEMORY_EFFECT),
        );
    }
}

fn has_memory_default(slurm_conf: &SlurmConf) -> bool {
    let mut keys = MEMORY_DEFAULT_KEYS.into_iter();
    let mut defaults = slurm_conf.partitions.iter().map(|item| item.defaults);
    keys.any(|key| slurm_conf.setting(key).is_some())
        || defaults.any(|defaults| {
            // A maximum is also the default where none is set.
            let memory = defaults.memory.or(defaults.max_memory);
            defaults.memory_per_gpu.is_some()
                || memory.is_some_and(|spec| spec != MemorySpec::WholeNode)
        })
}

fn list_resources_per_gpu(capacities: &[NodeCapacity]) -> Vec<ResourcesPerGpu> {
    capacities
        .iter()
        .filter_map(|capacity| capacity.divide_resources(capacity.gpu_count))
        .collect()
}

fn find_min_cpu_count(resources: &[ResourcesPerGpu]) -> Option<u64> {
    let counts = resources.iter().map(|per_gpu| per_gpu.cpu_count.max(1));
    counts.min()
}
