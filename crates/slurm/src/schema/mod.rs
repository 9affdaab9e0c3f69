//! The keys of Slurm's configuration files: their aliases, value types, releases and documentation.

mod auxiliary_keys;
mod class;
mod completion;
mod condition;
mod conflicts;
mod identifying_keys;
mod keywords;
mod kind;
pub(crate) mod lookup;
mod nearest;
mod plugin_set;
mod plugins;
mod record_keys;
mod setting_keys;
mod spec;
pub(crate) mod spelling;
mod table;
mod topology_yaml_keys;
mod value_type;
mod word;

pub use class::{KeyClass, UnmodelledFeature};
pub use completion::{Completion, list_completions};
pub use condition::{Condition, Conflict};
pub use conflicts::{CONFLICTS, CONSUMABLE_RESOURCES};
pub use identifying_keys::{CLUSTER_IDENTITY_KEYS, SLURMDBD_KEY_PREFIXES, SLURMDBD_SHARED_KEYS};
pub use keywords::KeywordSet;
pub use kind::ConfigKind;
pub use lookup::{
    contains_key, get_key_documentation, is_keyword_value, is_modelled_key, is_partition_key,
    is_record_continuation, is_record_start, is_valid_value,
};
pub use nearest::find_nearest_key;
pub use plugin_set::PluginSet;
pub use spec::KeySpec;
pub use table::KeyTable;
pub use topology_yaml_keys::{TOPOLOGY_YAML, YamlKeySpec, YamlType};
pub use value_type::ValueType;
pub(crate) use value_type::{expand_ports, parse_integer};
pub use word::Word;
