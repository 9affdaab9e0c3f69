//! The generated values as edits to the admin's own files, which keep every other line.
//!
//! The cluster's settings, its new nodes and its new files come first. The lines of the nodes follow
//! in rounds, since several node classes may need different edits of one line.

mod cluster;
mod editor;
mod nodes;
mod topology;

use std::sync::Arc;

use gresmap_base::Severity;
use gresmap_input::Source;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use self::editor::FileEditor;
use crate::converge::MAX_ROUNDS;
use crate::generate::GeneratorOptions;
use crate::lint::{WithholdingReason, find_configuration_doubt};
use crate::model::{Analysis, Settings, generate_for_edits};
use crate::session::Session;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConfigEdits {
    /// The sources after the edits, followed by the new files. An unchanged source keeps its
    /// allocation.
    pub sources: Vec<Arc<Source>>,
    /// What the edits replace, and what they do to a running cluster. Each is whole sentences.
    pub consequences: Vec<String>,
    /// Each names a choice of the admin that was kept, or something that remains to be done.
    pub notes: Vec<String>,
    /// False if a needed edit could not be made. A note then says why.
    pub is_complete: bool,
}

/// One file that [`ConfigEdits`] changes or adds.
#[derive(Clone, Copy, Debug)]
pub struct FileChange<'a> {
    pub source_index: usize,
    /// `None` for a new file.
    pub original: Option<&'a Source>,
    pub updated: &'a Source,
}

impl ConfigEdits {
    /// `original_sources` are those from which the edits were generated.
    pub fn list_changes<'a>(&'a self, original_sources: &'a [Arc<Source>]) -> Vec<FileChange<'a>> {
        let mut changes = Vec::new();
        for (source_index, updated) in self.sources.iter().enumerate() {
            let original = original_sources.get(source_index);
            if original != Some(updated) {
                changes.push(FileChange {
                    source_index,
                    original: original.map(Arc::as_ref),
                    updated,
                });
            }
        }
        changes
    }

    /// No edits of the sources of `analysis`, with `reason` as the only note.
    fn withhold(analysis: &Analysis, reason: String) -> Self {
        Self {
            sources: analysis.input.sources.clone(),
            notes: vec![reason],
            ..Self::default()
        }
    }
}

/// Returns `None` if the input has no hardware. `session` is only read, for its caches, and
/// `settings` are those of `analysis`.
pub fn generate_edits(
    analysis: &Analysis,
    session: &Session,
    settings: &Settings,
    options: &GeneratorOptions,
) -> Option<ConfigEdits> {
    let mut skipped_nodes = FxHashSet::default();
    let mut generation = generate_for_edits(analysis, options, &skipped_nodes)?;
    let has_conflict = analysis.input.has_conflicting_files();
    let conflict = has_conflict.then_some(WithholdingReason::FilesConflict);
    if let Some(reason) = conflict.or_else(|| find_configuration_doubt(analysis)) {
        let note = format!("No file can be edited. {reason}");
        return Some(ConfigEdits::withhold(analysis, note));
    }
    // A new key or file must not change the release that is inferred.
    let settings = &Settings {
        release: Some(analysis.cluster.release),
        ..settings.clone()
    };
    let mut session = session.clone();
    // The settings depend on which nodes are skipped, which only an attempt to edit them shows.
    let (mut editor, edited) = loop {
        let mut editor = FileEditor::new(analysis);
        cluster::edit_cluster(&mut editor, analysis, &generation);
        editor.apply_pending_edits();
        let edited = edit_nodes_in_rounds(&mut editor, &mut session, settings, options);
        if editor.skipped_nodes.is_subset(&skipped_nodes) {
            break (editor, edited);
        }
        skipped_nodes.extend(editor.skipped_nodes);
        generation = generate_for_edits(analysis, options, &skipped_nodes)?;
    };
    if let Some(message) = find_new_error(analysis, &edited) {
        let note = format!("No file is edited, since the result would have an error. {message}");
        return Some(ConfigEdits::withhold(analysis, note));
    }
    nodes::report_unpartitioned_nodes(&mut editor, analysis, &edited);
    let mut findings = edited.findings.iter();
    if let Some(finding) = findings.find(|finding| finding.severity == Severity::Error) {
        editor.add_note(format!(
            "An error remains after the edits. {}",
            finding.message
        ));
    }
    Some(editor.finish())
}

/// Returns the analysis of the edited sources.
fn edit_nodes_in_rounds(
    editor: &mut FileEditor,
    session: &mut Session,
    settings: &Settings,
    options: &GeneratorOptions,
) -> Analysis {
    let mut edited = session.update(editor.get_sources(), settings);
    for round in 1..=MAX_ROUNDS {
        if let Some(generation) = generate_for_edits(&edited, options, &editor.skipped_nodes) {
            nodes::edit_nodes(editor, &edited, &generation);
        }
        if !editor.apply_pending_edits() {
            break;
        }
        edited = session.update(editor.get_sources(), settings);
        if round == MAX_ROUNDS {
            editor.report_omission(format!(
                "The edits stopped at the limit of {MAX_ROUNDS} rounds. Apply them, and repeat."
            ));
        }
    }
    edited
}

/// The message of the first error in `after` whose rule has no error in `before`.
fn find_new_error<'a>(before: &Analysis, after: &'a Analysis) -> Option<&'a str> {
    let list_rules = |analysis: &Analysis| {
        let findings = analysis.findings.iter();
        let errors = findings.filter(|finding| finding.severity == Severity::Error);
        errors.map(|finding| finding.rule).collect_vec()
    };
    let known_rules = list_rules(before);
    let finding = after.findings.iter().find(|finding| {
        finding.severity == Severity::Error && !known_rules.contains(&finding.rule)
    })?;
    Some(&finding.message)
}
