//! Placeholders for the names of users, groups, accounts, QOS and reservations. A name has the same
//! placeholder in every source and request, so access and limits are unchanged.

use gresmap_slurm::request::ROOT_USER;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::placeholders::{REDACTED, ValueNumbers};

/// Names that every site has, and words that stand for no name.
const PUBLIC_NAMES: [&str; 8] = ["", "0", ROOT_USER, "normal", "all", "(null)", "n/a", "none"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum PrincipalKind {
    User,
    Account,
    Qos,
    Group,
    Reservation,
}

#[derive(Default)]
pub(super) struct PrincipalMapper {
    numbers: ValueNumbers,
    /// `MCSPlugin=mcs/account` compares security labels with accounts, and not with users.
    pub labels_are_accounts: bool,
    /// If set, accounts and QOS keep their names, unless they have a user's. In lower case.
    pub user_names: Option<FxHashSet<String>>,
}

impl PrincipalMapper {
    /// Replaces each name in the comma-separated `list`.
    pub fn map_names(&self, kind: PrincipalKind, list: &str) -> String {
        list.split(',')
            .map(|name| self.map_name(kind, name))
            .join(",")
    }

    /// Replaces a security label with the placeholder of the name that it must equal.
    pub fn map_label(&self, label: &str) -> String {
        if self.labels_are_accounts {
            self.map_names(PrincipalKind::Account, label)
        } else {
            self.map_names(PrincipalKind::User, label)
        }
    }

    /// Keeps the sign of a name such as `-alice`, and removes the id from `alice(1000)`.
    fn map_name(&self, kind: PrincipalKind, text: &str) -> String {
        let lowercase = text.to_lowercase();
        if PUBLIC_NAMES.contains(&lowercase.as_str()) {
            return text.to_owned();
        }
        if let Some(name) = text.strip_prefix(['-', '+']) {
            let sign = &text[..1];
            return sign.to_owned() + &self.map_name(kind, name.trim_start_matches(['-', '+']));
        }
        if let Some((name, _)) = text.split_once('(') {
            return self.map_name(kind, name);
        }
        if matches!(kind, PrincipalKind::Account | PrincipalKind::Qos)
            && (self.user_names.as_ref()).is_some_and(|names| !has_user_name(&lowercase, names))
        {
            return text.to_owned();
        }
        let (prefix, key) = match kind {
            // A numeric id matches no name, and its placeholder must not either.
            PrincipalKind::User if text.parse::<u32>().is_ok() => ("1", text),
            PrincipalKind::User => ("user", lowercase.as_str()),
            PrincipalKind::Group => ("group", lowercase.as_str()),
            PrincipalKind::Reservation => ("reservation", text),
            // A real name that is kept could be `account1`.
            PrincipalKind::Account | PrincipalKind::Qos if self.user_names.is_some() => {
                (REDACTED, lowercase.as_str())
            }
            PrincipalKind::Account => ("account", lowercase.as_str()),
            PrincipalKind::Qos => ("qos", lowercase.as_str()),
        };
        format!("{prefix}{}", self.numbers.assign_number(prefix, key))
    }
}

/// Whether `name`, or one of its words, is in `user_names`: `jdoe` is a word of `jdoe_deadline`.
fn has_user_name(name: &str, user_names: &FxHashSet<String>) -> bool {
    let mut words = name.split(['_', '-', '.']).filter(|word| !word.is_empty());
    user_names.contains(name) || words.any(|word| user_names.contains(word))
}
