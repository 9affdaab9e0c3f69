//! Collects the decisions and the assumptions of the policy checks.

use crate::job::{AccessRule, Decision, MissingInput, PolicyDecision};
use crate::request::SubmitError;

#[derive(Clone, Debug, Default)]
pub struct PolicyNotes {
    decisions: Vec<PolicyDecision>,
    missing_input: Vec<MissingInput>,
}

impl PolicyNotes {
    pub fn record_decision(&mut self, decision: PolicyDecision) {
        self.decisions.push(decision);
    }

    pub fn record_missing(&mut self, input: MissingInput) {
        if !self.missing_input.contains(&input) {
            self.missing_input.push(input);
        }
    }

    /// Records `rule`, and returns the error with which Slurm rejects a job under it.
    pub(super) fn record_denial(&mut self, rule: AccessRule) -> SubmitError {
        self.record_decision(PolicyDecision::AccessDenied(rule));
        match rule {
            AccessRule::AllowAccounts | AccessRule::DenyAccounts | AccessRule::NoAssociation => {
                SubmitError::InvalidAccount
            }
            AccessRule::AllowQos
            | AccessRule::DenyQos
            | AccessRule::UnknownQos
            | AccessRule::AssociationQos
            | AccessRule::AccountQos
            | AccessRule::QosRequiresReservation => SubmitError::InvalidQos,
            AccessRule::AllowGroups => SubmitError::GroupNotPermitted,
            AccessRule::RootOnly | AccessRule::ReqResv => SubmitError::AccessDenied,
            AccessRule::RootOnlyForRoot => SubmitError::PartitionConfigUnavailable,
            AccessRule::DisableRootJobs => SubmitError::RootJobsDisabled,
            AccessRule::PartitionAssociation => SubmitError::PartitionAssociation,
            AccessRule::UnknownReservation => SubmitError::InvalidReservation,
            AccessRule::ReservationMembers => SubmitError::ReservationAccessDenied,
        }
    }

    /// Returns the decisions, and the missing input that could change the outcome. `can_start` is
    /// whether the job runs, or will once others end.
    pub fn into_decisions(self, can_start: bool) -> Vec<Decision> {
        let is_denied = self.decisions.iter().any(|decision| {
            matches!(
                decision,
                PolicyDecision::AccessDenied(_) | PolicyDecision::LimitViolated(_)
            )
        });
        let relevant_input = self
            .missing_input
            .into_iter()
            .filter(|input| can_start || (is_denied && input.can_cause_denial()))
            .map(PolicyDecision::InputMissing);
        let decisions = self.decisions.into_iter().chain(relevant_input);
        decisions.map(Decision::Policy).collect()
    }
}
