//! The nodes of its job that a step uses, and the ranks that run on each.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::node::StepNode;
use super::ranks::{distribute_ranks, is_cyclic_over_nodes};
use super::request::StepRequest;
use crate::cluster::Cluster;
use crate::config::{ConsumableResource, MemorySpec};
use crate::job::{Job, NodeAllocation};
use crate::request::{BindingError, GresError, GresRequest, SubmitError};
use crate::{NodeId, hostlist};

/// The maximum number of tasks in a step, each of which is simulated individually.
pub const MAX_TASKS: u64 = 200_000;

/// Returns the step's nodes in the order of `allocations`, each with at least one rank.
pub(super) fn compute_step_layout<'a>(
    step: &StepRequest,
    job: &Job,
    allocations: &'a [NodeAllocation],
    cluster: &'a Cluster,
) -> Result<Vec<StepNode<'a>>, SubmitError> {
    let mut nodes = find_eligible_nodes(step, allocations, cluster)?;
    retain_nodes_with_cpus(step, job, &mut nodes)?;
    if step.distribution.is_arbitrary {
        return compute_arbitrary_layout(step, nodes, cluster);
    }
    let node_count = step.limit_node_count(nodes.len());
    let gpu_count = count_requested_gpus(step, node_count);
    let task_count = compute_task_count(step, job, &nodes[..node_count as usize], gpu_count);
    if task_count == 0 {
        return Err(SubmitError::TooManyCpus);
    }
    if task_count > node_count * cluster.slurm_conf.policy.max_tasks_per_node {
        return Err(SubmitError::InvalidTaskCount);
    }
    if task_count > MAX_TASKS {
        return Err(SubmitError::TooManyTasks {
            max_tasks: MAX_TASKS,
        });
    }

    let available_cpus: u64 = nodes
        .iter()
        .map(|node| count_step_cpus(step, job, node))
        .sum::<u64>()
        .min(compute_discounted_cpu_limit(job, &nodes).unwrap_or(u64::MAX));
    let task_cpus = task_count * step.cpus_per_task.unwrap_or(1);
    let gpu_cpus = gpu_count.saturating_mul(step.cpus_per_gpu.unwrap_or(0));
    let job_cpus = count_requested_job_cpus(step, job, &nodes);
    if task_cpus.max(gpu_cpus).max(job_cpus) > available_cpus && !step.is_overcommitted {
        return Err(SubmitError::TooManyCpus);
    }

    // A step with fewer nodes than its job uses the first ones that have enough task slots.
    let slot_count = if gpu_cpus > 0 {
        task_count.min(gpu_cpus)
    } else {
        task_count
    };
    let mut surplus_node_count = nodes.len() - node_count as usize;
    nodes.retain(|node| {
        let is_skipped = surplus_node_count > 0
            && count_task_slots(step, job, node) < slot_count.div_ceil(node_count);
        surplus_node_count -= usize::from(is_skipped);
        !is_skipped
    });
    nodes.truncate(node_count as usize);
    let unit_indexes = list_unit_indexes(job, nodes.len(), cluster);
    let follows_topology = job.features.topology_disables_task_packing && !unit_indexes.is_empty();
    let spreads_by_topology =
        follows_topology && !is_cyclic_over_nodes(step, task_count, nodes.len());
    // An srun that creates its job without an amount of memory defaults to a block distribution.
    let defaults_to_block = step.is_implicit
        && step.memory.is_none()
        && step.distribution.plane_size.is_none()
        && step.distribution.is_cyclic_over_nodes.is_none();
    if job.features.orders_ranks_by_topology
        || spreads_by_topology
        || (follows_topology && defaults_to_block)
    {
        nodes.sort_by_key(|node| unit_indexes.get(node.allocation.node.index()).copied());
    }

    let capacities: Vec<u64> = nodes
        .iter()
        .map(|node| compute_node_capacity(step, job, node))
        .collect();
    let packs_nodes = !spreads_by_topology
        && step
            .distribution
            .packs_nodes
            .unwrap_or(job.policy.packs_nodes);
    let node_indexes = distribute_ranks(step, &capacities, task_count, packs_nodes);
    for (rank, node_index) in node_indexes.into_iter().enumerate() {
        nodes[node_index].ranks.push(rank);
    }
    nodes.retain(|node| !node.ranks.is_empty());
    Ok(nodes)
}

/// Quirk: where Slurm discounts idle threads under `CR_CPU`, which allocates none, a step has only
/// the discounted CPUs if all of `nodes` have the same number.
fn compute_discounted_cpu_limit(job: &Job, nodes: &[StepNode]) -> Option<u64> {
    if job.policy.consumable_resource != ConsumableResource::Cpu || !job.discounts_idle_threads() {
        return None;
    }
    let mut cpu_counts =
        (nodes.iter()).map(|node| job.count_usable_cpus(node.node, node.allocation.cpu_count));
    let cpu_count = cpu_counts.all_equal_value().ok()?;
    (cpu_count > 0).then(|| cpu_count * nodes.len() as u64)
}

/// Returns the CPUs that a step requests if it has all of its job's, or else 0. Slurm can find
/// fewer on the nodes, where it divides by threads that the job's count never included.
fn count_requested_job_cpus(step: &StepRequest, job: &Job, nodes: &[StepNode]) -> u64 {
    if !step.requests_all_cpus || !job.features.steps_divide_cpus_by_threads {
        return 0;
    }
    let count_cpus = |node: &StepNode| job.count_usable_cpus(node.node, node.allocation.cpu_count);
    nodes.iter().map(count_cpus).sum()
}

/// Returns the block or leaf switch of each of the cluster's nodes. The list is empty if the
/// topology does not order the `node_count` nodes of a step.
pub(super) fn list_unit_indexes(job: &Job, node_count: usize, cluster: &Cluster) -> Vec<usize> {
    let slurm_conf = &cluster.slurm_conf;
    let follows_topology =
        job.features.rotates_steps_by_topology && !job.policy.ignores_topology_in_steps;
    match slurm_conf.get_topology(job.partition) {
        Some(topology) if node_count > 1 && follows_topology => {
            topology.layout.list_unit_indexes(slurm_conf.node_count())
        }
        _ => Vec::new(),
    }
}

/// Returns the job's nodes that satisfy the step's node lists, GRES and memory. It is not empty.
fn find_eligible_nodes<'a>(
    step: &StepRequest,
    allocations: &'a [NodeAllocation],
    cluster: &'a Cluster,
) -> Result<Vec<StepNode<'a>>, SubmitError> {
    let mut nodes = apply_node_lists(step, allocations, cluster);
    let min_nodes = step.min_nodes.min(step.task_count.unwrap_or(u64::MAX));
    if min_nodes > allocations.len() as u64 || nodes.is_empty() {
        return Err(SubmitError::NodeConfigUnavailable(None));
    }
    if let Some(MemorySpec::PerNode(megabytes)) = step.memory
        && step.tracks_memory
    {
        let eligible_count = nodes.len() as u64;
        nodes.retain(|node| node.allocation.memory_mb >= megabytes);
        if (nodes.len() as u64) < min_nodes.min(eligible_count).max(1) {
            return Err(SubmitError::MemoryUnavailable);
        }
    }
    // Quirk: steps follow the cluster's `_Memory`, even in a partition that allocates no memory.
    let lacks_memory =
        step.tracks_memory && nodes.iter().all(|node| node.allocation.memory_mb == 0);
    if lacks_memory && matches!(step.memory, Some(MemorySpec::PerCpu(_))) {
        return Err(SubmitError::NodesBusy);
    }
    for gres in &step.gres_requests {
        retain_nodes_with_gres(step, gres, &mut nodes)?;
    }
    if lacks_memory && step.memory_per_gpu.is_some() {
        return Err(SubmitError::NodesBusy);
    }
    Ok(nodes)
}

/// Removes the nodes that have no CPU once threads are discounted, or too few for one task of a
/// step with GRES or memory, and fails if too few nodes remain.
fn retain_nodes_with_cpus(
    step: &StepRequest,
    job: &Job,
    nodes: &mut Vec<StepNode>,
) -> Result<(), SubmitError> {
    let divides_by_threads =
        job.features.steps_divide_cpus_by_threads && step.threads_per_core.is_some();
    // Any other step without the CPUs of a task exceeds those of its job.
    if !(divides_by_threads || step.is_overcommitted) || step.overlaps {
        return Ok(());
    }
    let min_nodes = step
        .min_nodes
        .clamp(1, step.limit_node_count(nodes.len()).max(1));
    let needs_whole_task = (step.requests_memory_amount() || !step.gres_requests.is_empty())
        && (!step.is_overcommitted || job.features.overcommitted_steps_keep_task_cpus);
    let min_cpus = match step.cpus_per_task {
        Some(cpu_count) if needs_whole_task => cpu_count,
        _ => 1,
    };
    nodes.retain(|node| count_step_cpus(step, job, node) >= min_cpus);
    if (nodes.len() as u64) < min_nodes {
        return Err(SubmitError::NodesBusy);
    }
    Ok(())
}

/// Returns the job's nodes that `--exclude` does not list. With `--nodelist`, those are the listed
/// nodes and as many others as the minimum node count needs.
fn apply_node_lists<'a>(
    step: &StepRequest,
    allocations: &'a [NodeAllocation],
    cluster: &'a Cluster,
) -> Vec<StepNode<'a>> {
    let required_names = expand_node_list(step.nodelist.as_deref());
    let excluded_names = expand_node_list(step.exclude.as_deref());
    let mut max_unlisted_nodes = if required_names.is_empty() {
        u64::MAX
    } else {
        step.min_nodes.saturating_sub(required_names.len() as u64)
    };
    let mut nodes = Vec::with_capacity(allocations.len());
    for allocation in allocations {
        let node = cluster.node(allocation.node);
        if excluded_names.iter().any(|name| name == node.name) {
            continue;
        }
        if !required_names.iter().any(|name| name == node.name) {
            if max_unlisted_nodes == 0 {
                continue;
            }
            max_unlisted_nodes -= 1;
        }
        nodes.push(StepNode::new(allocation, cluster));
    }
    nodes
}

/// Returns the names in `list`. An invalid list has none.
fn expand_node_list(list: Option<&str>) -> Vec<String> {
    hostlist::expand(list.unwrap_or_default()).unwrap_or_default()
}

/// Removes the nodes on which the job has too little of `gres`, and fails if too few remain.
fn retain_nodes_with_gres(
    step: &StepRequest,
    gres: &GresRequest,
    nodes: &mut Vec<StepNode>,
) -> Result<(), SubmitError> {
    let required_node_count = step.limit_node_count(nodes.len());
    let allocated_count: u64 = nodes
        .iter()
        .map(|node| node.count_allocated_gres(gres))
        .sum();
    let min_per_node = gres.per_node.max(gres.per_socket).max(gres.per_task).max(1);
    nodes.retain(|node| node.count_allocated_gres(gres) >= min_per_node);
    let has_total = match step.max_nodes {
        Some(1) => (nodes.iter()).any(|node| node.count_allocated_gres(gres) >= gres.per_job),
        _ => allocated_count >= gres.per_job,
    };
    if (nodes.len() as u64) < required_node_count || !has_total {
        return Err(GresError::NotAllocated(gres.name.clone()).into());
    }
    Ok(())
}

/// Returns the GPUs that the per-job and per-node amounts request on `node_count` nodes.
fn count_requested_gpus(step: &StepRequest, node_count: u64) -> u64 {
    step.gres_requests
        .iter()
        .filter(|gres| gres.is_gpu())
        .map(|gres| gres.per_job.max(gres.per_node.saturating_mul(node_count)))
        .fold(0, u64::saturating_add)
}

/// Returns the task count of a step on `nodes`, from the first option that determines it.
fn compute_task_count(step: &StepRequest, job: &Job, nodes: &[StepNode], gpu_count: u64) -> u64 {
    let node_count = nodes.len() as u64;
    if let Some(tasks_per_gpu) = step.tasks_per_gpu
        && gpu_count > 0
    {
        return tasks_per_gpu.saturating_mul(gpu_count);
    }
    if let Some(task_count) = step.task_count {
        return task_count;
    }
    if let Some(tasks_per_node) = step.tasks_per_node {
        return tasks_per_node * node_count;
    }
    for gres in &step.gres_requests {
        if let Some(task_count @ 1..) = gres.per_job.checked_div(gres.per_task) {
            return task_count;
        }
    }
    if step.cpus_per_task.is_none() {
        return node_count;
    }
    if job.features.controller_derives_step_tasks {
        return nodes
            .iter()
            .map(|node| count_default_tasks(step, job, node))
            .sum();
    }
    let slot_counts = nodes.iter().map(|node| count_task_slots(step, job, node));
    node_count.max(slot_counts.sum())
}

/// Returns the tasks that `node` gets before any node is overcommitted. Quirk: the limit of
/// `--ntasks-per-node` is multiplied by the CPUs per task, and a plane distribution ignores it.
fn compute_node_capacity(step: &StepRequest, job: &Job, node: &StepNode) -> u64 {
    let mut cpu_count = count_usable_cpus(step, job, node);
    // Quirk: this division applies even where the job's CPUs include no idle thread.
    if step.threads_per_core.or(job.threads_per_core) == Some(1) {
        let threads_per_core = u64::from(node.cpu_shape().threads_per_core);
        cpu_count = cpu_count.min(node.allocation.cpu_count / threads_per_core);
    }
    let slot_count = (cpu_count / count_cpus_per_slot(step, job, node)).max(1);
    match step.tasks_per_node {
        Some(task_count) if step.distribution.plane_size.is_none() => {
            slot_count.min(task_count * count_cpus_per_slot(step, job, node))
        }
        _ => slot_count,
    }
}

/// Returns the nodes of an arbitrary distribution, whose node list has a name for each rank.
fn compute_arbitrary_layout<'a>(
    step: &StepRequest,
    mut nodes: Vec<StepNode<'a>>,
    cluster: &Cluster,
) -> Result<Vec<StepNode<'a>>, SubmitError> {
    let names = expand_node_list(step.nodelist.as_deref());
    let name_count = names.len() as u64;
    let task_count = step.task_count.unwrap_or(name_count);
    if task_count != name_count {
        return Err(BindingError::ArbitraryTaskCount {
            task_count,
            name_count,
        }
        .into());
    }
    if names.is_empty() {
        return Err(BindingError::ArbitraryWithoutNodeList.into());
    }
    let indexes_by_node: FxHashMap<NodeId, usize> = (nodes.iter().enumerate())
        .map(|(index, node)| (node.allocation.node, index))
        .collect();
    for (rank, name) in names.iter().enumerate() {
        let node = cluster.slurm_conf.node_index(name);
        let Some(&index) = node.and_then(|node| indexes_by_node.get(&node)) else {
            return Err(SubmitError::NodeConfigUnavailable(None));
        };
        nodes[index].ranks.push(rank);
    }
    nodes.retain(|node| !node.ranks.is_empty());
    Ok(nodes)
}

/// Returns the tasks that `--cpus-per-task` alone implies on `node`. Quirk: `--threads-per-core`
/// reduces the job's CPUs even under `CR_CPU`, where they have no idle threads.
fn count_default_tasks(step: &StepRequest, job: &Job, node: &StepNode) -> u64 {
    let slot_count = count_task_slots(step, job, node);
    let Some(threads_per_core) = step.threads_per_core.or(job.threads_per_core) else {
        return slot_count;
    };
    let core_count = node
        .allocation
        .cpu_count
        .div_ceil(node.node.cpus_per_core().into());
    let task_count = core_count * threads_per_core / step.cpus_per_task.unwrap_or(1);
    // Where `CPUs=` counts cores, these tasks can exceed the CPUs of `count_step_cpus`.
    if count_step_cpus(step, job, node)
        < (core_count * threads_per_core).min(node.allocation.cpu_count)
        && node.node.cpus_per_core() == 1
    {
        return task_count;
    }
    slot_count.min(task_count)
}

/// Returns how many of the step's tasks fit on `node`.
fn count_task_slots(step: &StepRequest, job: &Job, node: &StepNode) -> u64 {
    count_usable_cpus(step, job, node) / count_cpus_per_slot(step, job, node)
}

/// Returns the CPUs of [`count_step_cpus`] for which the job also has enough memory and GRES.
fn count_usable_cpus(step: &StepRequest, job: &Job, node: &StepNode) -> u64 {
    let mut cpu_count = count_step_cpus(step, job, node);
    if let Some(MemorySpec::PerCpu(megabytes)) = step.memory
        && step.tracks_memory
    {
        cpu_count = cpu_count.min(node.allocation.memory_mb / megabytes);
    }
    for gres in &step.gres_requests {
        let allocated_count = node.count_allocated_gres(gres);
        if let Some(cpus_per_gpu) = step.cpus_per_gpu
            && gres.is_gpu()
        {
            cpu_count = cpu_count.min(cpus_per_gpu * allocated_count);
        } else if gres.per_task > 0 {
            let task_count = allocated_count.div_ceil(gres.per_task);
            cpu_count = cpu_count.min(task_count.saturating_mul(step.cpus_per_task.unwrap_or(1)));
        }
    }
    cpu_count
}

/// Returns the job's CPUs on `node`, without the threads that the step may not use.
pub(super) fn count_step_cpus(step: &StepRequest, job: &Job, node: &StepNode) -> u64 {
    let counts_single_cpus =
        job.policy.consumable_resource == ConsumableResource::Cpu || node.node.cpus_per_core() == 1;
    if step.overlaps && counts_single_cpus {
        return node.allocation.cpu_count;
    }
    let threads_per_core = u64::from(node.cpu_shape().threads_per_core);
    // Quirk: this division applies even where `CPUs=` counts cores.
    if job.features.steps_divide_cpus_by_threads
        && let Some(step_threads) = step.threads_per_core
        && step_threads < threads_per_core
    {
        return node.allocation.cpu_count / threads_per_core * step_threads;
    }
    let divides_by_threads = job.policy.consumable_resource != ConsumableResource::Cpu
        || job.features.steps_divide_cpus_by_threads;
    if divides_by_threads && step.threads_per_core.or(job.threads_per_core) == Some(1) {
        node.allocation.cpu_count / u64::from(node.node.cpus_per_core())
    } else {
        node.allocation.cpu_count
    }
}

/// Returns the CPUs that one task occupies, which are at least a core with one task per core.
fn count_cpus_per_slot(step: &StepRequest, job: &Job, node: &StepNode) -> u64 {
    let cpus_per_task = step.cpus_per_task.unwrap_or(1);
    let mut tasks_per_core = step.tasks_per_core;
    if job.features.steps_inherit_tasks_per_core {
        tasks_per_core = tasks_per_core.or(job.tasks_per_core);
    }
    if tasks_per_core != Some(1) {
        return cpus_per_task;
    }
    let threads_per_core = step.threads_per_core.or(job.threads_per_core);
    cpus_per_task.max(threads_per_core.unwrap_or(node.cpu_shape().threads_per_core.into()))
}
