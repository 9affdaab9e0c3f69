//! Runs the `gresmap` binary.

use std::path::Path;
use std::process::{self, Command, Stdio};

pub const BINARY_PATH: &str = env!("CARGO_BIN_EXE_gresmap");

#[derive(Debug)]
pub struct Output {
    pub exit_status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<process::Output> for Output {
    fn from(output: process::Output) -> Self {
        Self {
            exit_status: output.status.code().expect("no signal ends the process"),
            stdout: String::from_utf8(output.stdout).expect("stdout is UTF-8"),
            stderr: String::from_utf8(output.stderr).expect("stderr is UTF-8"),
        }
    }
}

/// A command that runs `program` in `directory`, with default colour settings and empty standard input.
pub fn build_command(program: &str, directory: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(directory)
        .env_remove("NO_COLOR")
        .env_remove("CLICOLOR_FORCE")
        .stdin(Stdio::null());
    command
}

pub fn run_with_arguments(directory: impl AsRef<Path>, arguments: &[&str]) -> Output {
    let mut command = build_command(BINARY_PATH, directory);
    command.args(arguments).output().unwrap().into()
}

/// `command_line` is split at spaces.
pub fn run_gresmap(directory: impl AsRef<Path>, command_line: &str) -> Output {
    let arguments: Vec<&str> = command_line.split(' ').collect();
    run_with_arguments(directory, &arguments)
}
