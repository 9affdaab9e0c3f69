//! The cores of its job that a step uses on one node.

use gresmap_base::IdSet;

use super::node::StepNode;
use super::request::StepRequest;
use crate::job::Job;
use crate::request::{SocketDistribution, SubmitError};
use crate::{CoreIndex, GpuIndex};

/// The cores of a step on one node.
pub(super) struct StepCores {
    pub cores: IdSet<CoreIndex>,
    /// It is positive.
    pub cpus_per_task: u64,
}

/// What a step needs on one node.
struct CoreDemand {
    core_count: usize,
    cpus_per_task: u64,
    /// The step takes all of the job's cores.
    is_whole: bool,
}

/// Which of the step's GPUs a core is near, in order of preference.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Affinity {
    AllGpus,
    SomeGpus,
    NoGpu,
}

/// Selects the step's cores on `node`, where it has `gpus`. It has `step_task_count` tasks on all
/// of its nodes.
pub(super) fn select_cores(
    step: &StepRequest,
    job: &Job,
    node: &StepNode,
    gpus: &IdSet<GpuIndex>,
    step_task_count: u64,
) -> Result<StepCores, SubmitError> {
    let demand = compute_core_demand(step, job, node, gpus.len() as u64)?;
    let node_threads = u64::from(node.cpu_shape().threads_per_core);
    let uses_all_threads = (step.threads_per_core).is_none_or(|threads| threads >= node_threads);
    if step.requests_all_cpus && uses_all_threads {
        return Ok(StepCores {
            cores: node.allocation.cores.clone(),
            cpus_per_task: demand.cpus_per_task,
        });
    }
    let cores_per_socket = node.cpu_shape().cores_per_socket;
    let core_count = demand.core_count.min(node.allocation.cores.len()) as u64;
    let cores_per_task = match core_count / node.task_count() {
        _ if job.features.rounds_step_cores_per_task_up => core_count.div_ceil(node.task_count()),
        0 => core_count.max(1),
        rounded_count => rounded_count,
    };
    let follows_affinity = job.features.steps_follow_gpu_affinity;
    let gpus = if follows_affinity && !step.fills_job(step_task_count) {
        gpus
    } else {
        &IdSet::default()
    };
    let repeats_cores = job.features.steps_recount_cores && (demand.is_whole || step.overlaps);
    let selected_cores: Vec<CoreIndex> = group_cores_by_affinity(job, node, gpus, repeats_cores)
        .into_iter()
        .flat_map(|mut cores| match step.distribution.sockets {
            // A plane is a block only for the binding of tasks.
            _ if step.distribution.plane_size.is_some() => {
                interleave_sockets(&cores, cores_per_socket, cores_per_task)
            }
            Some(SocketDistribution::Block) => cores,
            Some(SocketDistribution::FullyCyclic) if !follows_affinity => cores,
            Some(SocketDistribution::Cyclic) | None if follows_affinity => {
                interleave_sockets(&cores, cores_per_socket, cores_per_task)
            }
            _ => {
                cores.sort_by_key(|core| core.0 % cores_per_socket);
                cores
            }
        })
        .take(demand.core_count)
        .collect();
    if selected_cores.len() < demand.core_count && !demand.is_whole {
        return Err(SubmitError::NodesBusy);
    }
    let cores = if selected_cores.is_empty() {
        node.allocation.cores.clone()
    } else {
        selected_cores.into_iter().collect()
    };
    Ok(StepCores {
        cores,
        cpus_per_task: if step.has_implied_cpus_per_task {
            1
        } else {
            demand.cpus_per_task
        },
    })
}

fn compute_core_demand(
    step: &StepRequest,
    job: &Job,
    node: &StepNode,
    gpu_count: u64,
) -> Result<CoreDemand, SubmitError> {
    let task_count = node.task_count();
    let job_core_count = node.allocation.cores.len();
    let gpu_cpus = match step.cpus_per_gpu {
        Some(cpus_per_gpu) if gpu_count > 0 => Some((cpus_per_gpu * gpu_count).max(task_count)),
        _ => None,
    };
    let cpus_per_task = match gpu_cpus {
        Some(cpu_count) => cpu_count / task_count,
        None => step.cpus_per_task.unwrap_or(1),
    };
    let is_whole = !step.is_exact
        || task_count == u64::from(node.cpu_shape().core_count())
        || (step.cpus_per_gpu.is_some() && gpu_count == 0);
    let max_threads = step
        .threads_per_core
        .or(job.threads_per_core)
        .unwrap_or(u64::MAX);
    let threads_per_core = max_threads.min(node.node.cpus_per_core().into());
    if is_whole {
        // This count can differ from that of the job's cores, with idle threads or specialised cores.
        return Ok(CoreDemand {
            core_count: node.allocation.cpu_count.div_ceil(threads_per_core) as usize,
            cpus_per_task,
            is_whole,
        });
    }

    let has_known_cpus = gpu_cpus.is_some()
        || (step.cpus_per_task.is_some() && job.features.overcommitted_steps_keep_task_cpus);
    if step.is_overcommitted && !has_known_cpus {
        // Each task gets a core, as far as the job has them.
        return Ok(CoreDemand {
            core_count: job_core_count.min(task_count as usize),
            cpus_per_task,
            is_whole,
        });
    }

    // `--ntasks-per-core` rounds a task up to a multiple of its fraction of a core.
    let granularity = step
        .tasks_per_core
        .map_or(1, |tasks| (threads_per_core / tasks).max(1));
    let rounded_cpus_per_task = cpus_per_task.next_multiple_of(granularity);
    let cpu_count = match gpu_cpus {
        Some(cpu_count) if rounded_cpus_per_task == cpus_per_task => cpu_count,
        _ => task_count * rounded_cpus_per_task,
    };
    let mut core_count = cpu_count.div_ceil(threads_per_core);
    let step_cpus = step.task_count.unwrap_or(0) * cpus_per_task;
    let is_full = gpu_cpus.is_none() && step_cpus == job.min_cpus;
    if step.is_overcommitted || is_full {
        core_count = core_count.min(job_core_count as u64);
    } else if core_count > node.allocation.cpu_count.div_ceil(threads_per_core) {
        return Err(SubmitError::TooManyCpus);
    }
    if job.features.steps_keep_cores_whole && rounded_cpus_per_task > threads_per_core {
        let unshared_core_count = task_count * rounded_cpus_per_task.div_ceil(threads_per_core);
        core_count = core_count.max(unshared_core_count.min(job_core_count as u64));
    }
    Ok(CoreDemand {
        core_count: core_count as usize,
        cpus_per_task,
        is_whole,
    })
}

/// Returns the job's cores that the step may use, in groups by descending affinity to `gpus`.
/// Quirk: with `repeats_cores`, each group also has the cores of the groups before it.
fn group_cores_by_affinity(
    job: &Job,
    node: &StepNode,
    gpus: &IdSet<GpuIndex>,
    repeats_cores: bool,
) -> Vec<Vec<CoreIndex>> {
    let affinities: &[Affinity] = if job.enforces_binding {
        &[Affinity::AllGpus, Affinity::SomeGpus]
    } else {
        &[Affinity::AllGpus, Affinity::SomeGpus, Affinity::NoGpu]
    };
    let mut groups = vec![Vec::new(); affinities.len()];
    for core in node.allocation.cores.iter() {
        let core_affinity = classify_core(core, node, gpus);
        for (group, &affinity) in groups.iter_mut().zip(affinities) {
            if core_affinity == affinity || (repeats_cores && core_affinity < affinity) {
                group.push(core);
            }
        }
    }
    groups.dedup();
    groups
}

fn classify_core(core: CoreIndex, node: &StepNode, gpus: &IdSet<GpuIndex>) -> Affinity {
    let near_gpu_count = gpus
        .iter()
        .filter(|&gpu| {
            node.get_affinity_cores(gpu)
                .is_none_or(|cores| cores.contains(core))
        })
        .count();
    if near_gpu_count == gpus.len() {
        Affinity::AllGpus
    } else if near_gpu_count > 0 {
        Affinity::SomeGpus
    } else {
        Affinity::NoGpu
    }
}

/// Orders ascending `cores` round-robin over sockets, `cores_per_task` at a time. A task that
/// exhausts a socket continues on the next.
fn interleave_sockets(
    cores: &[CoreIndex],
    cores_per_socket: u32,
    cores_per_task: u64,
) -> Vec<CoreIndex> {
    let mut cores_by_socket: Vec<&[CoreIndex]> = cores
        .chunk_by(|a, b| a.0 / cores_per_socket == b.0 / cores_per_socket)
        .collect();
    let mut ordered_cores = Vec::with_capacity(cores.len());
    while ordered_cores.len() < cores.len() {
        for socket_cores in &mut cores_by_socket {
            let missing_count = cores_per_task - ordered_cores.len() as u64 % cores_per_task;
            let (task_cores, remaining_cores) =
                socket_cores.split_at(socket_cores.len().min(missing_count as usize));
            ordered_cores.extend(task_cores);
            *socket_cores = remaining_cores;
        }
    }
    ordered_cores
}
