//! The standard output and the exit status of a command.

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use gresmap::text::replace_control_characters;
use itertools::Itertools;

use crate::json::JsonOutput;

/// Starts each color sequence.
const ESCAPE: char = '\x1b';

/// The result of a command that ran to completion.
pub struct CommandOutput {
    text: String,
    /// If false, the exit status is 1.
    is_success: bool,
}

impl CommandOutput {
    /// Prints `text` unchanged. It must not contain control characters from the input.
    pub fn verbatim(text: String) -> Self {
        Self {
            text,
            is_success: true,
        }
    }

    /// Prints `text` with its control characters replaced.
    pub fn sanitized(text: &str) -> Self {
        Self::verbatim(replace_control_characters(text))
    }

    /// Like [`Self::sanitized`], and keeps tabs and CRLF line endings, which `patch` compares.
    pub fn patch(text: &str) -> Self {
        let sanitize_line =
            |line: &str| line.split('\t').map(replace_control_characters).join("\t");
        Self::verbatim(text.split("\r\n").map(sanitize_line).join("\r\n"))
    }

    /// Prints `data` as one line of JSON.
    pub fn json(data: &JsonOutput) -> Result<Self> {
        Self::json_lines(std::slice::from_ref(data))
    }

    /// Prints each of `items` as one line of JSON.
    pub fn json_lines(items: &[JsonOutput]) -> Result<Self> {
        let mut bytes = Vec::new();
        for item in items {
            serde_json::to_writer(&mut bytes, item)?;
            bytes.push(b'\n');
        }
        Ok(Self::verbatim(String::from_utf8(bytes)?))
    }

    pub fn with_success(self, is_success: bool) -> Self {
        Self { is_success, ..self }
    }

    /// Writes the text to standard output. A closed pipe is not an error.
    pub fn print(&self) -> io::Result<()> {
        // anstream removes colors if NO_COLOR is set or the stream is not a terminal.
        let mut stdout: Box<dyn Write> = if self.text.contains(ESCAPE) {
            Box::new(anstream::stdout())
        } else {
            Box::new(io::stdout())
        };
        ignore_broken_pipe(stdout.write_all(self.text.as_bytes()))?;
        ignore_broken_pipe(stdout.flush())
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(if self.is_success { 0 } else { 1 })
    }
}

/// Writes `text` to standard error with its control characters replaced.
pub fn print_to_stderr(text: &str) {
    // A failure cannot be reported anywhere, and must not change the exit status.
    let _ = io::stderr().write_all(replace_control_characters(text).as_bytes());
}

/// Treats a write to a pipe whose reader has exited, as `head` does, as a success.
pub fn ignore_broken_pipe(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
