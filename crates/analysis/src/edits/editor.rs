//! Collects the edits of one round, and applies them to the sources.

use std::sync::Arc;

use gresmap_base::{Edit, Fix, TokenSpan};
use gresmap_input::Source;
use gresmap_input::parsed::SectionContent;
use gresmap_input::paste::SectionKind;
use gresmap_slurm::schema::ConfigKind;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::ConfigEdits;
use crate::fix::apply::apply_edits;
use crate::fix::unmask_edits;
use crate::generate::GeneratedFile;
use crate::model::Analysis;

pub(super) struct FileEditor {
    result: ConfigEdits,
    pending_edits: Vec<Edit>,
    /// The names of the nodes whose lines need an edit that is not made.
    pub skipped_nodes: FxHashSet<String>,
}

impl FileEditor {
    pub fn new(analysis: &Analysis) -> Self {
        Self {
            result: ConfigEdits {
                sources: analysis.input.sources.clone(),
                is_complete: true,
                ..ConfigEdits::default()
            },
            pending_edits: Vec::new(),
            skipped_nodes: FxHashSet::default(),
        }
    }

    pub fn get_sources(&self) -> &[Arc<Source>] {
        &self.result.sources
    }

    pub fn add_consequence(&mut self, text: String) {
        self.result.consequences.push(text);
    }

    pub fn add_note(&mut self, text: String) {
        self.result.notes.push(text);
    }

    /// Records that a needed edit is not made.
    pub fn report_omission(&mut self, text: String) {
        self.result.is_complete = false;
        self.add_note(text);
    }

    /// Records that the lines of the nodes in `node_names` stay wrong, or absent.
    pub fn skip_nodes(&mut self, node_names: &[String]) {
        self.skipped_nodes.extend(node_names.iter().cloned());
    }

    /// Adds `file` in the directory of slurm.conf.
    pub fn add_file(&mut self, file: &GeneratedFile, analysis: &Analysis) {
        let sections = analysis.input.sections();
        let slurm_conf_path = sections
            .filter(|section| section.kind == SectionKind::Config(Some(ConfigKind::Slurm)))
            .filter(|section| !analysis.input.is_included(section.source_index))
            .find_map(|section| analysis.input.sources[section.source_index].name.as_deref())
            .unwrap_or_default();
        let directory_length = slurm_conf_path.rfind('/').map_or(0, |index| index + 1);
        let path = slurm_conf_path[..directory_length].to_owned() + file.kind.file_name();
        let source = Source::file(path, file.text.as_str());
        self.result.sources.push(Arc::new(source));
    }

    /// Resolves the edits of `fix`. Returns `None`, and reports that `subject` is not edited, if
    /// `fix` is `None` or may not be applied.
    pub fn resolve_fix(
        &mut self,
        subject: &str,
        fix: Option<Fix<TokenSpan>>,
        analysis: &Analysis,
    ) -> Option<Vec<Edit>> {
        let edits = fix
            .and_then(|fix| analysis.source_map.resolve_fix(fix))
            .filter(|fix| !analysis.input.edits_protected_file(fix))
            .and_then(|fix| unmask_edits(fix.edits, &analysis.input));
        if edits.is_none() {
            self.report_omission(format!(
                "Merge {subject} from the generated files. The line is not in a file that may be \
                 edited, or cannot be changed or split safely."
            ));
        }
        edits
    }

    pub fn push_edits(&mut self, edits: Vec<Edit>) {
        self.pending_edits.extend(edits);
    }

    /// Queues `edits` if [`Self::resolve_fix`] accepts them, and returns whether it did.
    pub fn add_edits(
        &mut self,
        subject: &str,
        edits: Option<Vec<Edit<TokenSpan>>>,
        analysis: &Analysis,
    ) -> bool {
        let fix = edits.map(|edits| Fix::new_safe(subject, edits));
        let Some(edits) = self.resolve_fix(subject, fix, analysis) else {
            return false;
        };
        self.push_edits(edits);
        true
    }

    /// Returns whether a source changed.
    pub fn apply_pending_edits(&mut self) -> bool {
        let sources = &mut self.result.sources;
        let mut has_changed = false;
        for (index, text) in apply_edits(sources, &std::mem::take(&mut self.pending_edits)) {
            if sources[index].text != text {
                let name = sources[index].name.clone();
                sources[index] = Arc::new(Source { name, text });
                has_changed = true;
            }
        }
        has_changed
    }

    /// Removes the messages that several rounds have repeated.
    pub fn finish(self) -> ConfigEdits {
        let result = self.result;
        ConfigEdits {
            consequences: result.consequences.into_iter().unique().collect(),
            notes: result.notes.into_iter().unique().collect(),
            ..result
        }
    }
}

/// The edit that appends `lines`, which have no final line break, to the last given file of `kind`.
pub(super) fn append_lines(
    kind: ConfigKind,
    lines: &str,
    analysis: &Analysis,
) -> Option<Edit<TokenSpan>> {
    let input = &analysis.input;
    let sections = input.sections().filter(|section| {
        section.kind == SectionKind::Config(Some(kind)) && !input.is_included(section.source_index)
    });
    let SectionContent::Config(file) = &sections.last()?.content else {
        return None;
    };
    Some(Edit::new(file.end_span, format!("\n{lines}")))
}
