//! Simulates jobs and configuration changes on an analysed cluster.
//!
//! Results are typed data. `gresmap-render` turns them into sentences.

pub mod binding;
mod bisection;
pub mod compare;
pub mod example_jobs;
pub mod form;
pub mod job_output;
pub mod partitions;
pub mod per_gpu_limits;
pub mod replay;
pub mod script_checks;
pub mod stranded;
pub mod suggest;
pub mod sweep;
pub mod tickets;
pub mod timeline;
pub mod usage;
pub mod warnings;

pub use timeline::Timeline;
