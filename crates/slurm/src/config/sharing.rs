//! The settings that decide which jobs may share a node or a core.

use super::policy::ConsumableResource;
use crate::ReleaseFeatures;
use crate::syntax::{Entry, KeyValue};

/// The jobs per core of `OverSubscribe=YES` and `FORCE` without a count.
const DEFAULT_JOBS_PER_CORE: u32 = 4;

/// A partition's `OverSubscribe`. A count is the number of its jobs that may hold one core.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Oversubscription {
    #[default]
    No,
    /// Every job is allocated whole nodes.
    Exclusive,
    /// `YES`: jobs with `--oversubscribe` share cores.
    OnRequest(u32),
    /// `FORCE`: all jobs share cores.
    Forced(u32),
}

/// How the jobs of a partition share nodes and cores.
#[derive(Clone, Copy, Debug, Default)]
pub struct PartitionSharing {
    pub oversubscription: Oversubscription,
    pub is_user_exclusive: bool,
    pub is_topology_exclusive: bool,
    /// The partition's own `SelectTypeParameters`.
    pub consumables: Option<Consumables>,
}

/// A `CR_Core` or `CR_Socket` value, with or without `_Memory`.
#[derive(Clone, Copy, Debug)]
pub struct Consumables {
    pub resource: ConsumableResource,
    pub tracks_memory: bool,
}

/// `MCSPlugin`: where a job's security label comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LabelSource {
    #[default]
    None,
    User,
    Account,
    Group,
    /// Only `--mcs-label`.
    Request,
}

/// The jobs that may share a node only with jobs of the same security label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LabelSelection {
    NoJobs,
    /// Those with `--exclusive=mcs`.
    #[default]
    OnRequest,
    AllJobs,
}

/// `MCSPlugin` and `MCSParameters`.
#[derive(Clone, Copy, Debug, Default)]
pub struct LabelPolicy {
    pub source: LabelSource,
    /// A job gets a label even without `--exclusive=mcs`.
    pub is_enforced: bool,
    pub selection: LabelSelection,
}

impl Oversubscription {
    /// The number of the partition's jobs that may hold one core.
    pub fn jobs_per_core(self) -> u32 {
        match self {
            Self::No | Self::Exclusive => 1,
            Self::OnRequest(count) | Self::Forced(count) => count,
        }
    }

    /// A count that is too low means `NO`.
    fn parse(pair: &KeyValue) -> Self {
        let value = pair.value.to_ascii_lowercase();
        let (mode, count) = match value.split_once(':') {
            Some((mode, count)) => (mode, count.parse().unwrap_or(0)),
            None => (value.as_str(), DEFAULT_JOBS_PER_CORE),
        };
        match (mode, count) {
            ("exclusive", _) => Self::Exclusive,
            ("yes", 2..) => Self::OnRequest(count),
            ("force", 1..) => Self::Forced(count),
            _ => Self::No,
        }
    }
}

impl PartitionSharing {
    /// `ExclusiveUser`, `ExclusiveTopo` and `SelectTypeParameters` are not inherited from
    /// `PartitionName=DEFAULT`.
    pub(super) fn from_entry(entry: &Entry, features: &ReleaseFeatures) -> Self {
        let get_explicit = |key| entry.get(key).filter(|_| entry.has_explicit_key(key));
        let mut sharing = Self {
            oversubscription: Oversubscription::No,
            is_user_exclusive: get_explicit("ExclusiveUser").is_some_and(KeyValue::is_true),
            is_topology_exclusive: get_explicit("ExclusiveTopo").is_some_and(KeyValue::is_true),
            consumables: get_explicit("SelectTypeParameters").and_then(Consumables::parse),
        };
        if sharing.is_topology_exclusive && features.exclusive_topology_takes_whole_nodes {
            sharing.is_user_exclusive = false;
            sharing.oversubscription = Oversubscription::Exclusive;
        }
        if let Some(pair) = entry.get("OverSubscribe").or(entry.get("Shared")) {
            sharing.oversubscription = Oversubscription::parse(pair);
        }
        if let Some(pair) = entry.get("Exclusive") {
            sharing.apply_exclusive(pair);
        }
        sharing
    }

    /// `Exclusive=` takes precedence over the older keys.
    fn apply_exclusive(&mut self, pair: &KeyValue) {
        self.is_user_exclusive = pair.contains_item("user");
        self.is_topology_exclusive = pair.contains_item("topo");
        if pair.contains_any_item(&["node", "topo"]) {
            self.oversubscription = Oversubscription::Exclusive;
        } else if self.oversubscription == Oversubscription::Exclusive && !self.is_user_exclusive {
            self.oversubscription = Oversubscription::No;
        }
    }
}

impl Consumables {
    /// Slurm reads only the start of the value.
    fn parse(pair: &KeyValue) -> Option<Self> {
        let value = pair.value.to_ascii_lowercase();
        let (resource, suffix) = match value.strip_prefix("cr_core") {
            Some(suffix) => (ConsumableResource::Core, suffix),
            None => (ConsumableResource::Socket, value.strip_prefix("cr_socket")?),
        };
        Some(Self {
            resource,
            tracks_memory: suffix.starts_with("_memory"),
        })
    }
}

impl LabelPolicy {
    pub(super) fn from_settings(plugin: Option<&KeyValue>, parameters: Option<&KeyValue>) -> Self {
        let get_lowercase = |pair: &KeyValue| pair.value.to_ascii_lowercase();
        let source = match plugin.map_or_default(get_lowercase).rsplit('/').next() {
            Some("user") => LabelSource::User,
            Some("account") => LabelSource::Account,
            Some("group") => LabelSource::Group,
            Some("label") => LabelSource::Request,
            _ => LabelSource::None,
        };
        // The groups of mcs/group follow a colon.
        let parameters = parameters.map_or_default(get_lowercase);
        let options = parameters.split(':').next().unwrap_or_default();
        let selection = if options.contains("noselect") {
            LabelSelection::NoJobs
        } else if options.contains("select") && !options.contains("ondemandselect") {
            LabelSelection::AllJobs
        } else {
            LabelSelection::OnRequest
        };
        Self {
            source,
            is_enforced: options.contains("enforced"),
            selection,
        }
    }
}
