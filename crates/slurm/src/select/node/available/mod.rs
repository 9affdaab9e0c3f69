//! The resources of one node that are available to a job, given the node's usage.

mod cpus;
mod device_cores;
mod device_sets;
mod gpu_sockets;
mod gres;
mod gres_limit;
mod memory;
mod partition;
mod resources;
mod sockets;

pub use gres::AvailableGres;
pub use gres_limit::compute_min_count;
pub use resources::{AvailableResources, compute_node_weight};
