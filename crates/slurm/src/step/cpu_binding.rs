//! The CPU mask that task/affinity gives each task of a step on one node.

use gresmap_base::IdSet;

use super::cores::StepCores;
use super::cpu_allocator::CpuAllocator;
use super::cpu_masks::{CpuMasks, StepCpus};
use super::explicit_binding::ExplicitBinder;
use super::node::StepNode;
use super::os_cpus::OsCpuMap;
use super::request::StepRequest;
use crate::config::BindingUnit;
use crate::job::Job;
use crate::request::{BindingError, CpuBind};

/// Binds the tasks of one node to the step's CPUs.
struct CpuBinder<'a> {
    step: &'a StepRequest,
    job: &'a Job<'a>,
    node: &'a StepNode<'a>,
    cpus: StepCpus,
    cpus_per_task: u64,
    /// The threads of each core that tasks may use, if that is limited.
    thread_limit: Option<u64>,
}

/// Applies `binding` to the tasks on `node`, where the step has `step_cores`.
pub(super) fn compute_cpu_masks(
    step: &StepRequest,
    job: &Job,
    node: &StepNode,
    step_cores: &StepCores,
    binding: &CpuBind,
) -> Result<CpuMasks, BindingError> {
    if !job.policy.binds_cpus {
        return Ok(CpuMasks::Unbound);
    }
    let cpus = StepCpus::new(job, node, &step_cores.cores);
    let uses_one_thread = binding.uses_one_thread || node.node.cpus_per_core() == 1;
    if let Some(mode) = &binding.mode {
        let binder = ExplicitBinder {
            job,
            node,
            cpus: &cpus,
        };
        return binder.bind_tasks(binding, mode, uses_one_thread);
    }
    let binder = CpuBinder {
        step,
        job,
        node,
        cpus,
        cpus_per_task: step_cores.cpus_per_task,
        thread_limit: step.threads_per_core.or(uses_one_thread.then_some(1)),
    };
    match binding.unit.or_else(|| binder.select_automatic_unit()) {
        Some(unit) => binder.bind_to_units(unit),
        None => Ok(CpuMasks::share(&binder.cpus.ids, node)),
    }
}

impl CpuBinder<'_> {
    /// Returns the unit of which the step has exactly one for each CPU of its tasks, or else the
    /// cluster's fallback. Partial units count only under `--thread-spec`.
    fn select_automatic_unit(&self) -> Option<BindingUnit> {
        let requested_count = self.node.task_count() * self.cpus_per_task;
        let is_match = |unit: &BindingUnit| {
            let unit_size = self.count_unit_cpus(*unit);
            let unit_count = self.cpus.count_units(unit_size);
            let has_whole_units =
                self.cpus.has_all_threads && unit_count * u64::from(unit_size) == self.cpus.count();
            unit_count == requested_count
                && (has_whole_units || self.job.specialized_thread_count() > 0)
        };
        [BindingUnit::Sockets, BindingUnit::Cores]
            .into_iter()
            .find(is_match)
            .or((requested_count == self.cpus.count()).then_some(BindingUnit::Threads))
            .or(self.job.policy.binding.fallback_unit)
    }

    /// Gives each task its CPUs, and extends them to whole units.
    fn bind_to_units(&self, unit: BindingUnit) -> Result<CpuMasks, BindingError> {
        let threads_per_core = u64::from(self.node.cpu_shape().threads_per_core);
        let usable_threads = threads_per_core.min(self.thread_limit.unwrap_or(u64::MAX));
        let mut allocator = CpuAllocator::new(
            self.step,
            self.job,
            self.node,
            &self.cpus.ids,
            unit,
            usable_threads as u32,
        );
        let max_cpus_per_task = self.cpus.count() / self.node.task_count();
        let fits_one_task = self.thread_limit.is_none()
            || self.cpus_per_task * (threads_per_core / usable_threads) <= self.cpus.count();
        if max_cpus_per_task == 0 || !fits_one_task || !allocator.has_usable_cpus() {
            if self.job.features.fails_on_invalid_cpu_binding && !self.step.is_overcommitted {
                return Err(BindingError::TooFewCpus);
            }
            return Ok(self.build_masks(vec![self.cpus.ids.clone(); self.node.ranks.len()], unit));
        }

        let cpus_per_task = self.cpus_per_task.min(max_cpus_per_task);
        let masks = (0..self.node.task_count())
            .map(|_| self.extend_to_units(&allocator.allocate_task(cpus_per_task), unit));
        Ok(self.build_masks(masks.collect(), unit))
    }

    /// Extends `masks` to NUMA nodes if those are the `unit`.
    fn build_masks(&self, masks: Vec<IdSet<u32>>, unit: BindingUnit) -> CpuMasks {
        if unit != BindingUnit::NumaNodes {
            return CpuMasks::Bound(masks);
        }
        // Quirk: these masks are not limited to the step's CPUs.
        match OsCpuMap::for_numa_nodes(self.node.node.class) {
            Some(map) => CpuMasks::Bound(
                masks
                    .iter()
                    .map(|mask| map.extend_to_numa_nodes(mask))
                    .collect(),
            ),
            None => CpuMasks::Unknown,
        }
    }

    /// Returns the step's CPUs in the units that have any of `cpus`.
    fn extend_to_units(&self, cpus: &[u32], unit: BindingUnit) -> IdSet<u32> {
        let unit_size = self.count_unit_cpus(unit);
        let units: IdSet<u32> = cpus.iter().map(|cpu| cpu / unit_size).collect();
        units
            .iter()
            .flat_map(|index| index * unit_size..(index + 1) * unit_size)
            .filter(|&cpu| self.cpus.ids.contains(cpu))
            .collect()
    }

    /// A NUMA node is not a range of Slurm's ids, and counts as one CPU here.
    fn count_unit_cpus(&self, unit: BindingUnit) -> u32 {
        let shape = self.node.cpu_shape();
        match unit {
            BindingUnit::Sockets => shape.cores_per_socket * shape.threads_per_core,
            BindingUnit::Cores => shape.threads_per_core,
            BindingUnit::Threads | BindingUnit::NumaNodes => 1,
        }
    }
}
