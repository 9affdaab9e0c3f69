//! The `Reason=` of a job.

use gresmap_base::strip_prefix_ignore_case;
use strum::{EnumString, IntoStaticStr, VariantArray};

use super::limit_code::LimitCode;

/// The number of characters of an unknown reason that are kept.
const MAX_UNKNOWN_LENGTH: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobReason {
    Code(ReasonCode),
    Limit(LimitCode),
    Unknown(String),
}

/// The reasons of every release, other than a [`LimitCode`]. Each converts to Slurm's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray)]
#[strum(ascii_case_insensitive)]
pub enum ReasonCode {
    AccountNotAllowed,
    AccountingPolicy,
    AssociationJobLimit,
    AssociationResourceLimit,
    AssociationTimeLimit,
    BadConstraints,
    BeginTime,
    BlockFreeAction,
    BlockMaxError,
    BurstBufferOperation,
    BurstBufferResources,
    BurstBufferStageIn,
    Cleaning,
    Constraints,
    DeadLine,
    Dependency,
    DependencyNeverSatisfied,
    FedJobLock,
    FrontEndDown,
    #[strum(to_string = "HRESDisabled")]
    HresDisabled,
    InactiveLimit,
    InvalidAccount,
    #[strum(to_string = "InvalidQOS")]
    InvalidQos,
    JobArrayTaskLimit,
    JobHeldAdmin,
    JobHeldUser,
    JobHoldMaxRequeue,
    JobLaunchFailure,
    Licenses,
    MaxMemPerLimit,
    MaxPoweredUpNodes,
    MpiPortsBusy,
    NodeDown,
    NonZeroExitCode,
    None,
    NvidiaImexChannels,
    OutOfMemory,
    PartitionConfig,
    PartitionCpuLimit,
    PartitionDown,
    PartitionInactive,
    PartitionNodeLimit,
    PartitionTimeLimit,
    PowerNotAvail,
    PowerReserved,
    Priority,
    Prolog,
    #[strum(to_string = "QOSJobLimit")]
    QosJobLimit,
    #[strum(to_string = "QOSNotAllowed")]
    QosNotAllowed,
    #[strum(to_string = "QOSResourceLimit")]
    QosResourceLimit,
    #[strum(to_string = "QOSTimeLimit")]
    QosTimeLimit,
    #[strum(to_string = "QOSUsageThreshold")]
    QosUsageThreshold,
    RaisedSignal,
    ReqNodeNotAvail,
    Reservation,
    ReservationDeleted,
    ReservationInvalid,
    Resources,
    SchedDefer,
    SystemFailure,
    TimeLimit,

    // Sentences that Slurm prints in place of a code.
    #[strum(to_string = "ReqNodeNotAvail, Reserved for maintenance")]
    Maintenance,
    #[strum(
        to_string = "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions"
    )]
    NodesWithheld,
    #[strum(to_string = "job requeued in held state")]
    RequeuedHeld,
    #[strum(to_string = "launch failed requeued held")]
    LaunchFailedHeld,
    #[strum(to_string = "user env retrieval failed requeued held")]
    EnvironmentFailedHeld,
}

/// The start of each sentence. The rest names nodes, users or lists.
const CODES_BY_PREFIX: [(&str, ReasonCode); 11] = [
    (
        "ReqNodeNotAvail, Reserved for maint",
        ReasonCode::Maintenance,
    ),
    ("ReqNodeNotAvail", ReasonCode::ReqNodeNotAvail),
    ("Nodes required for job", ReasonCode::NodesWithheld),
    ("Job's QOS not permitted", ReasonCode::QosNotAllowed),
    ("Job's account not ", ReasonCode::AccountNotAllowed),
    ("uid ", ReasonCode::AccountNotAllowed),
    ("launch fail", ReasonCode::LaunchFailedHeld),
    ("user env retrieval", ReasonCode::EnvironmentFailedHeld),
    ("job requeued in held", ReasonCode::RequeuedHeld),
    ("RaisedSignal", ReasonCode::RaisedSignal),
    ("Reservation ", ReasonCode::ReservationDeleted),
];

impl JobReason {
    /// scontrol prints `text` with underscores for its spaces, and squeue in parentheses.
    pub fn parse(text: &str) -> Self {
        let text = match text.strip_prefix('(') {
            Some(inner) => inner.strip_suffix(')').unwrap_or(inner),
            None => text,
        };
        let text = text.replace('_', " ");
        if let Ok(code) = text.parse() {
            return Self::Code(code);
        }
        if let Some(code) = LimitCode::parse(&text) {
            return Self::Limit(code);
        }
        for (prefix, code) in CODES_BY_PREFIX {
            if strip_prefix_ignore_case(&text, prefix).is_some() {
                return Self::Code(code);
            }
        }
        Self::Unknown(text.chars().take(MAX_UNKNOWN_LENGTH).collect())
    }

    /// Slurm's text, without the names that a sentence has.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Code(code) => code.into(),
            Self::Limit(code) => &code.text,
            Self::Unknown(text) => text,
        }
    }
}
