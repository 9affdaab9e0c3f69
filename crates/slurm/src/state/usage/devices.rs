//! Queries of the GRES that running jobs hold on one node.

use std::iter::zip;

use gresmap_base::IdSet;

use super::NodeUsage;
use crate::config::is_shared_gres;
use crate::job::GresAllocation;
use crate::state::counters::GresCounters;
use crate::{GpuIndex, Node};

impl NodeUsage {
    pub(in crate::state) fn has_unreleased_devices(&self) -> bool {
        self.gres.iter().any(GresCounters::has_unreleased_devices)
    }

    /// Whether a job has had this `no_consume` device. Slurm still counts it as free, but gives it to
    /// no other job.
    pub(crate) fn is_device_unreleased(&self, gres_index: usize, device_index: usize) -> bool {
        let holder_count = self.gres[gres_index].holder_counts.get(device_index);
        holder_count.is_some_and(Option::is_some)
    }

    /// The drained amount of a GRES, without the devices that jobs still hold.
    pub(crate) fn count_idle_drained_gres(
        &self,
        node: Node,
        gres_index: usize,
        gres_type: Option<&String>,
    ) -> u64 {
        let drained_count = self.drained.count_gres(node, gres_index, gres_type);
        let used_counts = self.used_device_counts(gres_index).iter().enumerate();
        let held_devices = used_counts.filter(|&(device, &count)| {
            count > 0 && self.drained.contains_device(node, gres_index, device)
        });
        drained_count.saturating_sub(held_devices.count() as u64)
    }

    /// The allocated amount of each device of a GRES.
    pub(crate) fn used_device_counts(&self, gres_index: usize) -> &[u64] {
        &self.gres[gres_index].count_per_device
    }

    /// The allocated amount of each `Gres=` item of a GRES. All 0 if the GRES has devices.
    pub(crate) fn used_item_counts(&self, gres_index: usize) -> &[u64] {
        &self.gres[gres_index].count_per_item
    }

    /// The total allocated amount of a GRES.
    pub(crate) fn used_gres_count(&self, gres_index: usize) -> u64 {
        self.used_device_counts(gres_index)
            .iter()
            .chain(self.used_item_counts(gres_index))
            .sum()
    }

    /// The amount of one device that a job can get. A GPU is allocated either whole or as shards or
    /// MPS shares, never both at once.
    pub(crate) fn count_free_on_device(
        &self,
        node: Node,
        gres_index: usize,
        device_index: usize,
    ) -> u64 {
        let used_counts = self.used_device_counts(gres_index);
        let is_other_device_shared = self.gres[gres_index].is_one_sharing
            && used_counts[device_index] == 0
            && used_counts.iter().any(|&count| count > 0);
        if is_other_device_shared {
            return 0;
        }
        self.count_unallocated_on_device(node, gres_index, device_index)
    }

    /// Whether `allocation` shares a second GPU of a `node` that registered `one_sharing`. It can
    /// only if another node has turned that flag off.
    pub(crate) fn would_violate_one_sharing(
        &self,
        node: Node,
        allocation: &GresAllocation,
    ) -> bool {
        let gres = &node.class.registration.gres[allocation.gres_index];
        let used_counts = self.used_device_counts(allocation.gres_index);
        gres.is_one_sharing
            && is_shared_gres(&gres.name)
            && used_counts.iter().any(|&count| count > 0)
            && (allocation.devices.iter()).any(|share| used_counts[share.device.0 as usize] == 0)
    }

    /// [`Self::count_free_on_device`], regardless of `one_sharing`.
    pub(crate) fn count_unallocated_on_device(
        &self,
        node: Node,
        gres_index: usize,
        device_index: usize,
    ) -> u64 {
        let gres = &node.class.registration.gres[gres_index];
        let device = &gres.devices[device_index];
        let used_counts = self.used_device_counts(gres_index);
        let is_blocked = if is_shared_gres(&gres.name) {
            self.is_device_in_use(node, device_index, |name| name == "gpu")
        } else {
            self.gres.len() > 1
                && gres.name == "gpu"
                && gres.tracks_devices
                && self.is_device_in_use(node, device_index, is_shared_gres)
        };
        if is_blocked
            || device.is_hidden
            || self.drained.contains_device(node, gres_index, device_index)
        {
            return 0;
        }
        device.capacity.saturating_sub(used_counts[device_index])
    }

    /// Whether a job holds `gpu`, whole or as shards or MPS shares.
    pub fn is_gpu_in_use(&self, node: Node, gpu: GpuIndex) -> bool {
        self.is_device_in_use(node, gpu.0 as usize, |name| {
            name == "gpu" || is_shared_gres(name)
        })
    }

    /// Whether a GRES whose name satisfies `matches_name` is allocated on the device.
    fn is_device_in_use(
        &self,
        node: Node,
        device_index: usize,
        matches_name: impl Fn(&str) -> bool,
    ) -> bool {
        let node_gres = &node.class.registration.gres;
        node_gres.iter().zip(&self.gres).any(|(gres, counters)| {
            let used_count = counters.count_per_device.get(device_index);
            used_count.is_some_and(|&count| count > 0) && matches_name(&gres.name)
        })
    }

    /// The amount of the GRES `name` that is neither allocated nor drained, of `gres_type` or else
    /// of all types. A GPU is not free if a job has a share of it.
    pub fn count_free_gres(&self, node: Node, name: &str, gres_type: Option<&String>) -> u64 {
        let node_gres = &node.class.registration.gres;
        let Some(gres_index) = node_gres.iter().position(|gres| gres.name == name) else {
            return 0;
        };
        let gres = &node_gres[gres_index];
        let has_type =
            |own_type: &Option<String>| gres_type.is_none() || own_type.as_ref() == gres_type;
        if gres.devices.is_empty() {
            let unallocated_count = zip(&gres.items, self.used_item_counts(gres_index))
                .filter(|(item, _)| has_type(&item.gres_type))
                .map(|(item, &used_count)| item.count.saturating_sub(used_count))
                .fold(0, u64::saturating_add);
            let drained_count = self.count_idle_drained_gres(node, gres_index, gres_type);
            return unallocated_count.saturating_sub(drained_count);
        }
        (0..gres.devices.len())
            .filter(|&index| has_type(&gres.devices[index].gres_type))
            .map(|index| self.count_unallocated_on_device(node, gres_index, index))
            .fold(0, u64::saturating_add)
    }

    /// The GPUs that are not drained, and of which no job holds any part.
    pub fn count_idle_gpus(&self, node: Node) -> u64 {
        self.count_free_gres(node, "gpu", None)
    }

    /// Those of [`Self::count_idle_gpus`] that have an index.
    pub fn list_idle_gpus(&self, node: Node) -> IdSet<GpuIndex> {
        let drained_gpus = self.drained.list_gpus(node);
        (0..node.class.registration.gpus().len() as u32)
            .map(GpuIndex)
            .filter(|&gpu| !self.is_gpu_in_use(node, gpu) && !drained_gpus.contains(gpu))
            .collect()
    }

    pub(super) fn count_free_gpus(&self, node: Node) -> u64 {
        let node_gres = &node.class.registration.gres;
        let Some(gres_index) = node_gres.iter().position(|gres| gres.name == "gpu") else {
            return 0;
        };
        let gres = &node_gres[gres_index];
        gres.total_count
            .max(gres.devices.len() as u64)
            .saturating_sub(self.used_gres_count(gres_index))
    }
}
