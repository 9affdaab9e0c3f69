//! Formats Markdown. Pasted text goes in code spans and blocks, so it is never read as markup.

use gresmap_analysis::Analysis;
use gresmap_slurm::Release;
use gresmap_slurm::request::quote_shell_word;
use gresmap_slurm::secrets::mask_command;
use itertools::Itertools;

use crate::report::{self, Comparison, Job};
use crate::text;

/// What was tried on a cluster, with the results.
#[derive(Default)]
pub struct Scenario<'a> {
    /// Each command of the timeline, and the summary of its result.
    pub timeline: Vec<(&'a str, &'a str)>,
    /// Each request as it was typed, and its report.
    pub jobs: &'a [(String, &'a Job)],
    /// The sentence that compares two requests.
    pub difference: Option<&'a str>,
    pub edits: Option<&'a Comparison>,
    /// The target release, and the effect of upgrading to it.
    pub upgrade: Option<(Release, &'a Comparison)>,
    pub bundle: Option<BundleReference<'a>>,
}

/// Where a report's reader finds the reduced input.
#[derive(Clone, Copy)]
pub enum BundleReference<'a> {
    /// A share link.
    Url(&'a str),
    /// The fragment of a share link, with its `#`, if there is no site to link to.
    Fragment(&'a str),
    /// The name of a file that is attached to the report.
    Attachment(&'a str),
}

/// Formats a report for a ticket. Each element of `jobs` is a request and its report.
pub fn format_report(analysis: &Analysis, jobs: &[(String, &Job)]) -> String {
    let scenario = Scenario {
        jobs,
        ..Scenario::default()
    };
    format_scenario_report(analysis, &scenario)
}

/// Formats a report for a ticket, from which its reader can reproduce the results.
pub fn format_scenario_report(analysis: &Analysis, scenario: &Scenario) -> String {
    let release = analysis.cluster.release;
    let mut output = format!("## gresmap report for Slurm {release}\n");
    push_section(&mut output, "Nodes", &text::format_nodes(analysis));
    push_section(&mut output, "Findings", &format_findings(analysis));
    push_section(&mut output, "Timeline", &format_timeline(scenario));
    push_section(&mut output, "What if", &format_jobs(scenario));
    if let Some(comparison) = scenario.edits {
        push_section(&mut output, "Edits", &format_comparison(comparison));
    }
    if let Some((target, comparison)) = scenario.upgrade {
        let heading = format!("Upgrade from {release} to {target}");
        push_section(&mut output, &heading, &format_comparison(comparison));
    }
    let assumptions = analysis.assumptions.iter();
    let assumptions_text = assumptions.map(|item| format!("- {item}\n")).join("");
    push_section(&mut output, "Assumed", &assumptions_text);
    if let Some(bundle) = scenario.bundle {
        output += &format_reproduction(bundle, scenario);
    }
    output
}

/// A pasted file has no name, so it is called by its title. A paste of several files has none.
fn format_findings(analysis: &Analysis) -> String {
    let input = &analysis.input;
    let titles: Vec<String> = (0..input.sources.len())
        .map(|index| match input.summarize_source(index) {
            summary if summary.kinds.len() == 1 => summary.title,
            _ => input.sources[index].display_name().to_owned(),
        })
        .collect();
    let titles: Vec<&str> = titles.iter().map(String::as_str).collect();
    let findings = report::build_findings_with_names(analysis, &titles);
    findings.iter().map(text::format_finding).join("\n")
}

fn format_timeline(scenario: &Scenario) -> String {
    let mut output = String::new();
    for (command, summary) in &scenario.timeline {
        output += &format!("{command}\n  {summary}\n");
    }
    mask_command(&output)
}

fn format_jobs(scenario: &Scenario) -> String {
    let mut blocks = Vec::new();
    for (request, job) in scenario.jobs {
        blocks.push(text::format_job(request.trim_end(), &remove_owner(job)));
    }
    blocks.extend(scenario.difference.map(str::to_owned));
    mask_command(&blocks.join("\n"))
}

/// A comparison quotes the requests that are placed differently.
fn format_comparison(comparison: &Comparison) -> String {
    mask_command(&text::format_comparison(comparison))
}

fn format_reproduction(bundle: BundleReference, scenario: &Scenario) -> String {
    let (instruction, argument) = match bundle {
        BundleReference::Url(url) => (format!("[Open this in gresmap](<{url}>)"), url),
        BundleReference::Fragment(fragment) => (
            "Paste the value of `input` into gresmap".to_owned(),
            fragment,
        ),
        BundleReference::Attachment(name) => {
            (format!("Drop the attached `{name}` on gresmap"), name)
        }
    };
    let has_jobs = !scenario.jobs.is_empty() || !scenario.timeline.is_empty();
    let mut script = format!("input={}\n", quote_shell_word(argument));
    for (subcommand, is_needed) in [
        ("check", true),
        ("allocate", has_jobs),
        ("diff", scenario.edits.is_some()),
        ("upgrade", scenario.upgrade.is_some()),
    ] {
        if is_needed {
            script += &format!("gresmap {subcommand} \"$input\"\n");
        }
    }
    format!(
        "\n### Reproduce\n\n{instruction}, or run the commands below. The input is reduced to what \
         the answers depend on, so its line numbers differ.\n\n{}",
        format_code_block("sh", &script)
    )
}

/// A report is shared, so it names no account or QOS that the request does not.
fn remove_owner(job: &Job) -> Job {
    Job {
        account: None,
        qos: None,
        ..job.clone()
    }
}

/// Appends `heading` and a code block with `body` to `output`, unless `body` is empty.
fn push_section(output: &mut String, heading: &str, body: &str) {
    if body.is_empty() {
        return;
    }
    let block = format_code_block("text", body);
    output.push_str(&format!("\n### {heading}\n\n{block}"));
}

pub(crate) fn format_code_block(language: &str, body: &str) -> String {
    let fence = build_fence(body, 3);
    let body = text::replace_control_characters(body.trim_end());
    format!("{fence}{language}\n{body}\n{fence}\n")
}

pub(crate) fn format_table(headings: &[&str], rows: &[Vec<String>]) -> String {
    let escape_row = |row: &Vec<String>| row.iter().map(|cell| escape_cell(cell)).collect();
    join_table_cells(headings, &rows.iter().map(escape_row).collect_vec())
}

/// Formats a table whose cells are Markdown already.
pub(crate) fn join_table_cells(headings: &[&str], rows: &[Vec<String>]) -> String {
    let separator = "---|".repeat(headings.len());
    let mut table = format!("| {} |\n|{separator}\n", headings.join(" | "));
    for row in rows {
        let cells = row.iter().map(|cell| cell.replace('|', "\\|")).join(" | ");
        table.push_str(&format!("| {cells} |\n"));
    }
    table
}

/// Puts `cell` in a code span unless it is alphanumeric.
fn escape_cell(cell: &str) -> String {
    if cell
        .chars()
        .all(|character| character.is_ascii_alphanumeric())
    {
        return cell.to_owned();
    }
    format_code_span(cell)
}

pub(crate) fn format_code_span(text: &str) -> String {
    let fence = build_fence(text, 1);
    // A space separates the fence from a backtick at either end of the text.
    let padding = if fence.len() > 1 { " " } else { "" };
    let line = text.replace(char::is_control, " ");
    format!("{fence}{padding}{line}{padding}{fence}")
}

/// Escapes one line of prose, with the character references that every dialect of Markdown reads.
pub(crate) fn escape_text(text: &str) -> String {
    /// These are markup only at the start of a line, possibly after digits.
    const INERT_PUNCTUATION: &str = ".,;:'\"?!/%()-";
    let mut escaped = String::new();
    let mut is_line_start = true;
    for character in text.replace(char::is_control, " ").chars() {
        if character.is_ascii_punctuation()
            && (is_line_start || !INERT_PUNCTUATION.contains(character))
        {
            escaped += &format!("&#{};", u32::from(character));
        } else {
            escaped.push(character);
        }
        is_line_start &= character.is_ascii_digit() || character == ' ';
    }
    escaped
}

/// [`escape_text`] for a sentence in which backticks delimit code.
pub(crate) fn escape_sentence(sentence: &str) -> String {
    let parts = sentence.split('`').enumerate();
    let escape_part = |(index, part): (usize, &str)| match index % 2 {
        _ if part.is_empty() => String::new(),
        0 => escape_text(part),
        _ => format_code_span(part),
    };
    parts.map(escape_part).collect()
}

/// Returns at least `min_length` backticks, and more than any run of backticks in `text`.
fn build_fence(text: &str, min_length: usize) -> String {
    let longest_run = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    "`".repeat(min_length.max(longest_run + 1))
}
