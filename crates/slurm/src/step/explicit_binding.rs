//! The modes of `--cpu-bind` that name each task's CPUs or NUMA nodes, and `none`.

use gresmap_base::IdSet;

use super::cpu_masks::{CpuMasks, StepCpus};
use super::node::StepNode;
use super::os_cpus::OsCpuMap;
use crate::job::Job;
use crate::request::{
    BindingError, CpuBind, ExplicitMode, ListEntry, ListMode, ListTarget, iter_task_ids,
};

/// Applies an explicit mode on one node.
pub(super) struct ExplicitBinder<'a> {
    pub job: &'a Job<'a>,
    pub node: &'a StepNode<'a>,
    pub cpus: &'a StepCpus,
}

impl ExplicitBinder<'_> {
    /// `mode` is that of `binding`. `uses_one_thread` only appears in an error.
    pub fn bind_tasks(
        &self,
        binding: &CpuBind,
        mode: &ExplicitMode,
        uses_one_thread: bool,
    ) -> Result<CpuMasks, BindingError> {
        let has_whole_node = self.cpus.is_whole_node || self.job.specialization.is_some();
        match mode {
            ExplicitMode::List(list_mode, entries) if list_mode.target == ListTarget::Cpus => {
                self.bind_to_listed_cpus(*list_mode, entries)
            }
            ExplicitMode::Unbound if has_whole_node => Ok(CpuMasks::Unbound),
            ExplicitMode::Unbound => Ok(CpuMasks::share(&self.cpus.ids, self.node)),
            _ if !has_whole_node => self.reject_binding(BindingError::PartialNode {
                items: binding.format_items(uses_one_thread),
            }),
            ExplicitMode::CpuByRank => Ok(self.bind_to_cpus(&self.list_rank_entries())),
            ExplicitMode::NumaNodeByRank => Ok(self.bind_to_numa_nodes(&self.list_rank_entries())),
            ExplicitMode::List(_, entries) => Ok(self.bind_to_numa_nodes(entries)),
        }
    }

    /// Slurm checks every entry, even one that no task gets, unless the job has a specialization.
    fn bind_to_listed_cpus(
        &self,
        mode: ListMode,
        entries: &[ListEntry],
    ) -> Result<CpuMasks, BindingError> {
        let is_checked = self.job.specialization.is_none();
        let listed_ids: IdSet<u32> = entries.iter().flat_map(|entry| entry.ids.iter()).collect();
        let Some(map) = OsCpuMap::new(self.node.node.class) else {
            if is_checked && listed_ids.len() > self.cpus.ids.len() && !self.is_lenient(mode) {
                return self.reject_binding(BindingError::OutsideAllocation {
                    allocated_mask: None,
                });
            }
            return Ok(CpuMasks::Unknown);
        };
        let cpus_by_os_id = map.index_by_os_id();
        let is_allowed = |os_id: u32| match cpus_by_os_id.get(os_id as usize) {
            Some(&Some(cpu)) => !is_checked || self.cpus.ids.contains(cpu),
            // The kernel ignores the bits of a mask that are past its CPUs.
            _ => !is_checked && mode.is_mask,
        };
        if !listed_ids.iter().all(is_allowed) && !self.is_lenient(mode) {
            return self.reject_binding(BindingError::OutsideAllocation {
                allocated_mask: Some(map.format_mask(&self.cpus.ids)),
            });
        }
        Ok(self.bind_to_cpus(entries))
    }

    /// Whether slurmd removes the CPUs that the step lacks from each entry.
    fn is_lenient(&self, mode: ListMode) -> bool {
        mode.is_mask && !self.job.features.fails_on_invalid_cpu_binding
    }

    fn reject_binding(&self, error: BindingError) -> Result<CpuMasks, BindingError> {
        if self.job.features.fails_on_invalid_cpu_binding {
            return Err(error);
        }
        Ok(CpuMasks::share(&self.cpus.ids, self.node))
    }

    /// Returns a list in which the id of each task is its local rank.
    fn list_rank_entries(&self) -> Vec<ListEntry> {
        (0..self.node.ranks.len() as u32)
            .map(|local_rank| ListEntry {
                ids: IdSet::from_iter([local_rank]),
                task_count: 1,
            })
            .collect()
    }

    /// A task whose entry has none of the allowed CPUs gets all of the step's.
    fn bind_to_cpus(&self, entries: &[ListEntry]) -> CpuMasks {
        let Some(map) = OsCpuMap::new(self.node.node.class) else {
            return CpuMasks::Unknown;
        };
        let cpus_by_os_id = map.index_by_os_id();
        let masks = iter_task_ids(entries).map(|os_ids| {
            let mask: IdSet<u32> = os_ids
                .iter()
                .filter_map(|os_id| *cpus_by_os_id.get(os_id as usize)?)
                .filter(|&cpu| self.job.specialization.is_some() || self.cpus.ids.contains(cpu))
                .collect();
            if mask.is_empty() {
                self.cpus.ids.clone()
            } else {
                mask
            }
        });
        CpuMasks::Bound(masks.take(self.node.ranks.len()).collect())
    }

    fn bind_to_numa_nodes(&self, entries: &[ListEntry]) -> CpuMasks {
        let Some(map) = OsCpuMap::for_numa_nodes(self.node.node.class) else {
            return CpuMasks::Unknown;
        };
        let masks = iter_task_ids(entries).map(|ids| map.list_numa_cpus(ids));
        CpuMasks::Bound(masks.take(self.node.ranks.len()).collect())
    }
}
