//! The planner of MIG slices and shards.

mod dialog;
mod gpu_row;
mod outputs;

pub use dialog::MigDialog;
