//! Finds GPUs that have too few CPUs or too little memory to be kept busy.

use gresmap_base::IdSet;
use gresmap_slurm::job::NodeAllocation;
use gresmap_slurm::request::{LauncherKind, OptionName};

use super::launchers::count_local_processes;
use super::placement::{JobPlacement, NodeCopies, PlacedWorkload};
use super::warning::{ScriptProblem, ScriptWarning};

/// One process can drive fewer GPUs than this from one CPU.
const MANY_GPUS: u64 = 4;
/// A process needs about this much to initialise a GPU's runtime.
const MIN_SINGLE_GPU_MEMORY_MB: u64 = 1000;
/// For a job with several GPUs on a node, which is no test of the runtime.
const MIN_MEMORY_PER_GPU_MB: u64 = 2000;
/// For a launcher of PyTorch, each of whose processes loads its libraries and a model.
const MIN_PYTORCH_MEMORY_PER_GPU_MB: u64 = 4000;

const CPU_OPTIONS: [OptionName; 2] = [OptionName::CpusPerTask, OptionName::CpusPerGpu];
const MEMORY_OPTIONS: [OptionName; 3] = [
    OptionName::Mem,
    OptionName::MemPerCpu,
    OptionName::MemPerGpu,
];
const GPU_OPTIONS: [OptionName; 4] = [
    OptionName::Gres,
    OptionName::Gpus,
    OptionName::GpusPerNode,
    OptionName::GpusPerTask,
];

/// Checks the job's CPUs on each node first, then those of each command.
pub(super) fn check_cpus(job: &JobPlacement) -> Option<ScriptWarning> {
    for allocation in job.allocations() {
        let gpu_count = allocation.gpu_indexes(job.cluster).len() as u64;
        if gpu_count >= MANY_GPUS
            && let Some(warning) = check_cpu_count(allocation, gpu_count, None, job)
        {
            return Some(warning);
        }
    }
    job.workloads.iter().find_map(|placed| {
        let mut nodes = placed.nodes.iter();
        nodes.find_map(|node| check_workload_cpus(placed, node, job))
    })
}

/// Checks a launcher, or the only command of a job. Any other may need no GPU.
fn check_workload_cpus(
    placed: &PlacedWorkload,
    node: &NodeCopies,
    job: &JobPlacement,
) -> Option<ScriptWarning> {
    let visible_count = node.collect_visible_gpus()?.len() as u64;
    let gpu_count = match placed.workload.get_launcher() {
        _ if placed.workload.is_conditional => return None,
        Some(launcher) if launcher.starts_remote_processes() => return None,
        Some(launcher) => match count_local_processes(launcher, placed) {
            Some(count) => visible_count.min(count * node.copies.len() as u64),
            None => launcher.get_process_count().and(Some(visible_count))?,
        },
        None if job.outcome.script.workloads.len() == 1 && visible_count >= MANY_GPUS => {
            visible_count
        }
        None => return None,
    };
    let mut cpu_ids = Vec::new();
    for task in node.copies.iter().filter_map(|copy| copy.task) {
        cpu_ids.extend(task.cpu_ids.as_ref()?.iter());
    }
    let bound_count = IdSet::<u32>::from_iter(cpu_ids).len() as u64;
    let step_cpus = (1..node.allocation.cpu_count)
        .contains(&bound_count)
        .then_some((bound_count, placed.workload.line));
    check_cpu_count(node.allocation, gpu_count, step_cpus, job)
}

/// `step_cpus` has the CPU count and the line of a step that has only part of `allocation`.
fn check_cpu_count(
    allocation: &NodeAllocation,
    gpu_count: u64,
    step_cpus: Option<(u64, Option<usize>)>,
    job: &JobPlacement,
) -> Option<ScriptWarning> {
    let node = job.cluster.node(allocation.node);
    let registration = &node.class.registration;
    let node_cpu_count = registration.shape.core_count() * node.cpus_per_core();
    let node_cpus_per_gpu =
        u64::from(node_cpu_count).checked_div(registration.gpus().len() as u64)?;
    let (cpu_count, line) =
        step_cpus.unwrap_or_else(|| (allocation.cpu_count, find_option_line(&CPU_OPTIONS, job)));
    if cpu_count >= gpu_count || node_cpus_per_gpu == 0 {
        return None;
    }
    Some(ScriptWarning {
        problem: ScriptProblem::FewCpus {
            node: allocation.node,
            cpu_count,
            gpu_count,
            job_cpu_count: step_cpus.map(|_| allocation.cpu_count),
            node_cpus_per_gpu,
        },
        line,
    })
}

pub(super) fn check_memory(job: &JobPlacement) -> Option<ScriptWarning> {
    if !job.cluster.slurm_conf.policy.tracks_memory || job.has_shared_gpus() {
        return None;
    }
    let mut workloads = job.outcome.script.workloads.iter();
    let runs_pytorch = workloads.any(|workload| {
        let launcher = workload.get_launcher();
        launcher.is_some_and(|launcher| launcher.kind != LauncherKind::Mpirun)
    });
    job.allocations().iter().find_map(|allocation| {
        let node = job.cluster.node(allocation.node);
        let node_gpu_count = node.class.registration.gpus().len() as u64;
        let node_memory_per_gpu_mb = node
            .definition
            .usable_memory_mb()
            .checked_div(node_gpu_count)?;
        let gpu_count = allocation.gpu_indexes(job.cluster).len() as u64;
        let min_memory_mb = match gpu_count {
            _ if runs_pytorch => MIN_PYTORCH_MEMORY_PER_GPU_MB,
            1 => MIN_SINGLE_GPU_MEMORY_MB,
            _ => MIN_MEMORY_PER_GPU_MB,
        };
        let memory_mb = allocation.memory_mb;
        // No request is the remedy on a node that itself has little.
        if memory_mb >= min_memory_mb * gpu_count || node_memory_per_gpu_mb <= min_memory_mb {
            return None;
        }
        Some(ScriptWarning {
            problem: ScriptProblem::LowMemory {
                node: allocation.node,
                memory_mb,
                gpu_count,
                node_memory_per_gpu_mb,
            },
            line: find_memory_line(job),
        })
    })
}

/// Returns the line that decides the job's memory.
pub(crate) fn find_memory_line(job: &JobPlacement) -> Option<usize> {
    find_option_line(&MEMORY_OPTIONS, job)
}

/// Returns the line that has one of `options`, or else the one that requests the GPUs.
pub(super) fn find_option_line(options: &[OptionName], job: &JobPlacement) -> Option<usize> {
    let script = &job.outcome.script;
    script.find_directive_line(&[options, &GPU_OPTIONS].concat())
}
