//! The columns and keys of accounting output that are read, under each of their names.

use itertools::Itertools;

use crate::accounting::LimitKind::{self, *};
use crate::accounting::{Limit, QosFlag};

/// sacctmgr ends a value with this if the column is too narrow for it.
pub(super) const TRUNCATION_MARK: &str = "+";

/// What a name in the output is the name of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Cluster,
    User,
    Group,
    Account,
    Qos,
    Reservation,
    Partition,
    Hostlist,
}

/// Returns the replacement of a name, or of a comma-separated list of names.
pub type NameRewriter<'a> = &'a dyn Fn(NameKind, &str) -> String;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Attribute {
    Cluster,
    QosName,
    Account,
    User,
    Partition,
    ParentAccount,
    DefaultAccount,
    QosList,
    DefaultQos,
    Flags,
    Priority,
    Limit(LimitKind),
    /// A column with one TRES of a limit, such as `MaxNodes`.
    SingleTres(LimitKind, &'static str),
    /// A setting of this name, which is not modelled.
    Unmodelled(&'static str),
}

/// The names of each attribute, separated by spaces. `Def_QOS` is the heading `Def QOS`.
const NAMES: [(&str, Attribute); 39] = [
    ("Cluster ClusterName", Attribute::Cluster),
    ("Name", Attribute::QosName),
    ("Account", Attribute::Account),
    ("User UserName", Attribute::User),
    ("Partition", Attribute::Partition),
    (
        "ParentName Par_Name ParentAccount",
        Attribute::ParentAccount,
    ),
    (
        "Def_Acct DefAccount DefaultAccount",
        Attribute::DefaultAccount,
    ),
    ("QOS", Attribute::QosList),
    ("Def_QOS DefaultQOS", Attribute::DefaultQos),
    ("Flags", Attribute::Flags),
    ("Priority", Attribute::Priority),
    ("GrpJobs", Attribute::Limit(GroupJobs)),
    (
        "GrpSubmit GrpSubmitJobs",
        Attribute::Limit(GroupSubmissions),
    ),
    ("GrpTRES", Attribute::Limit(GroupTres)),
    ("MaxJobs MaxJobsPU", Attribute::Limit(UserJobs)),
    (
        "MaxSubmit MaxSubmitJobs MaxSubmitPU MaxSubmitJobsPU",
        Attribute::Limit(UserSubmissions),
    ),
    ("MaxTRESPU MaxTRESPerUser", Attribute::Limit(UserTres)),
    ("MaxJobsPA", Attribute::Limit(AccountJobs)),
    (
        "MaxSubmitPA MaxSubmitJobsPA",
        Attribute::Limit(AccountSubmissions),
    ),
    ("MaxTRESPA MaxTRESPerAccount", Attribute::Limit(AccountTres)),
    ("MaxTRES MaxTRESPJ MaxTRESPerJob", Attribute::Limit(JobTres)),
    ("MaxTRESPerNode MaxTRESPN", Attribute::Limit(NodeTres)),
    ("MinTRES MinTRESPJ MinTRESPerJob", Attribute::Limit(MinTres)),
    (
        "MaxWall MaxWallPJ MaxWallDurationPerJob",
        Attribute::Limit(WallTime),
    ),
    (
        "MaxTRESMins MaxTRESMinsPJ MaxTRESMinsPerJob",
        Attribute::Limit(JobTresMinutes),
    ),
    ("GrpCPUs", Attribute::SingleTres(GroupTres, "cpu")),
    ("GrpMem", Attribute::SingleTres(GroupTres, "mem")),
    ("GrpNodes", Attribute::SingleTres(GroupTres, "node")),
    ("MaxCPUs", Attribute::SingleTres(JobTres, "cpu")),
    ("MaxNodes", Attribute::SingleTres(JobTres, "node")),
    ("MaxCPUsPU", Attribute::SingleTres(UserTres, "cpu")),
    ("MaxNodesPU", Attribute::SingleTres(UserTres, "node")),
    ("MinCPUs", Attribute::SingleTres(MinTres, "cpu")),
    ("MaxCPUMins", Attribute::SingleTres(JobTresMinutes, "cpu")),
    ("GrpWall", Attribute::Unmodelled("GrpWall")),
    (
        "GrpTRESMins GrpCPUMins",
        Attribute::Unmodelled("GrpTRESMins"),
    ),
    (
        "GrpTRESRunMins GrpTRESRunMin GrpCPURunMins",
        Attribute::Unmodelled("GrpTRESRunMins"),
    ),
    (
        "MaxTRESRunMins MaxTRESRunMinsPA MaxTRESRunMinsPU MaxTRESRunMinsPerAccount \
         MaxTRESRunMinsPerUser MaxCPURunMinsPU",
        Attribute::Unmodelled("MaxTRESRunMins"),
    ),
    ("LimitFactor", Attribute::Unmodelled("LimitFactor")),
];

/// Iterates over each attribute, with the first of its names.
pub(super) fn iter_headings() -> impl Iterator<Item = (&'static str, Attribute)> {
    let entries = NAMES.into_iter();
    entries.map(|(names, attribute)| (names.split(' ').next().unwrap_or(names), attribute))
}

impl Attribute {
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.replace(' ', "_");
        let (_, attribute) = NAMES.iter().find(|(names, _)| {
            let mut names = names.split(' ');
            names.any(|known_name| known_name.eq_ignore_ascii_case(&name))
        })?;
        Some(*attribute)
    }

    /// Returns a value that is parsed as `value` is, with its names replaced and nothing else.
    pub fn rewrite_value(self, value: &str, rewrite_name: NameRewriter) -> String {
        let is_truncated = value.ends_with(TRUNCATION_MARK);
        let name_kind = match self {
            Self::Cluster => NameKind::Cluster,
            Self::User => NameKind::User,
            Self::Partition => NameKind::Partition,
            Self::Account | Self::ParentAccount | Self::DefaultAccount => NameKind::Account,
            Self::QosName | Self::QosList | Self::DefaultQos => NameKind::Qos,
            Self::Flags => return retain_items(value, |item| item.parse::<QosFlag>().is_ok()),
            Self::Limit(kind) if kind.has_tres() => return retain_items(value, is_read_tres),
            Self::Unmodelled(_) if has_amount(value) => {
                let items = retain_items(value, |item| is_read_tres(item) || is_quantity(item));
                return if has_amount(&items) {
                    items
                } else {
                    "1".to_owned()
                };
            }
            Self::Unmodelled(_) => return String::new(),
            _ if is_quantity(value) => return value.to_owned(),
            _ => return TRUNCATION_MARK.to_owned(),
        };
        match value {
            "" => String::new(),
            _ if is_truncated => TRUNCATION_MARK.to_owned(),
            _ => rewrite_name(name_kind, value),
        }
    }
}

/// Splits `list` into the items that are whole, and whether a truncated one follows them.
pub(super) fn split_whole_items(list: &str) -> (Vec<&str>, bool) {
    let mut items: Vec<&str> = list.split(',').filter(|item| !item.is_empty()).collect();
    let truncated_item = items.pop_if(|item| item.ends_with(TRUNCATION_MARK));
    (items, truncated_item.is_some())
}

/// Whether `value`, a number or a TRES list, sets anything. `N(3)` is no limit with a usage of 3.
pub(super) fn has_amount(value: &str) -> bool {
    value.split(',').any(|item| {
        let amount = item.rsplit('=').next().unwrap_or_default();
        !amount.is_empty() && !amount.starts_with(['N', '-'])
    })
}

fn retain_items(list: &str, is_kept: fn(&str) -> bool) -> String {
    let (mut items, is_truncated) = split_whole_items(list);
    items.retain(|item| is_kept(item));
    items.extend(is_truncated.then_some(TRUNCATION_MARK));
    items.iter().join(",")
}

fn is_read_tres(item: &str) -> bool {
    item.split_once('=').is_some_and(|(name, amount)| {
        Limit::is_modelled_tres(&name.to_lowercase()) && amount != "N(0)" && is_quantity(amount)
    })
}

fn is_quantity(value: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_digit() || "-:.()NKMGTP".contains(c);
    value.chars().all(is_allowed)
}
