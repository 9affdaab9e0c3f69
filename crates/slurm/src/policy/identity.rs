//! Resolves the user, the association and the QOS of a request.

use std::cmp::Reverse;

use super::notes::PolicyNotes;
use crate::accounting::{
    AccountingDatabase, AccountingRecord, BUILT_IN_QOS, QosFlag, ROOT_ACCOUNT,
};
use crate::config::{AccessList, Enforcement, Partition};
use crate::job::{AccessRule, MissingInput};
use crate::request::{ROOT_USER, SubmitError};
use crate::{Cluster, Request};

/// The most names of one `--qos` or `--reservation` that are tried.
pub(super) const MAX_LISTED_NAMES: usize = 8;

/// Who submits a job. Names are in lower case.
#[derive(Clone, Debug)]
pub struct Identity<'a> {
    pub database: &'a AccountingDatabase,
    pub enforcement: Enforcement,
    /// slurm.conf is an excerpt that does not say what is enforced.
    pub is_enforcement_assumed: bool,
    /// Whether the cluster has an accounting database, which the input may lack.
    pub has_database: bool,
    /// `None` if the request gives no name.
    pub user: Option<String>,
    pub account: Option<String>,
    /// The user's own association.
    pub association: Option<&'a AccountingRecord>,
}

impl<'a> Identity<'a> {
    /// The identity that `request` states, without an association.
    pub fn new(request: &Request, cluster: &'a Cluster) -> Self {
        let slurm_conf = &cluster.slurm_conf;
        let site = &cluster.site_policy;
        let configured = slurm_conf.policy.access.enforcement;
        let is_enforcement_assumed =
            configured.is_none() && slurm_conf.is_excerpt && !site.has_live_settings;
        let enforcement = configured.unwrap_or(Enforcement {
            checks_associations: is_enforcement_assumed,
            checks_limits: is_enforcement_assumed,
            checks_qos: is_enforcement_assumed,
        });
        let user = request.access.job_user();
        Self {
            database: &site.database,
            enforcement,
            is_enforcement_assumed,
            has_database: enforcement.checks_associations
                || slurm_conf.uses_slurmdbd()
                || !site.database.is_empty(),
            // A numeric id does not tell the name.
            user: user
                .filter(|name| name.parse::<u32>().is_err())
                .map(str::to_lowercase),
            account: request.access.account.as_deref().map(str::to_lowercase),
            association: None,
        }
    }

    pub fn is_root(&self) -> bool {
        self.user.as_deref() == Some(ROOT_USER)
    }

    /// The job's account and its ancestors. Only root if the account is not known.
    pub fn list_lineage(&self) -> Vec<&str> {
        let account = self.account.as_deref().unwrap_or(ROOT_ACCOUNT);
        self.database.list_lineage(account)
    }

    /// Finds the association for `partitions`, the first of which is the one named first.
    pub fn resolve_association(
        &mut self,
        partitions: &[&Partition],
        notes: &mut PolicyNotes,
    ) -> Result<(), SubmitError> {
        let Some(user) = self.user.as_deref().filter(|_| !self.database.is_empty()) else {
            return Ok(());
        };
        let associations = self.database.list_associations(user);
        if self.account.is_none() {
            let record = self.database.find_user(user);
            self.account = record.and_then(|record| record.default_account.clone());
        }
        if self.account.is_none()
            && let Some(first) = associations.first()
        {
            self.account = Some(first.account.clone());
            if associations
                .iter()
                .any(|other| other.account != first.account)
            {
                notes.record_missing(MissingInput::DefaultAccount);
            }
        }
        let find_association = |partition_name: &str| {
            associations.iter().copied().find(|association| {
                Some(&association.account) == self.account.as_ref()
                    && association.partition == partition_name
            })
        };
        let mut specific_associations = partitions.iter().map(|p| find_association(&p.name));
        let specific = specific_associations.next().flatten();
        let association = specific.or_else(|| find_association(""));
        let has_other_specific = specific_associations.any(|other| other.is_some());
        if association.is_some()
            && partitions.len() > 1
            && (specific.is_some() || has_other_specific)
        {
            return Err(notes.record_denial(AccessRule::PartitionAssociation));
        }
        if association.is_none() && self.enforcement.checks_associations {
            if self.database.lists_every_association(user) {
                return Err(notes.record_denial(AccessRule::NoAssociation));
            }
            notes.record_missing(MissingInput::Association);
        }
        self.association = association;
        Ok(())
    }

    /// The association, or else the nearest record that stands in for it.
    fn find_nearest_record(&self) -> Option<&'a AccountingRecord> {
        let mut lineage = self.list_lineage().into_iter();
        let database = self.database;
        self.association
            .or_else(|| lineage.find_map(|name| database.find_account(name)))
    }

    /// The QOS of a job of `association` that requests none. `None` if the input does not say.
    fn find_default_qos(&self, association: &'a AccountingRecord) -> Option<&'a str> {
        if let Some([only_name]) = self.database.list_permitted_qos(association).as_deref()
            && association.default_qos.as_deref().is_none_or(str::is_empty)
        {
            return Some(only_name);
        }
        association.default_qos.as_ref()?;
        let records = self.database.list_records_above(association).into_iter();
        let mut names = records.filter_map(|record| record.default_qos.as_deref());
        Some(names.find(|name| !name.is_empty()).unwrap_or(BUILT_IN_QOS))
    }

    /// The job's QOS, highest priority first. Empty if it has none, or if that is not known.
    pub fn resolve_qos(
        &self,
        request: &Request,
        notes: &mut PolicyNotes,
    ) -> Result<Vec<String>, SubmitError> {
        if !self.has_database {
            return Ok(Vec::new());
        }
        let mut names: Vec<String> = match &request.access.qos {
            Some(list) => (list.split(',').take(MAX_LISTED_NAMES))
                .map(str::to_lowercase)
                .collect(),
            None if self.database.is_empty() => Vec::new(),
            None => {
                let record = self.find_nearest_record();
                let name = record.and_then(|record| self.find_default_qos(record));
                if name.is_none() {
                    notes.record_missing(MissingInput::AssociationQos);
                }
                vec![name.unwrap_or(BUILT_IN_QOS).to_owned()]
            }
        };
        for name in &names {
            self.check_qos(name, request, notes)?;
        }
        if self.enforcement.checks_associations && self.depends_on_user(request, &names) {
            notes.record_missing(MissingInput::User);
        }
        if names.len() > 1 {
            let get_priority = |name: &str| self.database.find_qos(name)?.priority;
            names.sort_by_key(|name| Reverse(get_priority(name)));
        }
        Ok(names)
    }

    fn check_qos(
        &self,
        name: &str,
        request: &Request,
        notes: &mut PolicyNotes,
    ) -> Result<(), SubmitError> {
        let record = self.database.find_qos(name);
        if self.enforcement.checks_qos && !self.database.is_empty() {
            if record.is_none() && self.database.lists_every_qos() {
                return Err(notes.record_denial(AccessRule::UnknownQos));
            }
            if let Some(association) = self.association {
                match self.database.list_permitted_qos(association) {
                    Some(permitted) if permitted.contains(&name) => {}
                    Some(_) => return Err(notes.record_denial(AccessRule::AssociationQos)),
                    None => notes.record_missing(MissingInput::AssociationQos),
                }
            }
            // Without `--qos`, each user has a default of their own.
            if self.user.is_none()
                && request.access.qos.is_some()
                && let Some(account) = &self.account
                && self.database.is_qos_denied_to_account(name, account)
            {
                return Err(notes.record_denial(AccessRule::AccountQos));
            }
        }
        if record.is_some_and(|record| record.has_flag(QosFlag::RequiresReservation))
            && request.access.reservation.is_none()
        {
            return Err(notes.record_denial(AccessRule::QosRequiresReservation));
        }
        Ok(())
    }

    /// Whether the request names no user, and some association that it could have has other limits
    /// or QOS than the assumed one.
    fn depends_on_user(&self, request: &Request, qos_names: &[String]) -> bool {
        if self.user.is_some() || self.database.is_empty() {
            return false;
        }
        let is_candidate = |record: &&AccountingRecord| match &self.account {
            Some(account) => record.account == *account && !record.user.is_empty(),
            None => record.account != ROOT_ACCOUNT,
        };
        let mut candidates = self
            .database
            .iter_associations()
            .filter(is_candidate)
            .peekable();
        candidates.peek().is_none()
            || candidates.any(|record| {
                let has_other_qos = match &request.access.qos {
                    Some(_) => self
                        .database
                        .list_permitted_qos(record)
                        .is_none_or(|permitted| {
                            qos_names
                                .iter()
                                .any(|name| !permitted.contains(&name.as_str()))
                        }),
                    None => self.find_default_qos(record) != qos_names.first().map(String::as_str),
                };
                has_other_qos || (self.enforcement.checks_limits && !record.limits.is_empty())
            })
    }

    /// Whether `list` permits the job's account, which is assumed if that is not known. With
    /// `includes_children`, a listed account stands for those below it too.
    pub fn is_account_permitted(
        &self,
        list: &AccessList,
        includes_children: bool,
        notes: &mut PolicyNotes,
    ) -> bool {
        if list.is_empty() {
            return true;
        }
        let Some(account) = &self.account else {
            if !self.has_database {
                return list.is_denial;
            }
            notes.record_missing(MissingInput::DefaultAccount);
            return true;
        };
        if !includes_children {
            return list.permits(&[account]);
        }
        let is_permitted = list.permits(&self.list_lineage());
        if is_permitted == list.is_denial && !self.database.is_lineage_known(account) {
            notes.record_missing(MissingInput::ParentAccounts);
        }
        is_permitted
    }

    /// Whether `list` permits one of the user's groups, which is assumed if they are not known.
    pub fn is_group_permitted(&self, list: &AccessList, notes: &mut PolicyNotes) -> bool {
        if list.is_empty() {
            return true;
        }
        let record = self
            .user
            .as_ref()
            .and_then(|user| self.database.find_user(user));
        let Some(groups) = record.and_then(|record| record.groups.as_ref()) else {
            if self.is_root() {
                return list.permits(&[ROOT_USER]);
            }
            notes.record_missing(MissingInput::Groups);
            return true;
        };
        list.permits(&groups.iter().map(String::as_str).collect::<Vec<_>>())
    }
}
