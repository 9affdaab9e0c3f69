//! Redacts the keys and values of topology.yaml.

use gresmap_slurm::schema::{TOPOLOGY_YAML, YamlType};
use gresmap_slurm::syntax::YamlToken;

use super::names::NameMapper;
use super::placeholders::REDACTED;

/// They are compared without regard to case. Slurm reads any other word as true.
const BOOLEAN_WORDS: [&str; 8] = ["0", "f", "false", "n", "no", "off", "true", "yes"];

pub(super) fn redact_yaml_token(token: YamlToken, names: &NameMapper) -> String {
    match token {
        YamlToken::Key(word) | YamlToken::Unparsed(word)
            if TOPOLOGY_YAML.find_nested_spec(word).is_some() =>
        {
            word.to_owned()
        }
        YamlToken::Key(key) if is_identifier(key) => names.map_label(key),
        YamlToken::Key(_) | YamlToken::Unparsed(_) => REDACTED.to_owned(),
        YamlToken::Value { key, value } => redact_value(key, value, names),
    }
}

fn redact_value(key: &str, value: &str, names: &NameMapper) -> String {
    match TOPOLOGY_YAML
        .find_nested_spec(key)
        .map(|spec| spec.value_type)
    {
        Some(YamlType::Hostlist) => names.map_hostlist(value),
        Some(YamlType::NameList) => names.map_label_ranges(value),
        // `block` and `ring` have a record in a topology, and a name in a unit.
        Some(YamlType::Name | YamlType::Record(_)) => names.map_label(value),
        Some(YamlType::Boolean) if BOOLEAN_WORDS.contains(&&*value.to_ascii_lowercase()) => {
            value.to_owned()
        }
        Some(YamlType::Boolean) => "true".to_owned(),
        Some(YamlType::Integer | YamlType::Integers) if value.parse::<f64>().is_ok() => {
            value.to_owned()
        }
        _ => REDACTED.to_owned(),
    }
}

fn is_identifier(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}
