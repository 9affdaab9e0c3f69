//! The upper bound on what a job may use on one node. "Node plan" in docs/placement.md specifies it.

mod device_limit;
mod eligible_cores;
mod node_plan;
mod planner;
mod sockets;
mod task_range;

pub use device_limit::SelectionProgress;
pub use node_plan::NodePlan;
