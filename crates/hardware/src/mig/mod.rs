//! MIG profiles, their placement on a GPU, and the planned mode of a GPU.

mod existence;
mod layout;
mod mode;
mod name;
mod tables;

pub use existence::{ModelHint, ProfileError, check_one_gpu, check_profile, count_required_gpus};
pub use layout::{GpuInstance, LayoutError, MigLayout, ProfileRequest};
pub use mode::{GpuMode, PlannedMode};
pub use name::ProfileName;
pub use tables::{MIG_TABLES, MigProfile, MigSupport, MigTable};
