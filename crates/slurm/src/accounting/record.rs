//! What one row of output says about a QOS, an account, an association or a user.

use strum::{EnumString, IntoStaticStr};

use super::limit::{Limit, LimitSet};

/// The flags of a QOS that can change whether a job runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(ascii_case_insensitive)]
pub enum QosFlag {
    DenyOnLimit,
    #[strum(serialize = "OverPartQOS")]
    OverPartQos,
    PartitionMaxNodes,
    PartitionMinNodes,
    PartitionTimeLimit,
    RequiresReservation,
    /// Its limits are percentages.
    Relative,
    UsageFactorSafe,
    EnforceUsageThreshold,
}

/// Names are in lower case, except for those of partitions and groups. An empty name is absent, and
/// `None` is a value that the input does not give.
#[derive(Clone, Debug, Default)]
pub struct AccountingRecord {
    pub cluster: String,
    /// Set only in the record of a QOS.
    pub qos_name: String,
    pub account: String,
    pub user: String,
    pub partition: String,
    /// One of those names is truncated, or the row is unreadable.
    pub is_unidentified: bool,

    pub parent_account: Option<String>,
    pub default_account: Option<String>,
    pub groups: Option<Vec<String>>,
    /// Empty if it is inherited. A name with `+` or `-` changes the inherited list.
    pub qos_names: Option<Vec<String>>,
    pub default_qos: Option<String>,
    pub flags: Option<Vec<QosFlag>>,
    pub priority: Option<u64>,
    pub limits: LimitSet,
    /// The name of a setting that is present and is not modelled, such as `GrpTRESMins`.
    pub unmodelled_setting: Option<&'static str>,
    pub usage: Vec<ReportedUsage>,
    pub time_budgets: Vec<TimeBudget>,
}

/// A limit on accumulated time. It is only reported, since no job is checked against it.
#[derive(Clone, Debug)]
pub struct TimeBudget {
    /// Its name in sacctmgr, such as `GrpTRESMins`.
    pub setting: &'static str,
    /// See [`ReportedUsage::member`].
    pub member: String,
    /// Empty for `GrpWall`.
    pub tres: String,
    pub minutes: u64,
    pub used_minutes: Option<u64>,
}

/// The usage that `scontrol show assoc_mgr` prints beside a limit.
#[derive(Clone, Debug)]
pub struct ReportedUsage {
    /// The user or account of a QOS's limit per user or per account. Otherwise empty.
    pub member: String,
    /// Its amount is the usage.
    pub counter: Limit,
}

impl AccountingRecord {
    pub fn has_flag(&self, flag: QosFlag) -> bool {
        self.flags
            .as_ref()
            .is_some_and(|flags| flags.contains(&flag))
    }

    /// Takes from `other`, a record of the same subject, each value that is not known yet.
    pub(super) fn merge(&mut self, other: &Self) {
        fill_unknown(&mut self.parent_account, &other.parent_account);
        fill_unknown(&mut self.default_account, &other.default_account);
        fill_unknown(&mut self.groups, &other.groups);
        fill_unknown(&mut self.qos_names, &other.qos_names);
        fill_unknown(&mut self.default_qos, &other.default_qos);
        fill_unknown(&mut self.flags, &other.flags);
        self.priority = self.priority.or(other.priority);
        self.unmodelled_setting = self.unmodelled_setting.or(other.unmodelled_setting);
        self.limits.merge(&other.limits);
        self.usage.extend_from_slice(&other.usage);
        self.time_budgets.extend_from_slice(&other.time_budgets);
    }
}

fn fill_unknown<T: Clone>(value: &mut Option<T>, other: &Option<T>) {
    if value.is_none() {
        value.clone_from(other);
    }
}
