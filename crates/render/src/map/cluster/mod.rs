//! The whole cluster: its nodes in groups, each as a tile with its GPUs, CPUs and memory.

mod folding;
mod grouping;
mod overview;
mod search;
mod tile;

pub use grouping::Grouping;
pub use overview::ClusterOverview;
pub use search::search_nodes;
