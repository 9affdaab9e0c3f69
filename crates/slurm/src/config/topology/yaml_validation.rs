//! Checks the keys and the value types of topology.yaml against the schema.

use gresmap_base::{ConfigFinding, Edit, Fix, TokenSpan};

use crate::Release;
use crate::config::rules;
use crate::config::values::suggest_word;
use crate::schema::{TOPOLOGY_YAML, YamlType};
use crate::syntax::{YamlField, YamlNode, YamlValue};

/// The maximum number of ignored keys that are reported.
const MAX_IGNORED_KEYS: usize = 50;

struct Validator {
    release: Release,
    type_error: Option<ConfigFinding>,
    ignored_keys: Vec<ConfigFinding>,
}

/// Reports each key that Slurm ignores, and the first value that it rejects. Returns false if there
/// is such a value.
pub(super) fn validate_document(
    root: &YamlNode,
    release: Release,
    findings: &mut Vec<ConfigFinding>,
) -> bool {
    let mut validator = Validator {
        release,
        type_error: None,
        ignored_keys: Vec::new(),
    };
    validator.check_value("topology.yaml", root, TOPOLOGY_YAML);
    let is_valid = validator.type_error.is_none();
    findings.extend(validator.type_error);
    findings.append(&mut validator.ignored_keys);
    is_valid
}

/// Reports an error of the file as a whole, which every daemon reads.
pub(super) fn report_file_error(span: TokenSpan, message: &str) -> ConfigFinding {
    rules::BAD_TOPOLOGY_YAML
        .create_finding(format!("slurmctld will not start. {message}"))
        .with_span(span)
}

impl Validator {
    fn check_value(&mut self, key: &str, node: &YamlNode, value_type: YamlType) {
        let is_scalar = node.as_text().is_some();
        match value_type {
            YamlType::Name | YamlType::Boolean if !is_scalar => {
                self.reject_value(key, node, "one word");
            }
            YamlType::NameList | YamlType::Hostlist if !is_scalar => {
                self.reject_value(
                    key,
                    node,
                    "one host list such as `a[1-4],b`, not a YAML list",
                );
            }
            YamlType::Integer if !is_integer(node) => self.reject_value(key, node, "an integer"),
            YamlType::Integers => {
                if let Some(item) = node.items().iter().find(|item| !is_integer(item)) {
                    self.reject_value(key, item, "a YAML list of integers");
                }
            }
            YamlType::BooleanOrRecord(_) if is_scalar => {}
            YamlType::Record(_) | YamlType::BooleanOrRecord(_) => {
                self.check_record(key, node, value_type, "a mapping");
            }
            YamlType::Records(_) => {
                for item in node.items() {
                    self.check_record(key, item, value_type, "a list of mappings");
                }
            }
            _ => {}
        }
    }

    fn check_record(&mut self, key: &str, node: &YamlNode, record_type: YamlType, expected: &str) {
        let YamlValue::Mapping(fields) = &node.value else {
            return self.reject_value(key, node, expected);
        };
        for field in fields {
            if let Some(spec) = record_type.find_spec(&field.key, self.release) {
                self.check_value(&field.key, &field.node, spec.value_type);
            } else if self.ignored_keys.len() < MAX_IGNORED_KEYS {
                let finding = self.report_ignored_key(field, node, record_type);
                self.ignored_keys.push(finding);
            }
        }
    }

    fn reject_value(&mut self, key: &str, node: &YamlNode, expected: &str) {
        self.type_error.get_or_insert_with(|| {
            report_file_error(node.span, &format!("`{key}` must be {expected}."))
        });
    }

    fn report_ignored_key(
        &self,
        field: &YamlField,
        record: &YamlNode,
        record_type: YamlType,
    ) -> ConfigFinding {
        let key = &*field.key;
        let specs = record_type.list_specs();
        let mut names: Vec<&str> = specs
            .iter()
            .filter(|spec| spec.releases.contains(self.release))
            .map(|spec| spec.name)
            .collect();
        let hint = match specs.iter().find(|spec| spec.name == key) {
            Some(spec) => format!("It exists {}.", spec.releases),
            None => format!("The keys at this level are {}.", names.join(", ")),
        };
        let message = format!("Slurm {} ignores `{key}` here. {hint}", self.release);
        names.retain(|name| record.get(name).is_none());
        // A known key at another level is misindented, and not misspelt.
        let may_be_typo = field.is_key_plain && TOPOLOGY_YAML.find_nested_spec(key).is_none();
        let suggestion = suggest_word(&names, key).filter(|_| may_be_typo);
        let fix = suggestion.map(|name| {
            let consequence = format!("It is a guess that `{key}` means `{name}`.");
            let edit = Edit::new(field.key_span, name);
            Fix::new_unsafe(format!("Write `{name}`"), [edit], consequence).mark_line_local()
        });
        rules::TOPOLOGY_IGNORED
            .create_finding(message)
            .with_span(field.key_span)
            .with_fix(fix)
    }
}

fn is_integer(node: &YamlNode) -> bool {
    node.as_text()
        .is_some_and(|text| text.is_empty() || text.parse::<f64>().is_ok())
}
