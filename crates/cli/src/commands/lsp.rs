//! `gresmap lsp`: runs the language server.

use anyhow::Result;
use clap::Args;
use gresmap::Release;

use crate::output::CommandOutput;

#[derive(Args)]
pub struct Arguments {
    /// The Slurm release, unless the editor sets one [default: as for `check`]
    #[arg(long = "slurm", value_name = "RELEASE")]
    release: Option<Release>,
    /// Has no effect. Some editors pass it
    #[arg(long = "stdio")]
    _stdio: bool,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    gresmap_lsp::serve_stdio(arguments.release)?;
    Ok(CommandOutput::verbatim(String::new()))
}
