//! Snapshots of the `gresmap` binary's output. They use no library API, so a refactor must leave them unchanged.
//!
//! Run them with `cargo test -p gresmap-cli --test snapshots`. After an intended change of output, rerun with
//! `INSTA_UPDATE=always` and review the diff of `expected/`.

mod commands;
#[path = "../common/mod.rs"]
mod common;
mod harness;
mod rules;
