//! The policy of a job in one partition, QOS and reservation, as the scheduler consults it.

use super::effective_limits::EffectiveLimits;
use super::identity::Identity;
use super::limit_checks::{Demand, LimitChecker};
use super::notes::PolicyNotes;
use super::reservations::{self, ReservedResources};
use crate::accounting::{Reservation, TresAmounts};
use crate::job::{
    AccessRule, Job, LimitViolation, MissingInput, NodeAllocation, PendingReason, PolicyDecision,
    UNLIMITED_MINUTES,
};
use crate::limits::EligibleNodes;
use crate::request::SubmitError;
use crate::state::ClusterState;
use crate::{Cluster, NodeId};

#[derive(Clone, Debug)]
pub struct JobPolicy<'a> {
    pub(super) identity: Identity<'a>,
    pub(super) limits: EffectiveLimits<'a>,
    pub(super) reservation: Option<&'a Reservation>,
    /// The rule that keeps the job pending in its partition.
    pub(super) denial: Option<AccessRule>,
    /// The job's time limit, if it has one yet.
    pub(super) minutes: Option<u64>,
    pub(super) cluster: &'a Cluster,
    pub(super) state: &'a ClusterState,
    /// The notes of the submission.
    pub notes: PolicyNotes,
}

impl JobPolicy<'_> {
    pub(super) fn create_checker(&self) -> LimitChecker<'_> {
        LimitChecker {
            limits: &self.limits,
            identity: &self.identity,
            cluster: self.cluster,
            state: self.state,
        }
    }

    pub fn has_limits(&self) -> bool {
        !self.limits.is_empty()
    }

    /// Whether the partition is closed to the job by a rule that Slurm checks before its limits.
    pub fn is_entry_denied(&self) -> bool {
        use AccessRule::{DisableRootJobs, ReqResv, RootOnly, RootOnlyForRoot};
        matches!(
            self.denial,
            Some(DisableRootJobs | ReqResv | RootOnly | RootOnlyForRoot)
        )
    }

    /// Whether the partition is closed to the job by a rule for which Slurm sets no pending reason.
    pub fn is_denial_unreported(&self) -> bool {
        use AccessRule::{AllowAccounts, DenyAccounts};
        matches!(self.denial, Some(AllowAccounts | DenyAccounts))
            && !self.cluster.release.features().names_account_denial
    }

    /// Returns why the job is pending whatever nodes are free, if it is.
    pub fn check_before_selection(&self, notes: &mut PolicyNotes) -> Option<PendingReason> {
        let is_waiting = |reservation: &Reservation| {
            !reservation.has_flag("FLEX")
                && (!reservation.is_active
                    || (reservation.hostlist.is_empty() && !reservation.has_flag("ANY_NODES")))
        };
        if self.reservation.is_some_and(is_waiting) {
            return Some(PendingReason::ReservationInactive);
        }
        let demand = Demand {
            minutes: self.minutes,
            ..Demand::default()
        };
        if let Some(violation) = self.create_checker().check_before_selection(&demand, notes) {
            return Some(self.record_violation(violation, notes));
        }
        if let Some(rule) = self.denial {
            notes.record_decision(PolicyDecision::AccessDenied(rule));
            if self.is_denial_unreported() {
                notes.record_decision(PolicyDecision::DenialUnreported);
            }
            return Some(PendingReason::AccessDenied);
        }
        None
    }

    /// Limits `eligible_nodes` to those of the job's reservation.
    pub fn apply_reservation(
        &self,
        job: &Job,
        eligible_nodes: &mut EligibleNodes,
        notes: &mut PolicyNotes,
    ) -> Result<(), SubmitError> {
        let Some(reservation) = self.reservation else {
            return Ok(());
        };
        if !self.identity.is_root() && !reservations::permits_job(reservation, job) {
            notes.record_decision(PolicyDecision::AccessDenied(AccessRule::ReservationMembers));
            return Err(SubmitError::NodeConfigUnavailable(None));
        }
        let nodes = eligible_nodes.node_indexes.iter();
        let node_count = nodes
            .filter(|&&node| reservation.contains_node(node))
            .count();
        notes.record_decision(PolicyDecision::ReservationUsed { node_count });
        if reservations::allows_other_nodes(reservation)
            || eligible_nodes.retain_nodes(&|node| reservation.contains_node(node))
        {
            return Ok(());
        }
        Err(SubmitError::NodeConfigUnavailable(None))
    }

    /// Lowers the node counts of `eligible_nodes` to the job's limit on nodes. Returns why the job
    /// is pending if its minimum is higher.
    pub fn apply_node_limit(
        &self,
        eligible_nodes: &mut EligibleNodes,
        notes: &mut PolicyNotes,
    ) -> Option<PendingReason> {
        let violation = self
            .create_checker()
            .find_node_limit(eligible_nodes.min_nodes)?;
        if violation.is_permanent() {
            return Some(self.record_violation(violation, notes));
        }
        let max_nodes = violation.limit.amount;
        eligible_nodes.max_nodes = eligible_nodes.max_nodes.min(max_nodes);
        eligible_nodes.preferred_node_count = eligible_nodes.preferred_node_count.min(max_nodes);
        None
    }

    pub fn find_reserved_resources(&self, job: &Job) -> ReservedResources {
        ReservedResources::new(job, self.reservation, self.cluster)
    }

    /// Of `nodes`, those outside the job's flexible reservation.
    pub fn list_overflow_nodes(&self, nodes: &[NodeId]) -> Vec<NodeId> {
        let Some(reservation) = self.reservation.filter(|own| own.has_flag("FLEX")) else {
            return Vec::new();
        };
        let nodes = nodes.iter().copied();
        nodes
            .filter(|&node| !reservation.contains_node(node))
            .collect()
    }

    /// Of `nodes`, those that would add to a limit on nodes, while another node would not. Older
    /// releases require that node to be of the same `NodeName=` line.
    pub fn list_uncharged_nodes(&self, nodes: &[NodeId]) -> Vec<NodeId> {
        let charged_nodes = self.create_checker().list_charged_nodes();
        if charged_nodes.is_empty() {
            return charged_nodes;
        }
        let slurm_conf = &self.cluster.slurm_conf;
        let mut has_charged_node = vec![false; slurm_conf.node_definitions.len()];
        for &node in &charged_nodes {
            has_charged_node[slurm_conf.definition_index(node)] |=
                nodes.binary_search(&node).is_ok();
        }
        let weighs_all_lines = self.cluster.release.features().node_limit_weighs_all_lines
            && has_charged_node.contains(&true);
        let is_uncharged = |node: &NodeId| {
            (weighs_all_lines || has_charged_node[slurm_conf.definition_index(*node)])
                && charged_nodes.binary_search(node).is_err()
        };
        nodes.iter().copied().filter(is_uncharged).collect()
    }

    /// Returns why a job with `tres` on `allocations` is pending, if it is. `allocations` is empty
    /// if no nodes are free for it.
    pub fn check_after_selection(
        &self,
        tres: TresAmounts,
        allocations: &[NodeAllocation],
        notes: &mut PolicyNotes,
    ) -> Option<PendingReason> {
        let violation = self.find_tres_violation(tres, allocations, notes)?;
        Some(self.record_violation(violation, notes))
    }

    /// The limit behind [`Self::check_after_selection`], which is not recorded.
    pub fn find_tres_violation(
        &self,
        tres: TresAmounts,
        allocations: &[NodeAllocation],
        notes: &mut PolicyNotes,
    ) -> Option<LimitViolation> {
        let demand = Demand {
            tres,
            submitted_job_count: None,
            minutes: Some(self.get_pending_minutes()),
            nodes: allocations
                .iter()
                .map(|allocation| allocation.node)
                .collect(),
        };
        self.create_checker().check_after_selection(&demand, notes)
    }

    /// The partition's `MaxTime` becomes the job's time limit only when the job starts.
    pub(super) fn get_pending_minutes(&self) -> u64 {
        self.minutes.unwrap_or(u64::MAX).min(UNLIMITED_MINUTES)
    }

    /// Records what could keep the job from `allocations`, and the input does not determine.
    pub fn record_uncertainties(&self, allocations: &[NodeAllocation], notes: &mut PolicyNotes) {
        reservations::record_uncertain_reservations(allocations, self.cluster, notes);
    }

    fn record_violation(
        &self,
        violation: LimitViolation,
        notes: &mut PolicyNotes,
    ) -> PendingReason {
        let reason = violation.to_pending_reason();
        notes.record_decision(PolicyDecision::LimitViolated(violation));
        if reason == PendingReason::LimitExceeded && !self.limits.are_flags_known {
            notes.record_missing(MissingInput::QosFlags);
        }
        reason
    }
}
