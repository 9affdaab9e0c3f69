//! The part of its job's resources that a step holds while it runs.

use gresmap_base::IdSet;

use super::cores::select_cores;
use super::gpus::select_gpus;
use super::layout::compute_step_layout;
use super::node::{StepNode, count_step_tasks};
use super::request::StepRequest;
use crate::config::{ConsumableResource, MemorySpec};
use crate::job::{Job, NodeAllocation};
use crate::request::{GresRequest, SubmitError};
use crate::{Cluster, CoreIndex, GpuIndex, NodeId};

/// What a step holds on one node.
pub(super) struct StepUsage {
    pub node: NodeId,
    /// The memory that must be free. A step of all the job's CPUs can then hold more.
    pub required_memory_mb: u64,
    memory_mb: u64,
    cpu_count: u64,
    cores: IdSet<CoreIndex>,
    gpus: IdSet<GpuIndex>,
    /// The amount of each of the step's GRES requests.
    gres_counts: Vec<u64>,
}

/// Returns the usage on each node that `step` takes from `allocations`, in their order.
pub(super) fn compute_step_usage(
    step: &StepRequest,
    job: &Job,
    allocations: &[NodeAllocation],
    cluster: &Cluster,
) -> Result<Vec<StepUsage>, SubmitError> {
    let nodes = compute_step_layout(step, job, allocations, cluster)?;
    let step_task_count = count_step_tasks(&nodes);
    let mut usage = Vec::with_capacity(nodes.len());
    for (node, gpus) in nodes.iter().zip(select_gpus(step, job, &nodes)?) {
        let selection = select_cores(step, job, node, &gpus, step_task_count)?;
        let task_cpu_count = node.task_count() * selection.cpus_per_task;
        let cpu_count = if step.is_exact {
            task_cpu_count
        } else {
            count_whole_step_cpus(step, job, node)
        };
        let compute_memory_mb = |cpu_count: u64| match step.memory {
            _ if !step.tracks_memory => 0,
            Some(MemorySpec::PerCpu(megabytes)) => megabytes.saturating_mul(cpu_count),
            Some(MemorySpec::PerNode(megabytes)) => megabytes,
            Some(MemorySpec::WholeNode) => 0,
            None => step.memory_per_gpu.unwrap_or(0) * gpus.len() as u64,
        };
        let requests = step.gres_requests.iter();
        usage.push(StepUsage {
            node: node.allocation.node,
            required_memory_mb: compute_memory_mb(cpu_count.min(task_cpu_count)),
            memory_mb: compute_memory_mb(cpu_count),
            cpu_count,
            cores: if step.is_exact {
                selection.cores
            } else {
                node.allocation.cores.clone()
            },
            gres_counts: requests
                .map(|gres| count_held_gres(gres, node, nodes.len()))
                .collect(),
            gpus,
        });
    }
    Ok(usage)
}

fn count_whole_step_cpus(step: &StepRequest, job: &Job, node: &StepNode) -> u64 {
    let core_count = node.allocation.cores.len() as u64;
    let threads_per_core = step.threads_per_core.or(job.threads_per_core);
    threads_per_core.map_or(node.allocation.cpu_count, |threads| {
        node.allocation.cpu_count.min(core_count * threads)
    })
}

fn count_held_gres(gres: &GresRequest, node: &StepNode, node_count: usize) -> u64 {
    if gres.per_node > 0 {
        gres.per_node
    } else if gres.per_task > 0 {
        gres.per_task.saturating_mul(node.task_count())
    } else if gres.per_job > 0 {
        gres.per_job.div_ceil(node_count as u64)
    } else {
        node.count_allocated_gres(gres)
    }
}

impl StepUsage {
    /// Removes the usage of `step` from `free`. A core is never shared between two steps.
    pub fn subtract_from(
        &self,
        free: &mut NodeAllocation,
        step: &StepRequest,
        job: &Job,
        cluster: &Cluster,
    ) {
        let node = cluster.node(self.node);
        let core_count = self.cores.len() as u64;
        let cpus_per_core = u64::from(node.cpus_per_core());
        let cpu_count = if job.policy.consumable_resource != ConsumableResource::Cpu {
            core_count * cpus_per_core
        } else if job.features.charges_steps_by_job_threads {
            core_count * job.usable_threads_per_core(node)
        } else {
            self.cpu_count.next_multiple_of(cpus_per_core)
        };
        free.cores = free
            .cores
            .iter()
            .filter(|&core| !self.cores.contains(core))
            .collect();
        free.cpu_count = free.cpu_count.saturating_sub(cpu_count);
        free.memory_mb = free.memory_mb.saturating_sub(self.memory_mb);
        for (request, &count) in step.gres_requests.iter().zip(&self.gres_counts) {
            let mut remaining_count = count;
            for gres in &mut free.gres {
                let name = &node.class.registration.gres[gres.gres_index].name;
                if *name != request.name || !request.matches_type(gres.gres_type.as_ref()) {
                    continue;
                }
                if request.is_gpu() && !gres.devices.is_empty() {
                    gres.devices.retain(|held| !self.gpus.contains(held.device));
                    gres.count = gres.devices.len() as u64;
                    continue;
                }
                let mut taken_count = remaining_count.min(gres.count);
                gres.count -= taken_count;
                remaining_count -= taken_count;
                gres.devices.retain_mut(|held| {
                    let device_count = taken_count.min(held.count);
                    held.count -= device_count;
                    taken_count -= device_count;
                    held.count > 0
                });
            }
        }
    }
}
