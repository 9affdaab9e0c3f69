//! Selects the nodes, cores and devices of a job.

pub(crate) mod assign;
mod chunks;
mod links;
pub(crate) mod node;
pub(crate) mod strategy;
