//! The types of placement warning.

use gresmap_base::IdSet;
use gresmap_slurm::{GpuIndex, NodeId};
use serde::Serialize;

use crate::stranded::Shortage;

/// A problem with the resources that a running job receives.
#[derive(Clone, Debug, PartialEq)]
pub enum PlacementWarning {
    /// A bug in Slurm starts the job with fewer GPUs than it requests.
    ShortOfGpus {
        allocated_count: u64,
        requested_count: u64,
    },
    /// The job receives a GPU that has dropped off the bus.
    LostGpu { node: NodeId, gpu: GpuIndex },
    /// Under `ConstrainDevices=yes`, two tasks on one node cannot open each other's GPUs.
    HiddenPeers {
        node: NodeId,
        first_rank: usize,
        second_rank: usize,
        /// False if the input does not determine `ConstrainDevices`.
        is_constraint_known: bool,
    },
    /// The task's GPU variables do not list the GPUs that it has.
    WrongVariable {
        node: NodeId,
        rank: usize,
        /// False if the input does not determine `ConstrainDevices`, which is then taken to be on.
        is_constraint_known: bool,
    },
    /// The job has no core on the socket of `gpus`.
    FarGpus { node: NodeId, gpus: IdSet<GpuIndex> },
    /// The task is bound to cores that share no socket with any of its `gpus`.
    FarTask {
        node: NodeId,
        rank: usize,
        gpus: IdSet<GpuIndex>,
    },
    /// Two of the job's GPUs have no NVLink between them, although other pairs on the node do.
    NoNvlink {
        node: NodeId,
        first_gpu: GpuIndex,
        second_gpu: GpuIndex,
    },
    /// The job is the cause of the [stranded](crate::stranded) GPUs of `node`.
    StrandedGpus {
        node: NodeId,
        gpu_count: u64,
        shortage: Shortage,
    },
}

// The category of a `PlacementWarning` or a `ScriptProblem`. Doc comments here are part of the published JSON schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "FlawKind"))]
#[serde(rename_all = "kebab-case")]
pub enum WarningKind {
    /// Slurm's own fault: fewer GPUs than were asked for.
    ShortOfGpus,
    /// It is given a GPU that has dropped off.
    LostGpu,
    HiddenPeers,
    FarGpus,
    NoNvlink,
    StrandedGpus,
    /// Slurm's own fault: a task's variables do not list its GPUs.
    WrongVariable,
    /// The counts of torchrun, accelerate, deepspeed or mpirun contradict the job's.
    LauncherMismatch,
    /// The script sets `CUDA_VISIBLE_DEVICES` or an equivalent, and that does harm or nothing.
    ManualDevices,
    /// Its commands cannot use all of its GPUs.
    IdleGpus,
    /// It has fewer CPUs than GPUs on a node.
    FewCpus,
    /// It has too little memory for its GPUs.
    LowMemory,
    /// A GPU reaches other nodes only through a NIC in another NUMA node.
    FarNic,
}

impl PlacementWarning {
    /// The category that the JSON report gives this warning.
    pub fn kind(&self) -> WarningKind {
        match self {
            Self::ShortOfGpus { .. } => WarningKind::ShortOfGpus,
            Self::LostGpu { .. } => WarningKind::LostGpu,
            Self::HiddenPeers { .. } => WarningKind::HiddenPeers,
            Self::WrongVariable { .. } => WarningKind::WrongVariable,
            Self::FarGpus { .. } | Self::FarTask { .. } => WarningKind::FarGpus,
            Self::NoNvlink { .. } => WarningKind::NoNvlink,
            Self::StrandedGpus { .. } => WarningKind::StrandedGpus,
        }
    }
}
