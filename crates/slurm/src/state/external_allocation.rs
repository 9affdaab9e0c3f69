//! Resources that the allocator did not select: those of a live cluster's jobs, or those that the
//! user marks as busy.

use std::sync::Arc;

use gresmap_base::IdSet;

use super::usage::NodeUsage;
use crate::config::Oversubscription;
use crate::job::{
    DeviceAllocation, GresAllocation, JobOwner, JobSharing, NodeAllocation, is_label_exclusive,
};
use crate::registration::Gres;
use crate::request::SharingMode;
use crate::scontrol::{GresUsage, SharingSnapshot};
use crate::{Cluster, CoreIndex, GpuIndex, Node, NodeId};

/// Resources to allocate on one node. Those that do not exist or are not free are ignored.
#[derive(Clone, Debug, Default)]
pub struct ExternalAllocation {
    pub node_index: NodeId,
    pub owner: Arc<JobOwner>,
    /// An index into the partitions of slurm.conf.
    pub partition_index: usize,
    /// `None` if the resources belong to no known job.
    pub sharing: Option<SharingSnapshot>,
    pub cores: IdSet<CoreIndex>,
    /// CPUs whose cores are not known. They are assumed to be on the lowest free cores.
    pub unlocated_cpu_count: u64,
    pub memory_mb: u64,
    pub gres: Vec<GresUsage>,
}

impl ExternalAllocation {
    /// The part of these resources that is free in `usage`.
    pub(crate) fn to_node_allocation(
        &self,
        usage: &NodeUsage,
        cluster: &Cluster,
    ) -> NodeAllocation {
        let node = cluster.node(self.node_index);
        let partition_index = self.resolve_partition(cluster);
        let sharing = self.resolve_sharing(partition_index, cluster);
        let may_overlap = sharing.shares_cores && self.sharing.is_some();
        let cores = self.select_cores(node, usage, may_overlap);
        let node_gres = &node.class.registration.gres;
        let gres = node_gres
            .iter()
            .enumerate()
            .map(|(gres_index, gres)| self.select_gres(gres, gres_index, usage))
            .filter(|allocation| allocation.count > 0)
            .collect();
        NodeAllocation {
            node: self.node_index,
            owner: Arc::clone(&self.owner),
            partition_index,
            sharing,
            cpu_count: cores.len() as u64 * u64::from(node.cpus_per_core()),
            cores,
            memory_mb: self.memory_mb.min(usage.free_memory_mb(node)),
            gres,
            gres_text: String::new(),
        }
    }

    /// The cores of an unknown job are assumed to belong to the node's first `FORCE` partition.
    fn resolve_partition(&self, cluster: &Cluster) -> usize {
        if self.sharing.is_some() || (self.cores.is_empty() && self.unlocated_cpu_count == 0) {
            return self.partition_index;
        }
        let partitions = &cluster.slurm_conf.partitions;
        let forced_partition = partitions.iter().find(|partition| {
            matches!(
                partition.sharing.oversubscription,
                Oversubscription::Forced(_)
            ) && partition
                .node_indexes
                .binary_search(&self.node_index)
                .is_ok()
        });
        forced_partition.map_or(self.partition_index, |partition| partition.index)
    }

    fn resolve_sharing(&self, partition_index: usize, cluster: &Cluster) -> JobSharing {
        let policy = &cluster.slurm_conf.policy;
        let partition = cluster.slurm_conf.partitions.get(partition_index);
        let mut partition_sharing = partition.map_or_default(|partition| partition.sharing);
        let Some(SharingSnapshot { mode, label }) = &self.sharing else {
            // An unknown job excludes no other.
            let is_forced = matches!(
                partition_sharing.oversubscription,
                Oversubscription::Forced(_)
            );
            if !is_forced {
                return JobSharing::default();
            }
            partition_sharing.is_user_exclusive = false;
            return JobSharing::new(SharingMode::Default, false, partition_sharing, policy);
        };
        let takes_whole_nodes = *mode == SharingMode::ExclusiveNode;
        let mut sharing = JobSharing::new(*mode, takes_whole_nodes, partition_sharing, policy);
        // Without its partition's settings, only the job's record says that it may share cores.
        if partition.is_none() && *mode == SharingMode::Oversubscribe {
            sharing.shares_cores = true;
        }
        if is_label_exclusive(*mode, policy.labels) {
            sharing.label.clone_from(label);
        }
        sharing
    }

    fn select_cores(&self, node: Node, usage: &NodeUsage, may_overlap: bool) -> IdSet<CoreIndex> {
        let (listed_cores, other_cores): (Vec<_>, Vec<_>) =
            (0..node.class.registration.shape.core_count())
                .map(CoreIndex)
                .filter(|&core| {
                    !usage.is_core_in_use(core) || (may_overlap && usage.is_core_shared(core))
                })
                .partition(|&core| self.cores.contains(core));
        let unlocated_core_count = self
            .unlocated_cpu_count
            .div_ceil(node.cpus_per_core().into());
        listed_cores
            .into_iter()
            .chain(other_cores.into_iter().take(unlocated_core_count as usize))
            .collect()
    }

    fn select_gres(&self, gres: &Gres, gres_index: usize, usage: &NodeUsage) -> GresAllocation {
        let items: Vec<&GresUsage> = self
            .gres
            .iter()
            .filter(|item| item.name == gres.name)
            .collect();
        let requested_count = items
            .iter()
            .map(|item| item.count)
            .fold(0, u64::saturating_add);
        if gres.devices.is_empty() {
            let free_count = gres.items[0].count - usage.used_item_counts(gres_index)[0];
            return GresAllocation {
                gres_index,
                gres_type: gres.items[0].gres_type.clone(),
                count: requested_count.min(free_count),
                devices: Vec::new(),
            };
        }
        let used_counts = usage.used_device_counts(gres_index);
        let devices = select_devices(gres, used_counts, &items, requested_count);
        GresAllocation {
            gres_index,
            gres_type: None,
            count: devices.iter().map(|device| device.count).sum(),
            devices,
        }
    }
}

/// Selects the devices that `items` list. If an item lists none, `requested_count` is instead taken
/// from the lowest free devices.
fn select_devices(
    gres: &Gres,
    used_counts: &[u64],
    items: &[&GresUsage],
    requested_count: u64,
) -> Vec<DeviceAllocation> {
    let are_devices_listed = items.iter().all(|item| !item.device_counts.is_empty());
    let mut remaining_count = requested_count;
    let mut devices = Vec::new();
    for (device_index, (device, used_count)) in (0..).zip(gres.devices.iter().zip(used_counts)) {
        let max_count = if are_devices_listed {
            items
                .iter()
                .find_map(|item| find_listed_count(item, device_index))
                .unwrap_or(0)
        } else {
            remaining_count
        };
        let count = max_count.min(device.capacity - used_count);
        remaining_count = remaining_count.saturating_sub(count);
        if count > 0 {
            let device = GpuIndex(device_index);
            devices.push(DeviceAllocation { device, count });
        }
    }
    devices
}

/// The amount that `item` lists for a device. A list of indexes does not give the shares on each
/// device, so an item with a single device has its whole count there.
fn find_listed_count(item: &GresUsage, device_index: u32) -> Option<u64> {
    let count = item.get_device_count(device_index)?;
    Some(if item.device_counts.len() == 1 {
        item.count
    } else {
        count
    })
}
