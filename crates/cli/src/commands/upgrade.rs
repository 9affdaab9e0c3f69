//! `gresmap upgrade`: reports the effect of running another Slurm release on the same files.

use anyhow::{Result, ensure};
use clap::Args;
use gresmap::{Release, report};

use super::common::{build_comparison_output, ensure_nodes_exist};
use crate::arguments::{CommonArguments, RequestArguments};
use crate::input::LoadedInput;
use crate::output::CommandOutput;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    common: CommonArguments,
    /// The release to go to, from that of --slurm [default: a bundle's, or else 26.11]
    #[arg(long = "to", value_name = "RELEASE")]
    target_release: Option<Release>,
    #[command(flatten)]
    requests: RequestArguments,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let mut input = LoadedInput::from_arguments(&arguments.common.input)?;
    let before = &input.analysis;
    let target_release = match (arguments.target_release, input.document.upgrade_to.as_str()) {
        (Some(release), _) => release,
        (None, "") => Release::default(),
        (None, name) => name.parse()?,
    };
    ensure!(
        before.cluster.release != target_release,
        "both releases are {target_release}: say with --slurm which one runs now"
    );
    let settings = input.to_settings_for(target_release);
    let after = input.session.update(&before.input.sources, &settings);
    ensure_nodes_exist(before, &after)?;
    let timeline = input.run_document_timeline(before);
    let requests = input.list_requests(&arguments.requests);
    let requests: Vec<&str> = requests.iter().map(String::as_str).collect();
    let comparison = report::build_comparison(before, &after, &timeline, &requests);
    build_comparison_output(&comparison, arguments.common.json)
}
