//! The strategy of `topology/tree`. "Tree topology" in docs/placement.md specifies it.

mod leaf_preference;
mod pool;
mod switch_limit;
mod switches;
mod tiers;

pub use switch_limit::find_switch_excess;
pub use tiers::TopologyTree;
