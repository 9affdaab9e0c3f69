//! One module for each command, with its arguments and a `run` function. The doc comments on the
//! fields of an `Arguments` struct are help text.

pub mod allocate;
pub mod bind;
pub mod bundle;
pub mod check;
pub mod collect;
mod common;
pub mod completions;
pub mod diff;
pub mod docs;
pub mod explain;
pub mod generate;
pub mod hardware;
pub mod lsp;
pub mod machines;
pub mod man;
pub mod map;
pub mod mig;
pub mod replay;
pub mod schema;
pub mod stranded;
pub mod upgrade;
pub mod why;
