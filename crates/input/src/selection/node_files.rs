//! Assigns each gres.conf to its nodes, and keeps one copy of cgroup.conf and topology.conf.

use gresmap_slurm::hostlist;
use gresmap_slurm::schema::ConfigKind;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::documents::Document;
use super::rules::GRES_CONF_UNASSIGNED;
use super::state::{Selection, Selector};
use crate::paths::{self, get_file_name};
use crate::role::FileRole;
use crate::set_aside::SetAsideReason;

/// The directories for the file of the nodes that have none of their own.
const COMMON_DIRECTORY_NAMES: &[&str] = &["all", "common", "default", "shared"];
/// The number of directories above a file that may name its node, if there are several files.
const MAX_NODE_DIRECTORY_DEPTH: usize = 3;
const MAX_REPORTED_FILES: usize = 50;

/// Finds the nodes that each of several documents of one kind belongs to.
pub struct NodeMatcher<'a> {
    selector: &'a Selector<'a>,
    /// The number of leading directories that every configuration path has. They name no node.
    shared_directory_count: usize,
    is_single: bool,
    has_distinct_labels: bool,
}

/// A gres.conf, and the host list of the nodes that have it.
struct GresConfFile<'a> {
    document: &'a Document<'a>,
    scope: Option<String>,
    /// It is part of a paste, and adds to the other parts.
    is_fragment: bool,
}

impl<'a> NodeMatcher<'a> {
    pub fn new(selector: &'a Selector<'a>, documents: &[&Document]) -> Self {
        let mut labels = documents.iter().filter_map(|document| document.label);
        let anchors = selector.documents.iter().filter(|document| {
            document.role == FileRole::Standard(ConfigKind::Slurm) && document.is_whole_source
        });
        Self {
            selector,
            shared_directory_count: count_shared_directories(
                documents.iter().copied().chain(anchors),
            ),
            is_single: documents.len() == 1,
            has_distinct_labels: !labels.all_equal(),
        }
    }

    pub fn find_scope(&self, document: &Document<'a>) -> Option<&'a str> {
        let Some(label) = document.label else {
            return self.find_scope_in_path(document);
        };
        // A single label may belong to the output above the file, or to the host that it was
        // printed on.
        if self.is_single || !(self.has_distinct_labels || document.role.is_standard()) {
            return None;
        }
        let nodes = self.selector.defined_nodes();
        (nodes.is_empty() || nodes.contains_any(label)).then_some(label)
    }

    fn find_scope_in_path(&self, document: &Document<'a>) -> Option<&'a str> {
        if self.is_single && !document.is_whole_source {
            return None;
        }
        let mut components = document.directories();
        components.drain(..self.shared_directory_count.min(components.len()));
        if components.ends_with(&["etc", "slurm"]) {
            components.truncate(components.len() - 2);
        } else if self.is_single && components.ends_with(&["slurm"]) {
            components.pop();
        }
        let max_depth = if self.is_single {
            1
        } else {
            MAX_NODE_DIRECTORY_DEPTH
        };
        components.drain(..components.len().saturating_sub(max_depth));
        if !document.role.is_standard() {
            components.push(get_file_name(document.path?));
        }
        let mut components = components.into_iter().rev();
        components.find_map(|component| self.selector.defined_nodes().find_in_path(component))
    }
}

fn count_shared_directories<'a>(documents: impl Iterator<Item = &'a Document<'a>>) -> usize {
    let shared = documents
        .filter(|document| document.path.is_some())
        .map(Document::directories)
        .reduce(|mut shared, directories| {
            let pairs = shared.iter().zip(&directories);
            shared.truncate(pairs.take_while(|(left, right)| left == right).count());
            shared
        });
    shared.map_or(0, |shared| shared.len())
}

pub fn assign_files_to_nodes(selector: &Selector, selection: &mut Selection) {
    let roots = selector.list_roots(selection);
    let slurm_conf_directories = roots
        .iter()
        .find(|document| document.role == FileRole::Standard(ConfigKind::Slurm))
        .map(|document| document.directories());
    let is_beside_slurm_conf =
        |document: &Document| Some(document.directories()) == slurm_conf_directories;
    for kind in [
        ConfigKind::Cgroup,
        ConfigKind::Topology,
        ConfigKind::TopologyYaml,
    ] {
        let copies = roots
            .iter()
            .filter(|document| document.role == FileRole::Standard(kind) && document.kind == kind)
            .filter(|document| document.is_whole_source)
            .unique_by(|document| document.path)
            .sorted_by_key(|document| !is_beside_slurm_conf(document));
        for document in copies.skip(1) {
            selection.set_aside_document(document, SetAsideReason::Duplicate);
        }
    }

    let mut documents = roots;
    documents.retain(|document| document.kind == ConfigKind::Gres);
    let mut files = match_gres_confs(selector, &documents);
    let common_file = find_common_file(&files, is_beside_slurm_conf);
    if common_file.is_none_or(|document| !document.role.is_standard()) && files.len() > 1 {
        for file in files.iter_mut().filter(|file| !file.is_fragment) {
            file.scope = file.scope.take().or_else(|| join_node_lists(file.document));
        }
    }
    record_scopes(files, common_file, selection);
}

fn match_gres_confs<'a>(
    selector: &'a Selector<'a>,
    documents: &[&'a Document<'a>],
) -> Vec<GresConfFile<'a>> {
    let matcher = NodeMatcher::new(selector, documents);
    let count_by_source = documents.iter().counts_by(|document| document.source_index);
    let mut differing_names = Vec::new();
    if documents.len() > 1 && selector.defined_nodes().is_empty() {
        let paths = documents.iter().map(|document| document.path);
        differing_names =
            paths::extract_node_names(&paths.map(Option::unwrap_or_default).collect_vec());
    }
    let mut files = Vec::new();
    for (index, &document) in documents.iter().enumerate() {
        let differing_name = differing_names.get(index).copied().flatten();
        let is_part_of_paste = document.path.is_none()
            || (document.role == FileRole::Unknown && count_by_source[&document.source_index] > 1);
        files.push(GresConfFile {
            document,
            scope: matcher
                .find_scope(document)
                .or(differing_name)
                .map(str::to_owned),
            is_fragment: is_part_of_paste
                && !(matcher.has_distinct_labels && document.label.is_some()),
        });
    }
    files
}

/// Returns the file for the nodes that have none of their own.
fn find_common_file<'a>(
    files: &[GresConfFile<'a>],
    is_beside_slurm_conf: impl Fn(&Document) -> bool,
) -> Option<&'a Document<'a>> {
    let files = files.iter().filter(|file| !file.is_fragment);
    let shared_count = count_shared_directories(files.clone().map(|file| file.document));
    files
        .filter(|file| file.scope.is_none())
        .map(|file| file.document)
        .filter(|document| {
            let directories = document.directories();
            is_beside_slurm_conf(document)
                || directories.len() <= shared_count
                || directories
                    .last()
                    .is_some_and(|name| COMMON_DIRECTORY_NAMES.contains(name))
        })
        .min_by_key(|document| {
            (
                !document.role.is_standard(),
                !is_beside_slurm_conf(document),
            )
        })
}

/// Returns the nodes that the lines of `document` name. `None` if a device has no `NodeName=`.
fn join_node_lists(document: &Document) -> Option<String> {
    let mut entries = document
        .statements()
        .filter_map(|statement| statement.entry());
    if entries.any(|entry| entry.first_pair().has_key("Name")) {
        return None;
    }
    let list = document.list_values("NodeName").unique().join(",");
    (!list.is_empty()).then_some(list)
}

/// Records the scope of each file, and sets aside those that have none or that have the nodes of
/// an earlier file.
fn record_scopes(
    files: Vec<GresConfFile>,
    common_file: Option<&Document>,
    selection: &mut Selection,
) {
    let mut file_by_node: FxHashMap<String, &Document> = FxHashMap::default();
    for file in files {
        let document = file.document;
        let node_names = file
            .scope
            .iter()
            .flat_map(|scope| hostlist::expand(scope))
            .flatten();
        let node_names: Vec<String> = node_names.collect();
        let rival = match file.scope {
            Some(_) => node_names
                .iter()
                .find_map(|name| file_by_node.get(name).copied()),
            None => common_file,
        };
        let is_accepted = match rival {
            Some(rival) => (rival.path, rival.label) == (document.path, document.label),
            None => file.scope.is_some(),
        };
        if !is_accepted && !file.is_fragment {
            set_aside_gres_conf(document, rival, selection);
        } else if let Some(scope) = file.scope {
            file_by_node.extend(node_names.into_iter().map(|name| (name, document)));
            for &section_index in &document.section_indexes {
                let key = (document.source_index, section_index);
                selection.node_scopes.insert(key, scope.clone());
            }
        }
    }
}

/// `rival` is the file that applies in place of `document`.
fn set_aside_gres_conf(document: &Document, rival: Option<&Document>, selection: &mut Selection) {
    if rival.is_some_and(|rival| rival.has_same_statements(document)) {
        selection.set_aside_document(document, SetAsideReason::Duplicate);
        return;
    }
    selection.set_aside_document(document, SetAsideReason::Unassigned);
    if selection.findings.len() < MAX_REPORTED_FILES {
        let message = format!(
            "`{}` is one of several gres.conf files, and has no nodes of its own, so it was left \
             out. Put it in a directory that is named after its node or host list.",
            document.format_name()
        );
        let finding = GRES_CONF_UNASSIGNED.create_finding(message);
        selection.findings.push(finding);
    }
}
