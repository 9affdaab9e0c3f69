//! The settings that bind tasks to CPUs, and those of specialized cores.

use strum::Display;

use crate::syntax::{Entry, KeyValue};

/// The unit that a task's CPU mask is extended to. It is displayed as in `--cpu-bind`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum BindingUnit {
    Threads,
    Cores,
    Sockets,
    #[strum(serialize = "ldoms")]
    NumaNodes,
}

/// The binding of a step that requests none: a value of `CpuBind=` or of `TaskPluginParam`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DefaultBinding {
    /// slurmd chooses a unit from the step's task count.
    #[default]
    Automatic,
    Unit(BindingUnit),
    Unbound,
}

/// The cluster-wide settings of binding and of specialized cores.
#[derive(Clone, Copy, Debug, Default)]
pub struct BindingPolicy {
    pub default_binding: DefaultBinding,
    /// `TaskPluginParam=autobind=`: the unit where slurmd would otherwise choose none.
    pub fallback_unit: Option<BindingUnit>,
    /// `AllowSpecResourcesUsage`.
    pub allows_job_specialization: bool,
    /// `SchedulerParameters=spec_cores_first`.
    pub specializes_first_cores: bool,
}

impl BindingUnit {
    /// Parses a singular or plural name in any letter case.
    pub(crate) fn parse(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "thread" | "threads" => Some(Self::Threads),
            "core" | "cores" => Some(Self::Cores),
            "socket" | "sockets" => Some(Self::Sockets),
            "ldom" | "ldoms" => Some(Self::NumaNodes),
            _ => None,
        }
    }
}

impl DefaultBinding {
    /// Reads `CpuBind=` of a node or partition. Slurm ignores an invalid value.
    pub(super) fn from_entry(entry: &Entry) -> Option<Self> {
        let value = entry.get("CpuBind")?.value.to_ascii_lowercase();
        let mut binding = None;
        let mut is_verbose = false;
        for item in value.split([',', ';']).filter(|item| !item.is_empty()) {
            if matches!(item, "v" | "verbose") {
                is_verbose = true;
            } else if binding.replace(Self::parse(item)?).is_some() {
                return None;
            }
        }
        binding.or(is_verbose.then_some(Self::Automatic))
    }

    /// Parses one lower-case item.
    fn parse(item: &str) -> Option<Self> {
        match item {
            "no" | "none" => Some(Self::Unbound),
            "off" => Some(Self::Automatic),
            _ => BindingUnit::parse(item).map(Self::Unit),
        }
    }
}

impl BindingPolicy {
    /// `pairs` are the global settings of slurm.conf, in file order.
    pub(super) fn from_settings(pairs: &[KeyValue]) -> Self {
        let find_setting = |key| pairs.iter().rfind(|pair| pair.has_key(key));
        let mut policy = Self {
            allows_job_specialization: find_setting("AllowSpecResourcesUsage")
                .is_some_and(KeyValue::is_true),
            specializes_first_cores: find_setting("SchedulerParameters")
                .is_some_and(|pair| pair.contains_item("spec_cores_first")),
            ..Self::default()
        };
        let parameters =
            find_setting("TaskPluginParam").map_or_default(|pair| pair.value.to_ascii_lowercase());
        for item in parameters.split(',') {
            if let Some(name) = item.strip_prefix("autobind=") {
                policy.fallback_unit = BindingUnit::parse(name);
            } else if let Some(binding) = DefaultBinding::parse(item) {
                policy.default_binding = binding;
            }
        }
        policy
    }
}
