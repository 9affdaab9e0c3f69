//! The GPUs that each mode of `--gpu-bind` selects for the tasks of a step on one node.
//!
//! A *local index* is an index into the step's GPUs on the node, and a *local rank* is an index
//! into the step's tasks on the node.

use gresmap_base::IdSet;

use super::node::StepNode;
use crate::job::DeviceAllocation;
use crate::release::ReleaseFeatures;
use crate::request::{GpuBind, GpuMask};
use crate::{CoreIndex, GpuIndex};

/// The GPUs that the bits of a mask stand for.
#[derive(Clone, Copy)]
pub(super) enum MaskBase {
    Node,
    Step,
}

/// How a task's cores relate to a GPU's affinity, in order of preference.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Proximity {
    AllCoresNear,
    SomeCoresNear,
    /// No core is near, the GPU has no affinity, or the task is not bound to CPUs.
    Other,
}

/// Binds the tasks of one node to the step's GPUs.
pub(super) struct GpuBinder<'a> {
    features: &'a ReleaseFeatures,
    node: &'a StepNode<'a>,
    /// The step's GPUs, by local index.
    gpus: &'a [GpuIndex],
    /// The cores of each task, by local rank. Empty if tasks are not bound to CPUs.
    task_cores: Vec<IdSet<CoreIndex>>,
}

impl<'a> GpuBinder<'a> {
    /// `cpu_masks` has the CPU ids of each task, if tasks are bound to CPUs.
    pub fn new(
        features: &'a ReleaseFeatures,
        node: &'a StepNode<'a>,
        gpus: &'a [GpuIndex],
        cpu_masks: Option<&[IdSet<u32>]>,
    ) -> Self {
        let threads_per_core = node.cpu_shape().threads_per_core;
        let task_cores = cpu_masks
            .unwrap_or_default()
            .iter()
            .map(|mask| {
                mask.iter()
                    .map(|cpu| CoreIndex(cpu / threads_per_core))
                    .collect()
            })
            .collect();
        Self {
            features,
            node,
            gpus,
            task_cores,
        }
    }

    /// Returns the ascending local indexes of each task's GPUs, by local rank. `mode` is the
    /// binding of the GPUs, or of `shares` if the step has a shared GRES.
    pub fn bind_tasks(
        &self,
        mode: &GpuBind,
        shares: Option<&[DeviceAllocation]>,
        mask_base: MaskBase,
    ) -> Vec<Vec<usize>> {
        let task_count = self.node.ranks.len();
        if self.gpus.is_empty() {
            return vec![Vec::new(); task_count];
        }
        let mut free_slots = match (shares, mode) {
            (Some(shares), _) => self.count_shares(shares),
            (None, GpuBind::Single(tasks_per_gpu)) => vec![*tasks_per_gpu; self.gpus.len()],
            _ => vec![1; self.gpus.len()],
        };
        let mut indexes_by_task = Vec::new();
        for local_rank in 0..task_count {
            let mut indexes = match mode {
                GpuBind::PerTask(count) if shares.is_some() => {
                    self.allocate_shares(local_rank, *count, &mut free_slots)
                }
                _ => self.select_local_indexes(mode, local_rank, mask_base, &mut free_slots),
            };
            // A mode that selects nothing gives the step's first GPU.
            if indexes.is_empty() {
                indexes.push(0);
            }
            indexes.sort();
            indexes_by_task.push(indexes);
        }
        indexes_by_task
    }

    /// Returns the local indexes of a task's GPUs. `free_slots` has the number of further tasks
    /// that each GPU accepts, for the modes that allocate GPUs by proximity.
    fn select_local_indexes(
        &self,
        mode: &GpuBind,
        local_rank: usize,
        mask_base: MaskBase,
        free_slots: &mut [u64],
    ) -> Vec<usize> {
        let all_indexes = 0..self.gpus.len();
        match mode {
            GpuBind::Unbound => all_indexes.collect(),
            GpuBind::Closest => self.list_near_gpus(local_rank),
            GpuBind::PerTask(gpu_count) if self.features.binds_nearest_gpus => {
                self.allocate_exclusive_gpus(local_rank, *gpu_count, free_slots)
            }
            GpuBind::PerTask(gpu_count) => all_indexes
                .filter(|&index| (index as u64).checked_div(*gpu_count) == Some(local_rank as u64))
                .collect(),
            GpuBind::Single(_) if self.features.single_binds_nearest_gpu => {
                vec![self.allocate_shared_gpu(local_rank, free_slots)]
            }
            GpuBind::Single(tasks_per_gpu) => {
                let near_indexes = self.list_near_gpus(local_rank);
                match (local_rank / *tasks_per_gpu as usize).checked_rem(near_indexes.len()) {
                    Some(index) => vec![near_indexes[index]],
                    None => Vec::new(),
                }
            }
            GpuBind::Masks(masks) => {
                self.apply_mask(find_task_mask(masks, local_rank, self.node), mask_base)
            }
        }
    }

    fn is_near(&self, local_index: usize, local_rank: usize) -> bool {
        match (
            self.task_cores.get(local_rank),
            self.get_affinity_cores(local_index),
        ) {
            (Some(cores), Some(affinity)) => cores.overlaps(affinity),
            _ => true,
        }
    }

    /// Returns the cores that slurmd knows a GPU to be near.
    fn get_affinity_cores(&self, local_index: usize) -> Option<&IdSet<CoreIndex>> {
        let devices = self.node.node.class.registration.gpus();
        let device = devices.get(self.gpus[local_index].0 as usize)?;
        device.cores.as_ref().filter(|_| !device.lacks_cpu_mask)
    }

    fn list_near_gpus(&self, local_rank: usize) -> Vec<usize> {
        (0..self.gpus.len())
            .filter(|&index| self.is_near(index, local_rank))
            .collect()
    }

    /// Allocates up to `gpu_count` GPUs that no other task has, those near the task first.
    fn allocate_exclusive_gpus(
        &self,
        local_rank: usize,
        gpu_count: u64,
        free_slots: &mut [u64],
    ) -> Vec<usize> {
        let mut indexes: Vec<usize> = (0..self.gpus.len())
            .filter(|&index| free_slots[index] > 0)
            .collect();
        indexes.sort_by_key(|&index| !self.is_near(index, local_rank));
        indexes.truncate(gpu_count as usize);
        for &index in &indexes {
            free_slots[index] = 0;
        }
        indexes
    }

    /// Allocates a slot of the nearest GPU that has one. Without any, GPUs are used round-robin.
    fn allocate_shared_gpu(&self, local_rank: usize, free_slots: &mut [u64]) -> usize {
        let nearest_index = (0..self.gpus.len())
            .filter(|&index| free_slots[index] > 0)
            .min_by_key(|&index| self.compute_proximity(index, local_rank));
        let Some(index) = nearest_index else {
            return local_rank % self.gpus.len();
        };
        free_slots[index] -= 1;
        index
    }

    fn compute_proximity(&self, local_index: usize, local_rank: usize) -> Proximity {
        let affinity_cores = self.get_affinity_cores(local_index);
        match (self.task_cores.get(local_rank), affinity_cores) {
            (Some(cores), Some(affinity)) if cores.is_subset(affinity) => Proximity::AllCoresNear,
            (Some(cores), Some(affinity)) if cores.overlaps(affinity) => Proximity::SomeCoresNear,
            _ => Proximity::Other,
        }
    }

    /// Returns the number of `shares` at each local index.
    fn count_shares(&self, shares: &[DeviceAllocation]) -> Vec<u64> {
        let mut counts = vec![0; self.gpus.len()];
        for share in shares {
            if let Ok(index) = self.gpus.binary_search(&share.device) {
                counts[index] += share.count;
            }
        }
        counts
    }

    /// Allocates `share_count` shares: on one GPU if possible, and on near GPUs first.
    fn allocate_shares(
        &self,
        local_rank: usize,
        share_count: u64,
        free_shares: &mut [u64],
    ) -> Vec<usize> {
        let mut candidates: Vec<usize> = (0..self.gpus.len())
            .filter(|&index| free_shares[index] > 0)
            .collect();
        candidates.sort_by_key(|&index| !self.is_near(index, local_rank));
        if let Some(&index) = candidates
            .iter()
            .find(|&&index| free_shares[index] >= share_count)
        {
            candidates = vec![index];
        }
        let mut remaining_count = share_count;
        candidates.retain(|&index| {
            let count = remaining_count.min(free_shares[index]);
            free_shares[index] -= count;
            remaining_count -= count;
            count > 0
        });
        candidates
    }

    /// Returns the local indexes that the mask `bits` selects.
    fn apply_mask(&self, bits: u64, mask_base: MaskBase) -> Vec<usize> {
        (0..self.gpus.len())
            .filter(|&index| {
                let bit_index = match mask_base {
                    MaskBase::Step => index as u32,
                    MaskBase::Node => self.gpus[index].0,
                };
                bits.unbounded_shr(bit_index) & 1 == 1
            })
            .collect()
    }
}

/// Returns the mask of the task with `local_rank`. The list repeats if there are more tasks. A mask
/// with a bit beyond the GPUs of `node` is invalid as a whole, and selects nothing.
pub(super) fn find_task_mask(masks: &[GpuMask], local_rank: usize, node: &StepNode) -> u64 {
    let node_gpu_count = node.node.class.registration.gpus().len() as u32;
    let period: u64 = masks.iter().map(|mask| mask.task_count).sum();
    let mut offset = local_rank as u64 % period;
    for mask in masks {
        if offset < mask.task_count {
            let is_valid = mask.bits.unbounded_shr(node_gpu_count) == 0;
            return if is_valid { mask.bits } else { 0 };
        }
        offset -= mask.task_count;
    }
    0
}
