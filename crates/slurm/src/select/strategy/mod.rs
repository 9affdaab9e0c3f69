//! Selects a job's nodes.
//!
//! `dispatch` maps a job and a cluster to a strategy, and is the only module that imports the
//! strategies. A new one implements `passes::PassStrategy`, which supplies required nodes, the
//! relaxed pass and retries, or `interface::Strategy` if it needs none of those.

// Shared by the strategies.
mod capacity;
mod cpu_budget;
mod gres_budget;
mod interface;
mod passes;
mod plan_cache;
mod remaining;
mod resources_table;
mod retry;
mod search;
mod selector;

// The strategies.
mod block;
mod consecutive;
mod first_fit;
mod last_node;
mod least_loaded;
mod required_nodes;
mod spread;
mod tree;
mod whole_nodes;

mod dispatch;

pub use interface::WeightOverrides;
pub use remaining::SelectedNode;
pub use selector::NodeSelector;
