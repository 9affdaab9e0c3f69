//! The report of a finding, with file names in place of source indexes.

use std::sync::Arc;

use gresmap_analysis::Analysis;
use gresmap_analysis::fix::apply;
use gresmap_base::{Severity, Span};
use gresmap_input::Source;
use serde::Serialize;

/// Only this many findings, from the first, include the diff of their fix.
const MAX_DIFFS: usize = 20;

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finding<'a> {
    pub severity: Severity,
    pub rule: &'static str,
    pub message: &'a str,
    #[serde(flatten)]
    pub location: Option<SourceLocation<'a>>,
    /// The other places that have a part in it.
    pub related: Vec<SourceLocation<'a>>,
    pub nodes: Option<&'a str>,
    pub slurm_says: Option<&'a str>,
    /// Its output would settle the matter.
    pub command: Option<&'static str>,
    /// What to do or to check, in order.
    pub steps: &'a [String],
    /// How often a log has it.
    #[serde(rename = "seen")]
    pub log_occurrences: Vec<LogOccurrence<'a>>,
    pub fix: Option<Fix<'a>>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "Place"))]
pub struct SourceLocation<'a> {
    pub file: &'a str,
    /// Counted from 1.
    pub line: usize,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "Seen"))]
pub struct LogOccurrence<'a> {
    pub nodes: &'a str,
    /// For each of the nodes.
    #[serde(rename = "times")]
    pub count: usize,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Fix<'a> {
    pub title: &'a str,
    /// It keeps every node, GPU, type name, setting and running job, and guesses nothing. `--fix` applies only safe fixes.
    #[serde(rename = "safe")]
    pub is_safe: bool,
    /// What an unsafe fix loses or guesses.
    pub consequence: Option<&'a str>,
    /// A unified diff of every file that it changes. Only the first 20 findings have one.
    pub diff: Option<String>,
}

/// Builds the report of each finding of `analysis`, in the same order.
pub fn build_findings(analysis: &Analysis) -> Vec<Finding<'_>> {
    let sources = analysis.input.sources.iter();
    let file_names: Vec<&str> = sources.map(|source| source.display_name()).collect();
    build_findings_with_names(analysis, &file_names)
}

/// Like [`build_findings`]. `file_names` has the name of each source.
pub(crate) fn build_findings_with_names<'a>(
    analysis: &'a Analysis,
    file_names: &[&'a str],
) -> Vec<Finding<'a>> {
    let sources = &analysis.input.sources;
    let findings = analysis.findings.iter().enumerate();
    findings
        .map(|(index, finding)| build_finding(finding, sources, file_names, index < MAX_DIFFS))
        .collect()
}

/// Builds the report of one finding, without the diff of its fix. `file_names` has the name of each
/// source.
pub fn build_finding_without_diff<'a>(
    finding: &'a gresmap_base::Finding,
    analysis: &Analysis,
    file_names: &[&'a str],
) -> Finding<'a> {
    build_finding(finding, &analysis.input.sources, file_names, false)
}

fn build_finding<'a>(
    finding: &'a gresmap_base::Finding,
    sources: &[Arc<Source>],
    file_names: &[&'a str],
    includes_diff: bool,
) -> Finding<'a> {
    let log_occurrences = finding.seen.iter().map(|(nodes, count)| LogOccurrence {
        nodes,
        count: *count,
    });
    let fix = finding.fix.as_ref().map(|fix| Fix {
        title: &fix.title,
        is_safe: fix.is_safe(),
        consequence: fix.consequence.as_deref(),
        diff: includes_diff.then(|| format_diff(fix, sources, file_names)),
    });
    Finding {
        severity: finding.severity,
        rule: finding.rule,
        message: &finding.message,
        location: finding
            .span
            .as_ref()
            .and_then(|span| resolve_span(span, file_names)),
        related: finding
            .related
            .iter()
            .filter_map(|span| resolve_span(span, file_names))
            .collect(),
        nodes: finding.nodes.as_deref(),
        slurm_says: finding.slurm_says.as_deref(),
        command: finding.command,
        steps: &finding.steps,
        log_occurrences: log_occurrences.collect(),
        fix,
    }
}

fn resolve_span<'a>(span: &Span, file_names: &[&'a str]) -> Option<SourceLocation<'a>> {
    Some(SourceLocation {
        file: file_names.get(span.source_index)?,
        line: span.line,
    })
}

fn format_diff(fix: &gresmap_base::Fix, sources: &[Arc<Source>], file_names: &[&str]) -> String {
    let mut diff = String::new();
    for (source_index, hunks) in apply::preview(sources, fix, usize::MAX) {
        let file_name = file_names[source_index];
        diff.push_str(&format!("--- {file_name}\n+++ {file_name}\n{hunks}"));
    }
    diff
}
