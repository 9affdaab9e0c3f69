//! Every node as slurmctld knows it after registration. Equivalent nodes share a [`NodeClass`].

mod classes;
mod cloud;
mod model;
mod registration;

pub use classes::{NodeClass, NodeGroup};
pub use model::{Cluster, Node};
pub use registration::NodeHardware;
