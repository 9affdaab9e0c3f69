//! The reason codes of QOS and association limits, which Slurm composes from a few parts.

use gresmap_base::strip_prefix_ignore_case;

use crate::accounting::LimitKind;

/// A code such as `QOSMaxGRESPerUser` or `AssocGrpCPUMinutesLimit`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LimitCode {
    /// As it was pasted.
    pub text: String,
    /// The limit is that of a QOS, and not of an association.
    pub is_qos: bool,
    pub scope: LimitScope,
    pub quantity: LimitQuantity,
    pub accrual: LimitAccrual,
}

/// The jobs that a limit applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitScope {
    Group,
    Account,
    User,
    Job,
    Node,
    /// The least that one job must request.
    Minimum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitQuantity {
    RunningJobs,
    SubmittedJobs,
    WallTime,
    Cpus,
    Memory,
    Nodes,
    Billing,
    Gres,
    Energy,
    Licenses,
    BurstBuffer,
    /// A TRES for which Slurm has no code.
    OtherTres,
}

/// Whether a limit multiplies its quantity by time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitAccrual {
    None,
    /// By the minutes that jobs have used, or that one job requests.
    Minutes,
    /// By the minutes that running jobs have left.
    RunMinutes,
}

// In each table, a part precedes those that it starts with.
const QUANTITIES: [(&str, LimitQuantity); 15] = [
    ("Jobs", LimitQuantity::RunningJobs),
    ("SubmitJobs", LimitQuantity::SubmittedJobs),
    ("SubmitJob", LimitQuantity::SubmittedJobs),
    ("WallDuration", LimitQuantity::WallTime),
    ("Wall", LimitQuantity::WallTime),
    ("Cpu", LimitQuantity::Cpus),
    ("Memory", LimitQuantity::Memory),
    ("Mem", LimitQuantity::Memory),
    ("Node", LimitQuantity::Nodes),
    ("Billing", LimitQuantity::Billing),
    ("GRES", LimitQuantity::Gres),
    ("Energy", LimitQuantity::Energy),
    ("License", LimitQuantity::Licenses),
    ("BB", LimitQuantity::BurstBuffer),
    ("Unknown", LimitQuantity::OtherTres),
];
const ACCRUALS: [(&str, LimitAccrual); 3] = [
    ("Minutes", LimitAccrual::Minutes),
    ("RunMinutes", LimitAccrual::RunMinutes),
    ("RunMins", LimitAccrual::RunMinutes),
];
const LEADING_SCOPES: [(&str, Option<LimitScope>); 3] = [
    ("Grp", Some(LimitScope::Group)),
    ("Min", Some(LimitScope::Minimum)),
    ("Max", None),
];
const TRAILING_SCOPES: [(&str, LimitScope); 4] = [
    ("PerAccount", LimitScope::Account),
    ("PerUser", LimitScope::User),
    ("PerJob", LimitScope::Job),
    ("PerNode", LimitScope::Node),
];

impl LimitCode {
    pub fn parse(text: &str) -> Option<Self> {
        let mut remaining = text;
        let is_qos = take_part(&mut remaining, &[("QOS", true), ("Assoc", false)]).unwrap_or(true);
        let leading_scope = take_part(&mut remaining, &LEADING_SCOPES)?;
        let quantity = take_part(&mut remaining, &QUANTITIES)?;
        let accrual = take_part(&mut remaining, &ACCRUALS).unwrap_or(LimitAccrual::None);
        let scope = match leading_scope.or_else(|| take_part(&mut remaining, &TRAILING_SCOPES)) {
            Some(scope) => scope,
            // An association's counts of jobs are those of its user.
            None if !is_qos && quantity.counts_jobs() => LimitScope::User,
            None => return None,
        };
        take_part(&mut remaining, &[("Limit", ()), ("NotSatisfied", ())]);
        remaining.is_empty().then(|| Self {
            text: text.to_owned(),
            is_qos,
            scope,
            quantity,
            accrual,
        })
    }

    /// Returns `None` for a limit on accumulated time, which is not modelled.
    pub fn to_kind(&self) -> Option<LimitKind> {
        use LimitQuantity::{RunningJobs, SubmittedJobs, WallTime};
        use LimitScope::{Account, Group, Job, Minimum, Node, User};
        Some(match (self.scope, self.quantity, self.accrual) {
            (Job, _, LimitAccrual::Minutes) => LimitKind::JobTresMinutes,
            (_, _, LimitAccrual::Minutes | LimitAccrual::RunMinutes) => return None,
            (Group, WallTime, _) => return None,
            (_, WallTime, _) => LimitKind::WallTime,
            (Group, RunningJobs, _) => LimitKind::GroupJobs,
            (Group, SubmittedJobs, _) => LimitKind::GroupSubmissions,
            (Group, ..) => LimitKind::GroupTres,
            (Account, RunningJobs, _) => LimitKind::AccountJobs,
            (Account, SubmittedJobs, _) => LimitKind::AccountSubmissions,
            (Account, ..) => LimitKind::AccountTres,
            (User, RunningJobs, _) => LimitKind::UserJobs,
            (User, SubmittedJobs, _) => LimitKind::UserSubmissions,
            (User, ..) => LimitKind::UserTres,
            (Job, ..) => LimitKind::JobTres,
            (Node, ..) => LimitKind::NodeTres,
            (Minimum, ..) => LimitKind::MinTres,
        })
    }

    /// The name in sacctmgr of a limit on accumulated time.
    pub fn get_time_setting(&self) -> &'static str {
        match (self.scope, self.accrual) {
            (LimitScope::Group, LimitAccrual::None) => "GrpWall",
            (LimitScope::Group, LimitAccrual::Minutes) => "GrpTRESMins",
            (LimitScope::Group, LimitAccrual::RunMinutes) => "GrpTRESRunMins",
            _ => "MaxTRESRunMins",
        }
    }
}

impl LimitQuantity {
    pub fn counts_jobs(self) -> bool {
        matches!(self, Self::RunningJobs | Self::SubmittedJobs)
    }

    /// Whether it is the quantity of a limit on `tres`, which is empty for jobs and time.
    pub fn matches_tres(self, tres: &str) -> bool {
        match self {
            Self::RunningJobs | Self::SubmittedJobs | Self::WallTime => tres.is_empty(),
            Self::Cpus => tres == "cpu",
            Self::Memory => tres == "mem",
            Self::Nodes => tres == "node",
            Self::Billing => tres == "billing",
            Self::Gres => tres.starts_with("gres/"),
            Self::Energy | Self::Licenses | Self::BurstBuffer | Self::OtherTres => false,
        }
    }
}

/// Removes the first of `parts` that starts `text`, and returns its value.
fn take_part<T: Copy>(text: &mut &str, parts: &[(&str, T)]) -> Option<T> {
    for &(part, value) in parts {
        if let Some(remaining) = strip_prefix_ignore_case(text, part) {
            *text = remaining;
            return Some(value);
        }
    }
    None
}
