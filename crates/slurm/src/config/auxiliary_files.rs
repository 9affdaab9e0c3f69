//! Checks the keys and values of cgroup.conf and topology.conf.

use gresmap_base::{ConfigFinding, Severity};

use super::plugins::check_plugins;
use super::removed_settings::check_fatal_setting;
use super::slurm_conf::SlurmConf;
use super::syntax_errors::{report_rejected_key, report_second_setting};
use super::unknown_keys::check_key;
use super::values::check_scalar_values;
use crate::ReleaseSelection;
use crate::schema::KeyTable;
use crate::syntax::{Entry, KeyValue};

/// The plugins that read topology.conf. The keys that start a plugin's lines have its prefix.
const TOPOLOGY_READERS: [TopologyReader; 3] = [
    TopologyReader {
        plugin: "topology/tree",
        key_prefix: "Switch",
        later_keys: KeyTable::Switch,
    },
    TopologyReader {
        plugin: "topology/block",
        key_prefix: "Block",
        later_keys: KeyTable::NodeGroup,
    },
    TopologyReader {
        plugin: "topology/ring",
        key_prefix: "Ring",
        later_keys: KeyTable::NodeGroup,
    },
];

struct TopologyReader {
    plugin: &'static str,
    key_prefix: &'static str,
    later_keys: KeyTable,
}

/// slurmctld reads both files, and exits on an error in either.
pub(super) fn check_auxiliary_files(
    config: &mut SlurmConf,
    selection: ReleaseSelection,
    findings: &mut Vec<ConfigFinding>,
) {
    let cgroup_entries = config.statements.cgroup.as_deref().unwrap_or_default();
    let settings: Vec<KeyValue> = cgroup_entries
        .iter()
        .map(|entry| entry.first_pair().clone())
        .collect();
    let mut errors = check_scalar_values(&settings, KeyTable::Cgroup, selection);
    let has_key = |key: &str| settings.iter().any(|pair| pair.has_key(key));
    for entry in cgroup_entries {
        let pair = entry.first_pair();
        let key_error = check_key(pair, KeyTable::Cgroup, &has_key, selection);
        errors.extend(key_error.or_else(|| check_fatal_setting(pair, config, selection.release)));
        errors.extend(entry.remaining_pairs().first().map(report_second_setting));
    }
    errors.extend(check_topology_keys(config, selection));
    config.has_fatal_error |= errors
        .iter()
        .any(|finding| finding.severity == Severity::Error);
    findings.append(&mut errors);
    check_plugins(config, &settings, KeyTable::Cgroup, selection, findings);
}

fn check_topology_keys(config: &SlurmConf, selection: ReleaseSelection) -> Vec<ConfigFinding> {
    let plugin = config.setting("TopologyPlugin").map(|pair| &*pair.value);
    let is_read = match plugin {
        Some(plugin) => TOPOLOGY_READERS
            .iter()
            .any(|reader| reader.plugin == plugin),
        None => config.is_excerpt,
    };
    if !is_read || config.uses_topology_yaml {
        return Vec::new();
    }
    let entries = config.statements.topology.iter().flatten();
    entries
        .filter_map(|entry| check_topology_line(entry, plugin, selection))
        .collect()
}

/// `plugin` is `None` if an excerpt omits `TopologyPlugin`.
fn check_topology_line(
    entry: &Entry,
    plugin: Option<&str>,
    selection: ReleaseSelection,
) -> Option<ConfigFinding> {
    let first_pair = entry.first_pair();
    if let Some(finding) = check_key(first_pair, KeyTable::Topology, &|_| false, selection) {
        return Some(finding);
    }
    let key = KeyTable::Topology.find_spec(&first_pair.key)?.name;
    let reader = TOPOLOGY_READERS
        .iter()
        .find(|reader| key.starts_with(reader.key_prefix))?;
    if plugin.is_some_and(|plugin| plugin != reader.plugin) {
        let hint = format!("It needs `TopologyPlugin={}`.", reader.plugin);
        return Some(report_rejected_key(first_pair, &hint));
    }
    let pairs = entry.remaining_pairs();
    if !key.ends_with("Name") {
        return pairs.first().map(report_second_setting);
    }
    let has_key = |key: &str| entry.has_explicit_key(key);
    let key_error = pairs
        .iter()
        .find_map(|pair| check_key(pair, reader.later_keys, &has_key, selection));
    key_error.or_else(|| check_scalar_values(pairs, reader.later_keys, selection).pop())
}
