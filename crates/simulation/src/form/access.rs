//! The accounts, QOS and time limits that the form offers in one partition.

use gresmap_slurm::accounting::{AccountingDatabase, BUILT_IN_QOS, QosFlag, ROOT_ACCOUNT};
use gresmap_slurm::config::{AccessList, Partition, format_time_limit};
use gresmap_slurm::request::{OptionName, RequestOption};
use gresmap_slurm::{Cluster, Scheduler};
use itertools::{Itertools, chain};
use rustc_hash::FxHashSet;

use crate::bisection::find_largest;
use crate::partitions::{format_request, has_gpus};

/// Longer time limits are not tried.
const MAX_TRIED_MINUTES: u64 = 365 * 24 * 60;

/// The values of the form's field for the account or the QOS.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NameChoices {
    /// The cluster has no accounting.
    Unused,
    /// The input lists no names, so any may be typed.
    Unlisted,
    Listed {
        names: Vec<String>,
        /// The partition excludes the usual default, so the job must name one of `names`.
        is_required: bool,
    },
}

impl NameChoices {
    fn new(names: Vec<String>, is_required: bool, cluster: &Cluster) -> Self {
        let slurm_conf = &cluster.slurm_conf;
        let enforcement = slurm_conf.policy.access.enforcement.unwrap_or_default();
        if !names.is_empty() {
            Self::Listed { names, is_required }
        } else if slurm_conf.uses_slurmdbd() || enforcement.checks_associations {
            Self::Unlisted
        } else {
            Self::Unused
        }
    }

    /// Returns the name that a job has if the field holds `text`, or `None` for the default.
    pub fn select_name<'a>(&'a self, text: &'a str) -> Option<&'a str> {
        match self {
            Self::Unused => None,
            Self::Unlisted => Some(text.trim()).filter(|name| !name.is_empty()),
            Self::Listed { names, .. } if names.iter().any(|name| name == text) => Some(text),
            Self::Listed { names, is_required } => is_required.then(|| names[0].as_str()),
        }
    }
}

/// Lists the accounts that `partition` admits. If the input has users, only accounts with one count.
pub fn list_accounts(partition: &Partition, cluster: &Cluster) -> NameChoices {
    let database = &cluster.site_policy.database;
    let access_list = &partition.access.accounts;
    let records = database.iter_associations();
    let records = (records.filter(|record| record.account != ROOT_ACCOUNT)).collect_vec();
    if records.is_empty() {
        return NameChoices::new(list_allowed_names(access_list), false, cluster);
    }
    let includes_children = cluster.release.features().account_lists_use_associations;
    let is_permitted = |account: &&str| {
        if includes_children {
            access_list.permits(&database.list_lineage(account))
        } else {
            access_list.permits(&[account])
        }
    };
    let has_users = records.iter().any(|record| !record.user.is_empty());
    let names = records
        .into_iter()
        .filter(|record| !has_users || !record.user.is_empty())
        .filter(|record| record.partition.is_empty() || partition.has_name(&record.partition))
        .map(|record| record.account.as_str())
        .sorted()
        .dedup()
        .filter(is_permitted);
    NameChoices::new(names.map(str::to_owned).collect(), false, cluster)
}

/// Lists the QOS that `partition` admits, and that `account`, or else some account, may use.
pub fn list_qos(partition: &Partition, account: Option<&str>, cluster: &Cluster) -> NameChoices {
    let database = &cluster.site_policy.database;
    let access_list = &partition.access.qos_names;
    let granted_names = collect_granted_qos(account, database);
    let mut names: Vec<&str> = database.iter_qos().map(|qos| &*qos.qos_name).collect();
    if names.is_empty() {
        names.extend(granted_names.iter().flatten().sorted());
    }
    let mut names: Vec<String> = if names.is_empty() {
        list_allowed_names(access_list)
    } else {
        names.into_iter().map(str::to_owned).collect()
    };
    names.retain(|name| {
        let record = database.find_qos(name);
        access_list.permits(&[name])
            && (granted_names.as_ref()).is_none_or(|granted| granted.contains(name.as_str()))
            && !record.is_some_and(|record| record.has_flag(QosFlag::RequiresReservation))
    });
    NameChoices::new(names, !access_list.permits(&[BUILT_IN_QOS]), cluster)
}

fn list_allowed_names(access_list: &AccessList) -> Vec<String> {
    if access_list.is_denial {
        return Vec::new();
    }
    let names = access_list.names.iter().map(|name| name.to_lowercase());
    names.unique().collect()
}

/// Returns the QOS of the associations of `account`, or of all. `None` if the input lacks some.
fn collect_granted_qos<'a>(
    account: Option<&str>,
    database: &'a AccountingDatabase,
) -> Option<FxHashSet<&'a str>> {
    let mut names = FxHashSet::default();
    for record in database.iter_associations() {
        if account.map_or(record.account != ROOT_ACCOUNT, |name| {
            name == record.account
        }) {
            names.extend(database.list_permitted_qos(record)?);
        }
    }
    (!names.is_empty()).then_some(names)
}

/// Returns `--account` and `--qos` for fields that hold `account` and `qos`, where the job needs them.
pub fn build_access_options(
    account: &str,
    qos: &str,
    partition: &Partition,
    cluster: &Cluster,
) -> Vec<RequestOption> {
    let accounts = list_accounts(partition, cluster);
    let account = accounts.select_name(account);
    let qos_names = list_qos(partition, account, cluster);
    let qos = qos_names.select_name(qos);
    chain(
        account.map(|name| RequestOption::new(OptionName::Account, name)),
        qos.map(|name| RequestOption::new(OptionName::Qos, name)),
    )
    .collect()
}

/// Finds the longest time limit with which a smallest job of `access_options` starts on the idle
/// cluster. That is `MaxTime` if no such job starts, and `None` if there is no limit.
pub fn find_max_minutes(
    access_options: &[RequestOption],
    partition: &Partition,
    cluster: &Cluster,
) -> Option<u64> {
    let mut options = access_options.to_vec();
    let node_count = partition.min_nodes.max(1).to_string();
    options.push(RequestOption::new(OptionName::Nodes, node_count));
    if has_gpus(partition, cluster) {
        options.push(RequestOption::new(OptionName::Gres, "gpu:1"));
    }
    let request = format_request(&options.iter().join(" "), partition, cluster);
    let scheduler = Scheduler::idle(cluster);
    let is_started = |minutes| {
        let time = RequestOption::new(OptionName::Time, format_time_limit(minutes));
        let outcome = scheduler.predict(&format!("{request} {time}"));
        !outcome.grants().is_empty()
    };
    let configured_minutes = (partition.max_time_minutes).filter(|&minutes| minutes != u64::MAX);
    if !is_started(1) {
        return configured_minutes;
    }
    match find_largest(MAX_TRIED_MINUTES, is_started) {
        MAX_TRIED_MINUTES => configured_minutes.filter(|&minutes| minutes >= MAX_TRIED_MINUTES),
        minutes => Some(minutes),
    }
}
