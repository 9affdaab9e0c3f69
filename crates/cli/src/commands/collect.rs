//! `gresmap collect`: prints the script that gathers a cluster's input, or the probe.

use anyhow::Result;
use clap::Args;
use gresmap::{PROBE_COMMAND, build_collect_script};

use crate::output::CommandOutput;

#[derive(Args)]
pub struct Arguments {
    /// The nodes whose hardware the script takes through ssh, such as 'gpu[01-04]' [default: the host that runs it]
    #[arg(long, value_name = "NODES")]
    nodes: Option<String>,
    /// Print the probe instead: a command for srun that shows each task's CPUs and GPUs
    #[arg(long, conflicts_with = "nodes")]
    probe: bool,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let text = if arguments.probe {
        format!("{PROBE_COMMAND}\n")
    } else {
        build_collect_script(arguments.nodes.as_deref())?
    };
    Ok(CommandOutput::verbatim(text))
}
