//! The records of one cluster, merged by subject and indexed by name.

use rustc_hash::FxHashMap;

use super::record::AccountingRecord;

/// The account at the top of the hierarchy.
pub const ROOT_ACCOUNT: &str = "root";
/// The QOS that every database has. It is the default of an association that sets none.
pub const BUILT_IN_QOS: &str = "normal";
/// Bounds the walk up a hierarchy that the input makes cyclic.
const MAX_ACCOUNT_DEPTH: usize = 32;

/// Every lookup takes a name in lower case.
#[derive(Debug, Default)]
pub struct AccountingDatabase {
    records: Vec<AccountingRecord>,
    qos_indexes: FxHashMap<String, usize>,
    account_indexes: FxHashMap<String, usize>,
    user_indexes: FxHashMap<String, usize>,
    /// Parallel to `records`. For a user, the indexes of the user's associations.
    association_indexes: Vec<Vec<usize>>,
    has_unidentified_qos: bool,
    has_unidentified_association: bool,
    /// The records are of several clusters, and slurm.conf names none of them.
    pub is_cluster_assumed: bool,
}

impl AccountingDatabase {
    /// Of records from several clusters, keeps those of `cluster_name`, or else of the first.
    pub fn new(records: &[AccountingRecord], cluster_name: Option<&str>) -> Self {
        let mut clusters = records
            .iter()
            .map(|record| record.cluster.as_str())
            .filter(|name| !name.is_empty());
        let named_cluster = clusters
            .clone()
            .find(|name| cluster_name.is_some_and(|own| own.eq_ignore_ascii_case(name)));
        let cluster = named_cluster.or(clusters.next()).unwrap_or_default();
        let mut database = Self {
            is_cluster_assumed: named_cluster.is_none() && clusters.any(|name| name != cluster),
            ..Self::default()
        };
        for record in records {
            if record.cluster.is_empty() || record.cluster == cluster {
                database.insert_record(record);
            }
        }
        database
    }

    fn insert_record(&mut self, record: &AccountingRecord) {
        if record.is_unidentified {
            self.has_unidentified_qos |= !record.qos_name.is_empty();
            self.has_unidentified_association |= record.qos_name.is_empty();
            return;
        }
        let (indexes, name) = if !record.qos_name.is_empty() {
            (&mut self.qos_indexes, &record.qos_name)
        } else if !record.user.is_empty() {
            (&mut self.user_indexes, &record.user)
        } else {
            (&mut self.account_indexes, &record.account)
        };
        let is_association = !record.user.is_empty() && !record.account.is_empty();
        let index = *indexes.entry(name.clone()).or_insert(self.records.len());
        if index == self.records.len() {
            self.push_subject(record, is_association);
        }
        if is_association {
            let default_account = &mut self.records[index].default_account;
            *default_account = default_account.take().or(record.default_account.clone());
            self.insert_association(index, record);
        } else {
            self.records[index].merge(record);
        }
    }

    /// Appends an empty record of the subject of `record`, or of only its user.
    fn push_subject(&mut self, record: &AccountingRecord, is_user_only: bool) {
        let mut subject = AccountingRecord {
            qos_name: record.qos_name.clone(),
            user: record.user.clone(),
            ..AccountingRecord::default()
        };
        if !is_user_only {
            subject.account.clone_from(&record.account);
            subject.partition.clone_from(&record.partition);
        }
        self.records.push(subject);
        self.association_indexes.push(Vec::new());
    }

    fn insert_association(&mut self, user_index: usize, record: &AccountingRecord) {
        let mut indexes = self.association_indexes[user_index].iter().copied();
        let existing_index = indexes.find(|&index| {
            let other = &self.records[index];
            other.account == record.account && other.partition == record.partition
        });
        let index = existing_index.unwrap_or(self.records.len());
        if existing_index.is_none() {
            self.association_indexes[user_index].push(index);
            self.push_subject(record, false);
        }
        self.records[index].merge(record);
    }

    /// Whether the input has no QOS, account or association. It may still have users' groups.
    pub fn is_empty(&self) -> bool {
        self.qos_indexes.is_empty()
            && self.account_indexes.is_empty()
            && self.records.len() == self.user_indexes.len()
    }

    pub fn find_qos(&self, name: &str) -> Option<&AccountingRecord> {
        Some(&self.records[*self.qos_indexes.get(name)?])
    }

    pub fn find_account(&self, name: &str) -> Option<&AccountingRecord> {
        Some(&self.records[*self.account_indexes.get(name)?])
    }

    pub fn find_user(&self, name: &str) -> Option<&AccountingRecord> {
        Some(&self.records[*self.user_indexes.get(name)?])
    }

    pub fn list_associations(&self, user: &str) -> Vec<&AccountingRecord> {
        let Some(&user_index) = self.user_indexes.get(user) else {
            return Vec::new();
        };
        let indexes = self.association_indexes[user_index].iter();
        indexes.map(|&index| &self.records[index]).collect()
    }

    pub fn iter_qos(&self) -> impl Iterator<Item = &AccountingRecord> {
        let records = self.records.iter();
        records.filter(|record| !record.qos_name.is_empty())
    }

    /// The records of accounts, and of users' associations.
    pub fn iter_associations(&self) -> impl Iterator<Item = &AccountingRecord> {
        let records = self.records.iter();
        records.filter(|record| !record.account.is_empty())
    }

    /// `account` and its ancestors, up to the first whose parent is not known, and then root.
    pub fn list_lineage<'a>(&'a self, account: &'a str) -> Vec<&'a str> {
        let mut names = Vec::new();
        let mut next_name = Some(account);
        while let Some(name) = next_name
            && name != ROOT_ACCOUNT
            && names.len() < MAX_ACCOUNT_DEPTH
        {
            names.push(name);
            next_name = self.find_parent(name);
        }
        names.push(ROOT_ACCOUNT);
        names
    }

    /// The records from `association` up to root that the input has.
    pub(crate) fn list_records_above<'a>(
        &'a self,
        association: &'a AccountingRecord,
    ) -> Vec<&'a AccountingRecord> {
        let lineage = self.list_lineage(&association.account).into_iter();
        let accounts = lineage.filter_map(|name| self.find_account(name));
        [association].into_iter().chain(accounts).collect()
    }

    /// The QOS that `association` may use. `None` if the input does not say.
    pub fn list_permitted_qos<'a>(
        &'a self,
        association: &'a AccountingRecord,
    ) -> Option<Vec<&'a str>> {
        association.qos_names.as_ref()?;
        let mut permitted = Vec::new();
        for record in self.list_records_above(association).into_iter().rev() {
            let names = record.qos_names.as_deref().unwrap_or_default();
            if names.iter().any(|name| !name.starts_with(['+', '-'])) {
                permitted.clear();
            }
            for name in names {
                let bare_name = name.trim_start_matches(['+', '-']);
                permitted.retain(|other| *other != bare_name);
                if !name.starts_with('-') {
                    permitted.push(bare_name);
                }
            }
        }
        (!permitted.is_empty()).then_some(permitted)
    }

    /// Whether [`Self::list_lineage`] omits no ancestor of `account`.
    pub fn is_lineage_known(&self, account: &str) -> bool {
        match self.list_lineage(account)[..] {
            [.., top_account, _root] => self.find_parent(top_account).is_some(),
            _ => true,
        }
    }

    fn find_parent(&self, account: &str) -> Option<&str> {
        self.find_account(account)?.parent_account.as_deref()
    }

    /// Whether a QOS that is absent does not exist. A filtered listing rarely has `normal`.
    pub fn lists_every_qos(&self) -> bool {
        !self.has_unidentified_qos && self.find_qos(BUILT_IN_QOS).is_some()
    }

    /// Whether some QOS is listed under a truncated name.
    pub fn has_unidentified_qos(&self) -> bool {
        self.has_unidentified_qos
    }

    /// Whether each listed account has all of its users. A listing that is filtered by user or by
    /// account lacks either the root account or its members.
    pub fn lists_every_member(&self) -> bool {
        let mut records = self.iter_associations();
        !self.has_unidentified_association
            && self.find_account(ROOT_ACCOUNT).is_some()
            && records.any(|record| record.account == ROOT_ACCOUNT && !record.user.is_empty())
    }

    /// Whether no user of `account` may use the QOS `qos_name`. False if the input does not say.
    /// The record of an account without users stands in for them.
    pub fn is_qos_denied_to_account(&self, qos_name: &str, account: &str) -> bool {
        let is_name_uncertain = self.has_unidentified_qos && self.find_qos(qos_name).is_none();
        if is_name_uncertain || !self.lists_every_member() {
            return false;
        }
        let is_denied = |record| {
            let permitted = self.list_permitted_qos(record);
            permitted.is_some_and(|names| !names.contains(&qos_name))
        };
        let mut members = (self.iter_associations())
            .filter(|record| record.account == account && !record.user.is_empty())
            .peekable();
        match members.peek() {
            Some(_) => members.all(is_denied),
            None => self.find_account(account).is_some_and(is_denied),
        }
    }

    /// Whether an association of `user` that is absent does not exist. A listing has all of a user's
    /// associations if it has any, and only an unfiltered one has root's.
    pub fn lists_every_association(&self, user: &str) -> bool {
        let has_associations = |name| !self.list_associations(name).is_empty();
        !self.has_unidentified_association
            && (has_associations(user) || has_associations(ROOT_ACCOUNT))
    }
}
