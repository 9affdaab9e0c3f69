//! Extension methods for running child processes.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

pub trait CommandExt {
    /// Prints the command line and runs it. A non-zero exit status is an error.
    fn run(&mut self) -> Result<()>;

    /// Returns the trimmed standard output, or `None` if the command cannot start or fails.
    fn read_stdout(&mut self) -> Option<String>;

    /// Runs the command without output, and returns whether its exit status is zero.
    fn succeeds(&mut self) -> bool {
        self.read_stdout().is_some()
    }
}

impl CommandExt for Command {
    fn run(&mut self) -> Result<()> {
        let command_line = format_command_line(self);
        eprintln!("$ {command_line}");
        let status = self
            .status()
            .with_context(|| format!("cannot start `{command_line}`"))?;
        ensure!(status.success(), "`{command_line}` failed with {status}");
        Ok(())
    }

    fn read_stdout(&mut self) -> Option<String> {
        let output = self.stderr(Stdio::null()).output().ok()?;
        if !output.status.success() {
            return None;
        }
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

fn format_command_line(command: &Command) -> String {
    let mut command_line = command.get_program().to_owned();
    for argument in command.get_args() {
        command_line.push(" ");
        command_line.push(argument);
    }
    command_line.display().to_string()
}
