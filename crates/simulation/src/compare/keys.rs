//! Compares the `Key=value` pairs of two versions of a line or a file.

use gresmap_analysis::{Analysis, NodeSource};
use gresmap_slurm::syntax::KeyValue;
use indexmap::IndexMap;

/// The keys of which every occurrence takes effect. Of any other key, only the last does.
const REPEATABLE_KEYS: [&str; 5] = [
    "epilog",
    "epilogslurmctld",
    "prolog",
    "prologslurmctld",
    "slurmctldhost",
];

/// The endings of the keys whose values are keywords, which Slurm reads in any letter case.
const KEYWORD_KEY_SUFFIXES: [&str; 5] = ["flags", "mode", "oversubscribe", "parameters", "state"];

/// A key whose value changes. A value is `None` if the key is absent. The values are equal
/// if they differ only in a secret, which is masked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyChange {
    pub key: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// For each side, whether the absence of a key means that it is unset, and not that it is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct KeyCoverage {
    is_before_complete: bool,
    is_after_complete: bool,
}

struct KeyValues<'a> {
    key: &'a str,
    values: Vec<&'a str>,
}

impl KeyCoverage {
    pub const COMPLETE: Self = Self {
        is_before_complete: true,
        is_after_complete: true,
    };

    /// For the pairs of a node or a partition. scontrol shows the defaults too, and omits others.
    pub fn for_records(before: &Analysis, after: &Analysis) -> Self {
        let is_complete = before.node_source == after.node_source
            || ![before.node_source, after.node_source].contains(&NodeSource::Scontrol);
        Self {
            is_before_complete: is_complete,
            is_after_complete: is_complete,
        }
    }

    /// For the global settings. Two excerpts are taken to omit the same ones.
    pub fn for_settings(before: &Analysis, after: &Analysis) -> Self {
        let records = Self::for_records(before, after);
        let is_before_excerpt = before.cluster.slurm_conf.is_excerpt;
        let is_after_excerpt = after.cluster.slurm_conf.is_excerpt;
        if records != Self::COMPLETE || is_before_excerpt == is_after_excerpt {
            return records;
        }
        Self {
            is_before_complete: !is_before_excerpt,
            is_after_complete: !is_after_excerpt,
        }
    }

    /// Whether a key's value is known on both sides.
    pub fn is_comparable(self, is_set_before: bool, is_set_after: bool) -> bool {
        (is_set_before || self.is_before_complete) && (is_set_after || self.is_after_complete)
    }
}

impl KeyChange {
    pub fn has_key(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }
}

/// Lists the keys whose values differ, in the order of `before` and then of `after`.
pub(super) fn compare_pairs<'a>(
    before: impl Iterator<Item = &'a KeyValue>,
    after: impl Iterator<Item = &'a KeyValue>,
    coverage: KeyCoverage,
) -> Vec<KeyChange> {
    let before = index_pairs(before);
    let after = index_pairs(after);
    let added = after.iter().filter(|(name, _)| !before.contains_key(*name));
    let mut changes = Vec::new();
    for (name, KeyValues { key, .. }) in before.iter().chain(added) {
        let old_value = before.get(name).map(|pair| pair.values.join(","));
        let new_value = after.get(name).map(|pair| pair.values.join(","));
        let is_equal = match (&old_value, &new_value) {
            (Some(old_value), Some(new_value)) => is_same_value(name, old_value, new_value),
            _ => false,
        };
        if !is_equal && coverage.is_comparable(old_value.is_some(), new_value.is_some()) {
            changes.push(KeyChange {
                key: (*key).to_owned(),
                before: old_value,
                after: new_value,
            });
        }
    }
    changes
}

/// Maps the normalised name of each key to the values that take effect.
fn index_pairs<'a>(pairs: impl Iterator<Item = &'a KeyValue>) -> IndexMap<String, KeyValues<'a>> {
    let mut index: IndexMap<String, KeyValues> = IndexMap::new();
    for pair in pairs {
        let name = normalize_key(&pair.key);
        let is_repeatable = REPEATABLE_KEYS.contains(&name.as_str());
        let entry = index.entry(name).or_insert_with(|| KeyValues {
            key: &pair.key,
            values: Vec::new(),
        });
        if !is_repeatable {
            entry.values.clear();
        }
        entry.values.push(&pair.value);
    }
    index
}

/// Converts `key` to lower case, and an alias to the key that it stands for.
pub(super) fn normalize_key(key: &str) -> String {
    let key = key.to_ascii_lowercase();
    match key.as_str() {
        "feature" => "features".to_owned(),
        "files" => "file".to_owned(),
        "link" => "links".to_owned(),
        "procs" => "cpus".to_owned(),
        _ => key,
    }
}

/// `key` is in lower case.
fn is_same_value(key: &str, first: &str, second: &str) -> bool {
    let is_keyword = KEYWORD_KEY_SUFFIXES
        .iter()
        .any(|suffix| key.ends_with(suffix))
        || ["yes", "no", "all", "infinite", "unlimited"].contains(&&*first.to_ascii_lowercase());
    first == second || (is_keyword && first.eq_ignore_ascii_case(second))
}
