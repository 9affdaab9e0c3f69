//! The nodes with `State=FUTURE`, which enter service when their slurmd registers.

use super::node_state::NodeState;
use super::slurm_conf::SlurmConf;
use crate::NodeId;

impl SlurmConf {
    /// Whether its line or a `DownNodes=` line gives `node` the state `FUTURE`.
    pub fn is_future_node(&self, node: NodeId) -> bool {
        self.future_down_nodes.contains(&node) || self.node_definition(node).is_future()
    }

    /// Assumes that slurmd runs on each future node for which `has_slurmd` is true, and returns
    /// those nodes.
    pub fn register_future_nodes(&mut self, has_slurmd: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        let mut definitions = self.node_definitions.iter();
        if self.future_down_nodes.is_empty() && !definitions.any(|line| line.is_future()) {
            return Vec::new();
        }
        let nodes: Vec<NodeId> = self
            .node_ids()
            .filter(|&node| self.is_future_node(node) && has_slurmd(node))
            .filter(|&node| {
                self.down_nodes_state(node).is_none() || self.future_down_nodes.contains(&node)
            })
            .collect();
        self.down_nodes_states.resize(self.node_count(), None);
        for &node in &nodes {
            self.down_nodes_states[node] = Some(NodeState::Up);
        }
        nodes
    }
}
