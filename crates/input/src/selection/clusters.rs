//! Selects one slurm.conf, and sets aside the others with the files that belong to them.

use gresmap_base::{Finding, Severity};
use gresmap_slurm::schema::ConfigKind;
use itertools::Itertools;

use super::documents::Document;
use super::node_files::NodeMatcher;
use super::ownership::{ClusterRoot, find_owning_clusters};
use super::rules::SEVERAL_CLUSTERS;
use super::state::{Selection, Selector};
use crate::role::FileRole;
use crate::set_aside::SetAsideReason;

const MAX_NAMED_FILES: usize = 4;
/// Further files are treated as clusters without a comparison, which bounds the cost.
const MAX_COMPARED_CLUSTERS: usize = 64;

pub fn select_one_cluster(selector: &Selector, selection: &mut Selection) {
    let mut candidates = list_slurm_confs(selector, selection);
    if candidates.len() < 2 {
        return;
    }
    let matcher = NodeMatcher::new(selector, &candidates);
    candidates.sort_by_cached_key(|document| {
        let is_node_copy = matcher.find_scope(document).is_some();
        (
            is_node_copy,
            !document.is_whole_source,
            !document.role.is_standard(),
        )
    });
    let mut clusters: Vec<&Document> = Vec::new();
    for document in candidates {
        let is_node_copy = matcher.find_scope(document).is_some();
        let original = clusters
            .iter()
            .take(MAX_COMPARED_CLUSTERS)
            .find(|original| {
                original.cluster_name() == document.cluster_name()
                    && (is_node_copy || is_redundant_copy(document, original, selector))
            });
        match original {
            Some(original) if is_node_copy => set_aside_node_copy(document, original, selection),
            Some(_) => selection.set_aside_document(document, SetAsideReason::Duplicate),
            None => clusters.push(document),
        }
    }
    if clusters.len() > 1 {
        set_aside_other_clusters(&clusters, selector, selection);
    }
}

/// Lists the documents that each stand for a whole slurm.conf.
fn list_slurm_confs<'a>(
    selector: &'a Selector,
    selection: &mut Selection,
) -> Vec<&'a Document<'a>> {
    let (empty_files, mut documents): (Vec<&Document>, Vec<&Document>) = selector
        .list_roots(selection)
        .into_iter()
        .filter(|document| {
            document.role == FileRole::Standard(ConfigKind::Slurm)
                && document.kind == ConfigKind::Slurm
                || document.is_complete_slurm_conf()
        })
        .partition(|document| document.statements().next().is_none());
    if !documents.is_empty() {
        for document in empty_files {
            selection.set_aside_document(document, SetAsideReason::Empty);
        }
    }
    documents.dedup_by(|document, previous| is_continuation(document, previous));
    documents
}

/// Whether `document` is a further part of the file that `previous` starts.
fn is_continuation(document: &Document, previous: &Document) -> bool {
    let is_same_file = document.path.is_some() && document.path == previous.path;
    let is_same_paste =
        document.source_index == previous.source_index && !document.role.is_standard();
    (document.cluster_name().is_none() || previous.cluster_name().is_none())
        && document.label == previous.label
        && (is_same_file || is_same_paste)
}

/// Whether `document` is a copy that has no files of its own: an identical one in the directory of
/// `original`, or one that was captured along with command output.
fn is_redundant_copy(document: &Document, original: &Document, selector: &Selector) -> bool {
    let is_captured = selector.parsed_sources[document.source_index].has_output;
    let has_own_directory =
        document.is_whole_source && document.directories() != original.directories();
    (is_captured && original.is_whole_source)
        || (!has_own_directory && document.has_same_statements(original))
}

fn set_aside_node_copy(document: &Document, original: &Document, selection: &mut Selection) {
    // A fix of one copy would make it differ from the others.
    selection.protected_sources.insert(original.source_index);
    if document.has_same_statements(original) {
        selection.set_aside_document(document, SetAsideReason::Duplicate);
        return;
    }
    selection.set_aside_document(document, SetAsideReason::OtherCluster);
    let message = format!(
        "The node's copy `{}` differs from `{}`, which the answers are for. \
         Every node needs the same slurm.conf.",
        document.format_name(),
        original.format_name()
    );
    let finding = SEVERAL_CLUSTERS.create_finding(message);
    selection
        .findings
        .push(finding.with_severity(Severity::Warning));
}

/// Keeps the first of `documents`, with the files that it owns or shares.
fn set_aside_other_clusters(
    documents: &[&Document],
    selector: &Selector,
    selection: &mut Selection,
) {
    let selected = documents[0];
    selection.findings.push(report_several_clusters(documents));
    selection.clusters = documents
        .iter()
        .map(|document| ClusterRoot {
            source_index: document.source_index,
            file: document.format_name(),
            cluster_name: document.cluster_name().map(str::to_owned),
        })
        .collect();
    for document in &selector.documents {
        if document.source_index == selected.source_index
            && document.cluster_ordinal != selected.cluster_ordinal
        {
            selection.set_aside_document(document, SetAsideReason::OtherCluster);
        }
    }
    for document in &documents[1..] {
        if document.source_index == selected.source_index {
            selection.set_aside_document(document, SetAsideReason::OtherCluster);
        } else {
            selection.set_aside_source(document.source_index, SetAsideReason::OtherCluster);
        }
    }
    for (source_index, source) in selector.sources.iter().enumerate() {
        if source_index != selected.source_index
            && let Some(path) = &source.name
            && !find_owning_clusters(&selection.clusters, path).contains(&0)
        {
            selection.set_aside_source(source_index, SetAsideReason::OtherCluster);
        }
    }
}

fn report_several_clusters(documents: &[&Document]) -> Finding {
    let mut names = documents
        .iter()
        .take(MAX_NAMED_FILES)
        .map(|document| format!("`{}`", document.format_name()))
        .join(", ");
    if documents.len() > MAX_NAMED_FILES {
        names += ", …";
    }
    SEVERAL_CLUSTERS.create_finding(format!(
        "The input has {} slurm.conf files: {names}. The answers are for the first. \
         Give one cluster's files at a time.",
        documents.len()
    ))
}
