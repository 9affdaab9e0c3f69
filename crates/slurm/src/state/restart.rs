//! Whether a running job survives a restart of slurmctld with a different configuration.

use crate::config::SelectType;
use crate::job::{GresAllocation, NodeAllocation};
use crate::{Cluster, Node, ReleaseFeatures};

/// Why slurmctld ends a job as NODE_FAIL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeFailReason {
    NodeRemoved,
    PartitionRemoved,
    /// slurm.conf sets the node down.
    NodeDown,
    /// A setting changes that no running job survives.
    SettingChanged(String),
    /// slurmctld cannot read the state that a later release saved.
    ReleaseDowngraded,
    CoreCountChanged,
    /// The node's configured count of the GRES `name` changed.
    GresCountChanged {
        name: String,
        old_count: u64,
        new_count: u64,
    },
    /// The node no longer has this type, of which the job holds a device.
    GresTypeRemoved(String),
}

impl NodeAllocation {
    /// `None` if a job with this allocation on `old_cluster` keeps running on `new_cluster`,
    /// as far as its node and its partition determine that.
    pub fn check_restart_failure(
        &self,
        old_cluster: &Cluster,
        new_cluster: &Cluster,
    ) -> Option<NodeFailReason> {
        let old_node = old_cluster.node(self.node);
        let Some(new_node_id) = new_cluster.slurm_conf.node_index(old_node.name) else {
            return Some(NodeFailReason::NodeRemoved);
        };
        let new_node = new_cluster.node(new_node_id);
        if is_partition_removed(self.partition_index, old_cluster, new_cluster) {
            return Some(NodeFailReason::PartitionRemoved);
        }
        if new_cluster.slurm_conf.is_marked_down(new_node_id)
            && !old_cluster.slurm_conf.is_marked_down(self.node)
        {
            return Some(NodeFailReason::NodeDown);
        }
        let old_core_count = old_node.class.registration.shape.core_count();
        let new_core_count = new_node.definition.shape.core_count();
        if old_core_count != new_core_count && !is_select_linear(new_cluster) {
            return Some(NodeFailReason::CoreCountChanged);
        }
        let features = new_cluster.release.features();
        self.gres
            .iter()
            .find_map(|allocation| check_gres_change(allocation, old_node, new_node, features))
    }
}

fn is_select_linear(cluster: &Cluster) -> bool {
    cluster.slurm_conf.policy.select_type == SelectType::Linear
}

fn is_partition_removed(
    partition_index: usize,
    old_cluster: &Cluster,
    new_cluster: &Cluster,
) -> bool {
    let old_partitions = &old_cluster.slurm_conf.statements.partitions;
    old_partitions.get(partition_index).is_some_and(|entry| {
        let name = &entry.first_pair().value;
        new_cluster.slurm_conf.lacks_partition(name)
    })
}

fn check_gres_change(
    allocation: &GresAllocation,
    old_node: Node,
    new_node: Node,
    features: &ReleaseFeatures,
) -> Option<NodeFailReason> {
    if allocation.devices.is_empty() {
        return None;
    }
    let gres = &old_node.class.registration.gres[allocation.gres_index];
    let is_shared = gres.is_shared;

    // For shards and MPS that are still configured, slurmctld compares the number of GPUs.
    let name = if is_shared && new_node.definition.gres_count(&gres.name) > 0 {
        "gpu"
    } else {
        &gres.name
    };
    let old_count = old_node.definition.gres_count(name);
    let new_count = new_node.definition.gres_count(name);
    if old_count != new_count {
        return Some(NodeFailReason::GresCountChanged {
            name: name.to_owned(),
            old_count,
            new_count,
        });
    }

    if is_shared || !features.kills_jobs_of_removed_types {
        return None;
    }
    for device_allocation in &allocation.devices {
        let device = &gres.devices[device_allocation.device.0 as usize];
        let mut new_items = new_node.definition.gres_by_name(&gres.name);
        if let Some(gres_type) = &device.gres_type
            && new_items.all(|item| item.gres_type != device.gres_type)
        {
            return Some(NodeFailReason::GresTypeRemoved(gres_type.clone()));
        }
    }
    None
}
