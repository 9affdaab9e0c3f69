//! Recognises Slurm's messages, and counts them by pattern and node.

mod entry;
pub mod job_errors;
mod matcher;
pub mod patterns;
pub mod redaction;
mod refusal;
pub mod rules;
pub mod summary;
pub mod values;

pub(crate) use entry::{is_entry_start, is_unprefixed_message};
pub use matcher::find_pattern;
pub(crate) use matcher::is_job_error;
pub use refusal::{MAX_REFUSALS, Refusal, RefusalDetail, parse_refusals};
pub(crate) use summary::parse_log;
pub use summary::{LogSummary, LoggedGresTable, PatternMatches};
