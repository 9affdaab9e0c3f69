//! Finds problems in placements that Slurm accepts.

mod checks;
mod stranding;
mod topology;
mod warning;

pub use checks::{check_gpu_shortfall, check_lost_gpu, find_placement_warnings, find_warning_line};
pub(crate) use checks::{check_hidden_peers, count_requested_gpus, count_whole_gpus};
pub(crate) use topology::NodeTopology;
pub use warning::{PlacementWarning, WarningKind};
