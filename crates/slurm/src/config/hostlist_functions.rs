//! Evaluates the functions of a host list, such as `feature{a100}` and `switch{leaf1}`.

use rustc_hash::FxHashMap;

use super::slurm_conf::SlurmConf;
use crate::hostlist::HostlistFunction;
use crate::{NodeId, ReleaseFeatures};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FunctionError {
    #[error("is not a host list function of this release")]
    Unknown,
    #[error("names no node or unit of the default topology")]
    UndefinedArgument,
    #[error("needs the topology file, which was not given")]
    TopologyUnknown,
}

impl SlurmConf {
    /// The nodes that `call`, one name of an expanded host list, selects. They may repeat.
    pub fn evaluate_hostlist_function(
        &self,
        call: &str,
        features: &ReleaseFeatures,
    ) -> Result<Vec<NodeId>, FunctionError> {
        let (function, argument) = HostlistFunction::parse_call(call)
            .filter(|(function, _)| features.hostlist_functions.contains(function))
            .ok_or(FunctionError::Unknown)?;
        if function == HostlistFunction::Feature {
            return Ok(self.list_nodes_with_feature(argument));
        }
        let topology = self
            .topologies
            .first()
            .filter(|topology| topology.is_known && !self.lacks_topology_yaml)
            .ok_or(FunctionError::TopologyUnknown)?;
        // Slurm does not compare the function's name with the topology's plugin.
        let nodes = if function.takes_node() {
            let node = self.node_index(argument);
            node.map(|node| topology.layout.list_peer_nodes(node))
        } else {
            topology.layout.find_unit_nodes(argument)
        };
        nodes.ok_or(FunctionError::UndefinedArgument)
    }

    pub(super) fn list_nodes_with_feature(&self, feature: &str) -> Vec<NodeId> {
        let nodes_by_feature = self.nodes_by_feature.get_or_init(|| self.index_features());
        nodes_by_feature.get(feature).cloned().unwrap_or_default()
    }

    fn index_features(&self) -> FxHashMap<String, Vec<NodeId>> {
        let mut nodes_by_feature: FxHashMap<&str, Vec<NodeId>> = FxHashMap::default();
        for node in self.node_ids() {
            for feature in self.node_definition(node).features.iter() {
                let nodes = nodes_by_feature.entry(feature).or_default();
                if nodes.last() != Some(&node) {
                    nodes.push(node);
                }
            }
        }
        let entries = nodes_by_feature.into_iter();
        entries
            .map(|(name, nodes)| (name.to_owned(), nodes))
            .collect()
    }
}
