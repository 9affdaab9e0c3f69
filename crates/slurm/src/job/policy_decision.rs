//! The record of what access rules, reservations and accounting limits decided about a job. Only
//! `OwnerResolved` has names, so that the explanation of the others can be shared.

use super::reasons::PendingReason;
use crate::NodeId;
use crate::accounting::{Limit, LimitKind};

/// Slurm's value for an unlimited time, in minutes.
pub(crate) const UNLIMITED_MINUTES: u64 = u32::MAX as u64;

#[derive(Clone, Debug, PartialEq)]
pub enum PolicyDecision {
    /// The account and the first QOS that the accounting database gives the job.
    OwnerResolved {
        account: Option<String>,
        qos: Option<String>,
    },
    AccessDenied(AccessRule),
    /// Slurm gives the job no pending reason for the rule that keeps it out.
    DenialUnreported,
    /// The first of the job's partitions is closed to it, which keeps it out of the others too.
    NodeCountUnbounded,
    /// The partition has this list of accounts, which Slurm does not enforce.
    AccountListIgnored(AccessRule),
    LimitViolated(LimitViolation),
    /// The job requested no time, and a limit gave it this.
    TimeLimitAssigned {
        minutes: u64,
    },
    /// Nodes of the job's partition that another reservation holds.
    NodesReserved {
        node_count: usize,
        first_node: NodeId,
    },
    /// Another reservation holds some cores of this many of the job's eligible nodes.
    CoresReserved {
        node_count: usize,
    },
    /// The job's reservation has this many of its eligible nodes.
    ReservationUsed {
        node_count: usize,
    },
    /// Under a limit on nodes, those that already count towards it come first.
    ChargedNodesPreferred,
    /// The outcome rests on an assumption in place of this input.
    InputMissing(MissingInput),
}

/// A rule that keeps a job out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessRule {
    AllowAccounts,
    DenyAccounts,
    AllowQos,
    DenyQos,
    AllowGroups,
    RootOnly,
    /// `RootOnly`, on a release whose scheduler applies it to root too.
    RootOnlyForRoot,
    ReqResv,
    DisableRootJobs,
    /// The user has no association with the job's account and partition.
    NoAssociation,
    /// One of the job's several partitions has an association of its own.
    PartitionAssociation,
    UnknownQos,
    /// The association's list of QOS lacks the job's.
    AssociationQos,
    /// The request names no user, and no association of its account has the job's QOS.
    AccountQos,
    QosRequiresReservation,
    UnknownReservation,
    ReservationMembers,
}

/// What the input does not say, and an outcome depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MissingInput {
    User,
    Groups,
    SubmitHost,
    /// The whole accounting database.
    Database,
    /// Which of the database's clusters this is.
    ClusterName,
    Association,
    DefaultAccount,
    ParentAccounts,
    /// The association's list of QOS, or its default one.
    AssociationQos,
    Qos,
    QosFlags,
    /// The limits of this holder are truncated, or lack columns.
    Limits(LimitHolder),
    /// The owners of running jobs.
    Usage,
    /// Whether jobs are still pending, and count towards a limit on submitted jobs.
    PendingJobs,
    /// The nodes that backfill plans for a waiting job, whose CPUs count towards its limits.
    PlannedNodes,
    Reservations,
    /// A reservation that is not active has some of the job's nodes.
    ReservationStart,
    /// A magnetic reservation takes only a job that ends before it does.
    ReservationEnd,
    ReservedDevices,
    /// A setting of this name is not modelled.
    Unmodelled(&'static str),
}

/// The QOS or association that has a limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitHolder {
    JobQos,
    PartitionQos,
    /// The user's association, with the limits per job that it inherits.
    Association,
    /// The job's account at level 0, or an account this many levels above it.
    Account {
        level: usize,
    },
}

/// A limit that keeps a job from starting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LimitViolation {
    pub holder: LimitHolder,
    pub limit: Limit,
    pub requested: u64,
    /// What running jobs hold towards the limit.
    pub used: u64,
}

impl MissingInput {
    /// Whether the assumption in its place can be what keeps a job out. The others assume that
    /// nothing restricts the job.
    pub(crate) fn can_cause_denial(self) -> bool {
        matches!(
            self,
            Self::User
                | Self::ClusterName
                | Self::DefaultAccount
                | Self::ParentAccounts
                | Self::AssociationQos
                | Self::QosFlags
                | Self::PlannedNodes
                | Self::Unmodelled("LimitFactor" | "Relative" | "UsageFactorSafe")
        )
    }
}

impl LimitHolder {
    pub fn is_qos(self) -> bool {
        matches!(self, Self::JobQos | Self::PartitionQos)
    }
}

impl LimitViolation {
    /// Whether the job violates the limit even when no other job runs.
    pub fn is_permanent(&self) -> bool {
        self.limit.kind == LimitKind::MinTres || self.requested > self.limit.amount
    }

    /// Whether the job violates a limit on TRES minutes because its own time is unlimited.
    pub fn lacks_time_limit(&self) -> bool {
        self.limit.kind == LimitKind::JobTresMinutes && self.requested >= UNLIMITED_MINUTES
    }

    pub(crate) fn to_pending_reason(&self) -> PendingReason {
        match self.is_permanent() {
            true => PendingReason::LimitExceeded,
            false => PendingReason::LimitReached,
        }
    }

    /// Slurm's name for it, as squeue prints it under `REASON`.
    pub fn format_reason(&self) -> String {
        let is_qos = self.holder.is_qos();
        let prefix = if is_qos { "QOS" } else { "Assoc" };
        let tres_name = self.limit.tres.as_str();
        let tres = match tres_name {
            "cpu" => "Cpu",
            "mem" if is_qos && self.limit.kind != LimitKind::GroupTres => "Memory",
            "mem" => "Mem",
            "node" => "Node",
            "billing" => "Billing",
            _ => "GRES",
        };
        // Only the limits that predate TRES have a suffix.
        let select_suffix = |names: &[&str]| {
            if names.contains(&tres_name) {
                "Limit"
            } else {
                ""
            }
        };
        let suffix = select_suffix(&["cpu", "node"]);
        match self.limit.kind {
            LimitKind::GroupJobs => format!("{prefix}GrpJobsLimit"),
            LimitKind::GroupSubmissions => format!("{prefix}GrpSubmitJobsLimit"),
            LimitKind::GroupTres => {
                format!(
                    "{prefix}Grp{tres}{}",
                    select_suffix(&["cpu", "node", "mem"])
                )
            }
            LimitKind::UserJobs if is_qos => "QOSMaxJobsPerUserLimit".into(),
            LimitKind::UserJobs => "AssocMaxJobsLimit".into(),
            LimitKind::UserSubmissions if is_qos => "QOSMaxSubmitJobPerUserLimit".into(),
            LimitKind::UserSubmissions => "AssocMaxSubmitJobLimit".into(),
            LimitKind::UserTres => format!("QOSMax{tres}PerUser{suffix}"),
            LimitKind::AccountJobs => "MaxJobsPerAccount".into(),
            LimitKind::AccountSubmissions => "MaxSubmitJobsPerAccount".into(),
            LimitKind::AccountTres => format!("Max{tres}PerAccount"),
            LimitKind::JobTres => format!("{prefix}Max{tres}PerJob{suffix}"),
            LimitKind::NodeTres => format!("{prefix}Max{tres}PerNode"),
            LimitKind::MinTres if tres_name == "cpu" => "QOSMinCpuNotSatisfied".into(),
            LimitKind::MinTres => format!("QOSMin{tres}"),
            LimitKind::WallTime => format!("{prefix}MaxWallDurationPerJobLimit"),
            LimitKind::JobTresMinutes => {
                format!("{prefix}Max{tres}MinutesPerJob{}", select_suffix(&["cpu"]))
            }
        }
    }
}
