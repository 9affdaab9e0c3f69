//! Compares everything in the files but the lines of nodes, whether or not gresmap models it.

use gresmap_analysis::Analysis;
use gresmap_slurm::config::SlurmConf;
use gresmap_slurm::config::activation::{
    CriticalSetting, get_cgroup_hierarchy_default, is_cgroup_hierarchy_key,
};
use gresmap_slurm::schema::ConfigKind;
use gresmap_slurm::syntax::{Entry, KeyValue};
use indexmap::IndexMap;
use strum::VariantArray;

use super::keys::{KeyChange, KeyCoverage, compare_pairs};

/// A setting that is added, removed or given another value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingChange {
    pub file: ConfigKind,
    /// The first pair of its line, such as `PartitionName=main`. `None` for a global setting, and
    /// for a whole line that is added or removed, whose first pair is then `change`.
    pub record: Option<String>,
    pub change: KeyChange,
}

/// The lines that have the same first pair.
struct Record<'a> {
    first_pair: &'a KeyValue,
    pairs: Vec<&'a KeyValue>,
}

impl SettingChange {
    pub(super) fn is_global(&self, file: ConfigKind) -> bool {
        self.file == file && self.record.is_none()
    }

    /// Whether slurmd would no longer find the cgroups of running jobs.
    pub(super) fn moves_cgroups(&self) -> bool {
        let KeyChange { key, before, after } = &self.change;
        let default = get_cgroup_hierarchy_default(key);
        let old_value = before.as_deref().unwrap_or(default);
        let new_value = after.as_deref().unwrap_or(default);
        self.file == ConfigKind::Cgroup && is_cgroup_hierarchy_key(key) && old_value != new_value
    }
}

/// Lists the changes in slurm.conf, cgroup.conf and the topology files. A `.conf` file that only
/// one side has is not compared.
pub(super) fn compare_settings(before: &Analysis, after: &Analysis) -> Vec<SettingChange> {
    let old_conf = &before.cluster.slurm_conf;
    let new_conf = &after.cluster.slurm_conf;
    let old = &old_conf.statements;
    let new = &new_conf.statements;
    let record_coverage = KeyCoverage::for_records(before, after);

    let mut changes = compare_globals(
        ConfigKind::Slurm,
        list_global_pairs(&old.settings),
        list_global_pairs(&new.settings),
        KeyCoverage::for_settings(before, after),
    );
    changes.extend(list_secret_changes(before, after, &changes));
    let has_partitions = !old_conf.omits_partitions() && !new_conf.omits_partitions();
    let compares_partitions = has_partitions || old_conf.is_excerpt == new_conf.is_excerpt;
    changes.extend(compare_records(
        ConfigKind::Slurm,
        list_records(old_conf, compares_partitions),
        list_records(new_conf, compares_partitions),
        record_coverage,
    ));
    if let (Some(old), Some(new)) = (&old.cgroup, &new.cgroup) {
        changes.extend(compare_globals(
            ConfigKind::Cgroup,
            old.iter().flat_map(Entry::pairs),
            new.iter().flat_map(Entry::pairs),
            record_coverage,
        ));
    }
    if let (Some(old), Some(new)) = (&old.topology, &new.topology) {
        changes.extend(compare_records(
            ConfigKind::Topology,
            old.iter(),
            new.iter(),
            KeyCoverage::COMPLETE,
        ));
    }
    changes.extend(compare_records(
        ConfigKind::TopologyYaml,
        old.topology_yaml.iter().flatten(),
        new.topology_yaml.iter().flatten(),
        KeyCoverage::COMPLETE,
    ));
    changes
}

/// Lists the critical settings whose effective values differ.
pub(super) fn find_critical_changes(before: &Analysis, after: &Analysis) -> Vec<CriticalSetting> {
    let coverage = KeyCoverage::for_settings(before, after);
    let old_conf = &before.cluster.slurm_conf;
    let new_conf = &after.cluster.slurm_conf;
    let is_changed = |setting: &CriticalSetting| {
        let is_set_before = old_conf.setting(setting.key()).is_some();
        let is_set_after = new_conf.setting(setting.key()).is_some();
        coverage.is_comparable(is_set_before, is_set_after)
            && setting.resolve_value(old_conf) != setting.resolve_value(new_conf)
    };
    let settings = CriticalSetting::VARIANTS.iter().copied();
    settings.filter(is_changed).collect()
}

/// Lists the settings that differ only in a secret. Their parsed values are masked, and so equal.
fn list_secret_changes(
    before: &Analysis,
    after: &Analysis,
    known_changes: &[SettingChange],
) -> Vec<SettingChange> {
    let mut changes = Vec::new();
    for key in before.input.list_changed_secrets(&after.input) {
        let is_known = known_changes.iter().any(|known| known.change.has_key(&key));
        if !is_known && let Some(pair) = after.cluster.slurm_conf.setting(&key) {
            let masked_value = Some(pair.value.to_string());
            changes.push(SettingChange {
                file: ConfigKind::Slurm,
                record: None,
                change: KeyChange {
                    key,
                    before: masked_value.clone(),
                    after: masked_value,
                },
            });
        }
    }
    changes
}

fn list_global_pairs(settings: &[Entry]) -> impl Iterator<Item = &KeyValue> {
    settings
        .iter()
        .filter(|entry| entry.remaining_pairs().is_empty())
        .map(Entry::first_pair)
}

/// The lines of slurm.conf that have several pairs and define no node.
fn list_records(config: &SlurmConf, includes_partitions: bool) -> impl Iterator<Item = &Entry> {
    let statements = &config.statements;
    let partitions: &[Entry] = if includes_partitions {
        &statements.partitions
    } else {
        &[]
    };
    let other_records = statements.settings.iter();
    partitions
        .iter()
        .chain(&statements.node_sets)
        .chain(&statements.down_nodes)
        .chain(other_records.filter(|entry| !entry.remaining_pairs().is_empty()))
}

fn compare_globals<'a>(
    file: ConfigKind,
    before: impl Iterator<Item = &'a KeyValue>,
    after: impl Iterator<Item = &'a KeyValue>,
    coverage: KeyCoverage,
) -> Vec<SettingChange> {
    compare_pairs(before, after, coverage)
        .into_iter()
        .map(|change| SettingChange {
            file,
            record: None,
            change,
        })
        .collect()
}

fn compare_records<'a>(
    file: ConfigKind,
    before: impl Iterator<Item = &'a Entry>,
    after: impl Iterator<Item = &'a Entry>,
    coverage: KeyCoverage,
) -> Vec<SettingChange> {
    let before = index_records(before);
    let after = index_records(after);
    let mut changes = Vec::new();
    for (name, old) in &before {
        let Some(new) = after.get(name) else {
            let removed = std::iter::once(old.first_pair);
            let nothing = std::iter::empty();
            changes.extend(compare_globals(
                file,
                removed,
                nothing,
                KeyCoverage::COMPLETE,
            ));
            continue;
        };
        let old_pairs = old.pairs.iter().copied();
        for change in compare_pairs(old_pairs, new.pairs.iter().copied(), coverage) {
            changes.push(SettingChange {
                file,
                record: Some(old.first_pair.to_string()),
                change,
            });
        }
    }
    for (name, new) in &after {
        if !before.contains_key(name) {
            let added = std::iter::once(new.first_pair);
            let nothing = std::iter::empty();
            changes.extend(compare_globals(file, nothing, added, KeyCoverage::COMPLETE));
        }
    }
    changes
}

fn index_records<'a>(entries: impl Iterator<Item = &'a Entry>) -> IndexMap<String, Record<'a>> {
    let mut records: IndexMap<String, Record> = IndexMap::new();
    for entry in entries {
        let first_pair = entry.first_pair();
        let name = format!("{}={}", first_pair.key.to_lowercase(), first_pair.value);
        let record = records.entry(name).or_insert_with(|| Record {
            first_pair,
            pairs: Vec::new(),
        });
        record.pairs.extend(entry.pairs().skip(1));
    }
    records
}
