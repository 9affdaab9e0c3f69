//! The reasons for which Slurm rejects a job or a step, each with Slurm's message.

use itertools::Itertools;
use thiserror::Error;

use super::binding_error::BindingError;
use super::gres_error::GresError;
use super::option_table::OptionName;

/// Why a job or a step is rejected. `Display` gives the message, which is Slurm's wherever Slurm
/// has one, and [`SubmitError::detail`] gives the line that Slurm prints before it.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum SubmitError {
    // The command line or script.
    #[error("gresmap reads requests of at most {max_bytes} bytes")]
    RequestTooLong { max_bytes: usize },
    #[error("a quotation mark is not closed")]
    UnclosedQuote,
    #[error("expected salloc, sbatch, srun, or options such as --gres=gpu:1")]
    MissingProgram,
    #[error("Invalid directive found in batch script: {0}")]
    InvalidDirective(String),
    #[error(transparent)]
    InvalidScript(#[from] ScriptError),
    #[error(
        "'{0}' starts with a typographic dash, so Slurm takes it for a program and not an option"
    )]
    TypographicDash(String),
    #[error("a heterogeneous job has at most {max_count} components")]
    TooManyComponents { max_count: usize },
    #[error("Invalid job array specification")]
    InvalidArray,
    #[error("Job Array ID larger than acceptable range")]
    ArrayIndexTooLarge,
    /// Only the backfill scheduler starts heterogeneous jobs.
    #[error("Requested operation not supported on this system")]
    BackfillRequired,
    /// slurmctld crashes on the request.
    #[error("Zero Bytes were transmitted or received")]
    ControllerCrash,
    #[error("unrecognized option '{0}'")]
    UnknownLongOption(String),
    #[error("invalid option -- '{0}'")]
    UnknownShortOption(char),
    #[error("option '{word}' is ambiguous; possibilities: {}", format_candidates(.candidates))]
    AmbiguousOption {
        word: String,
        candidates: Vec<OptionName>,
    },
    #[error("option '--{0}' requires an argument")]
    MissingLongArgument(OptionName),
    #[error("option requires an argument -- '{0}'")]
    MissingShortArgument(char),
    #[error("option '--{0}' doesn't allow an argument")]
    UnexpectedArgument(OptionName),
    #[error("--{0} only prints a message, and submits no job")]
    InformationalOption(OptionName),

    // The value of one option.
    #[error("Invalid numeric value \"{value}\" for --{option}.")]
    InvalidNumber { option: OptionName, value: String },
    /// An invalid time, memory size or distribution.
    #[error("Invalid --{option} specification")]
    InvalidSpecification { option: OptionName, value: String },
    /// An invalid `--gpu-bind` or `--tres-bind`.
    #[error("Invalid --{option} argument: {value}")]
    InvalidBinding { option: OptionName, value: String },
    #[error("unrecognized --hint argument \"{0}\", see --hint=help")]
    InvalidHint(String),
    #[error("\"{0}\" is not a valid node count")]
    InvalidNodeRange(String),
    #[error("Maximum node count {max} is less than minimum node count {min}")]
    ReversedNodeRange { min: u32, max: u32 },
    #[error("Invalid TRES for --tres-per-task: {0}")]
    InvalidTresPerTask(String),
    #[error("Invalid --gres-flags specification: {0}")]
    InvalidGresFlag(String),
    #[error("--gres-flags=allow-task-sharing is only used with srun.")]
    TaskSharingWithoutSrun,

    // Options that exclude each other.
    #[error("--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.")]
    ConflictingMemoryOptions,
    #[error("SLURM_MEM_PER_CPU, SLURM_MEM_PER_GPU, and SLURM_MEM_PER_NODE are mutually exclusive.")]
    ConflictingMemoryVariables,
    #[error(
        "cpus-per-task set by two different environment variables \
         SLURM_CPUS_PER_TASK={cpus_per_task} != SLURM_TRES_PER_TASK=cpu={tres_cpus}"
    )]
    ConflictingCpuVariables {
        cpus_per_task: String,
        tres_cpus: String,
    },
    #[error(
        "Invalid --gres-flags combo: disable-binding and enforce-binding are mutually exclusive."
    )]
    ConflictingBindingFlags,
    #[error("Invalid --gres-flags combo: enforce-links and ignore-links are mutually exclusive.")]
    ConflictingLinkFlags,
    #[error(
        "Invalid --gres-flags combo: one-task-per-sharing and multiple-tasks-per-sharing are \
         mutually exclusive."
    )]
    ConflictingSharingFlags,
    #[error(
        "In order to use --gres-flags=one-task-per-sharing you must also have \
         SelectTypeParameters=MULTIPLE_SHARING_GRES_PJ in your slurm.conf"
    )]
    OneTaskPerGpuWithoutSpreading,
    #[error(
        "--gres-flags=one-task-per-sharing requested, but that shared gres needs to appear in \
         --tres-per-task as well."
    )]
    OneTaskPerGpuWithoutShares,
    #[error("--exclusive and --oversubscribe options are mutually exclusive")]
    ExclusiveWithOversubscribe,
    #[error("--gpus-per-node and --gres=gpu are mutually exclusive.")]
    GresWithGpusPerNode,
    /// `is_tres` is [`crate::ReleaseFeatures::cpus_per_task_is_a_tres`], which selects the text.
    #[error("{}", if *.is_tres {
        "--cpus-per-task, --tres-per-task=cpu:#, and --cpus-per-gpu are mutually exclusive"
    } else {
        "--cpus-per-gpu is mutually exclusive with --cpus-per-task"
    })]
    CpusPerTaskWithCpusPerGpu { is_tres: bool },
    #[error("--exact and --whole are mutually exclusive.")]
    WholeWithExact,
    #[error("--{0} is mutually exclusive with --ntasks-per-gpu and SLURM_NTASKS_PER_GPU")]
    ConflictWithTasksPerGpu(OptionName),
    #[error(
        "--segment={segment_size} does not fit the job size ({node_count}): node count must be \
         evenly divisible by segment size"
    )]
    IndivisibleNodeCount { segment_size: u32, node_count: u32 },

    // GRES.
    /// An item of a GRES list has invalid syntax.
    #[error("Invalid Trackable RESource (TRES) specification")]
    InvalidTres(String),
    #[error("Invalid generic resource (gres) specification")]
    InvalidGres(GresError),
    /// The GRES of this name is requested both with and without a type.
    #[error("Invalid GRES specification (with and without type identification)")]
    MixedGresTypes(String),
    #[error("Requested GRES option unsupported by configured SelectType plugin")]
    GresUnsupportedBySelectType,

    // Access and accounting.
    #[error("--uid only permitted by root user")]
    UidRequiresRoot,
    #[error("Access/permission denied")]
    AccessDenied,
    #[error("Invalid user id")]
    RootJobsDisabled,
    #[error("User's group not permitted to use this partition")]
    GroupNotPermitted,
    #[error("Invalid account or account/partition combination specified")]
    InvalidAccount,
    #[error("Invalid qos specification")]
    InvalidQos,
    #[error(
        "Multiple partition job request not supported when a partition is set in the association"
    )]
    PartitionAssociation,
    /// `reason` is Slurm's name for the limit.
    #[error(
        "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)"
    )]
    AccountingPolicy { reason: String },
    #[error("Requested reservation is invalid")]
    InvalidReservation,
    #[error("Access denied to requested reservation")]
    ReservationAccessDenied,
    #[error("Requested partition configuration not available now")]
    PartitionConfigUnavailable,

    // The cluster and its partitions.
    #[error("No partition specified or system default partition")]
    NoDefaultPartition,
    #[error("Invalid partition name specified")]
    InvalidPartition(String),
    #[error("Required partition not available (inactive or drain)")]
    PartitionUnavailable,
    #[error("Invalid node name specified")]
    InvalidNodeName,
    #[error("Requested nodes not in this partition")]
    NodesOutsidePartition,
    #[error("Invalid feature specification")]
    InvalidFeature,
    #[error("Invalid mcs_label specified")]
    InvalidLabel,
    #[error("Invalid preferred feature specification")]
    InvalidPreference,
    #[error("Node count specification invalid")]
    InvalidNodeCount,
    #[error("Task count specification invalid")]
    InvalidTaskCount,
    #[error("Requested time limit is invalid (missing or exceeds some limit)")]
    InvalidTimeLimit,
    #[error("More processors requested than permitted")]
    TooManyCpus,
    #[error("Memory required by task is not available")]
    MemoryUnavailable,
    #[error("Requested node configuration is not available")]
    NodeConfigUnavailable(Option<NodeMismatch>),
    #[error("Requested topology configuration is not available")]
    TopologyUnavailable,

    // Steps.
    #[error(transparent)]
    Binding(#[from] BindingError),
    #[error("Invalid --het-group value: {0}")]
    InvalidComponentList(String),
    #[error(
        "Attempt to run a job step with het group value of {index}, but the job allocation has \
         maximum value of {max_index}"
    )]
    UnknownComponent { index: usize, max_index: usize },
    #[error("Cannot request more threads per core than the job allocation")]
    TooManyThreadsPerCore,
    /// A node of the step has too little of the GRES of this name.
    #[error("Insufficient GRES available in allocation")]
    InsufficientGres(String),
    #[error("Requested nodes are busy")]
    NodesBusy,
    #[error("gresmap lays out at most {max_tasks} tasks")]
    TooManyTasks { max_tasks: u64 },
}

/// Why sbatch does not accept a script.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum ScriptError {
    #[error("Batch script is empty!")]
    Empty,
    #[error("Batch script contains only whitespace!")]
    Blank,
    #[error(
        "This does not look like a batch script.  The first line must start with #! followed by \
         the path to an interpreter."
    )]
    MissingShebang,
    #[error(
        r"Batch script contains DOS line breaks (\r\n) instead of expected UNIX line breaks (\n)."
    )]
    DosLineEndings,
    #[error("Unexpected `:` in [{0}]")]
    ColonInDirective(String),
    #[error("Unmatched `{quote}` in [{directive}]")]
    UnmatchedQuote { quote: char, directive: String },
}

/// The requirement of a job that a node's definition does not meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum NodeMismatch {
    #[error("CPU count per node can not be satisfied")]
    Cpus,
    #[error("Memory specification can not be satisfied")]
    Memory,
    #[error("Temporary disk specification can not be satisfied")]
    TmpDisk,
    #[error("Socket, core and/or thread specification can not be satisfied")]
    CpuTopology,
}

impl SubmitError {
    /// Returns the line that Slurm prints before the message, if it prints one.
    pub fn detail(&self) -> Option<String> {
        match self {
            Self::InvalidGres(error) => error.format_detail(),
            Self::Binding(error) => error.format_detail(),
            Self::AccountingPolicy { reason } => Some(reason.clone()),
            Self::InvalidPartition(name) => Some(format!("invalid partition specified: {name}")),
            Self::NodeConfigUnavailable(Some(mismatch)) => Some(mismatch.to_string()),
            _ => None,
        }
    }
}

impl From<GresError> for SubmitError {
    fn from(error: GresError) -> Self {
        Self::InvalidGres(error)
    }
}

fn format_candidates(candidates: &[OptionName]) -> String {
    candidates
        .iter()
        .map(|name| format!("'--{name}'"))
        .join(" ")
}
