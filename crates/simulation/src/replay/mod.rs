//! Replays the jobs that sacct recorded, each at its recorded start, and measures the GPUs that
//! were used, idle and stranded. There is no queue. See `docs/replay.md`.
//!
//! [`Replay`] reads the records, and runs a [`driver::Driver`] over their starts and ends. That
//! keeps one [`track::Track`] for the recorded configuration, and one for another.

mod change;
mod defaults;
mod driver;
mod job_cache;
mod meter;
mod outcome;
mod policy;
mod runner;
mod shares;
mod stranding_cache;
mod track;

pub use change::is_configuration_changed;
pub use outcome::{
    Capacity, PolicyEffect, RecordCounts, ReplayError, ReplayOutcome, Sample, ShapeUsage, Usage,
};
pub use runner::Replay;
