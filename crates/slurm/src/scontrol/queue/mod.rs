//! The jobs that `scontrol show job` and squeue list, with their reasons and their requests.

mod job;
mod limit_code;
mod options;
mod reason;
pub(super) mod squeue;
mod timestamp;

pub(super) use job::PARSED_KEYS;
pub use job::{JobState, QueuedJob, is_job_id, sanitize_dependency};
pub use limit_code::{LimitAccrual, LimitCode, LimitQuantity, LimitScope};
pub use options::ShownOptions;
pub(super) use options::list_tres_items;
pub use reason::{JobReason, ReasonCode};
pub use timestamp::Timestamp;
