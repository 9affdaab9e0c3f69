//! A language server for Slurm's configuration files and job scripts.
//!
//! It converts between the Language Server Protocol and the `gresmap` library, and holds no
//! knowledge of Slurm.

#![expect(
    clippy::mutable_key_type,
    reason = "`Uri` has a `Cell`, and is compared and hashed by its text alone"
)]

mod client;
mod cluster;
mod code_actions;
mod diagnostics;
mod document;
mod language_features;
mod project;
mod server;
mod session_cache;
mod stdio;
mod text;
mod text_edits;
mod uri;
mod workspace;

pub use server::serve;
pub use stdio::serve_stdio;
