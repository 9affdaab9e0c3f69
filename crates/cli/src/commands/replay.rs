//! `gresmap replay`: measures the GPU-hours of the jobs that sacct recorded.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use clap::Args;
use gresmap::map::{DEFAULT_WIDTH, draw_usage_plot, render_svg_document};
use gresmap::replay::{Replay, ReplayError, ReplayOutcome};
use gresmap::{Analysis, COLLECT_SACCT_COMMAND, report, usage};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::common::build_summary_output;
use crate::arguments::CommonArguments;
use crate::diagnostics::print_errors_and_warnings;
use crate::input::{EditInput, LoadedInput};
use crate::json::JsonOutput;
use crate::output::CommandOutput;
use crate::output_file::write_output_file;

const PROGRESS_STEP_COUNT: u64 = 1000;

#[derive(Args)]
#[command(after_help = format!("Collect the jobs with:\n  {COLLECT_SACCT_COMMAND}"))]
pub struct Arguments {
    #[command(flatten)]
    common: CommonArguments,
    /// A file or directory as it was for the jobs [default: the other files]
    #[arg(long, value_name = "FILE", requires = "after")]
    before: Vec<PathBuf>,
    /// A file that replaces its counterpart, or a directory that replaces all files, to compare with [default: a bundle's change]
    #[arg(long, value_name = "FILE")]
    after: Vec<PathBuf>,
    /// Write the plot over time to this file, as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let input_arguments = &arguments.common.input;
    let edit = if !arguments.before.is_empty() {
        EditInput::from_paths(input_arguments, &arguments.before, &arguments.after)?
    } else if !arguments.after.is_empty() {
        EditInput::from_replacements(input_arguments, &arguments.after)?
    } else {
        let input = LoadedInput::from_arguments(input_arguments)?;
        if input.document.before.is_empty() {
            return replay_jobs(&input.analysis, None, &[&input], arguments);
        }
        EditInput::from_document(input)
    };
    let sides = edit.align_sides();
    replay_jobs(
        &sides.before,
        Some(&sides.after),
        &edit.list_inputs(),
        arguments,
    )
}

/// `inputs` have the files that the plot must not overwrite.
fn replay_jobs(
    analysis: &Analysis,
    after: Option<&Analysis>,
    inputs: &[&LoadedInput],
    arguments: &Arguments,
) -> Result<CommandOutput> {
    if !arguments.common.json {
        print_errors_and_warnings(after.unwrap_or(analysis));
    }
    let outcome = run_with_progress(analysis, after).map_err(|error| {
        if error.needs_other_output() {
            anyhow!("{error} Give the output of:\n  {COLLECT_SACCT_COMMAND}")
        } else {
            error.into()
        }
    })?;
    let report = report::build_replay(&outcome, analysis);
    if let Some(path) = &arguments.plot {
        let svg = render_svg_document(vec![draw_usage_plot(&report, DEFAULT_WIDTH)]);
        write_output_file(path, &svg, inputs)?;
    }
    if arguments.common.json {
        return CommandOutput::json(&JsonOutput::Replay(&report));
    }
    Ok(build_summary_output(
        &usage::summarize_replay(&report),
        analysis,
    ))
}

/// The bar is drawn only if standard error is a terminal.
fn run_with_progress(
    analysis: &Analysis,
    after: Option<&Analysis>,
) -> Result<ReplayOutcome, ReplayError> {
    let mut replay = Replay::new(analysis, after)?;
    let style = ProgressStyle::with_template("Replaying {wide_bar} {percent}%");
    let bar = ProgressBar::new(PROGRESS_STEP_COUNT)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    loop {
        if let Some(outcome) = replay.advance()? {
            return Ok(outcome);
        }
        bar.set_position((replay.compute_progress() * PROGRESS_STEP_COUNT as f64) as u64);
    }
}
