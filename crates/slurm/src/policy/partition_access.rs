//! Checks who may use a partition.

use super::identity::Identity;
use super::notes::PolicyNotes;
use crate::config::Partition;
use crate::job::{AccessRule, MissingInput, PolicyDecision};
use crate::{Cluster, Request};

/// Returns the rule that Slurm enforces at submission, whatever `EnforcePartLimits` is.
pub(super) fn find_entry_denial(
    identity: &Identity,
    request: &Request,
    partition: &Partition,
    cluster: &Cluster,
    notes: &mut PolicyNotes,
) -> Option<AccessRule> {
    let access = &partition.access;
    if access.requires_reservation && request.access.reservation.is_none() {
        return Some(AccessRule::ReqResv);
    }
    if access.is_root_only && !identity.is_root() {
        if identity.user.is_none() {
            notes.record_missing(MissingInput::User);
        }
        return Some(AccessRule::RootOnly);
    }
    let default = cluster.slurm_conf.policy.access.disables_root_jobs;
    if identity.is_root() && access.disables_root_jobs.unwrap_or(default) {
        return Some(AccessRule::DisableRootJobs);
    }
    if access.restricts_submit_hosts {
        notes.record_missing(MissingInput::SubmitHost);
    }
    None
}

/// [`find_entry_denial`] as the scheduler checks it, for a job that was accepted.
pub(super) fn find_scheduler_denial(
    identity: &Identity,
    request: &Request,
    partition: &Partition,
    cluster: &Cluster,
    notes: &mut PolicyNotes,
) -> Option<AccessRule> {
    let rule = find_entry_denial(identity, request, partition, cluster, notes);
    if cluster.release.features().scheduler_recognizes_root
        || !identity.is_root()
        || rule == Some(AccessRule::ReqResv)
    {
        return rule;
    }
    (partition.access.is_root_only).then_some(AccessRule::RootOnlyForRoot)
}

/// Returns the list of `partition` that excludes the job. `qos` is `None` if it is not known.
pub(super) fn find_list_denial(
    identity: &Identity,
    qos: Option<&str>,
    partition: &Partition,
    cluster: &Cluster,
    notes: &mut PolicyNotes,
) -> Option<AccessRule> {
    let access = &partition.access;
    if identity.has_database && !access.qos_names.is_empty() {
        match qos {
            Some(name) if access.qos_names.permits(&[name]) => {}
            Some(_) if access.qos_names.is_denial => return Some(AccessRule::DenyQos),
            Some(_) => return Some(AccessRule::AllowQos),
            None => notes.record_missing(MissingInput::AssociationQos),
        }
    }
    let is_exempt = identity.is_root() && cluster.release.features().exempts_root_from_groups;
    if !is_exempt && !identity.is_group_permitted(&access.groups, notes) {
        return Some(AccessRule::AllowGroups);
    }
    let uses_associations = cluster.release.features().account_lists_use_associations;
    let rule = if access.accounts.is_denial {
        AccessRule::DenyAccounts
    } else {
        AccessRule::AllowAccounts
    };
    if uses_associations && !identity.enforcement.checks_associations {
        if !access.accounts.is_empty() {
            notes.record_decision(PolicyDecision::AccountListIgnored(rule));
        }
        return None;
    }
    let is_permitted = identity.is_account_permitted(&access.accounts, uses_associations, notes);
    (!is_permitted).then_some(rule)
}
