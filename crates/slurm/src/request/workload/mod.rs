//! What the commands of a job run: a launcher such as torchrun, or another program.
//!
//! `programs` finds the program behind wrappers and containers, `reading` follows `bash -c`, and
//! `launcher` parses a launcher's options with `launcher_options`. `formatting` writes the result
//! as a command again, without names or paths.

mod formatting;
mod launcher;
mod launcher_options;
mod model;
mod programs;
mod reading;

pub use launcher::{Launcher, ProcessCount};
pub use launcher_options::LauncherKind;
pub use model::{ScriptSummary, Workload, WorkloadProgram};
