//! Finds the keys, values and files of a configuration that only some releases have.

use gresmap_base::{SourceMap, Span, TokenSpan};
use rustc_hash::FxHashSet;

use super::include::{ConfigSource, ResolvedFiles, resolve_includes};
use super::removed_settings::is_removed_setting;
use crate::hostlist::{self, HostlistFunction};
use crate::schema::{ConfigKind, KeyTable, TOPOLOGY_YAML, ValueType};
use crate::syntax::{Entry, KeyValue, Statement, YamlDocument};
use crate::{Release, ReleaseFeatures};

#[derive(Clone, Debug)]
pub struct ReleaseEvidence {
    /// A noun phrase for the key, value or file.
    pub subject: String,
    /// `None` if it is in no file of the input.
    pub span: Option<Span>,
    /// The releases that have it, newest first. They are neither all nor none.
    pub releases: Vec<Release>,
}

#[derive(Default)]
struct EvidenceCollector {
    evidence: Vec<ReleaseEvidence>,
    source_map: SourceMap,
    /// Of the lines whose keys were checked.
    keys_hashes: FxHashSet<u64>,
}

/// Returns the evidence of `sources`, with one item for each distinct set of releases.
pub fn collect_release_evidence(sources: &[ConfigSource]) -> Vec<ReleaseEvidence> {
    let mut collector = EvidenceCollector::default();
    for source in sources {
        source.file.add_to_source_map(&mut collector.source_map);
    }
    let files = resolve_includes(sources, &mut Vec::new());
    for root in &files.roots {
        if root.kind == ConfigKind::Topology && !reads_topology_conf(&files) {
            continue;
        }
        for entry in root.statements.iter().filter_map(|line| line.entry()) {
            collector.check_entry(entry, root.kind);
        }
    }
    if let Some(document) = files.find_topology_yaml() {
        collector.check_yaml(document);
    }
    collector.evidence
}

fn reads_topology_conf(files: &ResolvedFiles) -> bool {
    let mut entries = files
        .statements(ConfigKind::Slurm)
        .filter_map(Statement::entry);
    files.find_topology_yaml().is_none()
        && entries.any(|entry| entry.first_pair().has_key("TopologyPlugin"))
}

/// The table of the key at `pair_index` of `entry`.
fn select_table(entry: &Entry, pair_index: usize, kind: ConfigKind) -> Option<KeyTable> {
    let first_pair = entry.first_pair();
    match kind {
        ConfigKind::Gres => Some(KeyTable::Gres),
        ConfigKind::Cgroup if pair_index == 0 => Some(KeyTable::Cgroup),
        ConfigKind::Topology if pair_index == 0 => Some(KeyTable::Topology),
        ConfigKind::Slurm if pair_index == 0 && KeyTable::Record.contains(&first_pair.key) => {
            Some(KeyTable::Record)
        }
        ConfigKind::Slurm if pair_index == 0 => Some(KeyTable::Setting),
        ConfigKind::Slurm if first_pair.has_key("NodeName") => Some(KeyTable::Node),
        ConfigKind::Slurm if first_pair.has_key("PartitionName") => Some(KeyTable::Partition),
        _ => None,
    }
}

impl EvidenceCollector {
    fn check_entry(&mut self, entry: &Entry, kind: ConfigKind) {
        let first_pair = entry.first_pair();
        let is_node_line = first_pair.has_key("NodeName");
        // Most lines of a large file are node lines with the same keys.
        let has_new_keys = self.keys_hashes.insert(entry.keys_hash());
        if has_new_keys || (kind != ConfigKind::Gres && !is_node_line) {
            for (index, pair) in entry.explicit_pairs().iter().enumerate() {
                if let Some(table) = select_table(entry, index, kind) {
                    self.check_pair(pair, table);
                }
            }
        }
        if kind == ConfigKind::Gres {
            if let Some(pair) = entry.get("AutoDetect") {
                self.add_evidence(&|| format!("`{pair}`"), pair.span, &|features| {
                    let mut modes = features.autodetect_modes.iter();
                    modes.any(|mode| pair.contains_item(mode.as_str()))
                });
            }
        } else if is_node_line && hostlist::has_text_after_brackets(&first_pair.value) {
            let describe = || "text after the brackets of a host list".to_owned();
            self.add_evidence(&describe, first_pair.span, &|features| {
                features.allows_hostlist_suffix
            });
        } else if first_pair.has_key("PartitionName")
            && let Some(list) = entry.get("Nodes")
        {
            self.check_functions(list);
        }
    }

    fn check_pair(&mut self, pair: &KeyValue, table: KeyTable) {
        let Some(spec) = table.find_spec(&pair.key) else {
            return;
        };
        let is_value_significant = pair.has_key("SelectType")
            || matches!(
                spec.value_type,
                ValueType::Keywords(_) | ValueType::Plugins(_)
            );
        self.add_evidence(&|| format!("`{}`", spec.name), pair.span, &|features| {
            spec.releases.contains(features.release)
                && (is_value_significant || !is_removed_setting(pair, features))
        });
        if is_value_significant {
            self.add_evidence(&|| format!("`{pair}`"), pair.span, &|features| {
                spec.value_type.accepts(&pair.value, features.release)
                    && !is_removed_setting(pair, features)
            });
        }
    }

    fn check_functions(&mut self, list: &KeyValue) {
        for (function, _) in list
            .value
            .split(',')
            .filter_map(HostlistFunction::parse_call)
        {
            let describe = || format!("the host list function `{}`", <&str>::from(function));
            self.add_evidence(&describe, list.span, &|features| {
                features.hostlist_functions.contains(&function)
            });
        }
    }

    fn check_yaml(&mut self, document: &YamlDocument) {
        let describe = || ConfigKind::TopologyYaml.file_name().to_owned();
        self.add_evidence(&describe, document.span(), &|features| {
            features.reads_topology_yaml
        });
        let Ok(root) = &document.root else {
            return;
        };
        for field in root.items().iter().flat_map(|record| record.fields()) {
            self.add_evidence(
                &|| format!("`{}`", field.key),
                field.key_span,
                &|features| {
                    TOPOLOGY_YAML
                        .find_spec(&field.key, features.release)
                        .is_some()
                },
            );
        }
    }

    /// What no release has is a mistake, and says nothing about the release.
    fn add_evidence(
        &mut self,
        describe: &dyn Fn() -> String,
        span: TokenSpan,
        is_supported: &dyn Fn(&ReleaseFeatures) -> bool,
    ) {
        let mut releases = Release::ALL.to_vec();
        releases.retain(|release| is_supported(release.features()));
        let is_known = self.evidence.iter().any(|known| known.releases == releases);
        if !is_known && (1..Release::ALL.len()).contains(&releases.len()) {
            self.evidence.push(ReleaseEvidence {
                subject: describe(),
                span: self.source_map.resolve(span),
                releases,
            });
        }
    }
}
