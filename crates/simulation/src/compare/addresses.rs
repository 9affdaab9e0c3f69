//! Compares the addresses of nodes, in which the nodes of one class can differ.

use gresmap_slurm::config::SlurmConf;
use gresmap_slurm::hostlist;
use gresmap_slurm::schema::ConfigKind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::keys::KeyChange;
use super::settings::SettingChange;

pub(super) const ADDRESS_KEYS: [&str; 3] = ["NodeAddr", "NodeHostname", "BcastAddr"];

/// Lists, for each address key, the nodes of both files whose address changes.
pub(super) fn compare_addresses(before: &SlurmConf, after: &SlurmConf) -> Vec<SettingChange> {
    let mut changes = Vec::new();
    for key in ADDRESS_KEYS {
        let old_addresses = map_edited_addresses(before, after, key);
        let new_addresses = map_edited_addresses(after, before, key);
        if old_addresses.is_empty() && new_addresses.is_empty() {
            continue;
        }
        let names: Vec<&str> = before
            .node_ids()
            .map(|node| before.node_name(node))
            .filter(|&name| old_addresses.get(name) != new_addresses.get(name))
            .filter(|name| after.node_index(name).is_some())
            .collect();
        if names.is_empty() {
            continue;
        }
        changes.push(SettingChange {
            file: ConfigKind::Slurm,
            record: Some(format!("NodeName={}", hostlist::compress(&names))),
            change: KeyChange {
                key: key.to_owned(),
                before: format_addresses(&names, &old_addresses),
                after: format_addresses(&names, &new_addresses),
            },
        });
    }
    changes
}

/// Maps each node name to its value of `key`, for the lines of `config` that `other` lacks.
fn map_edited_addresses(
    config: &SlurmConf,
    other: &SlurmConf,
    key: &str,
) -> FxHashMap<String, String> {
    let other_hashes: FxHashSet<u64> = other
        .node_definitions
        .iter()
        .map(|definition| definition.entry.content_hash())
        .collect();
    let mut addresses = FxHashMap::default();
    for definition in &config.node_definitions {
        let entry = &definition.entry;
        if !other_hashes.contains(&entry.content_hash())
            && let Some(pair) = entry.get(key)
            && let Ok(names) = hostlist::expand(&entry.first_pair().value)
            && let Ok(values) = hostlist::expand(&pair.value)
        {
            // A single address applies to every node of the line.
            addresses.extend(names.into_iter().zip(values.into_iter().cycle()));
        }
    }
    addresses
}

fn format_addresses(names: &[&str], addresses: &FxHashMap<String, String>) -> Option<String> {
    let values: Vec<&String> = names
        .iter()
        .filter_map(|&name| addresses.get(name))
        .collect();
    (!values.is_empty()).then(|| hostlist::compress(values))
}
