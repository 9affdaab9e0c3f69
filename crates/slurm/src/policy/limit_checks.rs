//! Compares a job with its limits at each stage at which Slurm does.

use super::effective_limits::{EffectiveLimits, HolderLimits};
use super::identity::Identity;
use super::notes::PolicyNotes;
use crate::accounting::LimitKind::{self, *};
use crate::accounting::{Limit, ROOT_ACCOUNT, TresAmounts};
use crate::job::{JobOwner, LimitHolder, LimitViolation, MissingInput};
use crate::state::{Charge, ClusterState};
use crate::{Cluster, NodeId};

// The kinds that each stage checks for one holder, in the order that decides the reason.
const QOS_SUBMISSION_KINDS: [LimitKind; 11] = [
    AccountTres,
    UserTres,
    GroupTres,
    GroupSubmissions,
    JobTresMinutes,
    WallTime,
    JobTres,
    NodeTres,
    AccountSubmissions,
    UserSubmissions,
    MinTres,
];
const ASSOCIATION_SUBMISSION_KINDS: [LimitKind; 7] = [
    GroupTres,
    GroupSubmissions,
    JobTres,
    NodeTres,
    UserSubmissions,
    JobTresMinutes,
    WallTime,
];
const KINDS_BEFORE_SELECTION: [LimitKind; 4] = [GroupJobs, AccountJobs, UserJobs, WallTime];
const NODE_LIMIT_KINDS: [LimitKind; 4] = [AccountTres, JobTres, UserTres, GroupTres];
const KINDS_AFTER_SELECTION: [LimitKind; 7] = [
    GroupTres,
    JobTresMinutes,
    JobTres,
    NodeTres,
    MinTres,
    AccountTres,
    UserTres,
];

/// What a job asks of its limits.
#[derive(Default)]
pub struct Demand {
    pub tres: TresAmounts,
    /// `None` if the job has no time limit yet.
    pub minutes: Option<u64>,
    /// `None` for one job.
    pub submitted_job_count: Option<u64>,
    /// The job's nodes, if they are selected.
    pub nodes: Vec<NodeId>,
}

/// The earlier components of a heterogeneous job that count towards one holder's limits.
pub struct EarlierComponents {
    pub count: u64,
    pub tres: TresAmounts,
}

pub struct LimitChecker<'a> {
    pub limits: &'a EffectiveLimits<'a>,
    pub identity: &'a Identity<'a>,
    pub cluster: &'a Cluster,
    pub state: &'a ClusterState,
}

impl EarlierComponents {
    fn get_amount(&self, limit: &Limit) -> u64 {
        match limit.kind.counts_jobs() {
            true => self.count,
            false => self.tres.get(&limit.tres),
        }
    }
}

impl Demand {
    fn get_amount(&self, limit: &Limit) -> u64 {
        let amount = self.tres.get(&limit.tres);
        match limit.kind {
            kind if kind.counts_jobs() => self.submitted_job_count.unwrap_or(1),
            WallTime => self.minutes.unwrap_or(0),
            JobTresMinutes => amount.saturating_mul(self.minutes.unwrap_or(0)),
            NodeTres => amount / self.tres.get("node").max(1),
            _ => amount,
        }
    }
}

impl LimitChecker<'_> {
    /// Returns the time limit of a job that requests none. `minutes` is what the limits of the job's
    /// previous partitions gave.
    pub fn compute_default_minutes(
        &self,
        tres: &TresAmounts,
        mut minutes: Option<u64>,
    ) -> Option<u64> {
        let kinds: &[LimitKind] = match self.limits.denies_on_limit {
            true => &[JobTresMinutes, WallTime],
            false => &[WallTime],
        };
        for (holder, limit) in self.limits.select_limits(kinds) {
            let divisor = if limit.kind == WallTime {
                1
            } else {
                tres.get(&limit.tres)
            };
            let Some(max_minutes @ 1..) = limit.amount.checked_div(divisor) else {
                continue;
            };
            let can_lower = self.limits.denies_on_limit || holder.holder.is_qos();
            if minutes.is_none_or(|minutes| can_lower && max_minutes < minutes) {
                minutes = Some(max_minutes);
            }
        }
        minutes
    }

    /// Returns the violation for which Slurm rejects the job. The counts of submitted jobs always
    /// reject it, and `DenyOnLimit` adds the limits that it exceeds by itself.
    pub fn check_submission(
        &self,
        demand: &Demand,
        notes: &mut PolicyNotes,
    ) -> Option<LimitViolation> {
        let mut limits = self.limits.select_limits(&QOS_SUBMISSION_KINDS);
        limits.retain(|(holder, limit)| holder.holder.is_qos() && !self.is_masked(holder, limit));
        let association_limits = self.limits.select_limits(&ASSOCIATION_SUBMISSION_KINDS);
        limits.extend(
            association_limits
                .into_iter()
                .filter(|(holder, _)| !holder.holder.is_qos()),
        );
        limits.into_iter().find_map(|(holder, limit)| {
            if limit.kind.counts_submissions() {
                self.check_limit(holder, limit, demand, notes)
            } else if self.limits.denies_on_limit {
                find_violation(holder, limit, demand.get_amount(limit), 0)
            } else {
                None
            }
        })
    }

    /// Quirk: at submission, the first QOS's limit on a TRES for the group or for each user also
    /// hides the other of the two in the second QOS.
    fn is_masked(&self, holder: &HolderLimits, limit: &Limit) -> bool {
        let is_paired = |limit: &Limit| matches!(limit.kind, GroupTres | UserTres);
        let first = &self.limits.holders[0];
        self.cluster.release.features().pairs_group_and_user_limits
            && is_paired(limit)
            && first.holder != holder.holder
            && (first.limits.iter()).any(|other| is_paired(other) && other.tres == limit.tres)
    }

    /// Returns the violation for which Slurm rejects a component of a heterogeneous job, beyond
    /// those of [`Self::check_submission`].
    pub fn check_component(
        &self,
        demand: &Demand,
        sum_earlier: &dyn Fn(&HolderLimits) -> EarlierComponents,
    ) -> Option<LimitViolation> {
        let features = self.cluster.release.features();
        let submission_kinds = [GroupSubmissions, AccountSubmissions, UserSubmissions];
        let mut limits = self.limits.select_limits(&submission_kinds);
        limits.retain(|(holder, _)| !self.loses_component_usage(holder));
        if features.rejects_components_over_limits {
            limits.extend(self.limits.select_limits(&KINDS_BEFORE_SELECTION));
            limits.extend(self.limits.select_limits(&KINDS_AFTER_SELECTION));
        }
        limits.into_iter().find_map(|(holder, limit)| {
            let is_account = matches!(holder.holder, LimitHolder::Account { .. });
            let mut used = 0;
            if limit.kind.is_cumulative() && !(is_account && features.loses_component_usage) {
                used = sum_earlier(holder).get_amount(limit);
                // Quirk: otherwise Slurm counts only the job's own components.
                if limit.kind.counts_submissions()
                    || (features.loses_component_usage && !self.loses_component_usage(holder))
                {
                    used += sum_charges(&self.list_charges(holder, limit.kind), limit);
                }
            }
            find_violation(holder, limit, demand.get_amount(limit), used)
        })
    }

    fn loses_component_usage(&self, holder: &HolderLimits) -> bool {
        self.cluster.release.features().loses_component_usage
            && holder.holder != LimitHolder::PartitionQos
    }

    /// Returns the violation for which backfill does not try to start a heterogeneous job.
    pub fn check_planned_component(
        &self,
        demand: &Demand,
        sum_earlier: &dyn Fn(&HolderLimits) -> EarlierComponents,
    ) -> Option<LimitViolation> {
        let mut limits = self.limits.select_limits(&KINDS_BEFORE_SELECTION);
        limits.extend(self.limits.select_limits(&KINDS_AFTER_SELECTION));
        limits.into_iter().find_map(|(holder, limit)| {
            let mut used = 0;
            if limit.kind.is_cumulative() {
                used = sum_earlier(holder).get_amount(limit)
                    + sum_charges(&self.list_charges(holder, limit.kind), limit);
            }
            find_violation(holder, limit, demand.get_amount(limit), used)
        })
    }

    pub fn check_before_selection(
        &self,
        demand: &Demand,
        notes: &mut PolicyNotes,
    ) -> Option<LimitViolation> {
        self.check_kinds(&KINDS_BEFORE_SELECTION, demand, notes)
    }

    pub fn check_after_selection(
        &self,
        demand: &Demand,
        notes: &mut PolicyNotes,
    ) -> Option<LimitViolation> {
        self.check_kinds(&KINDS_AFTER_SELECTION, demand, notes)
    }

    /// The lowest limit on nodes, as the violation that a job of `node_count` nodes would have.
    pub fn find_node_limit(&self, node_count: u64) -> Option<LimitViolation> {
        let limits = self.limits.select_limits(&NODE_LIMIT_KINDS).into_iter();
        let (holder, limit) = limits
            .filter(|(_, limit)| limit.tres == "node")
            .min_by_key(|(_, limit)| limit.amount)?;
        Some(LimitViolation {
            holder: holder.holder,
            limit: limit.clone(),
            requested: node_count,
            used: 0,
        })
    }

    /// The nodes that already count towards one of the job's cumulative limits on nodes, ascending.
    pub fn list_charged_nodes(&self) -> Vec<NodeId> {
        let mut nodes = Vec::new();
        for (holder, limit) in self
            .limits
            .select_limits(&[GroupTres, UserTres, AccountTres])
        {
            if limit.tres == "node" {
                nodes.extend(collect_nodes(&self.list_charges(holder, limit.kind)));
            }
        }
        nodes.sort();
        nodes.dedup();
        nodes
    }

    fn check_kinds(
        &self,
        kinds: &[LimitKind],
        demand: &Demand,
        notes: &mut PolicyNotes,
    ) -> Option<LimitViolation> {
        let mut limits = self.limits.select_limits(kinds).into_iter();
        limits.find_map(|(holder, limit)| self.check_limit(holder, limit, demand, notes))
    }

    fn check_limit(
        &self,
        holder: &HolderLimits,
        limit: &Limit,
        demand: &Demand,
        notes: &mut PolicyNotes,
    ) -> Option<LimitViolation> {
        let mut requested = demand.get_amount(limit);
        if !limit.kind.is_cumulative() {
            return find_violation(holder, limit, requested, 0);
        }
        let charges = self.list_charges(holder, limit.kind);
        let mut used = sum_charges(&charges, limit);
        if limit.tres == "node" {
            // A node counts once, however many jobs it has.
            let charged_nodes = collect_nodes(&charges);
            let is_charged = |node: &&NodeId| charged_nodes.binary_search(node).is_ok();
            requested =
                requested.saturating_sub(demand.nodes.iter().filter(is_charged).count() as u64);
            used = charged_nodes.len() as u64;
        }
        let reported_usage = self.find_reported_usage(holder, limit);
        used = used.saturating_add(reported_usage.unwrap_or(0));
        let violation = find_violation(holder, limit, requested, used);
        if violation.is_none() && reported_usage.is_none() {
            let charges = self.state.charges().iter();
            let unattributed: Vec<&Charge> = charges
                .filter(|charge| !charge.owner.has_accounting())
                .collect();
            let max_used = used.saturating_add(sum_charges(&unattributed, limit));
            if find_violation(holder, limit, requested, max_used).is_some() {
                notes.record_missing(MissingInput::Usage);
            }
            let max_used = used.saturating_add(self.state.count_pending_jobs(self.cluster));
            if limit.kind.counts_submissions()
                && find_violation(holder, limit, requested, max_used).is_some()
            {
                notes.record_missing(MissingInput::PendingJobs);
            }
        }
        violation
    }

    /// The usage that `scontrol show assoc_mgr` gives, unless the running jobs themselves are known.
    fn find_reported_usage(&self, holder: &HolderLimits, limit: &Limit) -> Option<u64> {
        if self.cluster.site_policy.has_running_jobs {
            return None;
        }
        let member = match limit.kind {
            kind if !holder.holder.is_qos() || kind.is_group() => "",
            kind if kind.is_per_user() => self.identity.user.as_deref()?,
            _ => self.identity.account.as_deref()?,
        };
        let usage = holder.record?.usage.iter().find(|usage| {
            usage.member == member
                && usage.counter.kind == limit.kind
                && usage.counter.tres == limit.tres
        })?;
        Some(usage.counter.amount)
    }

    /// The running jobs that count towards a limit of `kind` of `holder`.
    fn list_charges(&self, holder: &HolderLimits, kind: LimitKind) -> Vec<&Charge> {
        let skips_components = kind.counts_submissions() && self.loses_component_usage(holder);
        let charges = self.state.charges().iter();
        charges
            .filter(|charge| !(skips_components && charge.owner.is_later_component))
            .filter(|charge| self.is_charged_to(charge, holder, kind))
            .collect()
    }

    fn is_charged_to(&self, charge: &Charge, holder: &HolderLimits, kind: LimitKind) -> bool {
        let owner = &*charge.owner;
        let partition = self
            .cluster
            .slurm_conf
            .partitions
            .get(charge.partition_index);
        let is_same_account = owner.account == self.identity.account;
        match (holder.holder, holder.record) {
            (LimitHolder::Association, record) => {
                let own_partition = record.map_or("", |record| &record.partition);
                self.is_same_user(owner)
                    && is_same_account
                    && (own_partition.is_empty()
                        || partition.is_some_and(|partition| partition.name == own_partition))
            }
            (LimitHolder::Account { .. }, Some(record)) => {
                let account = owner.account.as_deref().unwrap_or(ROOT_ACCOUNT);
                let lineage = self.identity.database.list_lineage(account);
                owner.has_accounting() && lineage.contains(&record.account.as_str())
            }
            (_, Some(record)) => {
                let partition_qos = partition.and_then(|partition| partition.access.qos.as_ref());
                [owner.qos.as_ref(), partition_qos].contains(&Some(&record.qos_name))
                    && (!kind.is_per_user() || self.is_same_user(owner))
                    && (!kind.is_per_account() || is_same_account)
            }
            (_, None) => false,
        }
    }

    fn is_same_user(&self, owner: &JobOwner) -> bool {
        match (&owner.user, &self.identity.user) {
            (Some(name), Some(own_name)) => name.eq_ignore_ascii_case(own_name),
            (name, own_name) => name.is_none() && own_name.is_none(),
        }
    }
}

fn find_violation(
    holder: &HolderLimits,
    limit: &Limit,
    requested: u64,
    used: u64,
) -> Option<LimitViolation> {
    let is_violated = match limit.kind {
        MinTres => requested < limit.amount,
        _ => requested > 0 && requested.saturating_add(used) > limit.amount,
    };
    is_violated.then(|| LimitViolation {
        holder: holder.holder,
        limit: limit.clone(),
        requested,
        used,
    })
}

fn sum_charges(charges: &[&Charge], limit: &Limit) -> u64 {
    let amounts = charges.iter().map(|charge| match limit.kind.counts_jobs() {
        true => charge.job_count,
        false => charge.tres.get(&limit.tres),
    });
    amounts.fold(0, u64::saturating_add)
}

/// The distinct nodes of `charges`, ascending.
fn collect_nodes(charges: &[&Charge]) -> Vec<NodeId> {
    let mut nodes: Vec<NodeId> = charges
        .iter()
        .flat_map(|charge| charge.iter_nodes())
        .collect();
    nodes.sort();
    nodes.dedup();
    nodes
}
