//! Splits pastes and files into typed sections, parses each, and selects those of one cluster.

pub mod defined_nodes;
pub mod directory;
pub mod file_faults;
pub mod files;
mod included_files;
pub mod logs;
mod masking;
pub mod mig_plan;
mod origin;
pub mod parsed;
pub mod paste;
pub mod paste_errors;
pub mod pasted_script;
pub mod paths;
pub mod planned_source;
pub mod probe;
pub mod role;
pub mod secrets;
pub mod selection;
pub mod set_aside;
pub mod sources;
mod submit_command;
pub mod summary;
pub mod suppression;
pub mod versions;

pub use parsed::{ParsedSection, SectionContent};
pub use paste::Source;
pub use sources::Input;
