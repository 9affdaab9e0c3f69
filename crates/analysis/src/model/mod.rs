//! The cluster that the input describes, before any rule has run.

mod analysis;
mod build;
pub mod devices;
pub(crate) mod dynamic_nodes;
pub(crate) mod equivalence;
mod generation;
mod inferred_config;
mod release;
pub mod status;

pub use analysis::{Analysis, NodeSource, NodeSummary, Settings};
pub(crate) use build::build_analysis;
pub(crate) use generation::define_planned_class;
pub use generation::generate_config;
pub(crate) use generation::generate_for_edits;
