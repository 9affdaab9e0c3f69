//! Turns selected nodes into allocations: tasks, then cores, then devices, then memory.

use itertools::izip;

use super::cores::{SelectedCores, select_cores};
use super::devices::{NodeWithCores, allocate_all_devices, select_devices};
use super::explicit::ExplicitRequests;
use super::gres_text::set_gres_texts;
use super::memory::{compute_memory_mb, list_memory_cpu_counts};
use super::tasks::{NodeTaskCounts, distribute_tasks};
use crate::config::{ConsumableResource, SelectType};
use crate::job::{
    CoreSelectionRule, Decision, GpuSelectionRule, Job, NodeAllocation, NodeRejectionReason,
};
use crate::request::GresRequest;
use crate::select::strategy::SelectedNode;
use crate::state::NodeUsageTable;
use crate::{Cluster, CoreIndex, Node};

/// Returns `None` if `selected_nodes` cannot hold the job. Slurm does not then try other nodes.
pub fn allocate_on_nodes(
    job: &Job,
    selected_nodes: Vec<SelectedNode>,
    cluster: &Cluster,
    usage_table: &NodeUsageTable,
    decisions: &mut Vec<Decision>,
) -> Option<Vec<NodeAllocation>> {
    let mut assigner = ResourceAssigner {
        job,
        cluster,
        usage_table,
        decisions,
    };
    match assigner.allocate_resources(selected_nodes) {
        Ok(allocations) => Some(allocations),
        Err(reason) => {
            decisions.push(Decision::AllocationFailed(reason));
            None
        }
    }
}

/// Whether the job's devices can be selected on `selected_nodes`. A shortage of shards, MPS shares,
/// cores or memory does not count, since it only keeps the job pending.
pub fn can_allocate_devices(
    job: &Job,
    selected_nodes: Vec<SelectedNode>,
    cluster: &Cluster,
    usage_table: &NodeUsageTable,
) -> bool {
    if job.gres_requests.iter().any(GresRequest::is_shared) {
        return true;
    }
    let mut assigner = ResourceAssigner {
        job,
        cluster,
        usage_table,
        decisions: &mut Vec::new(),
    };
    let result = assigner.allocate_resources(selected_nodes);
    !matches!(result, Err(NodeRejectionReason::Gres))
}

struct ResourceAssigner<'a> {
    job: &'a Job<'a>,
    cluster: &'a Cluster,
    usage_table: &'a NodeUsageTable,
    decisions: &'a mut Vec<Decision>,
}

impl<'a> ResourceAssigner<'a> {
    fn allocate_resources(
        &mut self,
        mut selected_nodes: Vec<SelectedNode>,
    ) -> Result<Vec<NodeAllocation>, NodeRejectionReason> {
        let job = self.job;
        if job.is_exclusive && job.specialization.is_none() {
            for selected in &mut selected_nodes {
                self.extend_to_whole_node(selected);
            }
        }
        let task_counts = if job.policy.select_type == SelectType::Linear {
            vec![NodeTaskCounts::default(); selected_nodes.len()]
        } else {
            distribute_tasks(job, &selected_nodes, self.cluster).ok_or(NodeRejectionReason::Cpus)?
        };

        let mut nodes = Vec::with_capacity(selected_nodes.len());
        let mut allocations = Vec::with_capacity(selected_nodes.len());
        for (selected, node_task_counts) in selected_nodes.into_iter().zip(task_counts) {
            let (node, allocation) = self.assign_cores(selected, node_task_counts)?;
            nodes.push(node);
            allocations.push(allocation);
        }

        let gpu_counts = self.assign_devices(&nodes, &mut allocations)?;
        let memory_cpu_counts = list_memory_cpu_counts(job, &nodes);
        for (allocation, node, cpu_count, gpu_count) in
            izip!(&mut allocations, &nodes, memory_cpu_counts, gpu_counts)
        {
            // Quirk: a node without a task counts towards a per-job total, and gets no GRES.
            if allocation.cpu_count == 0 {
                allocation.gres.clear();
            }
            if job.policy.tracks_memory {
                allocation.memory_mb = compute_memory_mb(job, node, cpu_count, gpu_count)
                    .ok_or(NodeRejectionReason::Memory)?;
            }
        }
        let cpu_count = allocations.iter().map(|node| node.cpu_count).sum();
        if job.is_overcommitted
            && let Some(task_count) = job.task_count
            && task_count > cpu_count
        {
            self.decisions.push(Decision::CpusOvercommitted {
                cpu_count,
                task_count,
            });
        }
        set_gres_texts(job, &mut allocations, self.cluster);
        Ok(allocations)
    }

    /// Makes every free core of the node eligible.
    fn extend_to_whole_node(&self, selected: &mut SelectedNode) {
        let node = self.cluster.node(selected.node_index);
        let usage = self.usage_table.node_usage(selected.node_index);
        let free_cores = usage.free_cores_per_socket();
        free_cores.clone_into(&mut selected.plan.cores_per_socket);
        selected.cpu_count = usage.free_core_count() * self.job.usable_threads_per_core(node);
    }

    /// Returns the input of the device selection, and an allocation that has only cores.
    fn assign_cores(
        &mut self,
        mut selected: SelectedNode,
        mut task_counts: NodeTaskCounts,
    ) -> Result<(NodeWithCores<'a>, NodeAllocation), NodeRejectionReason> {
        let job = self.job;
        let node = self.cluster.node(selected.node_index);
        let is_empty = task_counts.cpu_count == 0 && !job.is_exclusive;
        let selection = self.select_core_counts(&mut selected, task_counts.cpu_count)?;
        let mut cores_per_socket = selection.cores_per_socket;
        let mut cores = self.select_core_indexes(&selected, &cores_per_socket);
        for core in selection.withheld_cores {
            cores_per_socket[(core.0 / node.class.registration.shape.cores_per_socket) as usize] +=
                1;
            cores.push(core);
        }
        if job.specialization.is_some() {
            task_counts.cpu_count = count_unspecialized_cpus(job, node, selected.cpu_count);
        } else if job.policy.consumable_resource != ConsumableResource::Cpu && !is_empty {
            task_counts.cpu_count = cores.len() as u64 * u64::from(node.cpus_per_core());
        } else if job.is_exclusive {
            task_counts.cpu_count = selected.cpu_count;
        }

        let has_shares = job.gres_requests.iter().any(|request| request.is_shared());
        let required_gpus_per_socket = if job.is_exclusive || has_shares {
            Vec::new()
        } else {
            let restricted_cores = &selected.plan.restricted_cores;
            restricted_cores.count_required_gpus(&cores, cores_per_socket.len())
        };
        let allocation = NodeAllocation {
            node: selected.node_index,
            owner: job.owner.clone(),
            partition_index: job.partition.index,
            sharing: job.sharing.clone(),
            cores: cores.into_iter().collect(),
            cpu_count: task_counts.cpu_count,
            memory_mb: 0,
            gres: Vec::new(),
            gres_text: String::new(),
        };
        let node_with_cores = NodeWithCores {
            node,
            usage: self.usage_table.node_usage(selected.node_index),
            cores_per_socket,
            required_gpus_per_socket,
            task_counts,
            planned_device_counts: selected.plan.device_counts,
        };
        Ok((node_with_cores, allocation))
    }

    /// Returns the job's core count on each socket. It consumes the plan's `cores_per_socket`.
    fn select_core_counts(
        &mut self,
        selected: &mut SelectedNode,
        cpu_count: u64,
    ) -> Result<SelectedCores, NodeRejectionReason> {
        let job = self.job;
        let node = selected.node_index;
        let eligible_cores = std::mem::take(&mut selected.plan.cores_per_socket);
        let usage = self.usage_table.node_usage(node);
        let has_excluded_socket = eligible_cores
            .iter()
            .zip(usage.free_cores_per_socket())
            .any(|(&eligible_count, &free_count)| eligible_count == 0 && free_count > 0);
        if has_excluded_socket && !job.gres_requests.is_empty() {
            let sockets = (0..)
                .zip(&eligible_cores)
                .filter(|&(_, &core_count)| core_count > 0)
                .map(|(socket, _)| socket)
                .collect();
            self.decisions
                .push(Decision::SocketsSelected { node, sockets });
        }

        let cores = if job.is_exclusive {
            SelectedCores {
                cores_per_socket: eligible_cores,
                withheld_cores: Vec::new(),
                rule: match job.specialization {
                    Some(_) => CoreSelectionRule::Unspecialized,
                    None => CoreSelectionRule::WholeNode,
                },
            }
        } else {
            let node = self.cluster.node(node);
            select_cores(job, node, &eligible_cores, usage, cpu_count)
                .ok_or(NodeRejectionReason::Cpus)?
        };
        let rule = cores.rule;
        self.decisions.push(Decision::CoresSelected { node, rule });
        Ok(cores)
    }

    /// The lowest free cores of each socket, except for restricted cores that are not in the plan.
    fn select_core_indexes(
        &self,
        selected: &SelectedNode,
        cores_per_socket: &[u64],
    ) -> Vec<CoreIndex> {
        let node = self.cluster.node(selected.node_index);
        let restrictions = &node.class.registration.restricted_cores;
        let is_allowed = |core| {
            self.job.is_exclusive
                || selected.plan.restricted_cores.contains(core)
                || restrictions.iter().all(|set| !set.cores.contains(core))
        };
        self.usage_table
            .node_usage(selected.node_index)
            .lowest_free_cores(cores_per_socket, &is_allowed)
            .collect()
    }

    /// Adds the job's GRES to `allocations`. Returns each node's GPU count for `--mem-per-gpu`.
    fn assign_devices(
        &mut self,
        nodes: &[NodeWithCores],
        allocations: &mut [NodeAllocation],
    ) -> Result<Vec<u64>, NodeRejectionReason> {
        let job = self.job;
        let mut gpu_counts = vec![0; nodes.len()];
        let explicit_requests = ExplicitRequests::new(job, self.cluster);
        for (request_index, request) in job.gres_requests.iter().enumerate() {
            if nodes
                .iter()
                .any(|target| has_no_consume_devices(target.node, request))
            {
                self.decisions.push(Decision::DevicesNeverReleased);
            }
            let selections =
                select_devices(job, request_index, nodes).ok_or(NodeRejectionReason::Gres)?;
            for (index, selection) in selections.into_iter().enumerate() {
                let is_whole_node = job.is_exclusive
                    && !(selection.allocations.iter()).any(|allocation| {
                        explicit_requests.limits_allocation(nodes[index].node, allocation)
                    });
                allocations[index].gres.extend(selection.allocations);
                if request.is_gpu() {
                    gpu_counts[index] += selection.device_count;
                }
                self.decisions.push(Decision::DevicesSelected {
                    node: allocations[index].node,
                    request_index,
                    rule: if is_whole_node {
                        GpuSelectionRule::WholeNode
                    } else {
                        selection.rule
                    },
                });
            }
        }
        if job.is_exclusive {
            for (index, NodeWithCores { node, usage, .. }) in nodes.iter().enumerate() {
                let job_gres = &mut allocations[index].gres;
                job_gres
                    .retain(|allocation| explicit_requests.limits_allocation(*node, allocation));
                let mut all_devices = allocate_all_devices(job, *node);
                all_devices
                    .retain(|allocation| !explicit_requests.limits_allocation(*node, allocation));
                job_gres.append(&mut all_devices);
                usage.drained().subtract_from(*node, job_gres);
                // Quirk: memory per GPU counts even the explicit GPUs that the job does not get.
                let drained_count = usage.drained().list_gpus(*node).len() as u64;
                gpu_counts[index] =
                    (node.definition.gres_count("gpu")).saturating_sub(drained_count);
            }
        }
        Ok(gpu_counts)
    }
}

fn has_no_consume_devices(node: Node, request: &GresRequest) -> bool {
    let mut node_gres = node.class.registration.gres.iter();
    node_gres
        .any(|gres| gres.is_no_consume && !gres.devices.is_empty() && gres.name == request.name)
}

/// The CPUs that a job with a specialization holds on `node`, where it can use `usable_cpu_count`.
/// Unless CPUs are allocated singly, those include the threads that `--threads-per-core` leaves idle.
fn count_unspecialized_cpus(job: &Job, node: Node, usable_cpu_count: u64) -> u64 {
    let cpus_per_core = u64::from(node.cpus_per_core());
    if job.policy.consumable_resource != ConsumableResource::Cpu
        && job.usable_threads_per_core(node) < cpus_per_core
    {
        usable_cpu_count * cpus_per_core
    } else {
        usable_cpu_count
    }
}
