//! The values of the global settings, where the input determines them.

use super::policy::SelectType;
use super::slurm_conf::SlurmConf;
use super::time_limit::parse_time_limit_minutes;
use crate::schema::parse_integer;
use crate::secrets::MASK;
use crate::syntax::{Entry, KeyValue};

/// Replaces private text in a bundle.
pub const REDACTED: &str = "redacted";

/// Whether some of `value` was replaced, so that the true value is unknown.
pub(super) fn is_placeholder(value: &str) -> bool {
    value.contains(MASK) || value.contains(REDACTED)
}

#[derive(Clone, Copy)]
pub(super) struct SettingValues<'a> {
    pub config: &'a SlurmConf,
}

impl<'a> SettingValues<'a> {
    /// The pair that takes effect for `key`, in slurm.conf or cgroup.conf.
    pub fn find_pair(self, key: &str) -> Option<&'a KeyValue> {
        self.config.setting(key).or_else(|| {
            let entries = self.config.statements.cgroup.iter().flatten();
            entries
                .map(Entry::first_pair)
                .rfind(|pair| pair.has_key(key))
        })
    }

    /// The value of `key`, which is empty if it is not set, and `None` if it is unknown.
    /// `SelectType` has its default.
    pub fn get_value(self, key: &str) -> Option<&'a str> {
        match self.find_pair(key) {
            Some(pair) => (!is_placeholder(&pair.value)).then_some(&*pair.value),
            None if !self.config.is_fully_read => None,
            None if key != "SelectType" => Some(""),
            None if self.config.policy.select_type == SelectType::Linear => Some("select/linear"),
            None => Some("select/cons_tres"),
        }
    }

    /// A duration is in minutes.
    pub fn parse_number(self, key: &str) -> Option<u64> {
        let value = self.get_value(key)?;
        parse_integer(value).or_else(|| parse_time_limit_minutes(value))
    }

    /// Whether `key` is known not to be set.
    pub fn is_unset(self, key: &str) -> bool {
        self.get_value(key) == Some("")
    }

    /// How many items of the list `key` are among `items`, without regard to case.
    pub fn count_items(self, key: &str, items: &[&str]) -> usize {
        let listed_items = self.get_value(key).unwrap_or_default().split(',');
        listed_items
            .filter(|listed| items.iter().any(|item| item.eq_ignore_ascii_case(listed)))
            .count()
    }

    pub fn has_item(self, key: &str, items: &[&str]) -> bool {
        self.count_items(key, items) > 0
    }

    /// Whether the list `key` is known to have none of `items`.
    pub fn lacks_items(self, key: &str, items: &[&str]) -> bool {
        self.get_value(key).is_some() && !self.has_item(key, items)
    }
}
