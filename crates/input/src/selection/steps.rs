//! Runs the steps of the selection, and applies their result to the included files.

use std::sync::Arc;

use super::documents::Document;
use super::state::{MissingInclude, Selection, Selector};
use super::{auxiliary, clusters, node_files, superseded};
use crate::parsed::ParsedSource;
use crate::paste::Source;
use crate::role::FileRole;
use crate::set_aside::SetAsideReason;

pub fn select_input(sources: &[Arc<Source>], parsed_sources: &[Arc<ParsedSource>]) -> Selection {
    let selector = Selector::new(sources, parsed_sources);
    let mut selection = Selection::default();
    auxiliary::set_aside_auxiliary_files(&selector, &mut selection);
    superseded::set_aside_superseded_files(&selector, &mut selection);
    clusters::select_one_cluster(&selector, &mut selection);
    node_files::assign_files_to_nodes(&selector, &mut selection);
    select_included_files(&selector, &mut selection);
    for (source_index, parsed) in parsed_sources.iter().enumerate() {
        let is_auxiliary = matches!(parsed.role, FileRole::Auxiliary(_))
            && !selection.included_sources.contains(&source_index);
        if is_auxiliary || parsed.is_template || parsed.role.get_unconditional_reason().is_some() {
            selection.protected_sources.insert(source_index);
        }
    }
    selection
}

/// Keeps what the selected documents include, and sets aside what only the others include.
fn select_included_files(selector: &Selector, selection: &mut Selection) {
    let documents = &selector.documents;
    let (selected_roots, other_roots): (Vec<&Document>, Vec<&Document>) = documents
        .iter()
        .filter(|document| !document.is_included || document.role.is_standard())
        .partition(|document| selection.has_document(document));
    let is_needed = find_reachable_documents(documents, selected_roots);
    let is_needed_by_others = find_reachable_documents(documents, other_roots);
    for (index, document) in documents.iter().enumerate() {
        if is_needed[index] {
            selection.set_aside_sources.remove(&document.source_index);
            selection.included_sources.insert(document.source_index);
        } else if is_needed_by_others[index] && !document.role.is_standard() {
            selection.set_aside_document(document, SetAsideReason::NotIncluded);
        }
        if selection.has_document(document) {
            for path in document.missing_includes.iter().cloned() {
                let source_index = document.source_index;
                selection
                    .missing_includes
                    .push(MissingInclude { source_index, path });
            }
        }
    }
}

/// For each of `documents`, whether one of `roots` includes it, directly or through others.
fn find_reachable_documents<'a>(
    documents: &'a [Document<'a>],
    mut roots: Vec<&'a Document<'a>>,
) -> Vec<bool> {
    let mut is_reachable = vec![false; documents.len()];
    while let Some(document) = roots.pop() {
        for &target in &document.include_targets {
            if !std::mem::replace(&mut is_reachable[target], true) {
                roots.push(&documents[target]);
            }
        }
    }
    is_reachable
}
