//! Selects the sources and sections that make up one cluster, and sets the others aside.
//!
//! `steps` runs the other modules in order. None of them depends on the order of the sources,
//! except to break a tie.

mod auxiliary;
mod clusters;
mod documents;
mod node_files;
mod ownership;
pub mod rules;
mod state;
mod steps;
mod superseded;

pub(crate) use documents::is_complete_slurm_conf;
pub use ownership::{ClusterRoot, find_owning_clusters};
pub use state::MissingInclude;
pub(crate) use state::Selection;
pub(crate) use steps::select_input;
