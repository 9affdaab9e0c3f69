//! The output of a running Slurm: `scontrol show`, sinfo, slurmd's hardware line and its GRES table.

mod drained_tres;
mod dynamic_node;
mod entity;
mod gres_usage;
mod job;
mod json;
mod listing;
mod node;
mod policy;
mod queue;
mod record;
mod settings;
mod sharing;
mod sinfo;
mod sinfo_table;
pub mod slurmd_line;
mod snapshot;
pub mod table;

pub use drained_tres::{DRAINED_TRES_KEY, DrainedTres, Tres, TresSelection, TresUnits};
pub use dynamic_node::{DynamicNodeCommand, DynamicNodeProgram, count_command_lines};
pub use entity::Entity;
pub use gres_usage::{DeviceCount, GresUsage, split_gres_items};
pub use job::{JobNode, JobSnapshot};
pub use json::rewrite_without_jobs;
pub use listing::Listing;
pub use node::NodeSnapshot;
pub use policy::{NameKind, PolicyFormat, format_database_summary};
pub use queue::{
    JobReason, JobState, LimitAccrual, LimitCode, LimitQuantity, LimitScope, QueuedJob, ReasonCode,
    ShownOptions, Timestamp, is_job_id, sanitize_dependency,
};
pub use sharing::SharingSnapshot;
pub use snapshot::{ClusterSnapshot, SnapshotGap};
