//! Converts topology.yaml to lines of pairs, so that two versions compare as other files do.

use super::yaml::sort_topology_records;
use crate::schema::{TOPOLOGY_YAML, YamlType};
use crate::syntax::{Entry, KeyValue, YamlDocument, YamlNode, YamlValue};

/// Returns one entry for the default topology, and one for each topology and unit. A unit is named
/// `TOPOLOGY:UNIT`. Keys that no release has are left out.
pub fn flatten_topology_yaml(document: &YamlDocument) -> Vec<Entry> {
    let Ok(root) = &document.root else {
        return Vec::new();
    };
    let records = sort_topology_records(root);
    let default_name = records
        .first()
        .and_then(|record| record.get("topology")?.to_pair("cluster_default"));
    let mut entries = Vec::from_iter(Entry::from_pairs(Vec::from_iter(default_name)));
    for record in records {
        let mut flattener = Flattener {
            entries: &mut entries,
            name_prefix: "",
            pairs: Vec::new(),
        };
        flattener.add_named_record(record, &TOPOLOGY_YAML);
    }
    entries
}

/// Collects the pairs of one record that has a name.
struct Flattener<'a> {
    entries: &'a mut Vec<Entry>,
    name_prefix: &'a str,
    pairs: Vec<KeyValue>,
}

impl Flattener<'_> {
    /// The first key of `record_type` has the name.
    fn add_named_record(&mut self, record: &YamlNode, record_type: &YamlType) {
        let key = record_type.list_specs()[0].name;
        let own_name = record.get(key).and_then(YamlNode::as_text);
        let name = format!("{}{}", self.name_prefix, own_name.map_or("", |name| name));
        let mut flattener = Flattener {
            entries: self.entries,
            name_prefix: &format!("{name}:"),
            pairs: vec![KeyValue {
                key: key.into(),
                value: name.into(),
                span: record.span,
            }],
        };
        flattener.add_fields("", record, record_type);
        let pairs = flattener.pairs;
        self.entries.extend(Entry::from_pairs(pairs));
    }

    fn add_fields(&mut self, path: &str, record: &YamlNode, record_type: &YamlType) {
        for spec in record_type.list_specs() {
            let is_in_first_pair =
                matches!(spec.value_type, YamlType::Name) || spec.name == "cluster_default";
            if !is_in_first_pair && let Some(node) = record.get(spec.name) {
                self.add_value(&format!("{path}{}", spec.name), node, &spec.value_type);
            }
        }
    }

    fn add_value(&mut self, path: &str, node: &YamlNode, value_type: &YamlType) {
        let first_type = value_type.list_specs().first().map(|spec| spec.value_type);
        if let Some(YamlType::Name) = first_type {
            for record in node.items() {
                self.add_named_record(record, value_type);
            }
            return;
        }
        match &node.value {
            YamlValue::Scalar(_) => self.pairs.extend(node.to_pair(path)),
            YamlValue::Mapping(_) => self.add_fields(&format!("{path}."), node, value_type),
            YamlValue::Sequence(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.add_value(&format!("{path}[{index}]"), item, value_type);
                }
            }
        }
    }
}
