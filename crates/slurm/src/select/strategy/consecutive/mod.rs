//! Slurm's default strategy: the best fit among sets of consecutive nodes of equal weight.

mod best_fit;
mod builder;
mod contiguous;
mod node_set;
mod node_sets;
mod set_queue;
#[cfg(test)]
mod tests;

pub use best_fit::BestFit;
pub use contiguous::Contiguous;
pub use node_sets::ConsecutiveNodeSets;
