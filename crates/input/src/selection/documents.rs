//! Groups the configuration sections into documents, and links them by their `Include` lines.

use std::sync::Arc;

use gresmap_base::Span;
use gresmap_slurm::config::include::{IncludeTargets, MAX_INCLUDES, substitute_cluster_name};
use gresmap_slurm::schema::{CLUSTER_IDENTITY_KEYS, ConfigKind};
use gresmap_slurm::syntax::{ConfigFile, Statement};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::parsed::{ParsedSection, ParsedSource, SectionContent};
use crate::paste::{SectionKind, Source};
use crate::paths::list_directories;
use crate::role::FileRole;
use crate::set_aside::SetAsideReason;

/// One configuration file: a whole source, or the sections of a paste that one file provides.
pub struct Document<'a> {
    pub source_index: usize,
    pub section_indexes: Vec<usize>,
    pub files: Vec<&'a ConfigFile>,
    pub kind: ConfigKind,
    pub path: Option<&'a str>,
    /// The host list of its clush header, or the host of its prompt.
    pub label: Option<&'a str>,
    pub role: FileRole,
    /// The source has the document's path, and holds no command output.
    pub is_whole_source: bool,
    /// The number of `ClusterName` sections before it in its source, less the first.
    pub cluster_ordinal: usize,
    pub span: Span,
    /// The indexes of the documents that it includes.
    pub include_targets: Vec<usize>,
    /// The paths that it includes, and that no document has.
    pub missing_includes: Vec<String>,
    pub is_included: bool,
}

impl<'a> Document<'a> {
    pub fn cluster_name(&self) -> Option<&'a str> {
        self.list_values("ClusterName").next()
    }

    pub fn list_values(&self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.files
            .iter()
            .flat_map(move |file| file.list_values(key))
    }

    pub fn statements(&self) -> impl Iterator<Item = &'a Statement> {
        self.files.iter().flat_map(|file| file.statements())
    }

    /// Whether it identifies a cluster and provides its nodes, as an excerpt does not.
    pub fn is_complete_slurm_conf(&self) -> bool {
        self.kind == ConfigKind::Slurm && is_complete_slurm_conf(&self.files)
    }

    /// Whether both have the same statements, whatever their comments and spacing.
    pub fn has_same_statements(&self, other: &Self) -> bool {
        let get_hash = |statement: &Statement| statement.entry().map(|entry| entry.content_hash());
        self.statements()
            .map(get_hash)
            .eq(other.statements().map(get_hash))
            && self.list_include_paths().eq(other.list_include_paths())
    }

    pub fn directories(&self) -> Vec<&'a str> {
        list_directories(self.path.unwrap_or_default()).collect()
    }

    /// The name that messages use for it.
    pub fn format_name(&self) -> String {
        let path = match self.path {
            Some(path) => path.to_owned(),
            None => format!("paste:{}", self.span.line),
        };
        match self.label {
            Some(label) => format!("{path} ({label})"),
            None => path,
        }
    }

    fn list_include_paths(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.files.iter().flat_map(|file| file.list_include_paths())
    }
}

/// Whether `files` identify a cluster and provide its nodes.
pub(crate) fn is_complete_slurm_conf(files: &[&ConfigFile]) -> bool {
    let has_key = |key| {
        files
            .iter()
            .any(|file| file.list_values(key).next().is_some())
    };
    let has_include = || {
        files
            .iter()
            .any(|file| file.list_include_paths().next().is_some())
    };
    CLUSTER_IDENTITY_KEYS.into_iter().any(has_key) && (has_key("NodeName") || has_include())
}

pub fn collect_documents<'a>(
    sources: &'a [Arc<Source>],
    parsed_sources: &'a [Arc<ParsedSource>],
) -> Vec<Document<'a>> {
    let mut documents = Vec::new();
    for (source, parsed) in sources.iter().zip(parsed_sources) {
        add_documents(source, parsed, &mut documents);
    }
    link_includes(&mut documents);
    documents
}

fn add_documents<'a>(
    source: &'a Source,
    parsed: &'a ParsedSource,
    documents: &mut Vec<Document<'a>>,
) {
    let mut index_by_key = FxHashMap::default();
    let mut cluster_name_count: usize = 0;
    for (section_index, section) in parsed.sections.iter().enumerate() {
        let SectionContent::Config(file) = &section.content else {
            continue;
        };
        cluster_name_count += usize::from(file.list_values("ClusterName").next().is_some());
        let document = create_document(source, parsed, section, cluster_name_count);
        let key = (
            document.path,
            document.label,
            document.kind.file_name(),
            document.cluster_ordinal,
        );
        let index = *index_by_key.entry(key).or_insert_with(|| {
            documents.push(document);
            documents.len() - 1
        });
        documents[index].section_indexes.push(section_index);
        documents[index].files.push(file);
    }
}

/// Returns a document that has no sections yet.
fn create_document<'a>(
    source: &Source,
    parsed: &ParsedSource,
    section: &'a ParsedSection,
    cluster_name_count: usize,
) -> Document<'a> {
    let origin = &section.origin;
    let path = origin.file.as_deref();
    let label = section.get_label();
    let has_source_path = path.is_some() && path == source.name.as_deref();
    let role = match path {
        Some(path) if !has_source_path => FileRole::from_path(path),
        _ => parsed.role,
    };
    // A file with a standard name is one file to Slurm, however often it names the cluster.
    let is_one_file = has_source_path && role.is_standard();
    Document {
        source_index: section.source_index,
        section_indexes: Vec::new(),
        files: Vec::new(),
        kind: match section.kind {
            SectionKind::Config(Some(kind)) => kind,
            _ => ConfigKind::Slurm,
        },
        path,
        label,
        role,
        is_whole_source: has_source_path && role != FileRole::Unknown && !parsed.has_output,
        cluster_ordinal: if is_one_file {
            0
        } else {
            cluster_name_count.saturating_sub(1)
        },
        span: Span {
            line: section.line_range.start + 1,
            ..Span::source_start(section.source_index)
        },
        include_targets: Vec::new(),
        missing_includes: Vec::new(),
        is_included: false,
    }
}

fn link_includes(documents: &mut [Document]) {
    let paths: Vec<Option<&str>> = documents.iter().map(|document| document.path).collect();
    let include_targets = IncludeTargets::new(paths.iter().copied());
    let default_cluster_name = documents.iter().find_map(Document::cluster_name);
    for index in 0..documents.len() {
        let document = &documents[index];
        if is_prose_or_code(document.role) {
            continue;
        }
        let cluster_name = document.cluster_name().or(default_cluster_name);
        let mut targets = Vec::new();
        let mut missing_includes = Vec::new();
        for path in document.list_include_paths().unique().take(MAX_INCLUDES) {
            let path = substitute_cluster_name(path, cluster_name.unwrap_or_default());
            let matches = include_targets.find(&path, document.path, document.list_include_paths());
            if matches.is_empty() {
                missing_includes.push(path);
            }
            targets.extend(matches);
        }
        targets.retain(|&target| paths[target] != document.path);
        documents[index].missing_includes = missing_includes;
        for &target in &targets {
            documents[target].is_included = true;
        }
        documents[index].include_targets = targets;
    }
}

/// A line such as `include gres.conf` in such a file says nothing about the other files.
fn is_prose_or_code(role: FileRole) -> bool {
    matches!(
        role,
        FileRole::Auxiliary(SetAsideReason::Documentation | SetAsideReason::Code)
    )
}
