//! The content of a node's map, without coordinates.
//!
//! It comes from the hardware where that is known, and otherwise from Slurm's configuration.

mod device_attachment;
pub(super) mod device_tree;
pub(super) mod gpu_card;
pub(super) mod interconnect;
pub(super) mod memory;
pub(super) mod node_diagram;
pub(super) mod sockets;
mod summary;
