//! Recognises the error that a program prints in place of a file.

use gresmap_base::{Line, Span};

use super::source::is_conf_or_copy;

/// The programs that print or copy a file, and those that start them.
const PROGRAMS: [&str; 22] = [
    "[bat error]",
    "awk",
    "bash",
    "cat",
    "cp",
    "diff",
    "egrep",
    "gawk",
    "grep",
    "head",
    "less",
    "ls",
    "more",
    "nl",
    "scp",
    "sed",
    "sh",
    "ssh",
    "sudo",
    "tac",
    "tail",
    "zsh",
];
const MISSING_FILE_ERROR: &str = "No such file or directory";
const PERMISSION_ERROR: &str = "Permission denied";
/// The parts of the errors that do not start with a program's name.
const BARE_ERRORS: [&str; 6] = [
    MISSING_FILE_ERROR,
    PERMISSION_ERROR,
    "is not in the sudoers file",
    "is not allowed to execute",
    "Host key verification failed",
    "Connection closed by",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    pub path: String,
    /// The file does not exist. Otherwise its content is unknown.
    pub is_missing: bool,
    pub span: Span,
}

impl ReadError {
    /// Parses the first of `lines` that is an error. `printed_file` is the file that the prompt
    /// names, and applies to an error that names none.
    pub fn parse(lines: &[Line], printed_file: Option<&str>) -> Option<Self> {
        let line = lines.iter().find(|line| is_error_message(line.text))?;
        let named_path = find_failed_path(line.text);
        Some(Self {
            path: named_path.or(printed_file)?.to_owned(),
            is_missing: named_path.is_some() && line.text.contains(MISSING_FILE_ERROR),
            span: line.span(),
        })
    }

    /// Formats the equivalent error of `cat` for the file at `path`.
    pub fn format_message(&self, path: &str) -> String {
        let cause = if self.is_missing {
            MISSING_FILE_ERROR
        } else {
            PERMISSION_ERROR
        };
        format!("cat: {path}: {cause}")
    }
}

/// Whether `name` is one of [`PROGRAMS`], possibly with a directory or a login shell's dash.
pub fn is_reading_program(name: &str) -> bool {
    let program = name.rsplit('/').next().unwrap_or(name);
    PROGRAMS.contains(&program.trim_start_matches('-'))
}

/// Whether `text` reports that a command failed, whether or not it names a file.
pub fn is_error_message(text: &str) -> bool {
    let text = text.trim();
    let program = text.split_once(": ").map(|(program, _)| program);
    program.is_some_and(is_reading_program)
        || (!text.starts_with('#') && BARE_ERRORS.iter().any(|error| text.contains(error)))
}

/// Returns the path of the `.conf` file that `text` is an error about.
pub fn find_failed_path(text: &str) -> Option<&str> {
    let (subject, message) = text.trim().split_once(": ")?;
    if !is_reading_program(subject) {
        // `less` starts with the path.
        let is_error = [MISSING_FILE_ERROR, PERMISSION_ERROR].contains(&message);
        return (is_error && !subject.contains(' ') && is_conf_or_copy(subject)).then_some(subject);
    }
    message
        .split([' ', ':', '\'', '"', '`', '‘', '’'])
        .find(|word| is_conf_or_copy(word))
}
