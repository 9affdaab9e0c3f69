//! Sets aside the backups and drafts of a file that is in the input itself, and the `.conf` files
//! that Slurm would not read. Without that file, such a copy takes its place.

use gresmap_slurm::schema::ConfigKind;
use itertools::Itertools;

use super::documents::Document;
use super::state::{Selection, Selector};
use crate::paths::{get_file_name, list_directories};
use crate::role::{self, FileRole};
use crate::set_aside::SetAsideReason;

/// How strongly a path says that its file is not the live one.
struct PathMarkers {
    count: usize,
    first_reason: Option<SetAsideReason>,
}

pub fn set_aside_superseded_files(selector: &Selector, selection: &mut Selection) {
    for kind in ConfigKind::ALL {
        set_aside_marked_copies(selector, kind, selection);
        set_aside_unused_files(selector, kind, selection);
    }
}

fn list_roots_of_kind<'a>(
    selector: &'a Selector,
    kind: ConfigKind,
    selection: &Selection,
) -> Vec<&'a Document<'a>> {
    let mut documents = selector.list_roots(selection);
    documents.retain(|document| document.kind == kind);
    documents
}

/// Keeps the documents with the fewest markers, so that a marker that all paths share, as in
/// `/backup/site/`, has no effect.
fn set_aside_marked_copies(selector: &Selector, kind: ConfigKind, selection: &mut Selection) {
    let mut documents = list_roots_of_kind(selector, kind, selection);
    // A pasted excerpt adds to a slurm.conf, and does not replace it.
    documents.retain(|document| {
        kind != ConfigKind::Slurm
            || document.role != FileRole::Unknown
            || document.is_complete_slurm_conf()
    });
    if documents.len() < 2 {
        return;
    }
    let markers: Vec<PathMarkers> = documents
        .iter()
        .map(|document| find_markers(document, selector))
        .collect();
    let Some(live_index) = markers.iter().position_min_by_key(|markers| markers.count) else {
        return;
    };
    let live_directory = documents[live_index].directories();
    for (document, document_markers) in documents.into_iter().zip(&markers) {
        if document_markers.count > markers[live_index].count
            && let Some(reason) = document_markers.first_reason
        {
            selection.set_aside_document(document, reason);
            let directory = document.directories();
            if document.role == FileRole::Standard(ConfigKind::Slurm)
                && document.is_whole_source
                && !live_directory.starts_with(&directory)
            {
                set_aside_directory(&directory, reason, selector, selection);
            }
        }
    }
}

fn find_markers(document: &Document, selector: &Selector) -> PathMarkers {
    let mut reasons = Vec::new();
    if let FileRole::Auxiliary(reason) = document.role {
        reasons.push(reason);
    } else if selector.parsed_sources[document.source_index].is_template {
        reasons.push(SetAsideReason::Template);
    }
    for name in document.directories() {
        // The first test avoids the collection of the nodes for ordinary paths.
        if role::classify_directory(name).is_some() {
            let name = selector.defined_nodes().strip_node_name(name);
            reasons.extend(role::classify_directory(name));
        }
    }
    PathMarkers {
        count: reasons.len(),
        first_reason: reasons.first().copied(),
    }
}

/// Sets aside every source at or below the directory with the components `directory`.
fn set_aside_directory(
    directory: &[&str],
    reason: SetAsideReason,
    selector: &Selector,
    selection: &mut Selection,
) {
    for (source_index, source) in selector.sources.iter().enumerate() {
        let components = list_directories(source.name.as_deref().unwrap_or_default());
        if components
            .take(directory.len())
            .eq(directory.iter().copied())
        {
            selection.set_aside_source(source_index, reason);
        }
    }
}

fn set_aside_unused_files(selector: &Selector, kind: ConfigKind, selection: &mut Selection) {
    let documents = list_roots_of_kind(selector, kind, selection);
    let Some(standard) = documents
        .iter()
        .find(|document| document.role.is_standard() && document.is_whole_source)
    else {
        return;
    };
    for document in &documents {
        if document.role == FileRole::OtherConf && is_unused(document, standard, selector) {
            selection.set_aside_document(document, SetAsideReason::NotIncluded);
        }
    }
}

/// Whether Slurm would read `standard` and not `document`, which no `Include` names.
fn is_unused(document: &Document, standard: &Document, selector: &Selector) -> bool {
    let path = document.path.unwrap_or_default();
    match document.kind {
        ConfigKind::Slurm => {
            let is_draft = role::detect_derived_config_kind(path) == Some(ConfigKind::Slurm);
            if !document.is_complete_slurm_conf() {
                // An excerpt is not judged as it stands, so it may lack the `Include`.
                return is_draft || standard.cluster_name().is_some();
            }
            let is_other_cluster = document.directories() != standard.directories()
                && document.cluster_name() != standard.cluster_name();
            is_draft && !is_other_cluster
        }
        ConfigKind::Gres => {
            let nodes = selector.defined_nodes();
            document.label.is_none() && nodes.find_in_path(get_file_name(path)).is_none()
        }
        ConfigKind::Cgroup | ConfigKind::Topology | ConfigKind::TopologyYaml => true,
    }
}
