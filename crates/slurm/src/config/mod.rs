//! Slurm's configuration files, interpreted as its daemons interpret them.

mod configuration;
mod entries_by_type;
mod excerpt;
mod gres_conf;
mod gres_item;
mod gres_line;
mod gres_line_index;
mod gres_types;
mod gres_values;
pub mod include;
mod node;
mod node_shape;
mod node_state;
mod node_table;
mod number;
mod partition;
mod partition_nodes;
mod policy;
pub mod rules;
mod slurm_conf;
mod slurm_conf_parser;
mod syntax_errors;
mod time_limit;
pub mod topology;

pub use configuration::Configuration;
pub use gres_conf::{GresConf, GresConfFile};
pub(crate) use gres_item::MAX_GPUS;
pub use gres_item::{GresItem, is_shared_gres};
pub use gres_line::{GresLine, GresLineDevices, GresLineError};
pub(crate) use gres_line::{MAX_FILES, hash_line_attributes};
pub(crate) use gres_line_index::GresLineIndex;
pub use gres_values::{CoreList, LinkColumn, LinkList};
pub use include::ConfigSource;
pub use node::NodeDefinition;
pub use node_state::NodeState;
pub use number::parse_gres_count;
pub use partition::{Partition, PartitionState};
pub use policy::{ConsumableResource, JobDefaults, MemorySpec, SchedulingPolicy, SelectType};
pub use slurm_conf::SlurmConf;
pub(crate) use time_limit::parse_time_limit_minutes;

pub use crate::schema::{
    CLUSTER_IDENTITY_KEYS, ConfigKind, get_key_documentation, is_partition_key,
    is_record_continuation, is_record_start,
};
pub use crate::syntax::{
    ConfigFile, Entry, KeyValue, Statement, has_line_continuation, is_statement,
    parse_include_path, quote_value, strip_comment_and_continuation,
};
