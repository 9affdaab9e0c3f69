//! Checks values against the types that the schema gives their keys.

use std::collections::BTreeSet;

use gresmap_base::{ConfigFinding, Fix, Severity, TokenSpan};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::number::report_invalid_number;
use super::rules;
use super::setting_values::is_placeholder;
use super::slurm_conf::SlurmConf;
use crate::schema::spelling::suggest_spelling;
use crate::schema::{KeyTable, KeywordSet, ValueType, Word};
use crate::syntax::{Entry, KeyValue};
use crate::{Release, ReleaseBasis, ReleaseSelection};

/// A message lists the valid keywords if there are at most this many.
const MAX_LISTED_KEYWORDS: usize = 12;

/// Checks the numbers and booleans among `pairs`, which Slurm converts even if they are overridden.
pub(super) fn check_scalar_values(
    pairs: &[KeyValue],
    table: KeyTable,
    selection: ReleaseSelection,
) -> Vec<ConfigFinding> {
    let check_pair = |pair| {
        let value_type = find_value_type(pair, table, selection.release)?;
        if !value_type.is_scalar() {
            return None;
        }
        check_value(pair, value_type, selection)
    };
    pairs.iter().filter_map(check_pair).collect()
}

/// Checks the other values of slurm.conf, except plugins. Slurm reads only those that take effect.
pub(super) fn check_effective_values(
    config: &SlurmConf,
    nodes: &[Entry],
    partitions: &[Entry],
    selection: ReleaseSelection,
    findings: &mut Vec<ConfigFinding>,
) {
    let settings = list_effective_pairs(&config.settings).map(|pair| (pair, KeyTable::Setting));
    let nodes = nodes.iter().unique_by(|entry| entry.attributes_hash());
    let node_pairs = nodes
        .flat_map(list_record_pairs)
        .map(|pair| (pair, KeyTable::Node));
    let partition_pairs = partitions
        .iter()
        .flat_map(list_record_pairs)
        .map(|pair| (pair, KeyTable::Partition));
    // Several lines can inherit one pair.
    let mut reported_spans = BTreeSet::new();
    for (pair, table) in settings.chain(node_pairs).chain(partition_pairs) {
        if let Some(value_type) = find_value_type(pair, table, selection.release)
            && !value_type.is_scalar()
            && !reported_spans.contains(&pair.span)
            && let Some(finding) = check_value(pair, value_type, selection)
        {
            reported_spans.insert(pair.span);
            findings.push(finding);
        }
    }
}

/// The last pair of each key, in file order.
pub(super) fn list_effective_pairs(pairs: &[KeyValue]) -> impl Iterator<Item = &KeyValue> {
    let mut seen_keys = FxHashSet::default();
    let reversed: Vec<&KeyValue> = pairs
        .iter()
        .rev()
        .filter(|pair| seen_keys.insert(pair.key.to_ascii_lowercase()))
        .collect();
    reversed.into_iter().rev()
}

fn list_record_pairs(entry: &Entry) -> impl Iterator<Item = &KeyValue> {
    entry.pairs().skip(1).filter(|pair| {
        entry
            .get(&pair.key)
            .is_some_and(|effective| effective.span == pair.span)
    })
}

/// Returns `None` if `release` lacks the key, or if the value is a placeholder.
pub(super) fn find_value_type(
    pair: &KeyValue,
    table: KeyTable,
    release: Release,
) -> Option<ValueType> {
    let spec = table.find_spec(&pair.key)?;
    (spec.releases.contains(release) && !is_placeholder(&pair.value))
        .then_some(spec.get_value_type(release))
}

fn check_value(
    pair: &KeyValue,
    value_type: ValueType,
    selection: ReleaseSelection,
) -> Option<ConfigFinding> {
    if value_type.accepts(&pair.value, selection.release) {
        return None;
    }
    let KeyValue { key, value, span } = pair;
    let (expected, slurm_message) = match value_type {
        ValueType::Text | ValueType::HostPath | ValueType::UserName | ValueType::Plugins(_) => {
            return None;
        }
        ValueType::U16 | ValueType::U32 | ValueType::U64 => {
            return Some(report_invalid_number(pair));
        }
        ValueType::Keywords(keywords) => return check_keywords(pair, keywords, selection),
        ValueType::Boolean => (
            "`yes` or `no`",
            format!("\"{value}\" is not a valid option for \"{key}\""),
        ),
        ValueType::Float => (
            "a number without a unit",
            format!("{key} value \"{value}\" is not a valid number"),
        ),
        ValueType::Duration | ValueType::SignedDuration => (
            "minutes, `days-hours:minutes:seconds` or `UNLIMITED`",
            format!("Bad value \"{value}\" for {key}"),
        ),
        ValueType::PortRange => (
            "a port or a rising range of ports",
            format!("Invalid {key} {value}"),
        ),
        ValueType::IdleSeconds => (
            "seconds or `INFINITE`",
            format!("Bad value \"{value}\" for {key}"),
        ),
        ValueType::PortList => (
            "a port, or a list or range of ports",
            format!("Invalid Port {value}"),
        ),
        ValueType::PathList => (
            "a list of absolute paths, or `none`",
            format!("Invalid path for {key}"),
        ),
        ValueType::ControllerHost => (
            "`HOST` or `HOST(ADDRESS)`",
            format!("Bad value \"{value}\" for {key}"),
        ),
        ValueType::LicenseList => (
            "a list of `name:count`",
            format!("Invalid configured licenses: {value}"),
        ),
    };
    let finding = rules::BAD_VALUE.create_finding(format!(
        "`{key}` must be {expected}, or Slurm will not start."
    ));
    Some(finding.with_span(*span).with_slurm_message(slurm_message))
}

fn check_keywords(
    pair: &KeyValue,
    keywords: &KeywordSet,
    selection: ReleaseSelection,
) -> Option<ConfigFinding> {
    let release = selection.release;
    let item = keywords.find_rejected_item(&pair.value, release)?;
    let description = format!(
        "`{item}` is not a value of `{}` in Slurm {release}",
        pair.key
    );
    if selection.basis == ReleaseBasis::InputIsNewer {
        let message =
            format!("{description}. The input comes from a later release, where it may be.");
        let finding = rules::BAD_VALUE
            .create_finding(message)
            .with_span(pair.span);
        return Some(finding.with_severity(Severity::Warning));
    }
    let names = list_word_names(keywords.words, release);
    let mut words = keywords.words.iter();
    let other_word =
        words.find(|word| word.text.eq_ignore_ascii_case(item) && !word.releases.contains(release));
    let hint = match other_word {
        Some(word) => format!(" It exists {}.", word.releases),
        None if names.len() <= MAX_LISTED_KEYWORDS => {
            format!(" The values are {}.", names.join(", "))
        }
        None => String::new(),
    };
    let suggestion = suggest_word(&names, item).filter(|_| other_word.is_none());
    let slurm_message = keywords
        .slurm_message
        .replace("{key}", &pair.key)
        .replace("{value}", &pair.value);
    let finding = rules::BAD_VALUE
        .create_finding(format!("{description}, so it will not start.{hint}"))
        .with_span(pair.span)
        .with_slurm_message(slurm_message);
    Some(finding.with_fix(suggestion.map(|word| create_item_fix(pair, item, word))))
}

pub(super) fn list_word_names(words: &[Word], release: Release) -> Vec<&'static str> {
    let available = words.iter().filter(|word| word.releases.contains(release));
    available.map(|word| word.text).collect()
}

/// The one of `names` that `item` misspells, or has in another letter case.
pub(super) fn suggest_word<'a>(names: &[&'a str], item: &str) -> Option<&'a str> {
    let same_letters = names.iter().find(|name| name.eq_ignore_ascii_case(item));
    same_letters
        .copied()
        .or_else(|| Some(suggest_spelling(names, item)?.word))
}

/// The fix that replaces `item` in the list that is the value of `pair`.
pub(super) fn create_item_fix(pair: &KeyValue, item: &str, replacement: &str) -> Fix<TokenSpan> {
    let value = pair
        .value
        .split(',')
        .map(|listed| if listed == item { replacement } else { listed })
        .join(",");
    let fix = Fix::new_unsafe(
        format!("Write `{replacement}`"),
        [pair.create_value_edit(&value)],
        format!("It is a guess that `{item}` means `{replacement}`."),
    );
    fix.mark_line_local()
}
