//! Fits the content of a node's map into a width.

mod band;
mod context;
mod cores;
mod domain;
mod gpu_card;
mod header;
mod interconnect;
mod legend;
pub(super) mod node_map;
mod pcie;
mod wrapping;
