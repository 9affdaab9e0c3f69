//! The tables of keys: one for each position in which a key can stand.

use strum::{IntoStaticStr, VariantArray};

use super::spec::KeySpec;
use super::{auxiliary_keys, record_keys, setting_keys};

/// The tables with the most frequent keys come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum KeyTable {
    /// The keys that start a line of slurm.conf with several pairs.
    Record,
    Node,
    Gres,
    Partition,
    /// The global settings of slurm.conf.
    Setting,
    Cgroup,
    /// The keys that start a line of topology.conf.
    Topology,
    Switch,
    /// The keys after `BlockName=` or `RingName=`.
    NodeGroup,
    NodeSet,
    DownNodes,
}

impl KeyTable {
    pub const ALL: &[Self] = Self::VARIANTS;

    /// The keys of every release.
    pub fn list_specs(self) -> &'static [KeySpec] {
        match self {
            Self::Record => record_keys::RECORDS,
            Self::Node => record_keys::NODE,
            Self::Gres => auxiliary_keys::GRES,
            Self::Partition => record_keys::PARTITION,
            Self::Setting => setting_keys::SETTINGS,
            Self::Cgroup => auxiliary_keys::CGROUP,
            Self::Topology => auxiliary_keys::TOPOLOGY,
            Self::Switch => auxiliary_keys::SWITCH,
            Self::NodeGroup => auxiliary_keys::NODE_GROUP,
            Self::NodeSet => record_keys::NODE_SET,
            Self::DownNodes => record_keys::DOWN_NODES,
        }
    }

    pub fn find_spec(self, key: &str) -> Option<&'static KeySpec> {
        self.list_specs().iter().find(|spec| spec.has_name(key))
    }

    /// Whether some release has `key`.
    pub fn contains(self, key: &str) -> bool {
        self.find_spec(key).is_some()
    }

    /// The names and aliases of every release.
    pub fn list_names(self) -> Vec<&'static str> {
        self.list_specs()
            .iter()
            .flat_map(KeySpec::list_names)
            .collect()
    }
}

/// The keys of all tables.
pub(super) fn list_all_specs() -> impl Iterator<Item = &'static KeySpec> + Clone {
    KeyTable::VARIANTS
        .iter()
        .flat_map(|table| table.list_specs())
}
