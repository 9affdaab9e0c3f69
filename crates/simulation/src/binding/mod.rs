//! Finds the simplest `srun` options that give each rank its own GPU and the cores near it.
//!
//! The nodes are chosen (`nodes`) by their layout (`layout`). Combinations of options
//! (`candidate`) are tried in the allocator (`trial`), simplest first (`search`), and each result
//! is compared with the goal (`shortfalls`).

mod candidate;
mod command;
mod goal;
mod job;
mod layout;
mod matching;
mod nodes;
mod search;
mod shortfalls;
mod trial;

pub use candidate::{BindingMethod, WrapperScope};
pub use command::{BindingCommand, Launch, WRAPPER_PATH};
pub use goal::{BindingError, BindingGoal};
pub use layout::{GpuLocation, NodeLayout};
pub use search::{Binding, solve_binding, solve_binding_in_partition};
pub use shortfalls::{Rank, Shortfalls};
