//! `gresmap explain`: prints the documentation of the rules.

use anyhow::{Result, bail};
use clap::Args;
use gresmap::lint;

use crate::output::CommandOutput;

const MARKDOWN_HEADER: &str = "\
# Rules

<!-- Written by `gresmap explain --markdown` from the rules' doc comments. Edit those, not this file. -->

Every finding names one of these rules. The severity given here is the usual one: a finding is graded by what
Slurm does in that case. [Diagnosis](diagnosis.md) explains the severities, and how to fix or allow a finding.
";

#[derive(Args)]
pub struct Arguments {
    /// A rule such as cores-not-a-socket, or one of Slurm's messages in quotes
    rule: Option<String>,
    /// Print every rule's page as one Markdown document
    #[arg(long, conflicts_with = "rule")]
    markdown: bool,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let text = match &arguments.rule {
        Some(query) => format_matching_rules(query)?,
        None if arguments.markdown => format_markdown_reference(),
        None => format_rule_list(),
    };
    Ok(CommandOutput::verbatim(text))
}

/// Formats the page of the rule that `query` names, or that Slurm's message `query` belongs to.
fn format_matching_rules(query: &str) -> Result<String> {
    if let Some(text) = format_rule_documentation(query) {
        return Ok(text);
    }
    let names = lint::find_rules_by_message(query);
    let Some(mut text) = names
        .first()
        .and_then(|name| format_rule_documentation(name))
    else {
        bail!("there is no rule `{query}`: `gresmap explain` lists them");
    };
    if names.len() > 1 {
        text += &format!("\nRelated rules: {}\n", names[1..].join(", "));
    }
    Ok(text)
}

fn format_rule_documentation(name: &str) -> Option<String> {
    let (rule, documentation) = lint::list_categories()
        .into_iter()
        .flat_map(|category| category.rule_docs)
        .find(|(rule, _)| rule.name == name)?;
    Some(format!(
        "{name} ({})\n\n{documentation}",
        rule.severity.name()
    ))
}

/// Formats one line for each rule, with the first line of its documentation.
fn format_rule_list() -> String {
    let mut text = String::new();
    for category in lint::list_categories() {
        for (rule, documentation) in category.rule_docs {
            let summary = documentation.lines().next().unwrap_or_default();
            text += &format!("{:26}{:9}{summary}\n", rule.name, rule.severity.name());
        }
    }
    text
}

/// Formats docs/rules.md. Each heading is a bare rule name, which the page uses as a link anchor.
fn format_markdown_reference() -> String {
    let mut text = MARKDOWN_HEADER.to_owned();
    for category in lint::list_categories() {
        text += &format!("\n## {}\n", category.title);
        for (rule, documentation) in category.rule_docs {
            let severity = rule.severity.name();
            text += &format!("\n### {}\n\n*{severity}*: {documentation}", rule.name);
        }
    }
    text
}
