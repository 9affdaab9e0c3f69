//! Generates gres.conf, cgroup.conf, the topology file and the lines of slurm.conf from the hardware.

mod accounting;
mod additions;
mod assumed_blocks;
mod autodetect;
pub(crate) mod blocks;
mod confinement;
mod cores;
mod device_lines;
pub mod devices;
mod existing;
mod files;
mod flags;
mod gpu_types;
mod gres_lines;
mod job_defaults;
mod line;
mod nics;
mod node_line;
pub(crate) mod node_values;
mod notes;
mod options;
mod plan;
mod planned;
mod planned_definition;
mod planned_modes;
mod preserved_lines;
pub mod resources_per_gpu;
mod setting;
mod settings;
mod skipped_nodes;
mod target;
pub(crate) mod topology;
pub(crate) mod type_names;
mod uuid_warning;

pub(crate) use assumed_blocks::assume_generated_blocks;
pub(crate) use confinement::format_cgroup_conf;
pub(crate) use existing::{count_listed_gres, get_effective_autodetect};
pub use files::{GeneratedConfig, GeneratedFile, SLURM_CONF_HEADER};
pub(crate) use files::{Generation, generate_default_definitions, generate_for_targets};
pub use flags::format_gpu_flags;
pub use gresmap_slurm::registration::SocketUnit;
pub(crate) use job_defaults::add_core_parameter;
pub(crate) use node_line::subtract_memory_margin;
pub use options::{GeneratorOptions, GresConfStyle, NamedOption, SharedGres, TypeNaming};
pub(crate) use planned_definition::{PlannedDefinition, define_planned_nodes};
pub(crate) use setting::{Setting, SettingList};
pub(crate) use target::{
    ExistingFiles, GenerationTarget, GroupDefinition, format_placeholder_name,
};
