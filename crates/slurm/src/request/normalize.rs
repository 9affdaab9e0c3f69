//! Reduces a request to the options that affect placement, and to the counts and device lists that
//! script checks read, so that it can be shared without the rest of its script. The result has the
//! same outcome, errors, warnings and caveats.

use itertools::{Itertools, chain};

use super::access::format_sudo_prefix;
use super::components::{Component, parse_components};
use super::error::{ScriptError, SubmitError};
use super::model::Request;
use super::note::RequestNote;
use super::option_spec::{Argument, Dialect};
use super::option_table::OptionName;
use super::option_variables::find_variable_option;
use super::options::RequestOption;
use super::program::Program;
use super::shell::{
    Action, CommandContext, Invocation, VariableChange, has_shell_expansion, is_slurm_expression,
    quote_shell_word,
};
use super::submission::Submission;
use super::submitted_text::{SubmittedText, attach_script};
use super::workload::Workload;
use crate::Release;

/// Replaces a word whose presence matters, and whose text does not.
const PLACEHOLDER: &str = "redacted";
/// One more than the steps that are simulated suffices, and this many leave room for conditions.
const MAX_ACTIONS: usize = 4096;

/// Maps an option's name and value to the value to write.
type ValueRewriter<'a> = &'a dyn Fn(OptionName, &str) -> String;

#[derive(Clone, Copy)]
struct Writer<'a> {
    rewrite_value: ValueRewriter<'a>,
}

/// Returns the request with only the options that affect placement. A script remains a script, and
/// a command line remains one line. `rewrite_value` maps each option's value.
pub fn normalize_request(text: &str, rewrite_value: ValueRewriter) -> String {
    if text.trim().is_empty() {
        return String::new();
    }
    let text = match SubmittedText::read(text) {
        Ok(text) => text,
        Err(error) => return format_invalid_request(None, &error),
    };
    match Submission::parse_in_any_release(&text) {
        Ok(submission) => {
            Writer { rewrite_value }.format_request(&submission, text.script.is_some())
        }
        Err(error) => format_invalid_request(text.invocation.program, &error),
    }
}

/// Returns one command line that requests the same allocation as `text`. It is empty if `text` is
/// no request.
pub fn strip_steps(text: &str) -> String {
    let Ok(text) = SubmittedText::read(text) else {
        return String::new();
    };
    let merge_layers = |mut submission: Submission| {
        let components = submission.merge_options()?.into_iter();
        submission.components = Vec::from_iter(components.map(|command_line| Component {
            command_line,
            ..Component::default()
        }));
        submission.environment.clear();
        Ok(submission)
    };
    let writer = Writer {
        rewrite_value: &|_, value| value.to_owned(),
    };
    match Submission::parse_in_any_release(&text).and_then(merge_layers) {
        Ok(submission) => writer.format_command(&submission),
        Err(error) => format_invalid_request(text.invocation.program, &error).replace('\n', " "),
    }
}

impl Writer<'_> {
    fn format_request(self, submission: &Submission, is_batch_script: bool) -> String {
        let mut command = self.format_command(submission);
        let Some(script) = &submission.script else {
            let context = CommandContext::default();
            let workload = Workload::from_step(submission.list_task_words(), &context, &[]);
            return chain([command], workload.format_step_operands()).join(" ");
        };
        let exports = script.environment.iter().skip(submission.environment.len());
        let exports = exports
            .filter_map(|(name, value)| self.format_assignment(name, value))
            .join(",");
        if !exports.is_empty() {
            command += &format!(" --export={exports}");
        }
        let statements = self.format_actions(&script.list_actions(&[]));
        if is_batch_script {
            let header = (command != "sbatch").then_some(command);
            return chain!(header, self.format_directives(submission), statements).join("\n");
        }
        match submission.dialect.program {
            _ if statements.is_empty() => command,
            Some(Program::Sbatch) => {
                format!(
                    "{command} --wrap={}",
                    quote_shell_word(&join_statements(&statements))
                )
            }
            _ => format!("{command}; {}", join_statements(&statements)),
        }
    }

    fn format_command(self, submission: &Submission) -> String {
        let sudo_prefix = submission
            .sudo_user
            .as_ref()
            .map(|user| format_sudo_prefix(&(self.rewrite_value)(OptionName::Uid, user)));
        let environment = submission.environment.iter();
        let assignments =
            environment.filter_map(|(name, value)| self.format_assignment(name, value));
        let mut words: Vec<String> = chain(sudo_prefix, assignments).collect();
        let mut arguments = self.format_arguments(&submission.components);
        arguments.extend(submission.lacks_script.then(|| PLACEHOLDER.to_owned()));
        let has_leading_option = arguments.first().is_some_and(|word| word.starts_with('-'));
        if submission.dialect.program.is_some() || !has_leading_option {
            words.push(submission.dialect.program.unwrap_or_default().to_string());
        }
        chain(words, arguments).join(" ")
    }

    fn format_arguments(self, components: &[Component]) -> Vec<String> {
        let mut words = Vec::new();
        for (index, component) in components.iter().enumerate() {
            // The directives of a script imply the later components.
            if index > 0 && (component.directives.is_empty() || has_arguments(&components[index..]))
            {
                words.push(":".to_owned());
            }
            words.extend(self.format_options(&component.command_line));
            words.extend(
                component
                    .has_unknown_options()
                    .then(|| "$OPTIONS".to_owned()),
            );
        }
        words
    }

    fn format_directives(self, submission: &Submission) -> Vec<String> {
        let mut lines = vec!["#!/bin/sh".to_owned()];
        for (index, component) in submission.components.iter().enumerate() {
            lines.extend((index > 0).then(|| "#SBATCH hetjob".to_owned()));
            let options = self.format_options(&component.directives);
            lines.extend(options.map(|word| format!("#SBATCH {word}")));
        }
        lines.extend(
            submission
                .has_foreign_directives
                .then(|| format!("#PBS {PLACEHOLDER}")),
        );
        for note in &submission.notes {
            match note {
                RequestNote::LateDirective(_) => {
                    lines.push(format!("true\n#SBATCH --{PLACEHOLDER}"))
                }
                RequestNote::MalformedDirective(_) => {
                    lines.push(format!("# SBATCH --{PLACEHOLDER}"))
                }
                _ => {}
            }
        }
        lines
    }

    fn format_options(self, options: &[RequestOption]) -> impl Iterator<Item = String> {
        options
            .iter()
            .filter_map(move |RequestOption { name, value }| {
                let spec = name.get_spec();
                // An option that some releases reject changes the outcome on those.
                let value = match *name {
                    OptionName::Wrap => return None,
                    _ if name.affects_placement() => self.format_value(*name, value),
                    _ if spec.is_in_every_release() => return None,
                    _ if value.is_empty() => String::new(),
                    _ => PLACEHOLDER.to_owned(),
                };
                // Without `=`, an option that requires a value would take the next word.
                let requires_value = spec
                    .syntaxes
                    .iter()
                    .all(|syntax| syntax.argument == Argument::Required);
                let separator = if requires_value || !value.is_empty() {
                    "="
                } else {
                    ""
                };
                Some(format!("--{name}{separator}{value}"))
            })
    }

    /// Returns the quoted value, in which a shell still expands Slurm's variables.
    fn format_value(self, name: OptionName, value: &str) -> String {
        if is_slurm_expression(value) {
            return format!("\"{value}\"");
        }
        if has_stray_text(name, value) {
            return PLACEHOLDER.to_owned();
        }
        let value = (self.rewrite_value)(name, value);
        if has_shell_expansion(&value) && !value.contains(['"', '`', '\\', '(', '\n']) {
            return format!("\"{value}\"");
        }
        quote_shell_word(&value)
    }

    /// Returns `None` unless the variable `name` stands for an option.
    fn format_assignment(self, name: &str, value: &str) -> Option<String> {
        let option = find_variable_option(name)?;
        Some(format!("{name}={}", self.format_value(option, value)))
    }

    fn format_actions(self, actions: &[Action]) -> Vec<String> {
        let statements = actions.iter().map(|action| self.format_action(action));
        statements
            .filter(|statement| !statement.is_empty())
            .take(MAX_ACTIONS)
            .collect()
    }

    /// Returns the empty string for an action on which no answer depends.
    fn format_action(self, action: &Action) -> String {
        let body = match action {
            Action::Background(body) | Action::Repeat { body, .. } => self.format_actions(body),
            _ => Vec::new(),
        };
        match action {
            Action::Run(invocation) => self.format_step(invocation),
            Action::Command { words, context } => Workload::from_command(words, context)
                .format_command()
                .join(" "),
            Action::Background(_) | Action::Repeat { .. } if body.is_empty() => String::new(),
            Action::WaitForAll => "wait".to_owned(),
            Action::WaitForSome => "wait -n".to_owned(),
            Action::Background(_) if body.len() == 1 => format!("{} &", join_statements(&body)),
            Action::Background(_) => format!("({}) &", join_statements(&body)),
            Action::Repeat {
                variable, items, ..
            } => {
                let items = if is_slurm_expression(items) {
                    items
                } else {
                    "$REDACTED"
                };
                let statements = [
                    format!("for {variable} in {items}"),
                    format!("do {}", join_statements(&body)),
                    "done".to_owned(),
                ];
                join_statements(&statements)
            }
            Action::IndirectRun => ": $(srun true)".to_owned(),
            Action::Unreadable => "'".to_owned(),
        }
    }

    fn format_step(self, invocation: &Invocation) -> String {
        let mut statements = Vec::new();
        let mut words = Vec::new();
        for (name, change) in &invocation.changes {
            match change {
                VariableChange::Export(value) => words.extend(self.format_assignment(name, value)),
                VariableChange::Assign(value) => {
                    statements.extend(self.format_assignment(name, value))
                }
                VariableChange::Unset => {
                    statements.extend(find_variable_option(name).map(|_| format!("unset {name}")));
                }
            }
        }
        let parse = |release| {
            let program = Some(Program::Srun);
            parse_components(&invocation.arguments, &[], Dialect { program, release })
        };
        let components = parse(Release::default()).or_else(|error| {
            Release::ALL
                .into_iter()
                .find_map(|release| parse(release).ok())
                .ok_or(error)
        });
        words.push(match components {
            Ok(components) => {
                let operands = match &components[..] {
                    [component] => &component.operands[..],
                    _ => &[],
                };
                let workload = Workload::from_step(operands, &invocation.context, &[]);
                chain!(
                    workload.format_assignments(),
                    ["srun".to_owned()],
                    self.format_arguments(&components),
                    workload.format_step_operands()
                )
                .join(" ")
            }
            Err(error) => format_invalid_request(Some(Program::Srun), &error),
        });
        if statements.is_empty() {
            return words.join(" ");
        }
        format!("({}; {})", statements.join("; "), words.join(" "))
    }
}

/// Whether `value` has letters, and no release or program accepts it for the option `name`. It may then be
/// anything, such as the rest of a long option with one dash.
fn has_stray_text(name: OptionName, value: &str) -> bool {
    let is_rejected = |release| {
        [Program::default(), Program::Srun]
            .into_iter()
            .all(|program| {
                let mut request = Request {
                    program,
                    release,
                    ..Request::default()
                };
                request.set_option(name, value).is_err()
            })
    };
    value.contains(char::is_alphabetic)
        && !has_shell_expansion(value)
        && Release::ALL.into_iter().all(is_rejected)
}

fn has_arguments(components: &[Component]) -> bool {
    components
        .iter()
        .any(|component| !component.command_line.is_empty())
}

fn join_statements(statements: &[String]) -> String {
    let mut line = String::new();
    for statement in statements {
        if !line.is_empty() {
            line += if line.ends_with('&') { " " } else { "; " };
        }
        line += statement;
    }
    line
}

/// Returns a request of `program` that has `error`, without the values that caused it.
fn format_invalid_request(program: Option<Program>, error: &SubmitError) -> String {
    let word = match error {
        SubmitError::UnknownLongOption(word) | SubmitError::AmbiguousOption { word, .. } => {
            quote_shell_word(word.split('=').next().unwrap_or_default())
        }
        SubmitError::UnknownShortOption(letter) | SubmitError::MissingShortArgument(letter) => {
            quote_shell_word(&format!("-{letter}"))
        }
        SubmitError::MissingLongArgument(name) => format!("--{name}"),
        SubmitError::UnexpectedArgument(name) => format!("--{name}={PLACEHOLDER}"),
        SubmitError::TypographicDash(_) => format!("–{PLACEHOLDER}"),
        SubmitError::UnclosedQuote => return "salloc '".to_owned(),
        SubmitError::InvalidDirective(_) => return format!("#!/bin/sh\n#SBATCH {PLACEHOLDER}"),
        SubmitError::InvalidScript(error) => {
            return attach_script("sbatch", get_invalid_script(error));
        }
        _ => return PLACEHOLDER.to_owned(),
    };
    chain(program.map(|program| program.to_string()), [word]).join(" ")
}

fn get_invalid_script(error: &ScriptError) -> &'static str {
    match error {
        ScriptError::Empty => "",
        ScriptError::Blank => "\n",
        ScriptError::MissingShebang => PLACEHOLDER,
        ScriptError::DosLineEndings => "#!/bin/sh\r\n",
        ScriptError::ColonInDirective(_) => "#!/bin/sh\n#SBATCH :",
        ScriptError::UnmatchedQuote { .. } => "#!/bin/sh\n#SBATCH '",
    }
}
