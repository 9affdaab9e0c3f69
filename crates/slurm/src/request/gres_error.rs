//! The ways in which a job's GRES options can be invalid, with Slurm's text for each.

/// Why Slurm reports `Invalid generic resource (gres) specification`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GresError {
    /// The GRES name is not in `GresTypes`.
    UnknownName(String),
    /// The job has too many distinct pairs of GRES name and type.
    TooManyRequests,
    /// `--ntasks-per-gpu` with neither GPUs nor a task count.
    TasksPerGpuWithoutCounts,
    /// `--mem-per-gpu`, with its value in megabytes, on a job without GPUs.
    MemoryPerGpuWithoutGpus(u64),
    /// `--cpus-per-gpu`, with its value, on a job without GPUs.
    CpusPerGpuWithoutGpus(u32),
    /// The job requests both whole GPUs and `shard` or `mps`.
    GpusWithSharedGres,
    /// The amounts of the GRES `name` contradict each other or the job's counts.
    InvalidAmounts { name: String, error: AmountError },
    /// A step requests more of this GRES than its job has.
    NotAllocated(String),
}

/// A rule that the amounts of one GRES request violate: R1 to R16 of docs/placement.md.
///
/// The variants are in order of precedence. Of several violations, the least is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AmountError {
    ExceedsPerJob,
    ExceedsPerNode,
    MissingSocketsPerNode,
    InexactNodeCount,
    NodeCountOutOfRange { node_count: u64, min: u64, max: u64 },
    InexactSocketsPerNode,
    ConflictingSocketsPerNode,
    InexactTasksPerGpu,
    InexactTaskCount,
    ConflictingTaskCount,
    MissingTaskCount,
    InexactTasksPerNode,
    ConflictingTasksPerNode,
    InexactTasksPerSocket,
    ConflictingTasksPerSocket,
    FewerDevicesThanNodes,
}

impl GresError {
    /// Returns the line that Slurm prints before its message, if it prints one.
    pub(super) fn format_detail(&self) -> Option<String> {
        let detail = match self {
            Self::UnknownName(_)
            | Self::TooManyRequests
            | Self::GpusWithSharedGres
            | Self::NotAllocated(_) => return None,
            Self::TasksPerGpuWithoutCounts => "--ntasks-per-tres needs either a GRES GPU \
                 specification or a node/ntask specification"
                .to_owned(),
            Self::MemoryPerGpuWithoutGpus(megabytes) => {
                format!("Requested mem_per_tres=gres/gpu:{megabytes} but did not request any GPU.")
            }
            Self::CpusPerGpuWithoutGpus(cpu_count) => {
                format!("Requested cpus_per_tres=gres/gpu:{cpu_count} but did not request any GPU.")
            }
            Self::InvalidAmounts { name, error } => error.format_detail(name),
        };
        Some(detail)
    }
}

impl AmountError {
    /// Returns Slurm's text, which derives the option names from the GRES `name`.
    fn format_detail(self, name: &str) -> String {
        const FAILED: &str = "Failed to validate job spec";
        let job = format!("--{name}s");
        let node = format!("--gres={name}/--{name}s-per-node");
        let socket = format!("--{name}s-per-socket");
        let task = format!("--{name}s-per-task");
        match self {
            Self::ExceedsPerJob => format!("Failed to ensure {job} >= {node} >= {socket}"),
            Self::ExceedsPerNode => format!("Failed to ensure {job} >= {task}"),
            Self::MissingSocketsPerNode => {
                format!("{socket} option requires --sockets-per-node specification")
            }
            Self::InexactNodeCount => format!("{FAILED}, {job} is not multiple of {node}"),
            Self::NodeCountOutOfRange {
                node_count,
                min,
                max,
            } => format!(
                "{FAILED}. Based on --{name} and {node} required nodes ({node_count}) doesn't \
                 fall between min_nodes ({min}) and max_nodes ({max}) boundaries."
            ),
            Self::InexactSocketsPerNode => format!("{FAILED}, {node} not multiple of {socket}."),
            Self::ConflictingSocketsPerNode => format!(
                "{FAILED}. Based on {node} and {socket} required number of sockets differ from \
                 --sockets-per-node."
            ),
            Self::InexactTasksPerGpu => {
                format!("{FAILED}, -n/--ntasks has to be a multiple of --ntasks-per-{name}.")
            }
            Self::InexactTaskCount => format!("{FAILED}, {job} not multiple of {task}"),
            Self::ConflictingTaskCount => format!(
                "{FAILED}. Based on {job} and {task} number of requested tasks differ from \
                 -n/--ntasks."
            ),
            Self::MissingTaskCount => format!(
                "{FAILED}. {task} or --tres-per-task used without either {job} or -n/--ntasks is \
                 not allowed."
            ),
            Self::InexactTasksPerNode => format!("{FAILED}, {node} not multiple of {task}."),
            Self::ConflictingTasksPerNode => format!(
                "{FAILED}. Based on {node} and {task} requested number of tasks per node differ \
                 from --ntasks-per-node."
            ),
            Self::InexactTasksPerSocket => format!("{FAILED}, {socket} not multiple of {task}."),
            Self::ConflictingTasksPerSocket => format!(
                "{FAILED}. Based on {socket} and {task} requested number of tasks per sockets \
                 differ from --ntasks-per-socket."
            ),
            Self::FewerDevicesThanNodes => format!("{FAILED}, {job} < -N"),
        }
    }
}
