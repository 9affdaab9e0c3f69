//! Tests that run the `gresmap` binary. They are one crate, so that they are linked once.

mod automation;
#[cfg(unix)]
mod collect;
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod documents;
mod expectations;
mod files;
mod fixing;
mod job_scripts;
mod lsp;
mod secrets;
mod tickets;
mod usage;
mod user_docs;
