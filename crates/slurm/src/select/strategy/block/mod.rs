//! The strategy of `topology/block`. "Block topology" in docs/node-choice.md specifies it.

mod geometry;
mod inventory;
mod pass;
mod segment;
mod segmentation;

pub use pass::{TopologyBlock, has_candidate_in_blocks};
