//! The lines of the configuration files that define no node, as they are written.

use crate::syntax::Entry;

/// What a comparison of two configurations needs beyond the modelled values.
#[derive(Clone, Debug, Default)]
pub struct ConfigStatements {
    /// The global settings of slurm.conf, and its records that gresmap does not interpret.
    pub settings: Vec<Entry>,
    /// Each has the pairs that it inherits from `PartitionName=DEFAULT`.
    pub partitions: Vec<Entry>,
    pub node_sets: Vec<Entry>,
    pub down_nodes: Vec<Entry>,
    /// `None` if no cgroup.conf was given.
    pub cgroup: Option<Vec<Entry>>,
    /// `None` if no topology.conf was given.
    pub topology: Option<Vec<Entry>>,
    /// The records of topology.yaml as lines. `None` if that file was not given.
    pub topology_yaml: Option<Vec<Entry>>,
    /// The path of each `Include` statement in any file, with `%c` replaced.
    pub include_paths: Vec<String>,
}
