//! `gresmap completions`: prints a shell completion script.

use anyhow::Result;
use clap_complete::Shell;

use crate::output::CommandOutput;

pub fn run(mut program: clap::Command, shell: Shell) -> Result<CommandOutput> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "gresmap", &mut script);
    Ok(CommandOutput::verbatim(String::from_utf8(script)?))
}
