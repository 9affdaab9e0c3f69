//! `gresmap stranded`: counts the idle GPUs that jobs cannot get for want of CPUs or memory.

use anyhow::{Result, bail};
use clap::Args;
use gresmap::timeline::{self, Event};
use gresmap::{Analysis, Timeline, explain, report, usage};

use super::common::{build_summary_output, load_and_report};
use crate::arguments::{CommonArguments, parse_command};
use crate::json::JsonOutput;
use crate::output::{CommandOutput, print_to_stderr};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    common: CommonArguments,
    /// A request or an event to run first, as for `allocate` [default: a bundle's timeline]
    #[arg(long = "job", value_name = "COMMAND", allow_hyphen_values = true, value_parser = parse_command)]
    commands: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let input = load_and_report(&arguments.common)?;
    let analysis = &input.analysis;
    timeline::check_schedulable(analysis)?;
    let timeline = if arguments.commands.is_empty() {
        input.run_document_timeline(analysis)
    } else {
        run_commands(&arguments.commands, analysis)?
    };
    let report = report::build_stranded(analysis, &timeline);
    if arguments.common.json {
        return CommandOutput::json(&JsonOutput::Stranded(&report));
    }
    Ok(build_summary_output(
        &usage::summarize_stranded(&report),
        analysis,
    ))
}

/// Reports each job that does not run, or whose resources are not known, on standard error.
fn run_commands(commands: &[String], analysis: &Analysis) -> Result<Timeline> {
    let cluster = &analysis.cluster;
    let mut timeline = Timeline::from_analysis(analysis);
    for command in commands {
        match timeline.run_command(command, cluster) {
            Event::InvalidCommand(error) => bail!("`{command}`: {error}"),
            Event::Submitted(outcome) if outcome.list_known_allocations().is_empty() => {
                let summary = explain::format_event(&Event::Submitted(outcome), cluster);
                print_to_stderr(&format!("job {}: {summary}\n", timeline.last_job_id()));
            }
            Event::Submitted(_) | Event::Applied(_) => {}
        }
    }
    Ok(timeline)
}
