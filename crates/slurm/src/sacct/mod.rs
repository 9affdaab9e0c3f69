//! The output of `sacct`: the jobs that a cluster has run.
//!
//! A paste is only split from its header ([`JobHistory`]). Its rows can be many, so they are parsed
//! on demand and in steps ([`HistoryReader`]).

mod header;
mod history;
mod record;
mod rewriting;
mod shape;

pub use header::{Column, is_header, is_row};
pub use history::{HistoryError, HistoryReader, JobHistory, JobRecords};
pub use record::{JobRecord, format_time};
pub(crate) use rewriting::rewrite_table;
pub use shape::JobShape;

/// Prints the jobs of all users in the last 30 days, without their steps and cut to that period.
pub const COLLECT_SACCT_COMMAND: &str = "TZ=UTC sacct -a -X -D -T -P -S now-30days -E now \
     -o JobID,Partition,Start,End,NodeList,ReqTRES,AllocTRES";
