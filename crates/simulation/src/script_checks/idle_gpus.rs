//! Finds a job that holds more GPUs than its commands can use.

use gresmap_slurm::request::{Launcher, LauncherKind, WorkloadProgram};

use super::launchers::{count_local_processes, count_remote_processes};
use super::placement::{JobPlacement, PlacedWorkload};
use super::warning::{IdleCause, ScriptProblem, ScriptWarning};
use crate::usage::count_gpus;
use crate::warnings::count_requested_gpus;

/// An upper bound on the GPUs that one command uses.
struct GpuUsage {
    gpu_count: u64,
    cause: IdleCause,
    line: Option<usize>,
}

pub(super) fn check_idle_gpus(job: &JobPlacement) -> Option<ScriptWarning> {
    if !job.has_all_workloads() || job.has_shared_gpus() {
        return None;
    }
    let has_parallel_workload = job.workloads.iter().any(|placed| {
        placed.workload.step_index.is_some() || placed.workload.get_launcher().is_some()
    });
    let mut background_count = 0;
    let mut foreground_count = 0;
    let mut largest: Option<GpuUsage> = None;
    for placed in &job.workloads {
        let workload = placed.workload;
        let is_preparation = has_parallel_workload
            && workload.program == WorkloadProgram::Python
            && workload.step_index.is_none()
            && !workload.is_background;
        if is_preparation {
            continue;
        }
        let usage = estimate_usage(placed, job)?;
        match (workload.is_background, workload.is_conditional) {
            (true, true) => return None,
            (true, false) => background_count += usage.gpu_count,
            (false, _) => foreground_count = foreground_count.max(usage.gpu_count),
        }
        if largest
            .as_ref()
            .is_none_or(|other| usage.gpu_count > other.gpu_count)
        {
            largest = Some(usage);
        }
    }
    let used_count = background_count + foreground_count;
    let allocated_count = count_gpus(job.allocations(), job.cluster) as u64;
    // An exclusive job also holds the GPUs that it did not ask for.
    if used_count == 0 || used_count >= allocated_count.min(count_requested_gpus(job.outcome)) {
        return None;
    }
    let GpuUsage { cause, line, .. } = largest?;
    Some(ScriptWarning {
        problem: ScriptProblem::IdleGpus {
            used_count,
            allocated_count,
            cause,
        },
        line,
    })
}

/// Returns `None` if the command may use all of the job's GPUs.
fn estimate_usage(placed: &PlacedWorkload, job: &JobPlacement) -> Option<GpuUsage> {
    let has_srun = !placed.tasks.is_empty();
    let launcher = match &placed.workload.program {
        WorkloadProgram::Launcher(launcher) if launcher.starts_remote_processes() => {
            return estimate_remote_usage(launcher, placed, job);
        }
        WorkloadProgram::Launcher(launcher) => Some(launcher),
        WorkloadProgram::Python => None,
        WorkloadProgram::Unknown if has_srun => None,
        _ => return None,
    };
    let may_use_other_nodes = launcher.is_some_and(Launcher::may_start_remote_processes);
    if may_use_other_nodes && !has_srun && job.allocations().len() > 1 {
        return None;
    }
    let mut usage = estimate_visible_gpus(placed)?;
    if let Some(launcher) = launcher
        && let Some(process_count) = count_local_processes(launcher, placed)
        && process_count * placed.count_copies() < usage.gpu_count
    {
        usage = GpuUsage {
            gpu_count: process_count * placed.count_copies(),
            cause: IdleCause::ProcessCount(launcher.kind),
            line: placed.workload.line,
        };
    }
    Some(usage)
}

fn estimate_visible_gpus(placed: &PlacedWorkload) -> Option<GpuUsage> {
    let mut usage = GpuUsage {
        gpu_count: 0,
        cause: match placed.tasks.len() as u64 {
            0 => IdleCause::MissingSrun,
            task_count => IdleCause::StepOptions { task_count },
        },
        line: placed.workload.line,
    };
    for node in &placed.nodes {
        usage.gpu_count += node.collect_visible_gpus()?.len() as u64;
        let copy = &node.copies[0];
        if let Some(setting) = node.setting
            && copy.gpus.as_ref()?.len() < copy.slurm_gpus.len()
        {
            usage.cause = IdleCause::Setting(setting.variable);
            usage.line = setting.line;
        }
    }
    Some(usage)
}

fn estimate_remote_usage(
    launcher: &Launcher,
    placed: &PlacedWorkload,
    job: &JobPlacement,
) -> Option<GpuUsage> {
    let process_count = count_remote_processes(launcher, job.allocations().len() as u64)?;
    // A rank for each task is deliberate, and may drive several GPUs.
    if launcher.kind == LauncherKind::Mpirun && process_count >= job.outcome.script.slot_count {
        return None;
    }
    Some(GpuUsage {
        gpu_count: process_count * placed.count_copies(),
        cause: IdleCause::ProcessCount(launcher.kind),
        line: placed.workload.line,
    })
}
