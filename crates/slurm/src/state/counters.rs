//! The allocated amounts of one GRES of a node.

use itertools::Itertools;

use crate::Cluster;
use crate::config::is_shared_gres;
use crate::job::GresAllocation;
use crate::registration::Gres;

/// The allocated amounts of one GRES.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct GresCounters {
    /// For each item of `Gres=`. All 0 if the GRES has devices.
    pub count_per_item: Vec<u64>,
    pub count_per_device: Vec<u64>,
    /// Only one GPU at a time may be shared.
    pub is_one_sharing: bool,
    /// For a `no_consume` GRES, the running jobs that have each device, or `None` if no job has had
    /// it. Empty for any other GRES.
    pub holder_counts: Vec<Option<u64>>,
}

/// Whether an allocation is added to a node's usage or removed from it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Add,
    Remove,
}

impl Operation {
    pub fn update_used_count(self, used_count: &mut u64, amount: u64) {
        match self {
            Self::Add => *used_count += amount,
            Self::Remove => *used_count -= amount,
        }
    }

    pub fn update_free_count(self, free_count: &mut u64, amount: u64) {
        match self {
            Self::Add => *free_count -= amount,
            Self::Remove => *free_count += amount,
        }
    }
}

impl GresCounters {
    pub fn new(gres: &Gres, all_sharing_names: &[&str]) -> Self {
        Self {
            is_one_sharing: gres.is_one_sharing
                && is_shared_gres(&gres.name)
                && !all_sharing_names.contains(&gres.name.as_str()),
            count_per_item: vec![0; gres.items.len()],
            count_per_device: vec![0; gres.devices.len()],
            holder_counts: if gres.is_no_consume {
                vec![None; gres.devices.len()]
            } else {
                Vec::new()
            },
        }
    }

    /// Whether a job has had a `no_consume` device.
    pub fn has_unreleased_devices(&self) -> bool {
        self.holder_counts.iter().any(Option::is_some)
    }

    /// Releases the `no_consume` devices that no running job has.
    pub fn release_unheld_devices(&mut self) {
        for holder_count in &mut self.holder_counts {
            holder_count.take_if(|count| *count == 0);
        }
    }

    pub fn update(&mut self, gres: &Gres, allocation: &GresAllocation, operation: Operation) {
        if gres.is_no_consume {
            for device_allocation in &allocation.devices {
                let holder_count = &mut self.holder_counts[device_allocation.device.0 as usize];
                operation.update_used_count(holder_count.get_or_insert(0), 1);
            }
            return;
        }
        for device_allocation in &allocation.devices {
            let used_count = &mut self.count_per_device[device_allocation.device.0 as usize];
            operation.update_used_count(used_count, device_allocation.count);
        }
        if gres.devices.is_empty()
            && let Some(item_index) = gres
                .items
                .iter()
                .position(|item| item.gres_type == allocation.gres_type)
        {
            operation.update_used_count(&mut self.count_per_item[item_index], allocation.count);
        }
    }
}

/// The shared GRES that some node registers without `one_sharing`. slurmctld then drops that flag
/// on every node.
pub(super) fn list_all_sharing_names(cluster: &Cluster) -> Vec<&str> {
    cluster
        .classes
        .iter()
        .flat_map(|class| &class.registration.gres)
        .filter(|gres| {
            is_shared_gres(&gres.name) && !gres.devices.is_empty() && !gres.is_one_sharing
        })
        .map(|gres| gres.name.as_str())
        .unique()
        .collect()
}
