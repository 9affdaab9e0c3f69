//! Writes a database as sacctmgr's tables, without its users' names and without usage.

use itertools::{Itertools, chain};
use rustc_hash::FxHashSet;

use super::attribute::{Attribute, NameKind, NameRewriter, TRUNCATION_MARK, iter_headings};
use crate::accounting::{AccountingDatabase, AccountingRecord, LimitKind, ROOT_ACCOUNT};
use crate::config::format_time_limit;

struct SummaryWriter<'a> {
    database: &'a AccountingDatabase,
    rewrite_name: NameRewriter<'a>,
}

/// Returns tables under which a job that names no user has the outcome that it has under `database`.
/// The users of an account that have equal settings become one, with a number for a name.
///
/// A QOS or an account that `rewrite_name` renames is omitted, unless it is another account's parent.
pub fn format_database_summary(
    database: &AccountingDatabase,
    rewrite_name: NameRewriter,
) -> String {
    let writer = SummaryWriter {
        database,
        rewrite_name,
    };
    let tables = [writer.format_qos_table(), writer.format_association_table()];
    tables.into_iter().flatten().join("\n")
}

impl SummaryWriter<'_> {
    fn is_public(&self, kind: NameKind, name: &str) -> bool {
        (self.rewrite_name)(kind, name) == name
    }

    fn format_qos_table(&self) -> Option<String> {
        let mut attributes = vec![Attribute::QosName, Attribute::Priority, Attribute::Flags];
        attributes.extend(list_limit_attributes(|_| true));
        let mut rows = Vec::new();
        let mut is_complete = self.database.lists_every_qos();
        for record in self.database.iter_qos() {
            if self.is_public(NameKind::Qos, &record.qos_name) {
                rows.push(self.format_row(record, &attributes));
            } else {
                is_complete = false;
            }
        }
        if (!rows.is_empty() && !is_complete) || self.omits_qos_names() {
            rows.push(attributes.iter().map(|_| TRUNCATION_MARK).join("|"));
        }
        format_table(&attributes, rows)
    }

    /// Whether an association may have a QOS that the tables do not name.
    fn omits_qos_names(&self) -> bool {
        let records = self.database.iter_associations();
        let mut names = records.flat_map(|record| record.qos_names.iter().flatten());
        self.database.has_unidentified_qos()
            || names.any(|name| !self.is_public(NameKind::Qos, name))
    }

    fn format_association_table(&self) -> Option<String> {
        let mut attributes = vec![
            Attribute::Account,
            Attribute::Partition,
            Attribute::ParentAccount,
            Attribute::QosList,
            Attribute::DefaultQos,
        ];
        attributes.extend(list_limit_attributes(LimitKind::applies_to_associations));
        let records = self.database.iter_associations();
        let (accounts, associations): (Vec<_>, Vec<_>) =
            records.partition(|record| record.user.is_empty());
        let parents: FxHashSet<&str> = (accounts.iter())
            .filter_map(|record| record.parent_account.as_deref())
            .collect();
        let is_public = |account: &str| self.is_public(NameKind::Account, account);
        let account_rows = (accounts.iter())
            .filter(|record| is_public(&record.account) || parents.contains(&*record.account))
            .map(|record| self.format_row(record, &attributes) + "||");
        // The members of the root account mark a listing as unfiltered.
        let is_unfiltered = self.database.lists_every_member();
        let association_rows = (associations.iter())
            .filter(|record| is_public(&record.account))
            .filter(|record| is_unfiltered || record.account != ROOT_ACCOUNT)
            .map(|record| self.format_row(record, &attributes))
            .unique()
            .zip(1..)
            .map(|(row, number)| format!("{row}|user{number}|"));
        let mut rows = chain(account_rows, association_rows).collect_vec();
        if self.database.is_cluster_assumed
            && let Some(first_row) = rows.first().cloned()
        {
            // Rows of two clusters keep the caveat that either could be this one.
            rows.extend(["first", "second"].map(|cluster| first_row.clone() + cluster));
        }
        attributes.extend([Attribute::User, Attribute::Cluster]);
        format_table(&attributes, rows)
    }

    fn format_row(&self, record: &AccountingRecord, attributes: &[Attribute]) -> String {
        let cells = attributes.iter().map(|&attribute| {
            let cell = self.format_cell(record, attribute);
            cell.unwrap_or_else(|| TRUNCATION_MARK.to_owned())
        });
        cells.collect_vec().join("|")
    }

    /// Returns `None` for a value that is not known.
    fn format_cell(&self, record: &AccountingRecord, attribute: Attribute) -> Option<String> {
        let rewrite_name = self.rewrite_name;
        Some(match attribute {
            Attribute::QosName => record.qos_name.clone(),
            Attribute::Account => rewrite_name(NameKind::Account, &record.account),
            Attribute::Partition => rewrite_name(NameKind::Partition, &record.partition),
            Attribute::ParentAccount => {
                rewrite_name(NameKind::Account, record.parent_account.as_ref()?)
            }
            Attribute::QosList => {
                let names = record.qos_names.as_ref()?.iter();
                (names.filter(|name| self.is_public(NameKind::Qos, name))).join(",")
            }
            Attribute::DefaultQos => {
                (record.default_qos.clone()).filter(|name| self.is_public(NameKind::Qos, name))?
            }
            Attribute::Flags => record.flags.as_ref()?.iter().map(<&str>::from).join(","),
            Attribute::Priority => record.priority?.to_string(),
            Attribute::Limit(kind) => format_limits(record, kind),
            Attribute::Unmodelled(name) if record.unmodelled_setting == Some(name) => "1".into(),
            _ => String::new(),
        })
    }
}

/// Lists the limits that `has_kind` accepts, and the settings that are not modelled.
fn list_limit_attributes(has_kind: fn(LimitKind) -> bool) -> impl Iterator<Item = Attribute> {
    let attributes = iter_headings().map(|(_, attribute)| attribute);
    attributes.filter(move |&attribute| match attribute {
        Attribute::Limit(kind) => has_kind(kind),
        _ => matches!(attribute, Attribute::Unmodelled(_)),
    })
}

fn format_limits(record: &AccountingRecord, kind: LimitKind) -> String {
    let limits = record.limits.iter().filter(|limit| limit.kind == kind);
    let items = limits.map(|limit| match kind {
        LimitKind::WallTime => format_time_limit(limit.amount),
        _ if kind.has_tres() => format!("{}={}", limit.tres, limit.amount),
        _ => limit.amount.to_string(),
    });
    let truncation_mark = (!record.limits.is_known(kind)).then(|| TRUNCATION_MARK.to_owned());
    chain(items, truncation_mark).join(",")
}

fn format_table(attributes: &[Attribute], rows: Vec<String>) -> Option<String> {
    if rows.is_empty() {
        return None;
    }
    let mut headings = attributes.iter().filter_map(|attribute| {
        let (heading, _) = iter_headings().find(|(_, other)| other == attribute)?;
        Some(heading)
    });
    Some(format!("{}|\n{}|\n", headings.join("|"), rows.join("|\n")))
}
