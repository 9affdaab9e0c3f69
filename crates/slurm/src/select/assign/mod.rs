//! Assigns tasks, cores, devices and memory on the selected nodes.

mod core_packing;
mod cores;
mod devices;
mod explicit;
mod gres_text;
mod memory;
mod resources;
mod tasks;

pub(crate) use resources::{allocate_on_nodes, can_allocate_devices};
