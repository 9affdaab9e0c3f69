//! Decides whether a job's placement accounts for an error in its output.

use gresmap_analysis::Analysis;
use gresmap_base::IdSet;
use gresmap_input::logs::job_errors::{JobError, JobErrorKind};
use gresmap_input::logs::rules::LOGGED_STEP_SHORT;
use gresmap_slurm::NodeId;
use gresmap_slurm::request::{BindingError, SubmitError, WorkloadProgram};
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::step::{StepBlocker, StepStart};

use crate::script_checks::{
    DeviceProblem, JobPlacement, LauncherProblem, PlacedWorkload, ScriptProblem, ScriptWarning,
    find_memory_line, find_script_warnings,
};
use crate::warnings::{PlacementWarning, check_hidden_peers, count_whole_gpus};

#[derive(Clone, Debug, PartialEq)]
pub enum Diagnosis {
    /// The placement accounts for the error. `line` is that of the script.
    Explained {
        cause: ErrorCause,
        line: Option<usize>,
    },
    NotExplained,
    /// The job does not start on this cluster, or its allocation is not known.
    JobNotPlaced,
    /// The request does not show the commands or the tasks that would decide it.
    CommandsUnknown,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ErrorCause {
    Script(ScriptProblem),
    Placement(PlacementWarning),
    /// The tasks of one step on `node` see only `gpu_count` GPUs together.
    SharedGpus {
        node: NodeId,
        task_count: usize,
        gpu_count: usize,
    },
    /// A task on `node` sees fewer GPUs than the node has tasks, so a local rank is no GPU number.
    FewVisibleGpus {
        node: NodeId,
        task_count: usize,
        gpu_count: usize,
    },
    NoGpu {
        node: NodeId,
        /// The job has GPUs there, and the command has none of them.
        has_job_gpus: bool,
    },
    /// The job could have more memory on `node`.
    MemoryLimit {
        node: NodeId,
        memory_mb: u64,
        node_memory_mb: u64,
    },
    StepFails(SubmitError),
    StepWaits(StepBlocker),
}

struct Diagnoser<'a> {
    job: JobPlacement<'a>,
    warnings: Vec<ScriptWarning>,
}

/// Lists the errors of jobs in the input, in the order of each kind's first message.
pub fn list_job_errors(analysis: &Analysis) -> Vec<JobError> {
    let log = &analysis.log_summary;
    let refused_steps = log
        .pattern_matches
        .iter()
        .find(|matches| matches.pattern().rule == LOGGED_STEP_SHORT)
        .map(|matches| JobError {
            kind: JobErrorKind::StepRefused,
            sample_message: matches.sample_message.clone(),
            span: matches.span,
            message_count: matches.counts_by_hostlist.values().sum(),
        });
    let mut errors = log.job_errors.clone();
    errors.extend(refused_steps);
    errors.sort_by_key(|error| error.span);
    errors
}

/// Explains an error of `kind` by `outcome`, the prediction for the job that printed it.
pub fn diagnose_error(kind: JobErrorKind, outcome: &JobOutcome, analysis: &Analysis) -> Diagnosis {
    if matches!(kind, JobErrorKind::Network | JobErrorKind::Driver) {
        return Diagnosis::NotExplained;
    }
    if let JobStatus::StepFailed(_, error) = &outcome.status
        && is_message_of(error, kind)
    {
        return explain(ErrorCause::StepFails(error.clone()), None);
    }
    let Some(job) = JobPlacement::new(outcome, analysis) else {
        return Diagnosis::JobNotPlaced;
    };
    let diagnoser = Diagnoser {
        job,
        warnings: find_script_warnings(outcome, analysis),
    };
    diagnoser.find_cause(kind).unwrap_or_else(|| {
        if diagnoser.can_exclude_placement(kind) {
            Diagnosis::NotExplained
        } else {
            Diagnosis::CommandsUnknown
        }
    })
}

fn explain(cause: ErrorCause, line: Option<usize>) -> Diagnosis {
    Diagnosis::Explained { cause, line }
}

/// Whether a step that fails with `error` prints a message of `kind`.
fn is_message_of(error: &SubmitError, kind: JobErrorKind) -> bool {
    let is_cpu_binding = matches!(
        error,
        SubmitError::Binding(
            BindingError::OutsideAllocation { .. } | BindingError::PartialNode { .. }
        )
    );
    match kind {
        JobErrorKind::CpuBinding => is_cpu_binding,
        JobErrorKind::StepRefused => !is_cpu_binding,
        _ => false,
    }
}

/// Whether `problem` produces an error of `kind`.
fn is_cause_of(problem: &ScriptProblem, kind: JobErrorKind) -> bool {
    use JobErrorKind as Kind;

    let is_contention = matches!(kind, Kind::DeviceBusy | Kind::GpuMemory);
    let is_timeout = matches!(kind, Kind::Rendezvous | Kind::CollectiveTimeout);
    match problem {
        ScriptProblem::Launcher(_, problem) => match problem {
            LauncherProblem::RepeatedOnNode { .. }
            | LauncherProblem::RepeatedRemoteLauncher { .. } => {
                is_contention
                    || is_timeout
                    || matches!(kind, Kind::DuplicateGpu | Kind::PortInUse | Kind::MpiSlots)
            }
            LauncherProblem::NodeCount { .. }
            | LauncherProblem::TooManyNodes { .. }
            | LauncherProblem::ConstantRank { .. } => kind == Kind::Rendezvous,
            LauncherProblem::TooManyProcesses { .. } => {
                is_contention || matches!(kind, Kind::DuplicateGpu | Kind::InvalidDevice)
            }
            LauncherProblem::MissingSlot { .. } => false,
            LauncherProblem::TooManyRanks { .. } => kind == Kind::MpiSlots,
        },
        ScriptProblem::Devices { problem, .. } => match problem {
            DeviceProblem::Nonexistent { .. } => {
                matches!(kind, Kind::InvalidDevice | Kind::NoDevice)
            }
            DeviceProblem::Unconfined { .. } => is_contention,
            DeviceProblem::Replaced { .. } => false,
        },
        ScriptProblem::LowMemory { .. } => kind == Kind::HostMemory,
        _ => false,
    }
}

impl Diagnoser<'_> {
    fn find_cause(&self, kind: JobErrorKind) -> Option<Diagnosis> {
        let mut warnings = self.warnings.iter();
        if let Some(warning) = warnings.find(|warning| is_cause_of(&warning.problem, kind)) {
            let cause = ErrorCause::Script(warning.problem.clone());
            return Some(explain(cause, warning.line));
        }
        match kind {
            JobErrorKind::DuplicateGpu
            | JobErrorKind::DeviceBusy
            | JobErrorKind::GpuMemory
            | JobErrorKind::GpuBinding => self.search_workloads(find_shared_gpus),
            JobErrorKind::InvalidDevice => self.search_workloads(find_few_visible_gpus),
            JobErrorKind::NoDevice => self.find_missing_gpu(),
            JobErrorKind::PeerAccess => self.search_workloads(|placed| {
                check_hidden_peers(placed.tasks, self.job.cluster).map(ErrorCause::Placement)
            }),
            JobErrorKind::HostMemory => self.find_memory_limit(),
            JobErrorKind::CpuBinding | JobErrorKind::StepRefused | JobErrorKind::StepBlocked => {
                self.find_step_problem(kind)
            }
            _ => None,
        }
    }

    /// Whether the request shows enough to say that the placement is not the cause.
    fn can_exclude_placement(&self, kind: JobErrorKind) -> bool {
        let outcome = self.job.outcome;
        let workloads = &outcome.script.workloads;
        // A script without `srun` may start any steps and launchers.
        let is_opaque = |placed: &PlacedWorkload| match &placed.workload.program {
            WorkloadProgram::Launcher(launcher) => {
                placed.workload.is_conditional
                    || (launcher.get_process_count().is_none()
                        && !launcher.starts_remote_processes())
            }
            WorkloadProgram::Python => false,
            _ => placed.tasks.is_empty(),
        };
        let has_known_commands = self.job.has_all_workloads()
            && !workloads.is_empty()
            && !self.job.workloads.iter().any(is_opaque);
        match kind {
            JobErrorKind::HostMemory => true,
            JobErrorKind::GpuBinding => false,
            _ => has_known_commands,
        }
    }

    fn search_workloads(
        &self,
        find_cause: impl Fn(&PlacedWorkload) -> Option<ErrorCause>,
    ) -> Option<Diagnosis> {
        let mut workloads = self.job.workloads.iter();
        workloads.find_map(|placed| Some(explain(find_cause(placed)?, placed.workload.line)))
    }

    fn find_missing_gpu(&self) -> Option<Diagnosis> {
        let cluster = self.job.cluster;
        for allocation in self.job.allocations() {
            if count_whole_gpus(allocation, cluster) == 0
                && allocation.gpu_indexes(cluster).is_empty()
            {
                let cause = ErrorCause::NoGpu {
                    node: allocation.node,
                    has_job_gpus: false,
                };
                return Some(explain(cause, None));
            }
        }
        self.search_workloads(|placed| {
            let node = placed.nodes.iter().find(|node| {
                let mut gpu_lists = node.copies.iter().filter_map(|copy| copy.gpus.as_ref());
                !node.allocation.gpu_indexes(cluster).is_empty() && gpu_lists.any(IdSet::is_empty)
            })?;
            Some(ErrorCause::NoGpu {
                node: node.node(),
                has_job_gpus: true,
            })
        })
    }

    fn find_memory_limit(&self) -> Option<Diagnosis> {
        let cluster = self.job.cluster;
        let allocations = self.job.allocations().iter();
        let allocation = allocations.min_by_key(|allocation| allocation.memory_mb)?;
        let node_memory_mb = cluster.node(allocation.node).definition.usable_memory_mb();
        if !(1..node_memory_mb).contains(&allocation.memory_mb) {
            return None;
        }
        let cause = ErrorCause::MemoryLimit {
            node: allocation.node,
            memory_mb: allocation.memory_mb,
            node_memory_mb,
        };
        Some(explain(cause, find_memory_line(&self.job)))
    }

    fn find_step_problem(&self, kind: JobErrorKind) -> Option<Diagnosis> {
        let outcome = self.job.outcome;
        let steps = outcome.steps.iter().enumerate();
        let (index, cause) =
            steps
                .filter(|(_, step)| !step.has_unknown_tasks)
                .find_map(|(index, step)| match (&step.tasks, step.start) {
                    (Err(error), _) if is_message_of(error, kind) => {
                        Some((index, ErrorCause::StepFails(error.clone())))
                    }
                    (_, StepStart::Waits(blocker))
                        if kind == JobErrorKind::StepBlocked
                            && blocker != StepBlocker::PreviousCommand =>
                    {
                        Some((index, ErrorCause::StepWaits(blocker)))
                    }
                    _ => None,
                })?;
        let mut workloads = outcome.script.workloads.iter();
        let workload = workloads.find(|workload| workload.step_index == Some(index));
        Some(explain(cause, workload.and_then(|workload| workload.line)))
    }
}

fn find_shared_gpus(placed: &PlacedWorkload) -> Option<ErrorCause> {
    placed.nodes.iter().find_map(|node| {
        let gpu_count = node.collect_visible_gpus()?.len();
        let task_count = node.copies.len();
        (1..task_count)
            .contains(&gpu_count)
            .then_some(ErrorCause::SharedGpus {
                node: node.node(),
                task_count,
                gpu_count,
            })
    })
}

/// Under a launcher, a process has the launcher's local rank, and not the task's.
fn find_few_visible_gpus(placed: &PlacedWorkload) -> Option<ErrorCause> {
    if placed.workload.get_launcher().is_some() {
        return None;
    }
    placed.nodes.iter().find_map(|node| {
        let task_count = node.copies.len();
        let gpu_count = node.copies.last()?.gpus.as_ref()?.len();
        (1..task_count)
            .contains(&gpu_count)
            .then_some(ErrorCause::FewVisibleGpus {
                node: node.node(),
                task_count,
                gpu_count,
            })
    })
}
