//! The cores and CPUs of a node that a job's task and socket options let it use.

use super::device_cores::count_device_cores;
use super::gres::AvailableGres;
use crate::Node;
use crate::config::SelectType;
use crate::job::Job;

/// Reduces `cores_per_socket` to the cores that the job can use, and returns their CPU count, which
/// is at most `cpu_limit`. Returns `None` if they are too few for the job.
pub fn retain_usable_cores(
    job: &Job,
    node: Node,
    cpu_limit: u64,
    gres: &[AvailableGres],
    cores_per_socket: &mut [u64],
) -> Option<u64> {
    let usable_cpus = count_usable_cpus(job, node, cores_per_socket)?;
    let cpus_per_core = job.cpus_per_core(node);
    let device_cores = count_device_cores(job, gres, cores_per_socket, cpus_per_core, usable_cpus);
    let retained_cpus =
        retain_cores_for_cpus(job, node, usable_cpus, &device_cores, cores_per_socket);
    let cpu_count = job
        .subtract_specialized_threads(node, retained_cpus)
        .min(cpu_limit);
    let min_tasks = match (job.tasks_per_node, job.task_count) {
        (Some(tasks_per_node), _) => tasks_per_node,
        (None, Some(task_count)) if job.max_nodes == Some(1) && !job.is_overcommitted => task_count,
        (None, Some(task_count))
            if job.features.requires_average_tasks_per_node && !job.is_overcommitted =>
        {
            job.max_nodes
                .map_or(1, |node_count| task_count.div_ceil(node_count.max(1)))
        }
        _ => 1,
    };
    (cpu_count >= min_tasks * job.cpus_per_task).then_some(cpu_count)
}

/// The CPUs of `cores_per_socket` that the job's tasks can use, if they meet its per-node minimums.
fn count_usable_cpus(job: &Job, node: Node, cores_per_socket: &[u64]) -> Option<u64> {
    let cpus_per_core = job.cpus_per_core(node);
    let task_slots = count_task_slots(job, node, cores_per_socket)?;
    let core_count: u64 = cores_per_socket.iter().sum();
    let mut cpu_count = core_count * cpus_per_core;
    if job.policy.select_type == SelectType::Linear {
        if let Some(tasks_per_node) = job.tasks_per_node {
            cpu_count = cpu_count.min(tasks_per_node * job.cpus_per_task);
        }
    } else if should_trim_cores(job) {
        let is_sized_by_gpus = job.count_node_cpus_for_gpus() > 0;
        let max_tasks = match job.tasks_per_node {
            Some(tasks_per_node) if !job.sharing.is_node_exclusive && !is_sized_by_gpus => {
                task_slots.min(tasks_per_node)
            }
            _ => task_slots,
        };
        let task_count = match count_exclusive_task_cores(job, cpus_per_core) {
            Some(cores_per_task) => core_count / cores_per_task,
            None => max_tasks.min(cpu_count / job.cpus_per_task),
        };
        cpu_count = task_count * job.cpus_per_task;
    }
    (cpu_count >= job.min_cpus_per_node).then_some(cpu_count)
}

fn should_trim_cores(job: &Job) -> bool {
    if job.gres_requests.is_empty() {
        job.features.trims_cores_of_cpu_only_jobs
    } else {
        job.features.trims_cores_of_gres_jobs
    }
}

/// The one-CPU tasks that fit on `cores_per_socket` under `--ntasks-per-socket`. Returns `None` if
/// the node has too few sockets or slots for the job.
fn count_task_slots(job: &Job, node: Node, cores_per_socket: &[u64]) -> Option<u64> {
    let cpus_per_socket =
        u64::from(node.class.registration.shape.cores_per_socket) * u64::from(node.cpus_per_core());
    // Where `CPUs=` counts cores, a job that asks for several threads of a core gets none.
    let lacks_threads = job.tasks_per_core.is_none()
        && job.threads_per_core.unwrap_or(1) > node.cpus_per_core().into();
    if lacks_threads || job.tasks_per_socket.unwrap_or(0) > cpus_per_socket {
        return None;
    }
    let socket_count = cores_per_socket.iter().filter(|&&count| count > 0).count() as u64;
    if socket_count < job.sockets_per_node.unwrap_or(1) {
        return None;
    }
    let cpus_per_core = job.cpus_per_core(node);
    let max_per_socket = job.tasks_per_socket.unwrap_or(u64::MAX);
    let slot_count = cores_per_socket
        .iter()
        .map(|core_count| max_per_socket.min(core_count * cpus_per_core))
        .sum();
    (slot_count >= job.tasks_per_node.unwrap_or(1) || job.is_overcommitted).then_some(slot_count)
}

/// The cores of one task, if tasks span several cores and may not share them.
fn count_exclusive_task_cores(job: &Job, cpus_per_core: u64) -> Option<u64> {
    if job.counts_every_thread() {
        None
    } else {
        job.cores_per_task(cpus_per_core)
    }
}

/// Keeps `device_cores`, and then the lowest cores that provide `cpu_count` CPUs, within
/// `--ntasks-per-socket`. Returns the CPUs that they provide, up to `cpu_count`.
fn retain_cores_for_cpus(
    job: &Job,
    node: Node,
    cpu_count: u64,
    device_cores: &[u64],
    cores_per_socket: &mut [u64],
) -> u64 {
    let cpus_per_core = job.cpus_per_core(node);
    // A unit is one core, or one task that may not share cores and so wastes its spare threads.
    let (unit_cores, unit_cpus) = match count_exclusive_task_cores(job, cpus_per_core) {
        Some(cores_per_task) => (cores_per_task, job.cpus_per_task),
        None => (1, cpus_per_core),
    };
    let max_socket_cores = match job.tasks_per_socket {
        Some(task_count) => (task_count * job.cpus_per_task).div_ceil(cpus_per_core),
        None => u64::MAX,
    };
    let required_cores =
        cpu_count / unit_cpus * unit_cores + (cpu_count % unit_cpus).div_ceil(cpus_per_core);
    let mut retained_cores: u64 = device_cores
        .iter()
        .map(|&count| count.min(max_socket_cores))
        .sum();
    for (socket, core_count) in cores_per_socket.iter_mut().enumerate() {
        let usable_count = (*core_count).min(max_socket_cores);
        let kept_count = device_cores
            .get(socket)
            .map_or(0, |&count| count.min(usable_count));
        let added_count =
            (usable_count - kept_count).min(required_cores.saturating_sub(retained_cores));
        *core_count = kept_count + added_count;
        retained_cores += added_count;
    }
    let retained_cpus =
        retained_cores / unit_cores * unit_cpus + retained_cores % unit_cores * cpus_per_core;
    cpu_count.min(retained_cpus)
}
