//! One reservation of `scontrol show reservation`.

use gresmap_base::IdSet;

use crate::config::AccessList;
use crate::{CoreIndex, NodeId};

#[derive(Clone, Debug, Default)]
pub struct Reservation {
    pub name: String,
    /// False if it starts later.
    pub is_active: bool,
    pub hostlist: String,
    /// Those of `hostlist` that slurm.conf defines, ascending.
    pub nodes: Vec<NodeId>,
    /// Empty if it has whole nodes.
    pub cores: Vec<ReservedCores>,
    /// Its TRES include a GRES. The output does not say which devices.
    pub has_gres: bool,
    /// The partition of a job that names none.
    pub partition: Option<String>,
    pub flags: Vec<String>,
    pub users: AccessList,
    pub groups: AccessList,
    pub accounts: AccessList,
    pub qos_names: AccessList,
    pub allowed_partitions: AccessList,
}

#[derive(Clone, Debug)]
pub struct ReservedCores {
    pub node_name: String,
    pub cores: IdSet<CoreIndex>,
}

impl Reservation {
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|other| other == flag)
    }

    pub fn contains_node(&self, node: NodeId) -> bool {
        self.nodes.binary_search(&node).is_ok()
    }
}
