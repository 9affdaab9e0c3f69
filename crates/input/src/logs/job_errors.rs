//! The errors of NCCL, CUDA, PyTorch, MPI and srun that a job's output can have.

use gresmap_base::Span;

/// Messages that have the same causes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobErrorKind {
    DuplicateGpu,
    InvalidDevice,
    NoDevice,
    PeerAccess,
    DeviceBusy,
    GpuMemory,
    HostMemory,
    CpuBinding,
    GpuBinding,
    StepBlocked,
    /// Its message is among the [`LogPattern`](super::patterns::LogPattern)s.
    StepRefused,
    Rendezvous,
    PortInUse,
    CollectiveTimeout,
    MpiSlots,
    Network,
    Driver,
}

/// The messages of one kind.
#[derive(Clone, Debug, PartialEq)]
pub struct JobError {
    pub kind: JobErrorKind,
    /// The first message.
    pub sample_message: String,
    pub span: Span,
    pub message_count: usize,
}

/// Text that only the messages of a kind contain, at the start of a word.
pub(super) static JOB_ERROR_PHRASES: &[(JobErrorKind, &[&str])] = &[
    (
        JobErrorKind::DuplicateGpu,
        &[
            "Duplicate GPU detected",
            "Multiple Ranks are using the same GPU",
        ],
    ),
    (
        JobErrorKind::InvalidDevice,
        &[
            "invalid device ordinal",
            "device >= 0 && device < num_gpus",
            "Invalid device id",
            "CUDA_ERROR_INVALID_DEVICE",
            "hipErrorInvalidDevice",
        ],
    ),
    (
        JobErrorKind::NoDevice,
        &[
            "no CUDA-capable device",
            "no ROCm-capable device",
            "No CUDA GPUs are available",
            "No HIP GPUs are available",
            "ProcessGroupNCCL is only supported with GPUs",
            "CUDA_ERROR_NO_DEVICE",
            "cudaErrorNoDevice",
            "hipErrorNoDevice",
        ],
    ),
    (
        JobErrorKind::PeerAccess,
        &[
            "cuIpcOpenMemHandle",
            "cudaIpcOpenMemHandle",
            "hipIpcOpenMemHandle",
            "hsa_amd_ipc_memory_attach",
            "failed to open CUDA IPC handle",
            "peer access is not supported",
            "nvmlDeviceGetHandleByPciBusId",
        ],
    ),
    (
        JobErrorKind::DeviceBusy,
        &["busy or unavailable", "CUDA_ERROR_DEVICE_UNAVAILABLE"],
    ),
    (
        JobErrorKind::GpuMemory,
        &[
            "CUDA out of memory",
            "HIP out of memory",
            "CUDA error: out of memory",
            "CUDA_ERROR_OUT_OF_MEMORY",
        ],
    ),
    (
        JobErrorKind::HostMemory,
        &[
            "oom-kill event",
            "oom_kill event",
            "Out Of Memory",
            "Exceeded job memory limit",
            "Exceeded step memory limit",
        ],
    ),
    (
        JobErrorKind::CpuBinding,
        &[
            "CPU binding outside of job step allocation",
            "Unable to satisfy cpu bind request",
        ],
    ),
    (
        JobErrorKind::GpuBinding,
        &["does not specify any devices within the allocation"],
    ),
    (
        JobErrorKind::StepBlocked,
        &[
            "step creation temporarily disabled",
            "step creation still disabled",
        ],
    ),
    (
        JobErrorKind::Rendezvous,
        &[
            "RendezvousTimeoutError",
            "RendezvousConnectionError",
            "DistStoreError",
            "client socket has timed out",
            "Timed out initializing process group",
        ],
    ),
    (
        JobErrorKind::PortInUse,
        &[
            "server socket has failed to listen",
            "server socket has failed to bind",
            "RuntimeError: Address already in use",
            "EADDRINUSE",
        ],
    ),
    (
        JobErrorKind::CollectiveTimeout,
        &["Watchdog caught collective operation timeout"],
    ),
    (
        JobErrorKind::MpiSlots,
        &[
            "not enough slots available",
            "allocated for this job are already filled",
        ],
    ),
    (
        JobErrorKind::Network,
        &[
            "socketStartConnect",
            "socketPollConnect",
            "no socket interface found",
            "NET/IB : Got completion",
            "NET/IB: Got completion",
        ],
    ),
    (
        JobErrorKind::Driver,
        &[
            "CUDA driver version is insufficient",
            "NVIDIA driver on your system is too old",
            "no kernel image is available",
            "uncorrectable ECC error",
        ],
    ),
];

impl JobErrorKind {
    /// The name of this kind in JSON output.
    pub fn name(self) -> &'static str {
        match self {
            Self::DuplicateGpu => "duplicate-gpu",
            Self::InvalidDevice => "invalid-device",
            Self::NoDevice => "no-device",
            Self::PeerAccess => "peer-access",
            Self::DeviceBusy => "device-busy",
            Self::GpuMemory => "gpu-memory",
            Self::HostMemory => "host-memory",
            Self::CpuBinding => "cpu-binding",
            Self::GpuBinding => "gpu-binding",
            Self::StepBlocked => "step-blocked",
            Self::StepRefused => "step-refused",
            Self::Rendezvous => "rendezvous",
            Self::PortInUse => "port-in-use",
            Self::CollectiveTimeout => "collective-timeout",
            Self::MpiSlots => "mpi-slots",
            Self::Network => "network",
            Self::Driver => "driver",
        }
    }

    /// What the messages say, as one sentence.
    pub fn describe_meaning(self) -> &'static str {
        match self {
            Self::DuplicateGpu => "Two ranks of one NCCL communicator use the same GPU.",
            Self::InvalidDevice => "A process asked for a GPU number that it cannot see.",
            Self::NoDevice => "A process sees no GPU.",
            Self::PeerAccess => "A process could not open the GPU of another on its node.",
            Self::DeviceBusy => "A GPU admits one process, and another already had it.",
            Self::GpuMemory => "A GPU's own memory is full.",
            Self::HostMemory => "The job exceeded its limit of host memory, and was killed.",
            Self::CpuBinding => "A CPU binding names CPUs that its step does not have.",
            Self::GpuBinding => "A GPU binding names none of its step's GPUs.",
            Self::StepBlocked => "A step waits for resources that other steps of its job hold.",
            Self::StepRefused => "Slurm refused a step.",
            Self::Rendezvous => "PyTorch's processes did not all find each other in time.",
            Self::PortInUse => "The rendezvous port is taken on its node.",
            Self::CollectiveTimeout => "A rank did not reach a collective operation in time.",
            Self::MpiSlots => "mpirun was asked for more ranks than it has slots.",
            Self::Network => "NCCL cannot reach another rank over the network.",
            Self::Driver => "The GPU or its driver cannot run the program.",
        }
    }

    /// What to check if the job's placement does not cause the messages.
    pub fn describe_other_causes(self) -> &'static str {
        match self {
            Self::DuplicateGpu => {
                "Check that the program selects its GPU by its local rank (`LOCAL_RANK` or \
                 `SLURM_LOCALID`) before its first collective operation."
            }
            Self::InvalidDevice => {
                "Check that the program selects its GPU by its local rank, and not by its global \
                 rank or a fixed number."
            }
            Self::NoDevice => {
                "Run `nvidia-smi` or `rocm-smi` in the job. Check that a container has `--nv` or \
                 `--rocm`, and that no module or program empties `CUDA_VISIBLE_DEVICES`."
            }
            Self::PeerAccess => {
                "Check that no wrapper or container hides GPUs, and run `nvidia-smi topo -p2p r` \
                 on the node. `NCCL_P2P_DISABLE=1` avoids the path, at a cost in speed."
            }
            Self::DeviceBusy => {
                "Check that the program selects its GPU by its local rank, and run `nvidia-smi` \
                 on the node to see the compute mode and any process left by an earlier job."
            }
            Self::GpuMemory => {
                "`--mem` does not affect it. Reduce the batch or the model, or request a GPU type \
                 with more memory."
            }
            Self::HostMemory => {
                "Reduce what the program keeps in memory, such as its data loader's workers. \
                 `sacct -o JobID,MaxRSS,ReqMem` shows the peak."
            }
            Self::CpuBinding => {
                "A job that is submitted from within another inherits its `SLURM_CPU_BIND*` \
                 variables. Unset them, or submit it from a login shell."
            }
            Self::GpuBinding => {
                "Under `ConstrainDevices=yes`, the numbers of `--gpu-bind` count only the step's \
                 own GPUs, from 0."
            }
            Self::StepBlocked => {
                "Check for a step that is still running, such as an `srun --pty` shell, and give \
                 the later one `--overlap`."
            }
            Self::StepRefused => {
                "Run `env | grep SLURM_` where the job was submitted, to find variables that it \
                 inherited from another job."
            }
            Self::Rendezvous => {
                "Check that every node can resolve and reach the rendezvous address and port, and \
                 look for an earlier error of the first node."
            }
            Self::PortInUse => {
                "Another job on the node uses the same port. Derive it from the job's id, as in \
                 `$((20000 + SLURM_JOB_ID % 10000))`."
            }
            Self::CollectiveTimeout => {
                "Look for an earlier error of one rank, or for ranks that run different numbers \
                 of steps. `NCCL_DEBUG=INFO` shows the network that NCCL uses."
            }
            Self::MpiSlots => {
                "Check mpirun's host file, and that this MPI was built with Slurm support."
            }
            Self::Network => {
                "Look for an earlier error of another rank, which then stopped. If there is none, \
                 set `NCCL_SOCKET_IFNAME` and `NCCL_IB_HCA` to interfaces that connect the nodes."
            }
            Self::Driver => {
                "Compare the program's CUDA version and GPU architectures with `nvidia-smi -q` on \
                 the node, which also counts ECC errors."
            }
        }
    }
}
