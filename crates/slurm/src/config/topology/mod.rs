//! The network topologies of topology.conf and topology.yaml, in one model.

mod blocks;
mod conf;
mod hop_counts;
mod model;
mod node_assignment;
mod rings;
mod torus;
mod tree;
mod units;
mod yaml;
mod yaml_records;
mod yaml_validation;

pub(super) use conf::parse_topology_conf;
pub use hop_counts::HopCounts;
pub use model::{
    BlockLayout, NodeUnit, Switch, Topology, TopologyLayout, Torus, TorusNode, TorusPlacement,
    Vector,
};
pub(super) use node_assignment::{assign_nodes, report_node_error};
pub(super) use units::TopologyContext;
pub(super) use yaml::parse_topology_yaml;
pub(super) use yaml_records::flatten_topology_yaml;
