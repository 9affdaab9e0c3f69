//! One generated `Key=value` line of slurm.conf or cgroup.conf.

use gresmap_slurm::syntax::{KeyValue, quote_value};
use itertools::Itertools;

use super::line::GeneratedLine;

#[derive(Clone, Debug)]
pub(crate) struct Setting {
    pub key: &'static str,
    /// Empty if the existing line must be removed.
    pub value: String,
    /// The admin's pair for `key`.
    pub existing: Option<KeyValue>,
    /// The admin's files have the same effect without this line.
    is_implied: bool,
    comment: Option<&'static str>,
    /// What the change does to a running cluster, in whole sentences.
    pub effect: Option<&'static str>,
}

/// The settings of one file, and the admin's choices that kept a setting from being changed.
#[derive(Debug, Default)]
pub(crate) struct SettingList {
    pub settings: Vec<Setting>,
    /// Each is a sentence without its first capital, as it follows `CHECK:`.
    pub notes: Vec<String>,
}

impl Setting {
    pub(super) fn new(
        key: &'static str,
        value: impl ToString,
        existing: Option<&KeyValue>,
    ) -> Self {
        Self {
            key,
            value: value.to_string(),
            existing: existing.cloned(),
            is_implied: false,
            comment: None,
            effect: None,
        }
    }

    /// Like [`Self::new`], but an `existing` value takes precedence over `value`.
    pub(super) fn keep_or_set(
        key: &'static str,
        value: impl ToString,
        existing: Option<&KeyValue>,
    ) -> Self {
        match existing {
            Some(pair) => Self::new(key, &pair.value, existing),
            None => Self::new(key, value, None),
        }
    }

    pub(super) fn with_comment(mut self, comment: &'static str) -> Self {
        self.comment = Some(comment);
        self
    }

    pub(super) fn with_effect(mut self, effect: &'static str) -> Self {
        self.effect = Some(effect);
        self
    }

    /// Marks the value as one that applies even if the admin's file lacks the key.
    pub(super) fn mark_implied(mut self, is_implied: bool) -> Self {
        self.is_implied = is_implied;
        self
    }

    /// Whether the admin's file must change. The order of a list's items does not count.
    pub fn needs_edit(&self) -> bool {
        let Some(pair) = &self.existing else {
            return !self.is_implied && !self.value.is_empty();
        };
        let existing_items = pair.value.split(',').sorted();
        !existing_items.eq(self.value.split(',').sorted())
    }

    /// Returns `None` if the setting needs no edit, or if that is harmless.
    fn describe_change(&self) -> Option<String> {
        let effect = self.effect.filter(|_| self.needs_edit())?;
        Some(match &self.existing {
            Some(pair) => format!("this replaces your {pair}. {effect}"),
            None => format!("{} is new. {effect}", self.key),
        })
    }

    pub fn format_pair(&self) -> String {
        format!("{}={}", self.key, quote_value(&self.value))
    }

    /// `has_cluster` is whether the input describes a cluster that the change could affect.
    pub(super) fn build_lines(&self, has_cluster: bool) -> Vec<GeneratedLine> {
        let mut lines = Vec::from_iter(self.comment.map(GeneratedLine::comment));
        lines.push(if self.value.is_empty() {
            GeneratedLine::comment(format!("Remove {}.", self.key))
        } else {
            GeneratedLine::Setting(self.format_pair())
        });
        if has_cluster {
            lines.extend(self.describe_change().map(GeneratedLine::check));
        }
        lines
    }
}

impl SettingList {
    pub(super) fn push(&mut self, setting: Setting) {
        self.settings.push(setting);
    }

    /// `has_cluster` is as in [`Setting::build_lines`].
    pub(super) fn format_lines(&self, has_cluster: bool) -> String {
        let settings = self.settings.iter();
        let lines = settings.flat_map(|setting| setting.build_lines(has_cluster));
        format_lines(lines.chain(self.notes.iter().map(GeneratedLine::check)))
    }
}

/// Formats lines that have no `NodeName=`, each with a line break.
pub(super) fn format_lines(lines: impl IntoIterator<Item = GeneratedLine>) -> String {
    let lines = lines.into_iter();
    lines
        .map(|line| line.format_with_prefix("") + "\n")
        .collect()
}
