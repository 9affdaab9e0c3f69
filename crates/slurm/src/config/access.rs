//! The settings that decide who may use a partition, and what the accounting database enforces.

use super::time_limit::parse_time_limit_minutes;
use crate::syntax::{Entry, KeyValue};

/// The access rules of one partition.
#[derive(Clone, Debug, Default)]
pub struct PartitionAccess {
    /// `AllowAccounts`, or else `DenyAccounts`.
    pub accounts: AccessList,
    /// `AllowQos`, or else `DenyQos`.
    pub qos_names: AccessList,
    pub groups: AccessList,
    /// `AllocNodes` names some hosts.
    pub restricts_submit_hosts: bool,
    pub is_root_only: bool,
    pub requires_reservation: bool,
    /// `None` selects the global `DisableRootJobs`.
    pub disables_root_jobs: Option<bool>,
    /// The partition's own QOS, in lower case.
    pub qos: Option<String>,
    /// The partition that takes its jobs while it is drained or inactive.
    pub alternate: Option<String>,
    pub default_time_minutes: Option<u64>,
    /// Set only in the view of a job whose QOS has `PartitionTimeLimit`.
    pub exempts_from_max_time: bool,
    /// `TRESBillingWeights`. `None` bills each CPU.
    pub billing_weights: Option<Vec<BillingWeight>>,
}

#[derive(Clone, Debug)]
pub struct BillingWeight {
    /// In lower case.
    pub tres: String,
    /// For memory, per megabyte.
    pub weight: f64,
}

/// The global settings.
#[derive(Clone, Copy, Debug, Default)]
pub struct AccessPolicy {
    /// `None` if `AccountingStorageEnforce` is absent.
    pub enforcement: Option<Enforcement>,
    /// `EnforcePartLimits=ALL`: a job must fit every partition that it names.
    pub enforces_every_partition: bool,
    pub disables_root_jobs: bool,
    pub billing_mode: BillingMode,
}

/// `AccountingStorageEnforce`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Enforcement {
    pub checks_associations: bool,
    pub checks_limits: bool,
    pub checks_qos: bool,
}

/// How the weighted TRES of a job are combined, by `PriorityFlags`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BillingMode {
    #[default]
    Sum,
    /// `MAX_TRES`.
    Maximum,
    /// `MAX_TRES_GRES`: the largest of the others, plus every GRES.
    MaximumPlusGres,
}

/// The only names that have access, or the only ones that have none. Empty if everyone has access.
#[derive(Clone, Debug, Default)]
pub struct AccessList {
    pub names: Vec<String>,
    pub is_denial: bool,
}

impl AccessList {
    /// Parses a comma-separated `list`, in which the names of a denial start with `-`.
    pub fn parse(list: &str) -> Self {
        let names = list.split(',').filter(|name| !name.is_empty());
        Self {
            names: names
                .map(|name| name.trim_start_matches('-').to_owned())
                .collect(),
            is_denial: list.starts_with('-'),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Whether a subject with `own_names`, such as an account and its ancestors, has access.
    pub fn permits(&self, own_names: &[&str]) -> bool {
        let is_listed = self.names.iter().any(|name| {
            let mut own_names = own_names.iter();
            own_names.any(|own_name| own_name.eq_ignore_ascii_case(name))
        });
        self.is_empty() || is_listed != self.is_denial
    }
}

impl PartitionAccess {
    pub(super) fn from_entry(entry: &Entry) -> Self {
        let is_true = |key| entry.get(key).is_some_and(KeyValue::is_true);
        let get_text = |key| {
            let pair = entry.get(key).filter(|pair| !pair.value.is_empty())?;
            Some(pair.value.to_string())
        };
        Self {
            accounts: parse_list_pair(entry, "AllowAccounts", "DenyAccounts"),
            qos_names: parse_list_pair(entry, "AllowQos", "DenyQos"),
            groups: parse_allowed_names(entry, "AllowGroups"),
            restricts_submit_hosts: !parse_allowed_names(entry, "AllocNodes").is_empty(),
            is_root_only: is_true("RootOnly"),
            requires_reservation: is_true("ReqResv"),
            disables_root_jobs: entry.get("DisableRootJobs").map(KeyValue::is_true),
            qos: get_text("QOS").map(|name| name.to_lowercase()),
            alternate: get_text("Alternate"),
            default_time_minutes: get_text("DefaultTime")
                .and_then(|text| parse_time_limit_minutes(&text)),
            exempts_from_max_time: false,
            billing_weights: get_text("TRESBillingWeights")
                .map(|list| list.split(',').filter_map(parse_billing_weight).collect()),
        }
    }

    /// Whether anyone may submit any job.
    pub fn is_unrestricted(&self) -> bool {
        self.accounts.is_empty()
            && self.qos_names.is_empty()
            && self.groups.is_empty()
            && !self.restricts_submit_hosts
            && !self.is_root_only
            && !self.requires_reservation
            && self.qos.is_none()
            && self.default_time_minutes != Some(0)
    }
}

fn parse_allowed_names(entry: &Entry, key: &str) -> AccessList {
    match entry.get(key) {
        Some(pair) if !pair.value.eq_ignore_ascii_case("all") => AccessList::parse(&pair.value),
        _ => AccessList::default(),
    }
}

/// Slurm ignores `deny_key` if `allow_key` lists names.
fn parse_list_pair(entry: &Entry, allow_key: &str, deny_key: &str) -> AccessList {
    let allowed = parse_allowed_names(entry, allow_key);
    match entry.get(deny_key) {
        Some(pair) if allowed.is_empty() => AccessList {
            is_denial: true,
            ..AccessList::parse(&pair.value)
        },
        _ => allowed,
    }
}

/// Parses an item such as `Mem=0.25G`, in which the weight is per gigabyte.
fn parse_billing_weight(item: &str) -> Option<BillingWeight> {
    let item = item.trim().to_lowercase();
    let (tres, value) = item.split_once('=')?;
    let number = value.trim_end_matches(char::is_alphabetic);
    let mut weight: f64 = number.parse().ok()?;
    if let Some(unit) = value[number.len()..].chars().next() {
        let base_exponent = if tres == "mem" { 2 } else { 0 };
        let exponent = "kmgtp".find(unit)? as i32 + 1 - base_exponent;
        weight /= 1024_f64.powi(exponent);
    }
    let tres = tres.to_owned();
    Some(BillingWeight { tres, weight })
}

impl AccessPolicy {
    pub(super) fn from_settings(pairs: &[KeyValue]) -> Self {
        let get_pair = |key| pairs.iter().rfind(|pair| pair.has_key(key));
        let has_item = |key, item| get_pair(key).is_some_and(|pair| pair.contains_item(item));
        let billing_mode = if has_item("PriorityFlags", "MAX_TRES_GRES") {
            BillingMode::MaximumPlusGres
        } else if has_item("PriorityFlags", "MAX_TRES") {
            BillingMode::Maximum
        } else {
            BillingMode::Sum
        };
        Self {
            enforcement: get_pair("AccountingStorageEnforce").map(Enforcement::from_pair),
            enforces_every_partition: has_item("EnforcePartLimits", "all"),
            disables_root_jobs: get_pair("DisableRootJobs").is_some_and(KeyValue::is_true),
            billing_mode,
        }
    }
}

impl Enforcement {
    fn from_pair(pair: &KeyValue) -> Self {
        let checks_limits = pair.contains_any_item(&["limits", "2", "safe", "all"]);
        let checks_qos = pair.contains_any_item(&["qos", "all"]);
        Self {
            checks_associations: checks_limits
                || checks_qos
                || pair.contains_any_item(&["associations", "1", "wckeys"]),
            checks_limits,
            checks_qos,
        }
    }
}
