//! Selects the limits that apply to a job: those of its two QOS, and those of its association and
//! accounts that no QOS overrides.

use super::identity::Identity;
use super::notes::PolicyNotes;
use crate::accounting::{AccountingRecord, Limit, LimitKind, QosFlag};
use crate::config::Partition;
use crate::job::{LimitHolder, MissingInput};

const UNMODELLED_FLAGS: [QosFlag; 3] = [
    QosFlag::Relative,
    QosFlag::UsageFactorSafe,
    QosFlag::EnforceUsageThreshold,
];

/// The limits in effect of one QOS or association.
#[derive(Clone, Debug)]
pub struct HolderLimits<'a> {
    pub holder: LimitHolder,
    /// `None` for an association that the input lacks.
    pub record: Option<&'a AccountingRecord>,
    pub limits: Vec<&'a Limit>,
}

#[derive(Clone, Debug, Default)]
pub struct EffectiveLimits<'a> {
    /// In the order in which Slurm checks them.
    pub holders: Vec<HolderLimits<'a>>,
    /// One of the QOS has `DenyOnLimit`, or the job has no QOS that exists.
    pub denies_on_limit: bool,
    /// The input has the flags of both QOS.
    pub are_flags_known: bool,
}

impl<'a> EffectiveLimits<'a> {
    /// `qos` is the job's own.
    pub fn new(
        identity: &Identity<'a>,
        qos: Option<&str>,
        partition: &Partition,
        notes: &mut PolicyNotes,
    ) -> Self {
        let mut limits = Self {
            are_flags_known: true,
            ..Self::default()
        };
        if !identity.enforcement.checks_limits {
            return limits;
        }
        let partition_qos = partition.access.qos.as_deref();
        if identity.database.is_empty() {
            if !identity.is_enforcement_assumed || qos.or(partition_qos).is_some() {
                notes.record_missing(MissingInput::Database);
            }
            return limits;
        }
        let mut qos_names = [
            (
                LimitHolder::PartitionQos,
                partition_qos.filter(|_| partition_qos != qos),
            ),
            (LimitHolder::JobQos, qos),
        ];
        let job_qos = qos.and_then(|name| identity.database.find_qos(name));
        if job_qos.is_some_and(|record| record.has_flag(QosFlag::OverPartQos)) {
            qos_names.reverse();
        }
        let is_listing_complete = identity.database.lists_every_qos();
        for (holder, name) in qos_names {
            match name.map(|name| identity.database.find_qos(name)) {
                Some(Some(record)) => limits.add_qos(holder, record, notes),
                Some(None) if !is_listing_complete => notes.record_missing(MissingInput::Qos),
                _ => {}
            }
        }
        limits.denies_on_limit |= is_listing_complete && limits.holders.is_empty();
        limits.add_associations(identity, notes);
        limits
    }

    pub fn is_empty(&self) -> bool {
        self.holders.iter().all(|holder| holder.limits.is_empty())
    }

    /// The limits of `kinds`, by holder and then in the order of `kinds`.
    pub fn select_limits(&self, kinds: &[LimitKind]) -> Vec<(&HolderLimits<'a>, &'a Limit)> {
        let mut selected = Vec::new();
        for holder in &self.holders {
            for &kind in kinds {
                let limits = holder.limits.iter().filter(|limit| limit.kind == kind);
                selected.extend(limits.map(|&limit| (holder, limit)));
            }
        }
        selected
    }

    fn add_qos(
        &mut self,
        holder: LimitHolder,
        record: &'a AccountingRecord,
        notes: &mut PolicyNotes,
    ) {
        self.denies_on_limit |= record.has_flag(QosFlag::DenyOnLimit);
        self.are_flags_known &= record.flags.is_some();
        record_gaps(record, holder, |_| true, notes);
        for flag in UNMODELLED_FLAGS {
            if record.has_flag(flag) {
                notes.record_missing(MissingInput::Unmodelled(flag.into()));
            }
        }
        let mut limits: Vec<&Limit> = record.limits.iter().collect();
        limits.retain(|limit| !self.has_qos_limit(limit.kind, &limit.tres));
        // `OverPartQOS` would select the other QOS's limit.
        if record.flags.is_none() && limits.len() < record.limits.iter().len() {
            notes.record_missing(MissingInput::QosFlags);
        }
        if record.has_flag(QosFlag::Relative) {
            limits.retain(|limit| !limit.kind.has_tres());
        }
        self.holders.push(HolderLimits {
            holder,
            record: Some(record),
            limits,
        });
    }

    fn has_qos_limit(&self, kind: LimitKind, tres: &str) -> bool {
        let qos_holders = self.holders.iter().filter(|other| other.holder.is_qos());
        let mut limits = qos_holders.flat_map(|other| &other.limits);
        limits.any(|limit| limit.kind == kind && limit.tres == tres)
    }

    /// A QOS's job count per account also overrides an association's count per user.
    fn is_overridden(&self, limit: &Limit) -> bool {
        self.has_qos_limit(limit.kind, &limit.tres)
            || match limit.kind {
                LimitKind::UserJobs => self.has_qos_limit(LimitKind::AccountJobs, ""),
                LimitKind::UserSubmissions => self.has_qos_limit(LimitKind::AccountSubmissions, ""),
                _ => false,
            }
    }

    /// Group limits apply at every level. Of the others, the association inherits the nearest.
    fn add_associations(&mut self, identity: &Identity<'a>, notes: &mut PolicyNotes) {
        let own_index = self.holders.len();
        self.holders.push(HolderLimits {
            holder: LimitHolder::Association,
            record: identity.association,
            limits: Vec::new(),
        });
        if let Some(record) = identity.association {
            let holder = LimitHolder::Association;
            record_gaps(record, holder, LimitKind::applies_to_associations, notes);
            self.add_association_limits(record, own_index, own_index);
        }
        let lineage = identity.list_lineage();
        for (level, name) in lineage.iter().enumerate() {
            let holder = LimitHolder::Account { level };
            let Some(record) = identity.database.find_account(name) else {
                notes.record_missing(MissingInput::Limits(holder));
                continue;
            };
            record_gaps(record, holder, LimitKind::is_group, notes);
            self.holders.push(HolderLimits {
                holder,
                record: Some(record),
                limits: Vec::new(),
            });
            self.add_association_limits(record, own_index, self.holders.len() - 1);
        }
        (self.holders[own_index].limits).sort_by_key(|limit| limit.rank_tres());
        let could_be_ancestor_with_limit = |record: &AccountingRecord| {
            record.user.is_empty()
                && !lineage.contains(&record.account.as_str())
                && record.limits.iter().any(|limit| limit.kind.is_group())
        };
        let database = identity.database;
        if !database.is_lineage_known(lineage[0])
            && database
                .iter_associations()
                .any(could_be_ancestor_with_limit)
        {
            notes.record_missing(MissingInput::ParentAccounts);
        }
    }

    /// Adds the group limits of `record` to the holder at `group_index`, and its others to the one
    /// at `own_index`.
    fn add_association_limits(
        &mut self,
        record: &'a AccountingRecord,
        own_index: usize,
        group_index: usize,
    ) {
        for limit in record.limits.iter() {
            if !limit.kind.applies_to_associations() || self.is_overridden(limit) {
                continue;
            }
            let index = if limit.kind.is_group() {
                group_index
            } else {
                own_index
            };
            let limits = &mut self.holders[index].limits;
            if !limits
                .iter()
                .any(|other| other.kind == limit.kind && other.tres == limit.tres)
            {
                limits.push(limit);
            }
        }
    }
}

/// Records what `record` has that is not modelled, and that it lacks a kind that `is_relevant`.
fn record_gaps(
    record: &AccountingRecord,
    holder: LimitHolder,
    is_relevant: fn(LimitKind) -> bool,
    notes: &mut PolicyNotes,
) {
    let mut kinds = LimitKind::ALL.into_iter();
    if kinds.any(|kind| is_relevant(kind) && !record.limits.is_known(kind)) {
        notes.record_missing(MissingInput::Limits(holder));
    }
    if let Some(setting) = record.unmodelled_setting {
        notes.record_missing(MissingInput::Unmodelled(setting));
    }
}
