//! Reports the damage from pasting that was repaired, and the text that was not parsed.

use gresmap_base::{Edit, Finding, Fix, Line, Severity, Span};

use crate::paste::{NO_BREAK_SPACE, Section, SectionKind, Source, is_conf_path};

gresmap_base::rules! {
    /// Damage from pasting was repaired before the text was read.
    ///
    /// Mail quoting and colour codes are dropped, and wrapped lines of configuration are joined. A file that holds only
    /// configuration is never repaired, because Slurm would not repair it. Joining lines that were not quoted is a
    /// warning, since the break may be in the real file.
    PASTE_REPAIRED = "paste-repaired", Advice;

    /// Part of the input is nothing that gresmap knows.
    ///
    /// It has no part in the answers. In a `.conf` file that also has prompts or output, it is a warning, because Slurm
    /// would not start on it. In any other `.conf` file it is Slurm's error. It is an error if a command such as `cat`
    /// could not read one of Slurm's files, and no file is then assumed in its place.
    TEXT_NOT_READ = "text-not-read", Advice;

    /// A configuration file has a non-breaking space, as copied from a web page or a mail.
    ///
    /// Slurm takes it for a letter, so what follows becomes part of a key or a value. gresmap's other answers are for
    /// the line with plain spaces, which the fix writes.
    NON_BREAKING_SPACE = "non-breaking-space", Warning;
}

/// The maximum number of lines that each check reports for one source.
const MAX_REPORTED_LINES: usize = 50;

/// Checks `sections`, which were split from `source`. Findings about the whole source are located
/// at `source_start`.
pub fn check_sections(sections: &[Section], source: &Source, source_start: Span) -> Vec<Finding> {
    let mut findings = Vec::new();
    if source.text.contains("\x1b[") {
        findings.push(report_repair("Colour codes were removed.", source_start));
    }
    if source.has_pasted_no_break_spaces() {
        let message =
            "Non-breaking spaces were read as spaces. Slurm would not do so in its files.";
        findings.push(report_repair(message, source_start));
    }
    let first_quoted_line = sections
        .iter()
        .filter(|section| section.is_quoted)
        .find_map(|section| section.lines.first());
    if let Some(line) = first_quoted_line {
        let message = "Mail quoting (`>`) was removed.";
        findings.push(report_repair(message, line.span()));
    }
    findings.extend(check_wrapped_lines(sections, first_quoted_line.is_some()));
    findings.extend(check_no_break_spaces(sections));
    findings.extend(check_unrecognized_text(sections));
    findings
}

fn report_repair(message: &str, span: Span) -> Finding {
    PASTE_REPAIRED.create_finding(message).with_span(span)
}

fn check_wrapped_lines(sections: &[Section], is_quoted: bool) -> Option<Finding> {
    let mut spans = sections
        .iter()
        .flat_map(|section| &section.lines)
        .filter(|line| line.is_wrapped)
        .map(|line| line.span())
        .take(MAX_REPORTED_LINES);
    let first_span = spans.next()?;
    let mut finding = if is_quoted {
        let message = "These lines were wrapped, and each was joined to the next.";
        report_repair(message, first_span)
    } else {
        let message = "These lines look wrapped, and each was joined to the next. \
            If the file really breaks there, Slurm will not start.";
        report_repair(message, first_span).with_severity(Severity::Warning)
    };
    finding.related = spans.collect();
    Some(finding)
}

fn check_no_break_spaces(sections: &[Section]) -> impl Iterator<Item = Finding> {
    sections
        .iter()
        .filter(|section| section.kind.is_config() && !section.is_template)
        .flat_map(|section| &section.lines)
        .filter(|line| has_no_break_space_before_comment(line.text))
        .take(MAX_REPORTED_LINES)
        .map(|line| {
            NON_BREAKING_SPACE
                .create_finding("This line has a non-breaking space, which is no space to Slurm.")
                .with_span(line.span())
                .with_fix(create_plain_space_fix(line))
        })
}

fn create_plain_space_fix(line: &Line) -> Fix {
    let edits: Vec<Edit> = line
        .text
        .match_indices(NO_BREAK_SPACE)
        .map(|(offset, space)| Edit::new(line.subspan(offset..offset + space.len()), " "))
        .collect();
    Fix::new_safe("Write plain spaces", edits).mark_line_local()
}

fn has_no_break_space_before_comment(text: &str) -> bool {
    if text.is_ascii() {
        return false;
    }
    let code = text.split_once('#').map_or(text, |(code, _)| code);
    code.contains(NO_BREAK_SPACE)
}

fn check_unrecognized_text(sections: &[Section]) -> impl Iterator<Item = Finding> {
    let has_config = sections.iter().any(|section| section.kind.is_config());
    sections
        .iter()
        .filter(|section| section.kind == SectionKind::Other)
        .filter_map(move |section| report_unrecognized_section(section, has_config))
        .take(MAX_REPORTED_LINES)
}

/// Returns `None` if `section` has no letter or digit. `has_config` is whether any section of the
/// same source is configuration.
fn report_unrecognized_section(section: &Section, has_config: bool) -> Option<Finding> {
    let line = section
        .lines
        .iter()
        .find(|line| line.text.contains(char::is_alphanumeric))?;
    let finding = if has_config && section.origin.file.is_some_and(is_conf_path) {
        let message = "This is not configuration, so it was left out. \
            If it really is in the file, Slurm will not start.";
        TEXT_NOT_READ
            .create_finding(message)
            .with_severity(Severity::Warning)
    } else {
        let message = "This is not output or configuration that gresmap knows, so it was left out.";
        TEXT_NOT_READ.create_finding(message)
    };
    Some(finding.with_span(line.span()))
}
