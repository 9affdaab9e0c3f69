//! The types of script warning.

use std::ops::RangeInclusive;

use gresmap_base::IdSet;
use gresmap_slurm::request::{DeviceVariable, LauncherKind};
use gresmap_slurm::{GpuIndex, NodeId};

use crate::warnings::WarningKind;

#[derive(Clone, Debug, PartialEq)]
pub struct ScriptWarning {
    pub problem: ScriptProblem,
    /// The 1-based line of the script that causes it.
    pub line: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ScriptProblem {
    Launcher(LauncherKind, LauncherProblem),
    /// The script sets `variable` to `numbers`.
    Devices {
        variable: DeviceVariable,
        numbers: Vec<u32>,
        node: NodeId,
        problem: DeviceProblem,
    },
    /// The job's commands can use only `used_count` of its GPUs.
    IdleGpus {
        used_count: u64,
        allocated_count: u64,
        cause: IdleCause,
    },
    FewCpus {
        node: NodeId,
        cpu_count: u64,
        gpu_count: u64,
        /// The job's CPUs on the node, if the step that is short of CPUs has fewer.
        job_cpu_count: Option<u64>,
        node_cpus_per_gpu: u64,
    },
    LowMemory {
        node: NodeId,
        memory_mb: u64,
        gpu_count: u64,
        node_memory_per_gpu_mb: u64,
    },
    /// `variable` excludes every NIC in the NUMA node of `gpu`, such as `near_nic`.
    ExcludedNic {
        variable: DeviceVariable,
        node: NodeId,
        gpu: GpuIndex,
        near_nic: String,
    },
    /// The NUMA node of the job's `gpus` has no NIC, and that of the node's `near_gpus` has one.
    FarNic {
        node: NodeId,
        gpus: IdSet<GpuIndex>,
        near_gpus: IdSet<GpuIndex>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum LauncherProblem {
    /// `srun` starts several copies on one node, which compete for its GPUs or exceed the node count.
    RepeatedOnNode { node: NodeId, copy_count: u64 },
    /// `srun` starts several copies of a launcher that itself starts the processes of all nodes.
    RepeatedRemoteLauncher { copy_count: u64 },
    /// The launcher's node count excludes the number of copies that start.
    NodeCount {
        node_range: RangeInclusive<u64>,
        copy_count: u64,
        job_node_count: u64,
        has_srun: bool,
    },
    /// The launcher is to start processes on more nodes than the job has.
    TooManyNodes {
        node_count: u64,
        job_node_count: u64,
    },
    /// Every copy has the same node rank.
    ConstantRank { rank: u64, copy_count: u64 },
    /// It starts more processes on `node` than it sees GPUs.
    TooManyProcesses {
        node: NodeId,
        process_count: u64,
        gpu_count: u64,
    },
    /// Its `--include` names the GPU `slot`, and it sees only `gpu_count` on `node`.
    MissingSlot {
        node: NodeId,
        slot: u64,
        gpu_count: u64,
    },
    /// It starts more ranks than the job has tasks, or CPUs if it has no task count.
    TooManyRanks { rank_count: u64, slot_count: u64 },
}

#[derive(Clone, Debug, PartialEq)]
pub enum DeviceProblem {
    /// `srun` replaces the value by these numbers for the node's first task.
    Replaced { slurm_numbers: Vec<u32> },
    /// The process can open `gpu_count` GPUs, and the value has a higher number.
    Nonexistent { gpu_count: u64 },
    /// The numbers are those of all the node's GPUs, of which the job holds `job_gpus`.
    Unconfined {
        job_gpus: IdSet<GpuIndex>,
        /// False if the input does not determine `ConstrainDevices`.
        is_constraint_known: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum IdleCause {
    /// The launcher starts fewer processes than it sees GPUs.
    ProcessCount(LauncherKind),
    /// The command runs only on the job's first node.
    MissingSrun,
    Setting(DeviceVariable),
    /// The step's tasks see only some of the GPUs.
    StepOptions {
        task_count: u64,
    },
}

impl ScriptProblem {
    /// The category that the JSON report gives this problem.
    pub fn kind(&self) -> WarningKind {
        match self {
            Self::Launcher(..) => WarningKind::LauncherMismatch,
            Self::Devices { .. } => WarningKind::ManualDevices,
            Self::IdleGpus { .. } => WarningKind::IdleGpus,
            Self::FewCpus { .. } => WarningKind::FewCpus,
            Self::LowMemory { .. } => WarningKind::LowMemory,
            Self::ExcludedNic { .. } | Self::FarNic { .. } => WarningKind::FarNic,
        }
    }
}
