//! Decides whether a new source is another version of an existing one.

use std::sync::Arc;

use gresmap_slurm::hostlist::{self, MAX_NAMES};
use gresmap_slurm::schema::{ConfigKind, KeyTable};
use gresmap_slurm::syntax::{ConfigFile, Entry, Statement};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::defined_nodes::DefinedNodes;
use crate::parsed::SectionContent;
use crate::paste::{SectionKind, Source};
use crate::paths::{self, get_file_name, list_directories};
use crate::role::split_words;
use crate::selection::is_complete_slurm_conf;
use crate::sources::Input;
use crate::summary::SourceSummary;

/// How a source got into the input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputMethod {
    /// Its name, if any, is from its prompt.
    Pasted,
    /// It has the name of a real file.
    Opened,
}

/// What a new source is to the existing ones, by their indexes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    Unrelated,
    Supersedes(usize),
    /// It is a part of slurm.conf, all of whose statements that source has already.
    ExcerptOf(usize),
}

/// Sources with equal keys may be versions of each other.
#[derive(PartialEq, Eq, Hash)]
enum VersionKey {
    Config {
        base_name: String,
        /// The nodes that the path of a gres.conf names.
        nodes: Option<String>,
    },
    /// The output of these commands, about the cluster or about named hosts.
    Output {
        commands: Vec<&'static str>,
        hostlist: Option<String>,
    },
    /// A file that only its path identifies.
    Path(String),
    /// Hardware output of an unknown host, or pasted messages. Another text may be another node's.
    Text(Arc<Source>),
}

/// One source of an input.
#[derive(Clone, Copy)]
struct SourceRef<'a> {
    input: &'a Input,
    index: usize,
}

/// Returns the relation of each source of `added` to those of `existing`.
/// A source that matches several, or the same one as another source, supersedes none.
pub fn relate_versions(
    existing: &Input,
    added: &Input,
    input_method: InputMethod,
) -> Vec<Relation> {
    let nodes = existing.collect_defined_nodes();
    let mut sources_by_key: FxHashMap<VersionKey, Vec<SourceRef>> = FxHashMap::default();
    for source in list_sources(existing) {
        let key = source.create_key(&nodes);
        sources_by_key.entry(key).or_default().push(source);
    }
    let mut index_by_name = FxHashMap::default();
    for (index, source) in existing.sources.iter().enumerate() {
        index_by_name.insert(source.name.as_deref(), index);
    }

    let mut relations = Vec::new();
    let mut match_counts = vec![0; existing.sources.len()];
    for source in list_sources(added) {
        let key = source.create_key(&nodes);
        let is_named_file = matches!(key, VersionKey::Config { .. } | VersionKey::Path(_));
        let relation = match index_by_name.get(&source.get_name()) {
            Some(&index) if input_method == InputMethod::Opened && is_named_file => {
                Relation::Supersedes(index)
            }
            _ => source.relate_to(
                sources_by_key.get(&key).map_or(&[], Vec::as_slice),
                input_method,
            ),
        };
        if let Relation::Supersedes(index) = relation {
            match_counts[index] += 1;
        }
        relations.push(relation);
    }
    for relation in &mut relations {
        if matches!(*relation, Relation::Supersedes(index) if match_counts[index] > 1) {
            *relation = Relation::Unrelated;
        }
    }
    relations
}

fn list_sources(input: &Input) -> impl Iterator<Item = SourceRef<'_>> {
    (0..input.sources.len()).map(move |index| SourceRef { input, index })
}

impl<'a> SourceRef<'a> {
    fn get_name(self) -> Option<&'a str> {
        self.input.sources[self.index].name.as_deref()
    }

    fn summarize(self) -> SourceSummary {
        self.input.summarize_source(self.index)
    }

    fn create_key(self, nodes: &DefinedNodes) -> VersionKey {
        let summary = self.summarize();
        let name = self.get_name();
        if let [SectionKind::Config(kind)] = *summary.kinds {
            let sections = self.input.get_source_sections(self.index);
            let prompt_path = sections.iter().find_map(|item| item.origin.file.as_deref());
            let path = name.or(prompt_path).unwrap_or(&summary.file_name);
            let scope = nodes
                .find_in_path(path)
                .filter(|_| kind == Some(ConfigKind::Gres));
            return VersionKey::Config {
                base_name: get_file_name(path).to_owned(),
                nodes: scope.map(str::to_owned),
            };
        }

        if summary.kinds == [SectionKind::MigPlan] {
            return VersionKey::Config {
                base_name: SectionKind::MigPlan.name().to_owned(),
                nodes: summary.hostlist,
            };
        }

        let is_of_unknown_host = summary.has_hardware() && summary.hostlist.is_none();
        let is_repeatable = |kind: &SectionKind| {
            kind.is_hardware() || matches!(kind, SectionKind::Scontrol(_) | SectionKind::Listing(_))
        };
        match name {
            Some(path) if !summary.has_hardware() || !is_generic_path(path) => {
                VersionKey::Path(path.to_owned())
            }
            _ if !is_of_unknown_host
                && !summary.kinds.is_empty()
                && summary.kinds.iter().all(is_repeatable) =>
            {
                VersionKey::Output {
                    commands: summary.kinds.iter().map(|kind| kind.name()).collect(),
                    hostlist: summary.hostlist.clone().filter(|_| summary.has_hardware()),
                }
            }
            _ => VersionKey::Text(Arc::clone(&self.input.sources[self.index])),
        }
    }

    /// `candidates` have the same key.
    fn relate_to(self, candidates: &[Self], input_method: InputMethod) -> Relation {
        let mut candidates = candidates.iter().copied().filter(|&previous| {
            input_method == InputMethod::Pasted || self.has_compatible_directory(previous)
        });
        let superseded = candidates.clone().filter(|&item| self.can_supersede(item));
        if let Ok(previous) = superseded.exactly_one() {
            return Relation::Supersedes(previous.index);
        }
        match candidates.find(|&previous| self.is_excerpt_of(previous)) {
            Some(previous) if input_method == InputMethod::Pasted => {
                Relation::ExcerptOf(previous.index)
            }
            _ => Relation::Unrelated,
        }
    }

    fn has_compatible_directory(self, other: Self) -> bool {
        let get_directories = |source: Self| -> Vec<&str> {
            list_directories(source.get_name().unwrap_or_default()).collect()
        };
        let directories = get_directories(self);
        let other_directories = get_directories(other);
        directories.ends_with(&other_directories) || other_directories.ends_with(&directories)
    }

    fn is_excerpt_of(self, whole: Self) -> bool {
        if !whole.is_complete_slurm_conf() || self.list_entries().next().is_none() {
            return false;
        }
        let hashes: FxHashSet<u64> = whole.list_entries().map(Entry::content_hash).collect();
        self.list_entries()
            .all(|entry| hashes.contains(&entry.content_hash()))
    }

    fn can_supersede(self, previous: Self) -> bool {
        let summary = self.summarize();
        let has_common_subject = || !self.list_subjects().is_disjoint(&previous.list_subjects());
        match *summary.kinds {
            [SectionKind::Config(Some(ConfigKind::Gres))] => {
                if let (Some(hosts), Some(previous_hosts)) =
                    (&summary.hostlist, &previous.summarize().hostlist)
                    && hosts != previous_hosts
                {
                    return false;
                }
                has_common_subject()
                    || !self.has_only_node_lines()
                    || !previous.has_only_node_lines()
            }
            // An excerpt may be an included file, or lines to add.
            [SectionKind::Config(None | Some(ConfigKind::Slurm))] => {
                has_common_subject()
                    && (self.is_complete_slurm_conf() || !previous.is_complete_slurm_conf())
            }
            // The output for one job or node does not supersede that for another.
            [SectionKind::Scontrol(_)] => self.get_first_word() == previous.get_first_word(),
            _ => true,
        }
    }

    fn list_files(self) -> impl Iterator<Item = &'a ConfigFile> {
        let sections = self.input.get_source_sections(self.index).iter();
        sections.filter_map(|section| match &section.content {
            SectionContent::Config(file) => Some(file),
            _ => None,
        })
    }

    fn list_entries(self) -> impl Iterator<Item = &'a Entry> {
        let statements = self.list_files().flat_map(ConfigFile::statements);
        statements.filter_map(Statement::entry)
    }

    /// What its statements define: the names in each record, and the key of each setting.
    fn list_subjects(self) -> FxHashSet<String> {
        let mut subjects = FxHashSet::default();
        for pair in self.list_entries().map(Entry::first_pair) {
            if !KeyTable::Record.contains(&pair.key) {
                subjects.insert(pair.key.to_ascii_lowercase());
            } else if !pair.value.eq_ignore_ascii_case("DEFAULT") {
                match hostlist::expand(&pair.value) {
                    Ok(names) if subjects.len() <= MAX_NAMES => subjects.extend(names),
                    _ => subjects.extend([pair.value.to_string()]),
                }
            }
        }
        subjects
    }

    fn has_only_node_lines(self) -> bool {
        self.list_entries()
            .all(|entry| entry.first_pair().has_key("NodeName"))
    }

    fn is_complete_slurm_conf(self) -> bool {
        is_complete_slurm_conf(&self.list_files().collect_vec())
    }

    /// The first `Key=Value` of the text, which names the first record of scontrol's output.
    fn get_first_word(self) -> Option<&'a str> {
        let mut words = self.input.sources[self.index].text.split_whitespace();
        words.find(|word| word.contains('='))
    }
}

/// Whether `path` is like `topo.txt`, which the files of many nodes may be called.
fn is_generic_path(path: &str) -> bool {
    let is_generic_word = |word: &str| word.len() <= 1 || paths::is_content_word(word);
    list_directories(path).next().is_none() && split_words(path).all(is_generic_word)
}
