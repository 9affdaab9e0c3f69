//! Offers the fix of each finding, and all safe fixes at once.

use gresmap::fix::{FixScope, apply_edits, apply_fixes};
use gresmap::{Finding, Fix, Span};
use itertools::Itertools;
use lsp_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, CodeActionTriggerKind,
    DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier, TextDocumentEdit,
    WorkspaceEdit,
};

use crate::cluster::Cluster;
use crate::diagnostics::FindingConverter;
use crate::text_edits::compute_text_edits;
use crate::workspace::Workspace;

pub const FIX_ALL_KIND: CodeActionKind = CodeActionKind::new("source.fixAll.gresmap");
/// The most quick fixes in one response.
const MAX_QUICK_FIXES: usize = 50;

struct ActionBuilder<'a> {
    workspace: &'a Workspace,
    cluster: &'a Cluster,
    supports_versioned_edits: bool,
}

pub fn list_code_actions(
    workspace: &Workspace,
    params: &CodeActionParams,
    supports_versioned_edits: bool,
) -> Option<Vec<CodeActionOrCommand>> {
    let document = workspace.documents.get(&params.text_document.uri)?;
    let lines = params.range.start.line as usize + 1..=params.range.end.line as usize + 1;
    // Editors ask whenever the cursor moves, and applying every fix takes several analyses.
    let is_automatic = params.context.only.is_none()
        && params.context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC);
    let mut actions = Vec::new();
    for (cluster, source_index) in workspace.list_clusters_with(document) {
        let builder = ActionBuilder {
            workspace,
            cluster,
            supports_versioned_edits,
        };
        if is_requested(&CodeActionKind::QUICKFIX, params) {
            let is_selected =
                |span: Span| span.source_index == source_index && lines.contains(&span.line);
            actions.extend(builder.list_quick_fixes(is_selected));
        }
        if is_requested(&FIX_ALL_KIND, params) && !is_automatic {
            actions.extend(builder.build_fix_all());
        }
    }
    actions.dedup();
    Some(actions.into_iter().map_into().collect())
}

fn is_requested(kind: &CodeActionKind, params: &CodeActionParams) -> bool {
    let includes_kind = |requested: &CodeActionKind| {
        let rest = kind.as_str().strip_prefix(requested.as_str());
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let only = params.context.only.as_ref();
    only.is_none_or(|kinds| kinds.iter().any(includes_kind))
}

impl ActionBuilder<'_> {
    fn list_quick_fixes(&self, is_selected: impl Fn(Span) -> bool) -> Vec<CodeAction> {
        let findings = self.cluster.analysis.findings.iter();
        findings
            .filter(|finding| {
                is_selected(self.cluster.get_primary_span(finding))
                    || finding.related.iter().copied().any(&is_selected)
            })
            .filter_map(|finding| self.build_quick_fix(finding, finding.fix.as_ref()?))
            .take(MAX_QUICK_FIXES)
            .collect()
    }

    fn build_quick_fix(&self, finding: &Finding, fix: &Fix) -> Option<CodeAction> {
        let new_texts = apply_edits(&self.cluster.analysis.input.sources, &fix.edits);
        let mut converter = FindingConverter::new(self.cluster, self.workspace);
        let (_, diagnostic) = converter.convert(finding)?;
        Some(CodeAction {
            title: match &fix.consequence {
                Some(consequence) => format!("Unsafe: {} ({consequence})", fix.title),
                None => fix.title.clone(),
            },
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![diagnostic]),
            edit: Some(self.build_edit(new_texts)?),
            is_preferred: Some(fix.is_safe()),
            ..CodeAction::default()
        })
    }

    /// Makes the edits of `gresmap check --fix`.
    fn build_fix_all(&self) -> Option<CodeAction> {
        let original_sources = &self.cluster.analysis.input.sources;
        let mut sources = original_sources.clone();
        apply_fixes(&mut sources, &self.workspace.settings, FixScope::SafeOnly);
        let new_texts = (0..sources.len())
            .filter(|&index| sources[index] != original_sources[index])
            .map(|index| (index, sources[index].text.clone()));
        Some(CodeAction {
            title: "Apply all safe fixes to the cluster's files".to_owned(),
            kind: Some(FIX_ALL_KIND),
            edit: Some(self.build_edit(new_texts.collect())?),
            ..CodeAction::default()
        })
    }

    /// `new_texts` has the index and text of each changed source. Returns `None` if one of those
    /// may not be edited, or if the editor would show no change.
    fn build_edit(&self, new_texts: Vec<(usize, String)>) -> Option<WorkspaceEdit> {
        let mut views = self.cluster.view_sources(&self.workspace.documents);
        let mut changes = Vec::new();
        for (index, new_text) in new_texts {
            if self.cluster.is_editable_by_source.get(index) != Some(&true) {
                return None;
            }
            let view = views.get(index)?;
            let edits = compute_text_edits(&view.text, view.strip_hidden_mark(&new_text));
            let (uri, version) = (view.uri.clone(), view.version);
            changes.push((
                OptionalVersionedTextDocumentIdentifier { uri, version },
                edits,
            ));
        }
        // A file that is linked under the names of several nodes is several sources.
        let changes: Vec<_> = (changes.into_iter())
            .filter(|(_, edits)| !edits.is_empty())
            .unique_by(|(document, _)| document.uri.to_string())
            .collect();
        if changes.is_empty() {
            return None;
        }
        let changes = changes.into_iter();
        if !self.supports_versioned_edits {
            let changes = changes.map(|(document, edits)| (document.uri, edits));
            return Some(WorkspaceEdit::new(changes.collect()));
        }
        let changes = changes.map(|(text_document, edits)| TextDocumentEdit {
            text_document,
            edits: edits.into_iter().map(OneOf::Left).collect(),
        });
        Some(WorkspaceEdit {
            document_changes: Some(DocumentChanges::Edits(changes.collect())),
            ..WorkspaceEdit::default()
        })
    }
}
