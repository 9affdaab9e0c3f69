//! Converts the findings of clusters and job scripts to diagnostics.

use std::collections::BTreeMap;

use gresmap::editor::{Language, ScriptFinding, check_script};
use gresmap::text::build_finding_notes;
use gresmap::{Finding, Severity, report};
use itertools::Itertools;
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Range, Uri,
};

use crate::cluster::{Cluster, SourceViews};
use crate::document::Document;
use crate::workspace::Workspace;

const SOURCE_NAME: &str = "gresmap";
/// The most secondary locations of one diagnostic.
const MAX_RELATED_LOCATIONS: usize = 20;

pub type DiagnosticsByUri = BTreeMap<Uri, Vec<Diagnostic>>;

/// Every open document has an entry, which may be empty.
pub fn collect_diagnostics(workspace: &Workspace) -> DiagnosticsByUri {
    let mut diagnostics = DiagnosticsByUri::new();
    for cluster in &workspace.clusters {
        let mut converter = FindingConverter::new(cluster, workspace);
        let findings = cluster.analysis.findings.iter();
        for (uri, diagnostic) in findings.filter_map(|finding| converter.convert(finding)) {
            diagnostics.entry(uri).or_default().push(diagnostic);
        }
    }
    for document in workspace.documents.iter() {
        let entry = diagnostics.entry(document.uri.clone()).or_default();
        if let Some((cursor, _)) = workspace.create_cursor(document, 0)
            && cursor.language == Language::Script
        {
            let findings = check_script(cursor.text, cursor.analysis).into_iter();
            entry.extend(findings.map(|finding| convert_script_finding(finding, document)));
        }
    }
    // Clusters that share a file can have the same finding in it.
    for entry in diagnostics.values_mut() {
        let all_items = std::mem::take(entry).into_iter();
        entry.extend(all_items.unique_by(|item| (item.range, item.message.clone())));
    }
    diagnostics
}

pub struct FindingConverter<'a> {
    cluster: &'a Cluster,
    views: SourceViews<'a>,
    file_names: Vec<&'a str>,
}

impl<'a> FindingConverter<'a> {
    pub fn new(cluster: &'a Cluster, workspace: &'a Workspace) -> Self {
        let sources = cluster.analysis.input.sources.iter();
        Self {
            cluster,
            views: cluster.view_sources(&workspace.documents),
            file_names: sources.map(|source| source.display_name()).collect(),
        }
    }

    /// Returns `None` if `finding` is in no file.
    pub fn convert(&mut self, finding: &Finding) -> Option<(Uri, Diagnostic)> {
        let span = self.cluster.get_primary_span(finding);
        let location = self.views.locate_span(span)?;
        let analysis = &self.cluster.analysis;
        let report = report::build_finding_without_diff(finding, analysis, &self.file_names);
        let mut message = finding.message.clone();
        for note in build_finding_notes(&report) {
            message += &format!("\n{}: {}", note.kind.label(), note.text);
        }
        let related_spans = finding.related.iter().take(MAX_RELATED_LOCATIONS);
        let related: Vec<_> = related_spans
            .filter_map(|&span| self.views.locate_span(span))
            .map(|location| DiagnosticRelatedInformation {
                location,
                message: "Related line".to_owned(),
            })
            .collect();
        let diagnostic = Diagnostic {
            related_information: (!related.is_empty()).then_some(related),
            ..create_diagnostic(location.range, finding.severity, finding.rule, message)
        };
        Some((location.uri, diagnostic))
    }
}

fn convert_script_finding(finding: ScriptFinding, document: &Document) -> Diagnostic {
    let line = document.text.get_line_range(finding.line.saturating_sub(1));
    let kind = serde_json::to_value(finding.kind).unwrap_or_default();
    let code = kind.as_str().unwrap_or_default();
    let range = document.text.to_range(line);
    create_diagnostic(range, finding.severity, code, finding.message)
}

fn create_diagnostic(range: Range, severity: Severity, code: &str, message: String) -> Diagnostic {
    Diagnostic {
        range,
        severity: Some(match severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Advice => DiagnosticSeverity::INFORMATION,
        }),
        code: Some(NumberOrString::String(code.to_owned())),
        source: Some(SOURCE_NAME.to_owned()),
        message,
        ..Diagnostic::default()
    }
}
