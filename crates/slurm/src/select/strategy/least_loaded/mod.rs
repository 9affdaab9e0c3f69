//! The strategy of `CR_LLN`: within a weight, the node with the largest fraction of free CPUs first.

mod candidate_group;
mod node_search;
mod rounds;

pub use rounds::LeastLoaded;
