//! Looks up the limit that a reason code names, and what counts towards it.

use gresmap_analysis::Analysis;
use gresmap_slurm::accounting::{AccountingRecord, LimitKind};
use gresmap_slurm::job::{JobOwner, LimitViolation};
use gresmap_slurm::scontrol::{LimitCode, LimitScope, QueuedJob};
use gresmap_slurm::{Cluster, config::Partition};
use itertools::Itertools;

/// The number of limits that are listed for one code.
const MAX_SHOWN_LIMITS: usize = 6;

/// A limit that the input shows.
#[derive(Clone, Debug)]
pub struct ShownLimit<'a> {
    pub owner: LimitOwner<'a>,
    pub setting: LimitSetting,
    /// Empty for a count of jobs or a time.
    pub tres: &'a str,
    pub amount: u64,
    /// The usage that `scontrol show assoc_mgr` gives.
    pub reported_usage: Option<u64>,
    /// The jobs of the input that count towards it.
    pub jobs: Vec<&'a QueuedJob>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitOwner<'a> {
    Qos(&'a str),
    Account(&'a str),
    /// The association of the job's user with this account.
    User {
        account: &'a str,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitSetting {
    Kind(LimitKind),
    /// A limit on accumulated time, by its name in sacctmgr.
    TimeBudget(&'static str),
}

/// Finds the limits of a job, of which the input may show neither the account nor the QOS.
pub(super) struct LimitFinder<'a, 'b> {
    pub owner: &'b JobOwner,
    /// Separated by commas.
    pub partitions: &'b str,
    pub analysis: &'a Analysis,
}

impl ShownLimit<'_> {
    /// What `jobs` hold together. `None` if the input does not show that.
    pub fn sum_job_usage(&self) -> Option<u64> {
        let LimitSetting::Kind(kind) = self.setting else {
            return None;
        };
        if kind.counts_jobs() {
            return (!self.jobs.is_empty()).then_some(self.jobs.len() as u64);
        }
        // A node that several jobs share counts once.
        if self.tres == "node" {
            return None;
        }
        let amounts = self
            .jobs
            .iter()
            .map(|job| job.allocated_tres.get(self.tres));
        amounts.reduce(u64::saturating_add).filter(|&sum| sum > 0)
    }
}

impl<'a> LimitFinder<'a, '_> {
    /// The limits that `code` can stand for.
    pub fn list_named_limits(&self, code: &LimitCode) -> Vec<ShownLimit<'a>> {
        let records = self.list_records(code.is_qos).into_iter();
        records
            .flat_map(|record| match code.to_kind() {
                Some(kind) => self.list_limits(record, kind),
                None => self.list_time_budgets(record, code),
            })
            .filter(|limit| code.quantity.matches_tres(limit.tres))
            .take(MAX_SHOWN_LIMITS)
            .collect()
    }

    /// The limit that the allocator found violated.
    pub fn find_violated_limit(&self, violation: &LimitViolation) -> Option<ShownLimit<'a>> {
        let records = self.list_records(violation.holder.is_qos()).into_iter();
        let expected = &violation.limit;
        records
            .flat_map(|record| self.list_limits(record, expected.kind))
            .find(|limit| limit.tres == expected.tres && limit.amount == expected.amount)
    }

    fn list_records(&self, is_qos: bool) -> Vec<&'a AccountingRecord> {
        let cluster: &Cluster = &self.analysis.cluster;
        let database = &cluster.site_policy.database;
        if is_qos {
            let Some(names) = &self.owner.qos else {
                return database.iter_qos().collect();
            };
            let partitions = self.partitions.split(',');
            let partition_names = partitions.filter_map(|name| find_partition_qos(name, cluster));
            let names = partition_names.chain(names.split(',')).unique();
            return names.filter_map(|name| database.find_qos(name)).collect();
        }
        let user = self.owner.user.as_deref().unwrap_or_default();
        let mut records = database.list_associations(&user.to_lowercase());
        let job_account = self.owner.account.as_ref();
        records.retain(|record| job_account.is_none_or(|name| *name == record.account));
        let accounts = records
            .iter()
            .map(|record| &record.account)
            .chain(job_account);
        let ancestors = accounts.flat_map(|account| database.list_lineage(account));
        let account_records = (ancestors.unique())
            .filter_map(|name| database.find_account(name))
            .collect_vec();
        records.extend(account_records);
        records
    }

    fn list_limits(&self, record: &'a AccountingRecord, kind: LimitKind) -> Vec<ShownLimit<'a>> {
        let member = self.get_member(record, kind.is_per_user(), kind.is_per_account());
        let limits = record.limits.iter().filter(|limit| limit.kind == kind);
        limits
            .map(|limit| {
                let usage = record.usage.iter().find(|usage| {
                    Some(&usage.member) == member.as_ref()
                        && usage.counter.kind == kind
                        && usage.counter.tres == limit.tres
                });
                ShownLimit {
                    owner: get_limit_owner(record),
                    setting: LimitSetting::Kind(kind),
                    tres: &limit.tres,
                    amount: limit.amount,
                    reported_usage: usage.map(|usage| usage.counter.amount),
                    jobs: self.list_counted_jobs(record, kind, &limit.tres),
                }
            })
            .collect()
    }

    fn list_time_budgets(
        &self,
        record: &'a AccountingRecord,
        code: &LimitCode,
    ) -> Vec<ShownLimit<'a>> {
        let is_per_user = code.scope == LimitScope::User;
        let member = self.get_member(record, is_per_user, code.scope == LimitScope::Account);
        let budgets = (record.time_budgets.iter())
            .filter(|budget| budget.setting == code.get_time_setting())
            .filter(|budget| budget.member.is_empty() || Some(&budget.member) == member.as_ref())
            .sorted_by_key(|budget| budget.used_minutes.is_none())
            .unique_by(|budget| &budget.tres);
        budgets
            .map(|budget| ShownLimit {
                owner: get_limit_owner(record),
                setting: LimitSetting::TimeBudget(budget.setting),
                tres: &budget.tres,
                amount: budget.minutes,
                reported_usage: budget.used_minutes,
                jobs: Vec::new(),
            })
            .collect()
    }

    /// The name under which `record` reports the job's usage. `None` if that is not known.
    fn get_member(
        &self,
        record: &AccountingRecord,
        is_per_user: bool,
        is_per_account: bool,
    ) -> Option<String> {
        match get_limit_owner(record) {
            LimitOwner::Qos(_) if is_per_user => self.owner.user.as_deref().map(str::to_lowercase),
            LimitOwner::Qos(_) if is_per_account => self.owner.account.clone(),
            _ => Some(String::new()),
        }
    }

    fn list_counted_jobs(
        &self,
        record: &AccountingRecord,
        kind: LimitKind,
        tres: &str,
    ) -> Vec<&'a QueuedJob> {
        let is_active = |job: &QueuedJob| {
            job.state.holds_resources() || (kind.counts_submissions() && job.state.is_pending())
        };
        let may_hold_tres = |job: &QueuedJob| {
            let amounts = &job.allocated_tres;
            kind.counts_jobs() || amounts.get(tres) > 0 || amounts.iter().next().is_none()
        };
        let jobs = self.analysis.snapshot.queue.iter();
        jobs.filter(|job| kind.is_cumulative() && is_active(job) && may_hold_tres(job))
            .filter(|job| self.is_charged_to(job, record, kind))
            .collect()
    }

    fn is_charged_to(&self, job: &QueuedJob, record: &AccountingRecord, kind: LimitKind) -> bool {
        let cluster = &self.analysis.cluster;
        let is_same_user = job.owner.user.is_some() && job.owner.user == self.owner.user;
        let is_same_account =
            job.owner.account.is_some() && job.owner.account == self.owner.account;
        if (kind.is_per_user() && !is_same_user) || (kind.is_per_account() && !is_same_account) {
            return false;
        }
        let account = job.owner.account.as_deref().unwrap_or_default();
        match get_limit_owner(record) {
            LimitOwner::Qos(name) => {
                job.owner.qos.as_deref() == Some(name)
                    || find_partition_qos(&job.partitions, cluster) == Some(name)
            }
            LimitOwner::Account(name) => {
                let database = &cluster.site_policy.database;
                database.list_lineage(account).contains(&name)
            }
            LimitOwner::User { account: name } => is_same_user && account == name,
        }
    }
}

fn get_limit_owner(record: &AccountingRecord) -> LimitOwner<'_> {
    let account = &record.account;
    if !record.qos_name.is_empty() {
        LimitOwner::Qos(&record.qos_name)
    } else if record.user.is_empty() {
        LimitOwner::Account(account)
    } else {
        LimitOwner::User { account }
    }
}

fn find_partition_qos<'a>(name: &str, cluster: &'a Cluster) -> Option<&'a str> {
    let mut partitions = cluster.slurm_conf.partitions.iter();
    let partition: &Partition = partitions.find(|partition| partition.has_name(name))?;
    partition.access.qos.as_deref()
}
