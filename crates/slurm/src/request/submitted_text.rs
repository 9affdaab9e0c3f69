//! Finds the command that submits a job in a request's text, and the script that goes with it.

use super::directives::{check_ignored_line, check_script_file};
use super::error::SubmitError;
use super::note::RequestNote;
use super::pasted_text::{clean_pasted_text, is_login_prompt, starts_script, strip_prompt};
use super::program::Program;
use super::shell::{
    Action, Command, Invocation, Mode, ShellVariables, StandardInput, interpret_commands,
    parse_commands,
};

/// The length of the longest request that is parsed, which far exceeds any real job script.
pub const MAX_REQUEST_BYTES: usize = 1 << 20;

/// The line between a command and the exact text of the file that it submits.
const FILE_MARKER: &str = "\n==> script <==\n";

pub(super) struct SubmittedText {
    pub invocation: Invocation,
    /// All commands of the text that is not `script`.
    pub commands: Vec<Command>,
    /// The number of Slurm commands among them.
    pub invocation_count: usize,
    pub script: Option<String>,
    pub notes: Vec<RequestNote>,
}

/// Returns a request in which the sbatch `command` submits a file that has the text `script`.
pub fn attach_script(command: &str, script: &str) -> String {
    [command, FILE_MARKER, script].concat()
}

/// Returns the command of a request from [`attach_script`], and the text of its file.
pub fn split_attached_script(request: &str) -> (&str, Option<&str>) {
    match request.split_once(FILE_MARKER) {
        Some((command, script)) => (command, Some(script)),
        None => (request, None),
    }
}

impl SubmittedText {
    pub fn read(text: &str) -> Result<Self, SubmitError> {
        if text.len() > MAX_REQUEST_BYTES {
            return Err(SubmitError::RequestTooLong {
                max_bytes: MAX_REQUEST_BYTES,
            });
        }
        let (text, file) = split_attached_script(text);
        let cleaned_text = clean_pasted_text(text);
        let lines: Vec<&str> = cleaned_text.lines().collect();
        if file.is_none()
            && let Some(start_index) = find_pasted_script(&lines)
        {
            let mut submitted = Self::from_pasted_script(&lines, start_index);
            let note = text.contains("\r\n").then_some(RequestNote::DosLineEndings);
            submitted.notes.extend(note);
            return Ok(submitted);
        }
        let mut submitted = Self::from_commands(&lines)?;
        if submitted.invocation.program == Some(Program::Sbatch) {
            submitted.script = match &submitted.invocation.input {
                Some(StandardInput::Literal(script)) => Some(script.clone()),
                _ => file.map(str::to_owned),
            };
        }
        match &submitted.script {
            Some(script) => check_script_file(script)?,
            None => submitted
                .notes
                .extend(lines.iter().find_map(|line| check_ignored_line(line))),
        }
        Ok(submitted)
    }

    fn from_commands(lines: &[&str]) -> Result<Self, SubmitError> {
        let commands = parse_commands(&join_command_lines(lines));
        let actions = interpret_commands(&commands, ShellVariables::default(), Mode::CommandLine);
        let is_unreadable = matches!(actions.last(), Some(Action::Unreadable));
        let mut invocations = Vec::new();
        collect_invocations(actions, &mut invocations);
        let invocation_count = invocations.len();
        let Some(invocation) = invocations.into_iter().next() else {
            return Err(if is_unreadable {
                SubmitError::UnclosedQuote
            } else {
                SubmitError::MissingProgram
            });
        };
        if is_unreadable && lines.len() == 1 {
            return Err(SubmitError::UnclosedQuote);
        }
        Ok(Self {
            invocation,
            commands,
            invocation_count,
            script: None,
            notes: Vec::new(),
        })
    }

    /// The lines around the script are prose or a terminal session, which may submit it.
    fn from_pasted_script(lines: &[&str], start_index: usize) -> Self {
        let (header, script) = lines.split_at(start_index);
        let delimiter = header.last().and_then(|line| find_delimiter(line));
        let length = script
            .iter()
            .position(|line| is_login_prompt(line) || Some(*line) == delimiter);
        let (script, trailer) = script.split_at(length.unwrap_or(script.len()));
        let mut command_lines = [header, trailer].concat();
        command_lines.retain(|line| {
            let command = strip_prompt(line).trim_start();
            runs_program(command, Program::Sbatch) || command.starts_with("export ")
        });
        command_lines.push("sbatch");
        let submitted = Self::from_commands(&command_lines).ok();
        let invocation = submitted.map_or_default(|submitted| submitted.invocation);
        let lacks_shebang = !lines[start_index].starts_with("#!");
        Self {
            invocation: Invocation {
                program: Some(Program::Sbatch),
                ..invocation
            },
            commands: Vec::new(),
            invocation_count: 1,
            script: Some(script.join("\n")),
            notes: Vec::from_iter(lacks_shebang.then_some(RequestNote::MissingShebang)),
        }
    }
}

/// Returns the index of the first line of a batch script, unless `lines` themselves submit a job,
/// as a script does that has no directives and runs sbatch.
fn find_pasted_script(lines: &[&str]) -> Option<usize> {
    let start_index = lines.iter().position(|line| starts_script(line))?;
    let directive_index = lines.iter().position(|line| line.starts_with("#SBATCH"));
    let leading_lines = &lines[..directive_index.unwrap_or(lines.len())];
    let has_submission = |lines: &[&str]| {
        let mut commands = lines.iter().map(|line| strip_prompt(line).trim_start());
        commands
            .any(|line| runs_program(line, Program::Sbatch) || runs_program(line, Program::Salloc))
    };
    let has_here_document = leading_lines.iter().any(|line| line.contains("<<"));
    let is_written_to_file = lines[..start_index].last().is_some_and(|line| {
        line.contains("<<") && strip_prompt(line).contains('>') && !has_submission(&[line])
    });
    let is_launcher = (has_here_document && has_submission(leading_lines))
        || (directive_index.is_none() && has_submission(&lines[start_index..]));
    (is_written_to_file || !is_launcher).then_some(start_index)
}

fn runs_program(line: &str, program: Program) -> bool {
    !line.starts_with('#')
        && !line.starts_with("echo ")
        && line
            .split([' ', '\t', '|', '<'])
            .any(|word| Program::from_path(word) == Some(program))
}

/// Returns the word that ends the here-document that `line` starts.
fn find_delimiter(line: &str) -> Option<&str> {
    let (_, suffix) = line.split_once("<<")?;
    let mut words = suffix.split([' ', '-', '\'', '"']);
    words.find(|word| !word.is_empty())
}

/// Removes prompts, and appends a line of options to the command above it. A here-document is not
/// changed.
fn join_command_lines(lines: &[&str]) -> String {
    let mut text = String::new();
    let mut delimiter = None;
    for line in lines {
        if delimiter.is_some() {
            delimiter.take_if(|delimiter| *delimiter == line.trim());
            text.extend(["\n", line]);
            continue;
        }
        delimiter = find_delimiter(line);
        let command = strip_prompt(line).trim();
        let is_continuation = command.starts_with('-') && !text.ends_with('\\');
        // The space separates the words of a continued line.
        text.extend([if is_continuation { " " } else { "\n " }, command]);
    }
    text
}

fn collect_invocations(actions: Vec<Action>, invocations: &mut Vec<Invocation>) {
    for action in actions {
        match action {
            Action::Run(invocation) => invocations.push(*invocation),
            Action::Background(body) | Action::Repeat { body, .. } => {
                collect_invocations(body, invocations);
            }
            _ => {}
        }
    }
}
