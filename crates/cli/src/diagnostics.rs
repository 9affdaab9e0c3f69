//! Formats findings as compiler diagnostics, single lines or GitHub Actions annotations.
//!
//! Control characters from the input are replaced.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use gresmap::text::{self, NoteKind, replace_control_characters};
use gresmap::{Analysis, Finding, Input, Severity, Span, report};

use crate::output::print_to_stderr;

const MAX_SNIPPETS_PER_FINDING: usize = 4;
/// Further findings are printed without source snippets.
const MAX_FINDINGS_WITH_SNIPPETS: usize = 200;
/// annotate-snippets shortens source lines that are longer.
const TERMINAL_WIDTH: usize = 200;

/// A source line with its control characters replaced.
struct SanitizedLine {
    text: String,
    /// The byte range of `text` to underline.
    highlight: Range<usize>,
}

pub fn render_single_lines(analysis: &Analysis) -> String {
    let reports = report::build_findings(analysis);
    reports.iter().map(render_single_line).collect()
}

pub fn render_github_annotations(analysis: &Analysis) -> String {
    let reports = report::build_findings(analysis);
    reports.iter().map(render_github_annotation).collect()
}

/// The rule whose findings affect no result, and which `allocate` explains itself.
const JOB_ERROR_RULE: &str = "logged-job-error";

/// Prints the errors and warnings of `analysis` to standard error, without their fixes.
pub fn print_errors_and_warnings(analysis: &Analysis) {
    print_findings_except(&[], analysis);
}

/// [`print_errors_and_warnings`], without the findings of `omitted_rules`.
pub fn print_findings_except(omitted_rules: &[&str], analysis: &Analysis) {
    // Building the reports computes the diff of every fix, so skip it if nothing is printed.
    if analysis
        .findings
        .iter()
        .all(|finding| finding.severity == Severity::Advice)
    {
        return;
    }
    for mut report in report::build_findings(analysis) {
        let is_omitted = report.rule == JOB_ERROR_RULE || omitted_rules.contains(&report.rule);
        if report.severity != Severity::Advice && !is_omitted {
            report.fix = None;
            print_to_stderr(&text::format_finding(&report));
        }
    }
}

pub fn render_diagnostics(analysis: &Analysis) -> String {
    let reports = report::build_findings(analysis);
    let mut diagnostics = Vec::new();
    for (index, (finding, report)) in analysis.findings.iter().zip(&reports).enumerate() {
        let mut group = build_title(finding);
        if index < MAX_FINDINGS_WITH_SNIPPETS {
            group = group.elements(build_snippets(finding, &analysis.input));
        }
        group = add_notes(group, report);
        diagnostics.push(
            Renderer::styled()
                .term_width(TERMINAL_WIDTH)
                .render(&[group])
                + "\n",
        );
    }
    diagnostics.join("\n")
}

fn build_title(finding: &Finding) -> Group<'static> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Advice => Level::NOTE.with_name("advice"),
    };
    let message = replace_control_characters(&finding.message);
    Group::with_title(level.primary_title(message).id(finding.rule))
}

fn build_snippets(finding: &Finding, input: &Input) -> Vec<Snippet<'static, Annotation<'static>>> {
    let mut snippets = Vec::new();
    for (index, span) in finding.spans().take(MAX_SNIPPETS_PER_FINDING).enumerate() {
        let Some(source) = input.sources.get(span.source_index) else {
            continue;
        };
        let Some(line) = extract_line(input, span) else {
            continue;
        };
        let kind = if index == 0 {
            AnnotationKind::Primary
        } else {
            AnnotationKind::Context
        };
        let snippet = Snippet::source(line.text)
            .line_start(span.line)
            .path(replace_control_characters(source.display_name()))
            .annotation(kind.span(line.highlight));
        snippets.push(snippet);
    }
    snippets
}

/// Returns `None` if `span` is not a valid range of its source.
fn extract_line(input: &Input, span: Span) -> Option<SanitizedLine> {
    let line = input.quote_line(span)?;
    let sanitize = |part: &str| replace_control_characters(part.trim_start_matches('\u{feff}'));
    let mut text = sanitize(&line.text[..line.highlight.start]);
    let start = text.len();
    text += &sanitize(&line.text[line.highlight.clone()]);
    let highlight = start..text.len();
    text += &sanitize(&line.text[line.highlight.end..]);
    Some(SanitizedLine { text, highlight })
}

/// Appends the notes of `report` to `group`. The note of a fix is followed by its diff.
fn add_notes<'a>(mut group: Group<'a>, report: &report::Finding) -> Group<'a> {
    for note in text::build_finding_notes(report) {
        let mut message = note.text;
        if note.kind == NoteKind::Fix
            && let Some(fix) = &report.fix
            && let Some(diff) = &fix.diff
        {
            message.push('\n');
            message += diff;
        }
        let message = replace_control_characters(message.trim_end());
        group = group.element(Level::NOTE.with_name(note.kind.label()).message(message));
    }
    group
}

fn render_single_line(report: &report::Finding) -> String {
    let text = text::format_finding(report);
    replace_control_characters(text.lines().next().unwrap_or_default()) + "\n"
}

fn render_github_annotation(report: &report::Finding) -> String {
    let level = match report.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Advice => "notice",
    };
    let location = match &report.location {
        Some(location) => {
            let file = escape_annotation_property(location.file);
            format!("file={file},line={},", location.line)
        }
        None => String::new(),
    };
    let mut message = report.message.to_owned();
    for note in text::build_finding_notes(report) {
        message += &format!("\n{}: {}", note.kind.label(), note.text);
    }
    let message = escape_annotation_message(&message);
    format!("::{level} {location}title={}::{message}\n", report.rule)
}

fn escape_annotation_message(text: &str) -> String {
    replace_control_characters(text)
        .replace('%', "%25")
        .replace('\n', "%0A")
}

fn escape_annotation_property(text: &str) -> String {
    escape_annotation_message(text)
        .replace(':', "%3A")
        .replace(',', "%2C")
}
