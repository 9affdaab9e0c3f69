//! The errors with which sbatch, salloc and srun refuse a job, as people paste them.

use strum::{EnumMessage, VariantArray};

use super::error::{NodeMismatch, ScriptError, SubmitError};

/// A class of errors that have one cause. Its serializations are parts of Slurm's messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumMessage, VariantArray)]
pub enum RefusalKind {
    // slurmctld's errors.
    #[strum(serialize = "Requested node configuration is not available")]
    NodeConfiguration,
    #[strum(serialize = "Requested topology configuration is not available")]
    Topology,
    #[strum(serialize = "Requested partition configuration not available now")]
    PartitionConfiguration,
    #[strum(serialize = "Invalid partition name specified")]
    UnknownPartition,
    #[strum(serialize = "No partition specified or system default partition")]
    NoDefaultPartition,
    #[strum(
        serialize = "Required partition not available",
        serialize = "Partition in DOWN state"
    )]
    PartitionUnavailable,
    #[strum(serialize = "Invalid node name specified")]
    UnknownNode,
    #[strum(serialize = "Requested nodes not in this partition")]
    NodesOutsidePartition,
    #[strum(serialize = "Required node not available")]
    NodeUnavailable,
    #[strum(
        serialize = "Requested nodes are busy",
        serialize = "Immediate execution impossible",
        serialize = "Job can not start immediately"
    )]
    NotImmediate,
    #[strum(
        serialize = "Invalid feature specification",
        serialize = "Invalid preferred feature specification",
        serialize = "Job --batch option is invalid"
    )]
    UnknownFeature,
    #[strum(
        serialize = "Node count specification invalid",
        serialize = "Job size specification needs to be provided"
    )]
    NodeCount,
    #[strum(
        serialize = "Task count specification invalid",
        serialize = "Task distribution specification invalid"
    )]
    TaskCount,
    #[strum(
        serialize = "More processors requested than permitted",
        serialize = "CPU count specification invalid"
    )]
    CpuCount,
    #[strum(serialize = "Memory required by task is not available")]
    Memory,
    #[strum(
        serialize = "Requested time limit is invalid",
        serialize = "Invalid time-min specification",
        serialize = "Invalid time specified"
    )]
    TimeLimit,
    #[strum(
        serialize = "Invalid generic resource (gres) specification",
        serialize = "Invalid Trackable RESource",
        serialize = "Duplicate generic resource",
        serialize = "Invalid generic resource"
    )]
    InvalidGres,
    #[strum(serialize = "Invalid GRES specification (with and without type")]
    MixedGresTypes,
    #[strum(serialize = "Requested GRES option unsupported")]
    GresUnsupported,
    #[strum(serialize = "Job violates accounting/QOS policy")]
    AccountingLimit,
    #[strum(serialize = "Invalid account or account/partition combination")]
    InvalidAccount,
    #[strum(serialize = "Invalid qos specification")]
    InvalidQos,
    #[strum(serialize = "Requested account has breached")]
    UsageThreshold,
    #[strum(serialize = "Multiple partition job request not supported")]
    PartitionAssociation,
    #[strum(serialize = "Invalid wckey specification")]
    InvalidWckey,
    #[strum(serialize = "Invalid mcs_label specified")]
    InvalidLabel,
    #[strum(serialize = "Access/permission denied")]
    AccessDenied,
    #[strum(serialize = "User's group not permitted")]
    GroupNotPermitted,
    #[strum(serialize = "Invalid user id", serialize = "Invalid group id")]
    InvalidUser,
    #[strum(serialize = "Requested reservation is invalid")]
    UnknownReservation,
    #[strum(serialize = "Access denied to requested reservation")]
    ReservationAccess,
    #[strum(
        serialize = "Requested reservation not usable now",
        serialize = "Job can not start due to maintenance"
    )]
    ReservationTime,
    #[strum(
        serialize = "Invalid license specification",
        serialize = "Licenses currently unavailable"
    )]
    Licenses,
    #[strum(
        serialize = "Job dependency problem",
        serialize = "Circular job dependency"
    )]
    Dependency,
    #[strum(
        serialize = "Invalid job array specification",
        serialize = "Job Array ID larger than acceptable range"
    )]
    InvalidArray,
    #[strum(serialize = "Burst Buffer ")]
    BurstBuffer,
    #[strum(
        serialize = "Required ports are in use",
        serialize = "Requires more ports than can be reserved"
    )]
    Ports,
    #[strum(serialize = "X11 forwarding not available")]
    X11,
    #[strum(serialize = "Invalid --nice value")]
    Nice,
    #[strum(serialize = "Pathname of a file, directory or other parameter too long")]
    TooLong,
    #[strum(
        serialize = "Requested operation not supported on this system",
        serialize = "Requested operation is presently disabled"
    )]
    Unsupported,
    #[strum(serialize = "System submissions disabled")]
    SubmissionsDisabled,
    #[strum(
        serialize = "MaxJobCount limit reached",
        serialize = "Resource temporarily unavailable",
        serialize = "Slurm temporarily unable to accept job"
    )]
    QueueFull,
    #[strum(serialize = "I/O error writing script")]
    StateDirectory,
    #[strum(
        serialize = "Unable to contact slurm controller",
        serialize = "Socket timed out",
        serialize = "Zero Bytes were transmitted",
        serialize = "Rate limit exceeded",
        serialize = "in standby mode"
    )]
    Controller,
    #[strum(
        serialize = "Protocol authentication error",
        serialize = "Invalid authentication credential",
        serialize = "Incompatible versions of client and server"
    )]
    Authentication,

    // The client's own errors.
    #[strum(serialize = "Batch script contains DOS line breaks")]
    DosLineEndings,
    #[strum(
        serialize = "This does not look like a batch script",
        serialize = "Batch script is empty",
        serialize = "Batch script contains only whitespace",
        serialize = "Job script not specified"
    )]
    NotAScript,
    #[strum(serialize = "Unable to open file")]
    ScriptNotFound,
    #[strum(serialize = "mutually exclusive")]
    ConflictingOptions,
    #[strum(
        serialize = "unrecognized option",
        serialize = "invalid option",
        serialize = "is ambiguous",
        serialize = "requires an argument",
        serialize = "Invalid directive found",
        serialize = "Invalid numeric value",
        serialize = "is not a valid node count",
        serialize = "Invalid --"
    )]
    InvalidOption,

    /// Any other error of slurmctld, such as one from the site's `job_submit` plugin.
    #[strum(serialize = "Unspecified error")]
    Other,
}

impl RefusalKind {
    /// The kind whose message starts first in `text`.
    pub fn find_in(text: &str) -> Option<Self> {
        let find_offset = |kind: Self| {
            let phrases = kind.get_serializations().iter();
            phrases.filter_map(|phrase| text.find(phrase)).min()
        };
        let matches = Self::VARIANTS
            .iter()
            .filter_map(|&kind| Some((find_offset(kind)?, kind)));
        Some(matches.min_by_key(|(offset, _)| *offset)?.1)
    }

    /// The part of a message of this kind that occurs in `text`, or else that of the most common one.
    pub fn select_phrase(self, text: &str) -> &'static str {
        let phrases = self.get_serializations();
        let phrase = phrases.iter().find(|phrase| text.contains(**phrase));
        phrase.unwrap_or(&phrases[0])
    }

    pub fn from_error(error: &SubmitError) -> Self {
        use SubmitError as Error;
        match error {
            Error::NodeConfigUnavailable(_) => Self::NodeConfiguration,
            Error::TopologyUnavailable => Self::Topology,
            Error::PartitionConfigUnavailable => Self::PartitionConfiguration,
            Error::InvalidPartition(_) => Self::UnknownPartition,
            Error::NoDefaultPartition => Self::NoDefaultPartition,
            Error::PartitionUnavailable => Self::PartitionUnavailable,
            Error::InvalidNodeName => Self::UnknownNode,
            Error::NodesOutsidePartition => Self::NodesOutsidePartition,
            Error::NodesBusy => Self::NotImmediate,
            Error::InvalidFeature | Error::InvalidPreference => Self::UnknownFeature,
            Error::InvalidNodeCount => Self::NodeCount,
            Error::InvalidTaskCount => Self::TaskCount,
            Error::TooManyCpus => Self::CpuCount,
            Error::MemoryUnavailable => Self::Memory,
            Error::InvalidTimeLimit => Self::TimeLimit,
            Error::InvalidGres(_) | Error::InvalidTres(_) => Self::InvalidGres,
            Error::MixedGresTypes(_) => Self::MixedGresTypes,
            Error::GresUnsupportedBySelectType => Self::GresUnsupported,
            Error::AccountingPolicy { .. } => Self::AccountingLimit,
            Error::InvalidAccount => Self::InvalidAccount,
            Error::InvalidQos => Self::InvalidQos,
            Error::PartitionAssociation => Self::PartitionAssociation,
            Error::InvalidLabel => Self::InvalidLabel,
            Error::AccessDenied | Error::UidRequiresRoot => Self::AccessDenied,
            Error::GroupNotPermitted => Self::GroupNotPermitted,
            Error::RootJobsDisabled => Self::InvalidUser,
            Error::InvalidReservation => Self::UnknownReservation,
            Error::ReservationAccessDenied => Self::ReservationAccess,
            Error::InvalidArray | Error::ArrayIndexTooLarge => Self::InvalidArray,
            Error::BackfillRequired => Self::Unsupported,
            Error::ControllerCrash => Self::Controller,
            Error::InvalidScript(ScriptError::DosLineEndings) => Self::DosLineEndings,
            Error::InvalidScript(
                ScriptError::Empty | ScriptError::Blank | ScriptError::MissingShebang,
            ) => Self::NotAScript,
            Error::ConflictingMemoryOptions
            | Error::ConflictingMemoryVariables
            | Error::ConflictingBindingFlags
            | Error::ConflictingLinkFlags
            | Error::ConflictingSharingFlags
            | Error::ExclusiveWithOversubscribe
            | Error::GresWithGpusPerNode
            | Error::CpusPerTaskWithCpusPerGpu { .. }
            | Error::ConflictWithTasksPerGpu(_) => Self::ConflictingOptions,
            _ => Self::InvalidOption,
        }
    }
}

impl NodeMismatch {
    /// The mismatch whose message is in `text`.
    pub fn find_in(text: &str) -> Option<Self> {
        let mut mismatches =
            [Self::Cpus, Self::Memory, Self::TmpDisk, Self::CpuTopology].into_iter();
        mismatches.find(|mismatch| text.contains(&mismatch.to_string()))
    }
}
