//! `gresmap diff`: reports the effect of a configuration change on a running cluster.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::Args;
use gresmap::compare::AlignedSides;
use gresmap::timeline::Event;
use gresmap::{Timeline, report};

use super::common::{build_comparison_output, ensure_nodes_exist};
use crate::arguments::{CommonArguments, RequestArguments};
use crate::input::{EditInput, LoadedInput};
use crate::output::CommandOutput;

#[derive(Args)]
pub struct Arguments {
    // The positional files apply to both sides: hardware output, and the output of
    // `scontrol -d show job` for the running jobs.
    #[command(flatten)]
    common: CommonArguments,
    /// A file or directory as it is now [default: a bundle's files before its change]
    #[arg(long, value_name = "FILE", requires = "after")]
    before: Vec<PathBuf>,
    /// A file that replaces its counterpart, or a directory that replaces all files
    #[arg(long, value_name = "FILE", requires = "before")]
    after: Vec<PathBuf>,
    /// A job that is running when the change is made
    #[arg(long = "job", value_name = "COMMAND", allow_hyphen_values = true)]
    jobs: Vec<String>,
    #[command(flatten)]
    requests: RequestArguments,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let input = &arguments.common.input;
    let edit = if arguments.before.is_empty() {
        let input = LoadedInput::from_arguments(input)?;
        ensure!(
            !input.document.before.is_empty(),
            "there is no change to compare: give --before and --after, or a bundle that has one"
        );
        EditInput::from_document(input)
    } else {
        EditInput::from_paths(input, &arguments.before, &arguments.after)?
    };
    compare_sides(&edit.align_sides(), edit.get_scenario_input(), arguments)
}

/// The document of `input` has the jobs and the requests that `arguments` does not give.
fn compare_sides(
    sides: &AlignedSides,
    input: &LoadedInput,
    arguments: &Arguments,
) -> Result<CommandOutput> {
    ensure_nodes_exist(&sides.before, &sides.after)?;
    let mut timeline = if arguments.jobs.is_empty() {
        input.run_document_timeline(&sides.before)
    } else {
        Timeline::from_analysis(&sides.before)
    };
    for command in &arguments.jobs {
        if let Event::InvalidCommand(error) = timeline.run_command(command, &sides.before.cluster) {
            bail!("`{command}`: {error}");
        }
    }
    let requests = input.list_requests(&arguments.requests);
    let requests: Vec<&str> = requests.iter().map(String::as_str).collect();
    let comparison = report::build_edit_comparison(sides, &timeline, &requests);
    build_comparison_output(&comparison, arguments.common.json)
}
