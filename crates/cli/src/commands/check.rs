//! `gresmap check`: reports the findings, and with `--fix` applies their fixes first.

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use gresmap::text::{self, replace_control_characters};
use gresmap::{Analysis, Severity, format_count, report, tickets};
use itertools::Itertools;

use crate::arguments::CommonArguments;
use crate::ci_report::{build_code_quality_report, build_sarif_log};
use crate::diagnostics::{render_diagnostics, render_github_annotations, render_single_lines};
use crate::fixing::{FixArguments, describe_available_fixes};
use crate::input::LoadedInput;
use crate::json::JsonOutput;
use crate::output::{CommandOutput, print_to_stderr};

/// The rule that reports text which no parser recognized.
const UNRECOGNIZED_TEXT_RULE: &str = "text-not-read";

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    common: CommonArguments,
    /// Exit with 1 on warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    fixing: FixArguments,
    /// How to print findings
    #[arg(long, value_enum, default_value = "full", conflicts_with = "json")]
    format: DiagnosticFormat,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum DiagnosticFormat {
    /// With the lines that they are about
    Full,
    /// One line each
    Short,
    /// As annotations of GitHub Actions
    Github,
    /// As a SARIF 2.1.0 log, with the safe fixes
    Sarif,
    /// As a Code Quality report of GitLab
    Gitlab,
}

#[derive(Default)]
struct FindingCounts {
    errors: usize,
    warnings: usize,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let mut inputs = LoadedInput::load_each_cluster(&arguments.common.input)?;
    check_has_input(&inputs)?;
    let diff = arguments.fixing.run(&mut inputs)?;
    let has_diff = diff.as_ref().is_some_and(|diff| !diff.is_empty());
    let output = match diff {
        diff if arguments.common.json => {
            print_to_stderr(&diff.unwrap_or_default());
            build_json_output(&inputs)?
        }
        // The full report quotes unsafe fixes, so it must not reach `patch`.
        Some(diff) => {
            print_to_stderr(&format_reports(&inputs, DiagnosticFormat::Short));
            CommandOutput::patch(&diff)
        }
        None => CommandOutput::verbatim(format_reports(&inputs, arguments.format)),
    };
    let is_failure = inputs.iter().any(|input| {
        let counts = count_findings(&input.analysis);
        counts.errors > 0 || (arguments.strict && counts.warnings > 0)
    });
    Ok(output.with_success(!is_failure && !has_diff))
}

/// Fails if there is nothing to check, which must not pass for a clean result.
fn check_has_input(inputs: &[LoadedInput]) -> Result<()> {
    if inputs
        .iter()
        .any(|input| has_recognized_input(&input.analysis))
    {
        return Ok(());
    }
    print_set_aside_files(inputs);
    bail!("the input has no node lines, hardware output or messages that gresmap knows")
}

/// Builds one line for each cluster.
fn build_json_output(inputs: &[LoadedInput]) -> Result<CommandOutput> {
    let reports: Vec<JsonOutput> = inputs
        .iter()
        .map(|input| {
            JsonOutput::Check(report::Check {
                cluster: input.cluster_path.as_deref(),
                set_aside: input.list_set_aside_files(),
                ..report::build_check(&input.analysis)
            })
        })
        .collect();
    CommandOutput::json_lines(&reports)
}

fn format_reports(inputs: &[LoadedInput], format: DiagnosticFormat) -> String {
    // Programs read the other formats, so their standard output has only findings.
    if format != DiagnosticFormat::Full {
        print_set_aside_files(inputs);
    }
    let analyses = inputs.iter().map(|input| &input.analysis);
    match format {
        DiagnosticFormat::Full => inputs.iter().map(format_full_report).join("\n"),
        DiagnosticFormat::Short => analyses.map(render_single_lines).collect(),
        DiagnosticFormat::Github => analyses.map(render_github_annotations).collect(),
        DiagnosticFormat::Sarif => format!("{:#}\n", build_sarif_log(inputs)),
        DiagnosticFormat::Gitlab => format!("{:#}\n", build_code_quality_report(inputs)),
    }
}

fn print_set_aside_files(inputs: &[LoadedInput]) {
    let files = inputs.iter().flat_map(LoadedInput::list_set_aside_files);
    let files: Vec<_> = files.unique_by(|file| file.file.clone()).collect();
    print_to_stderr(&text::format_set_aside_files(&files).unwrap_or_default());
}

fn count_findings(analysis: &Analysis) -> FindingCounts {
    let mut counts = FindingCounts::default();
    for finding in &analysis.findings {
        match finding.severity {
            Severity::Error => counts.errors += 1,
            Severity::Warning => counts.warnings += 1,
            Severity::Advice => {}
        }
    }
    counts
}

fn has_recognized_input(analysis: &Analysis) -> bool {
    !analysis.node_summaries.is_empty()
        || !analysis.snapshot.queue.is_empty()
        || !analysis.log_summary.refusals.is_empty()
        || analysis
            .findings
            .iter()
            .any(|finding| finding.rule != UNRECOGNIZED_TEXT_RULE)
}

/// Formats the node states, the findings, the assumptions, the files that are set aside and a
/// summary line.
fn format_full_report(input: &LoadedInput) -> String {
    let analysis = &input.analysis;
    let counts = count_findings(analysis);
    let mut sections = Vec::new();
    if let Some(path) = &input.cluster_path {
        sections.push(replace_control_characters(&format!("==> {path} <==\n")));
    }
    if analysis.cluster.classes.is_empty() {
        sections.push(text::format_release(analysis));
    } else {
        sections.push(replace_control_characters(&text::format_nodes(analysis)));
    }
    if !analysis.findings.is_empty() {
        sections.push(render_diagnostics(analysis));
    }
    let ticket_count = tickets::list_subjects(analysis).count();
    if let Some(list) = text::format_ticket_list(&report::list_tickets(analysis), ticket_count) {
        sections.push(replace_control_characters(&list));
    }
    if let Some(assumptions) = text::format_assumptions(analysis) {
        sections.push(replace_control_characters(&assumptions));
    }
    if let Some(files) = text::format_set_aside_files(&input.list_set_aside_files()) {
        sections.push(replace_control_characters(&files));
    }
    let mut summary = format!(
        "{}, {}.",
        format_count(counts.errors, "error"),
        format_count(counts.warnings, "warning")
    );
    summary += &describe_available_fixes(input);
    sections.push(summary + "\n");
    sections.join("\n")
}
