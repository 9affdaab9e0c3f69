//! The checks at submission: a job's partitions, their limits, and the nodes that it may use.

mod constraint;
mod eligible_nodes;
mod partition_limits;
mod partitions;

pub use constraint::{CountedNodes, check_features};
pub use eligible_nodes::{EligibleNodes, check_node_lists, resolve_node_list};
pub use partition_limits::check_partition_limits;
pub use partitions::resolve_partitions;
