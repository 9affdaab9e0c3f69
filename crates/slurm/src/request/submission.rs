//! A request's text, parsed as far as its options, its environment and its script.

use super::components::{Component, parse_components};
use super::directives::read_directives;
use super::error::SubmitError;
use super::note::RequestNote;
use super::option_spec::Dialect;
use super::option_table::OptionName;
use super::option_variables::has_option;
use super::options::RequestOption;
use super::program::Program;
use super::script::JobScript;
use super::shell::{
    Command, Mode, StandardInput, VariableChange, has_shell_expansion, is_slurm_variable,
    parse_commands,
};
use super::submitted_text::SubmittedText;
use crate::Release;

/// The options that are reported if they follow the program. A program's own `--gpus` is common.
const GPU_OPTION_PREFIXES: [&str; 2] = ["--gres", "--gpus-per-"];
/// The variables of a task that the script's own shell has too, all with the value 0.
const BATCH_RANK_VARIABLES: [&str; 3] = ["SLURM_LOCALID", "SLURM_NODEID", "SLURM_PROCID"];

pub(super) struct Submission {
    pub dialect: Dialect,
    pub sudo_user: Option<String>,
    /// Slurm's variables that the submitting shell exports, with their values.
    pub environment: Vec<(String, String)>,
    /// It is not empty.
    pub components: Vec<Component>,
    pub script: Option<JobScript>,
    /// sbatch reads a script that is not part of the text.
    pub lacks_script: bool,
    pub has_foreign_directives: bool,
    pub notes: Vec<RequestNote>,
}

/// Returns the file that the sbatch command `request` submits, unless `request` includes its text.
pub fn find_script_path(request: &str) -> Option<String> {
    // Other requests are not parsed, since every request passes through here.
    if !request.contains("sbatch") {
        return None;
    }
    let text = SubmittedText::read(request).ok()?;
    let submission = Submission::parse_in_any_release(&text).ok()?;
    let path = match (submission.list_operands().first(), text.invocation.input) {
        (Some(path), _) => path.clone(),
        (None, Some(StandardInput::File(path))) => path,
        _ => return None,
    };
    (submission.lacks_script && !has_shell_expansion(&path)).then_some(path)
}

/// Returns the words after the options of the command `request`: a program or a script, and its
/// arguments.
pub fn list_command_operands(request: &str) -> Vec<String> {
    let text = SubmittedText::read(request);
    let submission = text.and_then(|text| Submission::parse_in_any_release(&text));
    submission.map_or_default(|submission| submission.list_operands().to_vec())
}

impl Submission {
    pub fn parse(text: &SubmittedText, release: Release) -> Result<Self, SubmitError> {
        let invocation = &text.invocation;
        let dialect = Dialect {
            program: invocation.program,
            release,
        };
        let directives = text.script.as_deref().map(read_directives).transpose()?;
        let mut directives = directives.unwrap_or_default();
        directives.notes.extend_from_slice(&text.notes);
        let directive_lines = directives.list_option_lines(dialect);
        let mut submission = Self {
            dialect,
            sudo_user: invocation.sudo_user.clone(),
            environment: Vec::new(),
            components: parse_components(&invocation.arguments, &directives.components, dialect)?,
            script: None,
            lacks_script: false,
            has_foreign_directives: directives.has_foreign_directives,
            notes: directives.notes,
        };
        for (name, change) in &invocation.changes {
            if let VariableChange::Export(value) = change {
                submission.environment.push((name.clone(), value.clone()));
            }
        }
        submission.has_foreign_directives &= submission.find_value(OptionName::IgnorePbs).is_none();
        submission.script = submission.build_script(text, directive_lines);
        submission.lacks_script = invocation.program == Some(Program::Sbatch)
            && submission.script.is_none()
            && (!submission.list_operands().is_empty() || invocation.input.is_some());
        submission.add_notes(text);
        Ok(submission)
    }

    /// Parses `text` for the default release, or else for the newest that accepts its options.
    pub fn parse_in_any_release(text: &SubmittedText) -> Result<Self, SubmitError> {
        Self::parse(text, Release::default()).or_else(|error| {
            let mut releases = Release::ALL.into_iter();
            releases
                .find_map(|release| Self::parse(text, release).ok())
                .ok_or(error)
        })
    }

    /// Returns the options of each component that are in effect.
    pub fn merge_options(&self) -> Result<Vec<Vec<RequestOption>>, SubmitError> {
        let mut merged: Vec<Vec<RequestOption>> = Vec::new();
        for component in &self.components {
            let previous_options = merged.last().map_or_default(Vec::as_slice);
            let options =
                component.merge_options(previous_options, &self.environment, self.dialect)?;
            merged.push(options.options);
        }
        Ok(merged)
    }

    fn list_operands(&self) -> &[String] {
        let mut operand_lists = self
            .components
            .iter()
            .map(|component| &component.operands[..]);
        operand_lists
            .find(|operands| !operands.is_empty())
            .unwrap_or_default()
    }

    /// Returns the last value of the option `name` in any component.
    fn find_value(&self, name: OptionName) -> Option<&str> {
        let components = self.components.iter();
        let mut options = components
            .flat_map(|component| component.directives.iter().chain(&component.command_line));
        Some(&options.rfind(|option| option.name == name)?.value)
    }

    /// The command that `srun` runs, if the request is that `srun`.
    pub fn list_task_words(&self) -> &[String] {
        match self.dialect.program {
            Some(Program::Srun) if self.components.len() == 1 => self.list_operands(),
            _ => &[],
        }
    }

    fn build_script(
        &self,
        text: &SubmittedText,
        mut directive_lines: Vec<(OptionName, usize)>,
    ) -> Option<JobScript> {
        let mode = match self.dialect.program {
            _ if text.script.is_some() => Mode::ScriptFile,
            Some(Program::Sbatch) => Mode::InlineScript,
            _ => Mode::Session,
        };
        directive_lines.retain(|&(name, _)| {
            self.components.len() == 1 && !has_option(&self.components[0].command_line, name)
        });
        let mut script = JobScript {
            commands: self.find_script_commands(text)?,
            variables: text.invocation.user_variables.clone(),
            environment: self.environment.clone(),
            mode,
            directive_lines,
        };
        if mode != Mode::Session {
            for name in BATCH_RANK_VARIABLES {
                script.variables.insert(name, "0".to_owned());
            }
        }
        script
            .variables
            .replace_arguments(self.list_operands().get(1..).unwrap_or_default());
        for item in self
            .find_value(OptionName::Export)
            .unwrap_or_default()
            .split(',')
        {
            match item.split_once('=') {
                Some((name, value)) if is_slurm_variable(name) => {
                    script.environment.push((name.to_owned(), value.to_owned()));
                }
                Some((name, value)) => script.variables.insert(name, value.to_owned()),
                None => {}
            }
        }
        Some(script)
    }

    fn find_script_commands(&self, text: &SubmittedText) -> Option<Vec<Command>> {
        if let Some(script) = text.script.as_deref().or(self.find_value(OptionName::Wrap)) {
            return Some(parse_commands(script));
        }
        if self.dialect.program.unwrap_or_default() != Program::Salloc {
            return None;
        }
        if self
            .list_operands()
            .first()
            .is_some_and(|word| Program::from_path(word).is_some())
        {
            let words = self.list_operands().iter();
            return Some(vec![Command::Simple {
                words: words
                    .map(|word| format!("'{}'", word.replace('\'', "")))
                    .collect(),
                input: None,
                line: 1,
            }]);
        }
        // The commands after salloc run in its shell.
        (text.invocation_count > 1).then(|| text.commands.clone())
    }

    fn add_notes(&mut self, text: &SubmittedText) {
        let program = self.dialect.program.unwrap_or_default();
        if text.invocation_count > 1 && program != Program::Salloc {
            self.notes.push(RequestNote::SeveralSubmissions);
        }
        let operands = self.list_operands();
        if operands
            .first()
            .is_some_and(|word| Program::from_path(word).is_some())
        {
            return;
        }
        let misplaced_word = operands.iter().enumerate().find(|(index, word)| {
            GPU_OPTION_PREFIXES
                .iter()
                .any(|prefix| word.starts_with(prefix))
                || (program == Program::Sbatch && word.starts_with("--gpus"))
                || (*index == 0 && (word.starts_with("gpu:") || word.starts_with("gres=")))
        });
        let note = misplaced_word.map(|(_, word)| RequestNote::OptionAfterProgram(word.clone()));
        self.notes.extend(note);
    }
}
