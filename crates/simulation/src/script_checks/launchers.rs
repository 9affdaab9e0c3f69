//! Compares the counts of torchrun, accelerate, deepspeed and mpirun with the job's.

use gresmap_slurm::NodeId;
use gresmap_slurm::registration::GpuVariable;
use gresmap_slurm::request::{Launcher, LauncherKind, ProcessCount, Workload, WorkloadProgram};

use super::placement::{JobPlacement, PlacedWorkload};
use super::warning::{LauncherProblem, ScriptProblem, ScriptWarning};

struct LauncherCheck<'a> {
    launcher: &'a Launcher,
    placed: &'a PlacedWorkload<'a>,
    job: &'a JobPlacement<'a>,
}

pub(super) fn check_launchers(job: &JobPlacement) -> Option<ScriptWarning> {
    for placed in &job.workloads {
        let workload = placed.workload;
        if let Some(launcher) = workload.get_launcher()
            && !workload.is_conditional
        {
            let check = LauncherCheck {
                launcher,
                placed,
                job,
            };
            if let Some(problem) = check.find_problem() {
                return Some(ScriptWarning {
                    problem: ScriptProblem::Launcher(launcher.kind, problem),
                    line: workload.line,
                });
            }
        }
    }
    None
}

/// Returns the processes that each copy of a local `launcher` starts, unless it starts one for each
/// GPU or the number is unknown.
pub(super) fn count_local_processes(launcher: &Launcher, placed: &PlacedWorkload) -> Option<u64> {
    match launcher.get_process_count()? {
        ProcessCount::PerNode(count) => Some(count),
        ProcessCount::Total(count) => {
            // Without the option, a configuration file has the number of nodes.
            let node_count = match launcher.get_node_range() {
                Some(range) => *range.start(),
                None if launcher.may_start_remote_processes() && placed.tasks.is_empty() => {
                    return None;
                }
                None => placed.count_copies(),
            };
            Some((count / node_count).max(1))
        }
        ProcessCount::PerGpu => None,
    }
}

/// Returns the processes that a `launcher` for all nodes starts in a job of `node_count` nodes.
pub(super) fn count_remote_processes(launcher: &Launcher, node_count: u64) -> Option<u64> {
    let node_count = launcher
        .get_node_range()
        .map_or(node_count, |range| *range.end());
    match launcher.get_process_count()? {
        ProcessCount::PerNode(count) => Some(count * node_count),
        ProcessCount::Total(count) => Some(count),
        ProcessCount::PerGpu => None,
    }
}

impl LauncherCheck<'_> {
    fn find_problem(&self) -> Option<LauncherProblem> {
        if self.launcher.starts_remote_processes() {
            return self
                .check_remote_launcher()
                .or_else(|| self.check_rank_count());
        }
        self.check_copies_per_node()
            .or_else(|| self.check_node_count())
            .or_else(|| self.check_node_rank())
            .or_else(|| self.check_process_count())
    }

    fn count_job_nodes(&self) -> u64 {
        self.job.allocations().len() as u64
    }

    fn check_remote_launcher(&self) -> Option<LauncherProblem> {
        let copy_count = self.placed.count_copies();
        if copy_count > 1 && !self.launcher.is_task_specific {
            return Some(LauncherProblem::RepeatedRemoteLauncher { copy_count });
        }
        if self.launcher.kind == LauncherKind::Mpirun {
            return None;
        }
        let job_node_count = self.count_job_nodes();
        if let Some(range) = self.launcher.get_node_range()
            && *range.start() > job_node_count
        {
            return Some(LauncherProblem::TooManyNodes {
                node_count: *range.start(),
                job_node_count,
            });
        }
        self.check_process_count()
    }

    fn check_rank_count(&self) -> Option<LauncherProblem> {
        if self.launcher.kind != LauncherKind::Mpirun || self.launcher.ignores_task_count() {
            return None;
        }
        let rank_count = count_remote_processes(self.launcher, self.count_job_nodes())?;
        let slot_count = self.job.outcome.script.slot_count;
        (rank_count > slot_count).then_some(LauncherProblem::TooManyRanks {
            rank_count,
            slot_count,
        })
    }

    /// Several copies on a node are correct if each has its own GPUs and counts as a node.
    fn check_copies_per_node(&self) -> Option<LauncherProblem> {
        let exceeds_node_count = self
            .launcher
            .get_node_range()
            .is_some_and(|range| *range.end() > 1 && *range.end() < self.placed.count_copies());
        let competes_for_gpus = !self.launcher.is_task_specific && !self.launcher.is_cpu_only();
        let node = self.placed.nodes.iter().find(|node| {
            node.copies.len() > 1
                && (exceeds_node_count || (competes_for_gpus && node.has_common_gpu()))
        })?;
        Some(LauncherProblem::RepeatedOnNode {
            node: node.node(),
            copy_count: node.copies.len() as u64,
        })
    }

    fn check_node_count(&self) -> Option<LauncherProblem> {
        let node_range = self.launcher.get_node_range()?;
        let copy_count = self.placed.count_copies();
        let job_node_count = self.count_job_nodes();
        let has_srun = !self.placed.tasks.is_empty();
        let is_mismatch = if copy_count > *node_range.end() {
            !self.launcher.is_task_specific
        } else if copy_count >= *node_range.start() {
            false
        } else if self.has_concurrent_launchers() {
            *node_range.start() > job_node_count && job_node_count > 1
        } else {
            has_srun
                || !self.launcher.may_start_remote_processes()
                || *node_range.start() > job_node_count
        };
        is_mismatch.then_some(LauncherProblem::NodeCount {
            node_range,
            copy_count,
            job_node_count,
            has_srun,
        })
    }

    /// Whether another command of the job may start a copy that joins this launcher.
    fn has_concurrent_launchers(&self) -> bool {
        let own_workload = self.placed.workload;
        let may_join = |other: &Workload| {
            own_workload.is_background
                || other.is_background
                || other.program == WorkloadProgram::RemoteShell
                // A script can run itself again under `srun`.
                || (other.is_conditional && other.step_index.is_some())
        };
        let mut workloads = self.job.outcome.script.workloads.iter();
        workloads.any(|other| !std::ptr::eq(other, own_workload) && may_join(other))
    }

    fn check_node_rank(&self) -> Option<LauncherProblem> {
        let copy_count = self.placed.count_copies();
        if copy_count == 1 || *self.launcher.get_node_range()?.start() == 1 {
            return None;
        }
        let rank = self.launcher.find_constant_rank()?;
        Some(LauncherProblem::ConstantRank { rank, copy_count })
    }

    fn check_process_count(&self) -> Option<LauncherProblem> {
        if self.launcher.is_cpu_only() || self.job.has_shared_gpus() {
            return None;
        }
        if let Some(slot) = self.launcher.find_highest_slot() {
            let (node, gpu_count) = self.find_node_with_fewer_gpus(slot.saturating_add(1))?;
            return Some(LauncherProblem::MissingSlot {
                node,
                slot,
                gpu_count,
            });
        }
        let process_count = count_local_processes(self.launcher, self.placed)?;
        let (node, gpu_count) = self.find_node_with_fewer_gpus(process_count)?;
        Some(LauncherProblem::TooManyProcesses {
            node,
            process_count,
            gpu_count,
        })
    }

    /// Returns a node on which a copy sees fewer than `needed_count` GPUs, and their number.
    fn find_node_with_fewer_gpus(&self, needed_count: u64) -> Option<(NodeId, u64)> {
        for node in &self.placed.nodes {
            let registration = &self.job.cluster.node(node.node()).class.registration;
            // Each tile of an Intel GPU is a device of its own.
            if registration.environment.variables.first() == Some(&GpuVariable::ZeAffinityMask) {
                continue;
            }
            let gpu_lists = node.copies.iter().filter_map(|copy| copy.gpus.as_ref());
            let mut gpu_counts = gpu_lists.map(|gpus| gpus.len() as u64);
            // A job without GPUs may well run its processes on CPUs.
            if let Some(gpu_count) = gpu_counts.find(|count| (1..needed_count).contains(count)) {
                return Some((node.node(), gpu_count));
            }
        }
        None
    }
}
