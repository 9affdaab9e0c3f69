//! Queries on the tables of keys. Slurm compares keys without regard to ASCII case.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::class::KeyClass;
use super::spec::KeySpec;
use super::table::{KeyTable, list_all_specs};
use super::topology_yaml_keys::TOPOLOGY_YAML;
use super::value_type::ValueType;
use crate::Release;

/// The entries of all tables, by each of their names in lower case.
static SPECS_BY_NAME: LazyLock<FxHashMap<String, Vec<&KeySpec>>> = LazyLock::new(|| {
    let mut specs_by_name = FxHashMap::<String, Vec<&KeySpec>>::default();
    for spec in list_all_specs() {
        for name in spec.list_names() {
            let specs = specs_by_name.entry(name.to_ascii_lowercase()).or_default();
            specs.push(spec);
        }
    }
    specs_by_name
});

pub fn contains_key(keys: &[&str], key: &str) -> bool {
    keys.iter().any(|known| known.eq_ignore_ascii_case(key))
}

/// Whether `line` starts a node, a partition, a device or another record.
pub fn is_record_start(line: &str) -> bool {
    let key = get_first_key(line);
    KeyTable::Record.contains(key) || key.eq_ignore_ascii_case("Name")
}

/// Whether `line` starts with a key that can only belong to the record that `record_line` starts.
pub fn is_record_continuation(record_line: &str, line: &str) -> bool {
    is_continuation_key(get_first_key(record_line), get_first_key(line))
}

/// Whether `key` can follow `record_key` on a line, and cannot start a line itself.
pub fn is_continuation_key(record_key: &str, key: &str) -> bool {
    let is_in_record = match record_key.to_ascii_lowercase().as_str() {
        "nodename" => KeyTable::Node.contains(key) || KeyTable::Gres.contains(key),
        "name" => KeyTable::Gres.contains(key),
        "partitionname" => KeyTable::Partition.contains(key),
        _ => false,
    };
    is_in_record && !KeyTable::Setting.contains(key) && !contains_key(&["Name", "AutoDetect"], key)
}

/// The text before the first `=` of `line`, or the empty string if there is none.
fn get_first_key(line: &str) -> &str {
    line.trim_start().split_once('=').map_or("", |(key, _)| key)
}

/// Whether a line of slurm.conf can start with `key` in some release.
pub fn is_slurm_conf_leading_key(key: &str) -> bool {
    KeyTable::Record.contains(key) || KeyTable::Setting.contains(key)
}

pub fn is_partition_key(key: &str) -> bool {
    KeyTable::Partition.contains(key)
}

/// The entries for `key` in all tables.
pub(super) fn list_specs(key: &str) -> impl Iterator<Item = &'static KeySpec> {
    let specs = SPECS_BY_NAME.get(&key.to_ascii_lowercase());
    specs.into_iter().flatten().copied()
}

/// Returns `None` for a key that no release has. A key of topology.yaml ends with its colon.
pub fn get_key_documentation(key: &str) -> Option<&'static str> {
    if let Some(yaml_key) = key.strip_suffix(':') {
        return Some(TOPOLOGY_YAML.find_nested_spec(yaml_key)?.documentation);
    }
    Some(list_specs(key).next()?.documentation)
}

/// Whether the answers depend on the value of `key`: it is modelled, or it switches a feature that
/// is not modelled on or off.
pub fn is_modelled_key(key: &str) -> bool {
    list_specs(key).any(|spec| match spec.class {
        KeyClass::Modelled => true,
        KeyClass::Irrelevant => false,
        KeyClass::NotModelled(_) => matches!(
            spec.value_type,
            ValueType::Plugins(_) | ValueType::Keywords(_)
        ),
    })
}

/// Whether some release accepts `value` for `key`, in some position.
pub fn is_valid_value(key: &str, value: &str) -> bool {
    list_specs(key).any(|spec| is_accepted_by_any_release(spec, value))
}

/// Whether `value` consists only of words that Slurm defines for `key`.
pub fn is_keyword_value(key: &str, value: &str) -> bool {
    list_specs(key).any(|spec| match spec.value_type {
        ValueType::Boolean => is_accepted_by_any_release(spec, value),
        ValueType::Keywords(keywords) => value.split(',').all(|item| {
            keywords
                .words
                .iter()
                .any(|word| word.text.eq_ignore_ascii_case(item))
        }),
        _ => false,
    })
}

fn is_accepted_by_any_release(spec: &KeySpec, value: &str) -> bool {
    Release::ALL
        .into_iter()
        .any(|release| spec.get_value_type(release).accepts(value, release))
}
