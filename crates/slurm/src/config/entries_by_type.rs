//! Sorts the lines of slurm.conf by what they define, checks their keys, and applies `DEFAULT`
//! lines.

use gresmap_base::{ConfigFinding, Edit, Fix, SourceMap};
use rustc_hash::FxHashSet;

use super::syntax_errors::{report_rejected_key, report_second_setting, validate_statement};
use super::unknown_keys::{
    KeyScope, check_key, create_removal_fix, report_unknown_key, suggest_key,
};
use super::values::check_scalar_values;
use crate::ReleaseSelection;
use crate::schema::spelling::suggest_spelling;
use crate::schema::{ConfigKind, KeyTable, lookup};
use crate::syntax::{Entry, KeyValue, Statement};

#[derive(Default)]
pub(super) struct EntriesByType {
    pub settings: Vec<Entry>,
    pub nodes: Vec<Entry>,
    pub node_sets: Vec<Entry>,
    pub down_nodes: Vec<Entry>,
    pub partitions: Vec<Entry>,
    /// A rejected key may have been meant to define nodes or their GRES.
    pub has_unread_keys: bool,
    node_defaults: Option<Entry>,
    partition_defaults: Option<Entry>,
    /// The attribute hashes of the lines whose numbers and booleans are valid.
    valid_attribute_hashes: FxHashSet<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum EntryType {
    Setting,
    Node,
    NodeSet,
    DownNodes,
    Partition,
    /// A record that gresmap does not interpret.
    OtherRecord,
}

impl EntryType {
    /// Returns `None` if no line of slurm.conf starts with `key`.
    fn from_first_key(key: &str) -> Option<Self> {
        match key.to_ascii_lowercase().as_str() {
            "nodename" => Some(Self::Node),
            "nodeset" => Some(Self::NodeSet),
            "downnodes" => Some(Self::DownNodes),
            "partitionname" => Some(Self::Partition),
            _ if KeyTable::Record.contains(key) => Some(Self::OtherRecord),
            _ if KeyTable::Setting.contains(key) => Some(Self::Setting),
            _ => None,
        }
    }

    /// The keys that may follow the first. `None` if they are not checked.
    fn get_later_keys(self) -> Option<KeyTable> {
        match self {
            Self::Node => Some(KeyTable::Node),
            Self::NodeSet => Some(KeyTable::NodeSet),
            Self::DownNodes => Some(KeyTable::DownNodes),
            Self::Partition => Some(KeyTable::Partition),
            Self::Setting | Self::OtherRecord => None,
        }
    }
}

impl EntriesByType {
    pub fn from_statements<'a>(
        statements: impl Iterator<Item = &'a Statement>,
        selection: ReleaseSelection,
        source_map: &SourceMap,
        findings: &mut Vec<ConfigFinding>,
    ) -> Self {
        let mut entries = Self::default();
        let mut previous_entry = None;
        let mut unknown_entries = Vec::new();
        // Most node lines have the keys of the previous one, which need not be checked again.
        let mut valid_node_keys_hash = None;
        for statement in statements {
            let Some(entry) = validate_statement(statement, ConfigKind::Slurm, findings) else {
                continue;
            };
            let entry_above = previous_entry.take();
            if let Statement::Line {
                unparsed_text: None,
                ..
            } = statement
            {
                previous_entry = Some(entry);
            }
            if valid_node_keys_hash == Some(entry.keys_hash()) && !is_default_line(entry) {
                entries.check_values(entry, EntryType::Node, selection, findings);
                entries.add(entry, EntryType::Node);
                continue;
            }
            let first_pair = entry.first_pair();
            let Some(entry_type) = EntryType::from_first_key(&first_pair.key) else {
                match check_misplaced_line(entry, entry_above, source_map) {
                    Some(finding) => {
                        findings.push(finding);
                        entries.has_unread_keys = true;
                    }
                    None => unknown_entries.push(entry),
                }
                continue;
            };
            let mut pairs = entry.remaining_pairs().iter();
            let finding =
                pairs.find_map(|pair| check_later_key(pair, entry, entry_type, selection));
            let is_valid_node_line = entry_type == EntryType::Node && finding.is_none();
            valid_node_keys_hash = is_valid_node_line.then(|| entry.keys_hash());
            if finding.is_some() && matches!(entry_type, EntryType::Node | EntryType::Setting) {
                entries.has_unread_keys = true;
            }
            findings.extend(finding);
            entries.check_values(entry, entry_type, selection, findings);
            entries.add(entry, entry_type);
        }
        entries.report_unknown_lines(&unknown_entries, selection, findings);
        entries
    }

    /// Reports each of `unknown_entries`, whose first key is neither a record nor a setting.
    fn report_unknown_lines(
        &mut self,
        unknown_entries: &[&Entry],
        selection: ReleaseSelection,
        findings: &mut Vec<ConfigFinding>,
    ) {
        if unknown_entries.is_empty() {
            return;
        }
        let setting_keys: FxHashSet<String> = self
            .settings
            .iter()
            .map(|entry| entry.first_pair().key.to_ascii_lowercase())
            .collect();
        let record_keys = KeyTable::Record.list_names();
        let global_keys = KeyTable::Setting.list_names();
        for entry in unknown_entries {
            let pair = entry.first_pair();
            let is_record = suggest_spelling(&record_keys, &pair.key).is_some();
            let scope = KeyScope {
                known_keys: if is_record {
                    &record_keys
                } else {
                    &global_keys
                },
                has_key: &|key| !is_record && setting_keys.contains(&key.to_ascii_lowercase()),
            };
            findings.push(report_unknown_key(pair, &scope, selection));
            if !entry.remaining_pairs().is_empty()
                || suggest_key(scope.known_keys, &pair.key).is_some()
            {
                self.has_unread_keys = true;
            }
        }
    }

    fn check_values(
        &mut self,
        entry: &Entry,
        entry_type: EntryType,
        selection: ReleaseSelection,
        findings: &mut Vec<ConfigFinding>,
    ) {
        if self
            .valid_attribute_hashes
            .contains(&entry.attributes_hash())
        {
            return;
        }
        let errors = match entry_type.get_later_keys() {
            Some(table) => check_scalar_values(entry.remaining_pairs(), table, selection),
            None => check_scalar_values(&entry.explicit_pairs()[..1], KeyTable::Setting, selection),
        };
        if errors.is_empty() {
            self.valid_attribute_hashes.insert(entry.attributes_hash());
        }
        findings.extend(errors);
    }

    fn add(&mut self, entry: &Entry, entry_type: EntryType) {
        match entry_type {
            EntryType::Node => add_with_defaults(entry, &mut self.nodes, &mut self.node_defaults),
            EntryType::Partition => {
                add_with_defaults(entry, &mut self.partitions, &mut self.partition_defaults);
            }
            EntryType::NodeSet => self.node_sets.push(entry.clone()),
            EntryType::DownNodes => self.down_nodes.push(entry.clone()),
            EntryType::Setting | EntryType::OtherRecord => self.settings.push(entry.clone()),
        }
    }
}

fn is_default_line(entry: &Entry) -> bool {
    entry.first_pair().contains_item("DEFAULT")
}

/// Merges a `DEFAULT` line into `defaults`, and appends any other line to `entries`.
fn add_with_defaults(entry: &Entry, entries: &mut Vec<Entry>, defaults: &mut Option<Entry>) {
    let entry = entry.with_defaults(defaults.as_ref());
    if is_default_line(&entry) {
        *defaults = Some(entry.into_defaults());
    } else {
        entries.push(entry);
    }
}

/// Reports a line that starts with a key which is valid only inside a record.
fn check_misplaced_line(
    entry: &Entry,
    previous_entry: Option<&Entry>,
    source_map: &SourceMap,
) -> Option<ConfigFinding> {
    let pair = entry.first_pair();
    if let Some(previous) = previous_entry
        && lookup::is_continuation_key(&previous.first_pair().key, &pair.key)
        && let end = previous.end_span()
        && source_map.count_lines_between(end.last_token(), pair.span.first_token()) == Some(1)
    {
        let mut fix = Fix::new_safe("Continue the line above", [Edit::new(end, " \\")]);
        let mut pairs = entry.explicit_pairs().iter();
        if let Some(repeated) = pairs.find(|pair| previous.has_explicit_key(&pair.key)) {
            let key = &repeated.key;
            fix.consequence = Some(format!(
                "This `{key}` then replaces that of the line above."
            ));
        }
        let finding = report_rejected_key(pair, "It belongs to the line above.");
        return Some(
            finding
                .with_related_span(end)
                .with_fix(fix.mark_line_local()),
        );
    }
    if KeyTable::Node.contains(&pair.key) {
        return Some(report_rejected_key(pair, "It belongs on a node's line."));
    }
    None
}

/// Reports `pair` if it cannot follow the first pair of `entry`.
fn check_later_key(
    pair: &KeyValue,
    entry: &Entry,
    entry_type: EntryType,
    selection: ReleaseSelection,
) -> Option<ConfigFinding> {
    let key = &*pair.key;
    let table = match entry_type {
        EntryType::Node
            if is_default_line(entry) && pair.is_node_identity() && !pair.has_key("NodeName") =>
        {
            let finding = report_rejected_key(pair, "")
                .with_slurm_message(format!("{key} not allowed with NodeName=DEFAULT"));
            return Some(finding.with_fix(create_removal_fix(pair)));
        }
        EntryType::Setting => return Some(report_second_setting(pair)),
        _ => entry_type.get_later_keys()?,
    };
    check_key(pair, table, &|key| entry.has_explicit_key(key), selection)
}
