//! Follows a shell text's assignments, loops and functions, and lists its [`Action`]s.

use std::mem;

use rustc_hash::FxHashMap;

use super::action::{Action, CommandContext, Invocation};
use super::expansion::{Context, Expander};
use super::lexer::StandardInput;
use super::quoting::{has_shell_expansion, split_name, split_outside_expansions};
use super::syntax::{BlockKind, Command, parse_commands};
use super::variables::ShellVariables;
use crate::request::access::split_sudo_prefix;
use crate::request::device_setting::DeviceSetting;
use crate::request::program::{Program, starts_with_dash};

/// The bytes of words and variables that are expanded or copied, over all iterations.
const MAX_PROCESSED_BYTES: usize = 4 << 20;
/// The same for the text of one `bash -c`.
const MAX_NESTED_BYTES: usize = 64 << 10;
/// The commands other than `srun` that are listed. One unknown command stands for the rest.
const MAX_LISTED_COMMANDS: usize = 1024;
/// Of blocks and function calls together.
const MAX_NESTING_DEPTH: usize = 48;
/// What each command counts as, besides its words.
const COMMAND_BYTES: usize = 32;

/// Commands that run their arguments as a command, once.
const WRAPPER_COMMANDS: [&str; 8] = [
    "command", "env", "exec", "nohup", "stdbuf", "sudo", "time", "timeout",
];
/// Commands that run their arguments in a way that is not followed.
const INDIRECT_COMMANDS: [&str; 4] = ["bash", "parallel", "sh", "xargs"];
/// Commands whose arguments are never run.
const PRINTING_COMMANDS: [&str; 5] = ["echo", "man", "printf", "type", "which"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// The text that submits a job. Any words before a program are a prompt or a wrapper, and
    /// options need no program.
    CommandLine,
    /// The commands after `salloc`, which need not run on the job's nodes. Only `srun` is listed.
    Session,
    /// The value of `--wrap` or of `bash -c`. Every command is listed.
    InlineScript,
    /// The same for a file, whose commands have lines.
    ScriptFile,
}

struct Interpreter<'a> {
    mode: Mode,
    variables: ShellVariables,
    functions: FxHashMap<&'a str, &'a [Command]>,
    actions: Vec<Action>,
    remaining_bytes: usize,
    depth: usize,
    /// The jump that skips the following commands, until its target clears it.
    jump: Option<Jump>,
    /// The line of the current command.
    line: Option<usize>,
    listed_command_count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Jump {
    Exit,
    Break,
    Continue,
}

pub fn interpret_commands(
    commands: &[Command],
    variables: ShellVariables,
    mode: Mode,
) -> Vec<Action> {
    interpret_within_limit(commands, variables, mode, MAX_PROCESSED_BYTES)
}

/// Lists what `bash -c` does with `text`.
pub fn interpret_nested_text(text: &str, variables: ShellVariables) -> Vec<Action> {
    if text.len() > MAX_NESTED_BYTES {
        return vec![Action::Unreadable];
    }
    let commands = parse_commands(text);
    interpret_within_limit(&commands, variables, Mode::InlineScript, MAX_NESTED_BYTES)
}

fn interpret_within_limit(
    commands: &[Command],
    variables: ShellVariables,
    mode: Mode,
    max_bytes: usize,
) -> Vec<Action> {
    let mut interpreter = Interpreter {
        mode,
        variables,
        functions: FxHashMap::default(),
        actions: Vec::new(),
        remaining_bytes: max_bytes,
        depth: 0,
        jump: None,
        line: None,
        listed_command_count: 0,
    };
    interpreter.run_commands(commands);
    if interpreter.remaining_bytes == 0 {
        interpreter.actions.push(Action::Unreadable);
    }
    interpreter.actions
}

impl<'a> Interpreter<'a> {
    fn create_expander(&mut self) -> Expander<'_> {
        Expander {
            variables: &self.variables,
            remaining_bytes: &mut self.remaining_bytes,
            depth: 0,
        }
    }

    fn copy_variables(&mut self) -> ShellVariables {
        let byte_count = self.variables.count_bytes();
        self.remaining_bytes = self.remaining_bytes.saturating_sub(byte_count);
        self.variables.clone()
    }

    fn run_commands(&mut self, commands: &'a [Command]) {
        if self.depth == MAX_NESTING_DEPTH {
            self.remaining_bytes = 0;
        }
        self.depth += 1;
        for command in commands {
            self.remaining_bytes = self.remaining_bytes.saturating_sub(COMMAND_BYTES);
            if self.remaining_bytes == 0 || self.jump.is_some() {
                break;
            }
            match command {
                Command::Simple { words, input, line } => {
                    self.line = (self.mode == Mode::ScriptFile).then_some(*line);
                    self.run_simple_command(words, input.as_ref());
                }
                Command::Block(kind, body) => self.run_block(*kind, body),
                Command::For {
                    variable,
                    items,
                    body,
                } => self.run_loop(variable, items, body),
                Command::Function { name, body } => {
                    self.functions.insert(name, body);
                }
                Command::Unreadable => self.actions.push(Action::Unreadable),
            }
        }
        self.depth -= 1;
    }

    /// Runs `body`, and returns its actions instead of appending them.
    fn collect_actions(&mut self, body: &'a [Command]) -> Vec<Action> {
        let outer_actions = mem::take(&mut self.actions);
        self.run_commands(body);
        // The later steps of the loop may or may not run.
        if self.jump.take().is_some_and(|jump| jump != Jump::Exit) {
            self.actions.push(Action::WaitForSome);
        }
        mem::replace(&mut self.actions, outer_actions)
    }

    fn run_block(&mut self, kind: BlockKind, body: &'a [Command]) {
        match kind {
            BlockKind::Group => self.run_commands(body),
            BlockKind::Conditional => self.run_unknown_loop("", "$CONDITION".to_owned(), body),
            BlockKind::Subshell | BlockKind::Background => {
                let variables = self.copy_variables();
                let actions = self.collect_actions(body);
                self.variables = variables;
                if kind == BlockKind::Subshell {
                    self.actions.extend(actions);
                } else if !actions.is_empty() {
                    self.actions.push(Action::Background(actions));
                }
            }
        }
    }

    fn run_loop(&mut self, variable: &str, items: &[String], body: &'a [Command]) {
        let items = self.create_expander().expand_arguments(items);
        let is_pattern = |item: &String| item.contains('*') || item.contains('{');
        if items
            .iter()
            .any(|item| has_shell_expansion(item) || is_pattern(item))
        {
            return self.run_unknown_loop(variable, items.join(" "), body);
        }
        for item in items {
            self.variables.assign(variable, item, false);
            self.run_commands(body);
            if self.jump.take_if(|jump| *jump != Jump::Exit) == Some(Jump::Break) {
                break;
            }
        }
    }

    /// Runs `body` once. The variables that it changes are unknown afterwards.
    fn run_unknown_loop(&mut self, name: &str, items: String, body: &'a [Command]) {
        let previous_variables = self.copy_variables();
        let variable = format!("ITEM{}", self.depth);
        if !name.is_empty() {
            self.variables
                .assign(name, format!("${{{variable}}}"), false);
        }
        let body = self.collect_actions(body);
        self.variables.forget_differences(&previous_variables);
        if !body.is_empty() {
            self.actions.push(Action::Repeat {
                variable,
                items,
                body,
            });
        }
    }

    fn run_simple_command(&mut self, words: &[String], input: Option<&StandardInput>) {
        if self.mode != Mode::CommandLine && has_nested_step(words, input) {
            self.actions.push(Action::IndirectRun);
        }
        let assignment_count = words.iter().take_while(|word| is_assignment(word)).count();
        let (assignments, words) = words.split_at(assignment_count);
        let Some((name, operands)) = words.split_first() else {
            return self.apply_assignments(assignments, false);
        };
        match name.as_str() {
            "export" => self.apply_assignments(operands, true),
            "declare" | "local" | "readonly" => {
                self.apply_assignments(operands, operands.iter().any(|word| word == "-x"));
            }
            "unset" => operands.iter().for_each(|name| self.variables.unset(name)),
            // These change variables in ways that are not followed.
            "read" | "let" | "mapfile" | "readarray" => self.forget_variables(operands),
            _ if name.starts_with("((") => self.forget_variables(words),
            "exit" => self.jump = Some(Jump::Exit),
            "break" => self.jump = Some(Jump::Break),
            "continue" => self.jump = Some(Jump::Continue),
            "wait" if operands.is_empty() => self.actions.push(Action::WaitForAll),
            "wait" => self.actions.push(Action::WaitForSome),
            _ => {
                let words = self.create_expander().expand_arguments(words);
                self.run_program(assignments, words, input);
            }
        }
    }

    /// Makes the first variable that each of `words` names unknown.
    fn forget_variables(&mut self, words: &[String]) {
        for word in words {
            let (name, _) = split_name(word.trim_start_matches(['(', ' ', '+', '"']));
            if !name.is_empty() {
                self.variables.mark_unknown(name);
            }
        }
    }

    /// Applies `NAME=value`, `NAME+=value` and `NAME=(values)`. A bare `NAME` keeps its value.
    fn apply_assignments(&mut self, words: &[String], is_exported: bool) {
        for word in words {
            let (name, suffix) = split_name(word);
            let previous_value = self.variables.get(name).map(str::to_owned);
            let value = match suffix.split_once('=') {
                Some(("", text)) => self.expand_value(text),
                Some(("+", text)) => {
                    let separator = if text.starts_with('(') { " " } else { "" };
                    previous_value.unwrap_or_default() + separator + &self.expand_value(text)
                }
                None if let Some(value) = previous_value => value,
                _ => continue,
            };
            self.variables.assign(name, value, is_exported);
            self.variables.record_line(name, self.line, is_exported);
        }
    }

    fn expand_value(&mut self, text: &str) -> String {
        let elements = text.strip_circumfix('(', ')');
        let value = self
            .create_expander()
            .expand_text(elements.unwrap_or(text), Context::Assignment);
        if elements.is_some() {
            value.trim().to_owned()
        } else {
            value
        }
    }

    /// Runs the expanded `words`, with `assignments` in their environment.
    fn run_program(
        &mut self,
        assignments: &[String],
        mut words: Vec<String>,
        input: Option<&StandardInput>,
    ) {
        if words.first().is_some_and(|name| name == "eval")
            && let [Command::Simple { words: inner, .. }] =
                &parse_commands(&words[1..].join(" "))[..]
        {
            words = self.create_expander().expand_arguments(inner);
        }
        let Some((name, arguments)) = words.split_first() else {
            return;
        };
        if let Some(body) = self.functions.get(name.as_str()).copied() {
            let outer_arguments = self.variables.replace_arguments(arguments);
            self.run_commands(body);
            self.variables.replace_arguments(&outer_arguments);
        } else if let Some(invocation) = self.create_invocation(assignments, &words, input) {
            self.actions.push(Action::Run(Box::new(invocation)));
        } else {
            if INDIRECT_COMMANDS.contains(&get_base_name(name))
                && arguments.iter().any(|word| self.mentions_step(word))
            {
                self.actions.push(Action::IndirectRun);
            }
            if matches!(self.mode, Mode::InlineScript | Mode::ScriptFile) {
                self.list_command(assignments, words);
            }
        }
    }

    fn list_command(&mut self, assignments: &[String], mut words: Vec<String>) {
        self.listed_command_count += 1;
        if self.listed_command_count > MAX_LISTED_COMMANDS {
            return;
        }
        if self.listed_command_count == MAX_LISTED_COMMANDS {
            words.clear();
        }
        let mut context = Box::new(self.create_context(&words));
        for (name, text) in assignments.iter().filter_map(|word| word.split_once('=')) {
            if let Ok(variable) = name.parse() {
                let value = self.expand_value(text);
                let setting = DeviceSetting::new(variable, &value, self.line);
                context.settings.push(setting);
            }
        }
        self.actions.push(Action::Command { words, context });
    }

    fn create_context(&mut self, words: &[String]) -> CommandContext {
        let mut context = CommandContext {
            line: self.line,
            settings: self.variables.list_device_settings(),
            variables: ShellVariables::default(),
        };
        if words.iter().any(|word| is_shell(get_base_name(word))) {
            context.variables = self.copy_variables().copy_values();
        }
        context
    }

    /// Whether `word` has `srun`, or names a function, which may run it.
    fn mentions_step(&self, word: &str) -> bool {
        split_outside_expansions(word, b" \n;")
            .into_iter()
            .any(|name| name == "srun" || self.functions.contains_key(name))
    }

    /// Returns `None` unless `words` run one of the programs that the mode lists.
    fn create_invocation(
        &mut self,
        assignments: &[String],
        words: &[String],
        input: Option<&StandardInput>,
    ) -> Option<Invocation> {
        let (program, argument_index) = self.find_program(words)?;
        let outer_variables = self.copy_variables();
        self.apply_assignments(assignments, true);
        self.apply_wrapper_arguments(&words[..argument_index]);
        let mut invocation = Invocation {
            program,
            arguments: words[argument_index..].to_vec(),
            changes: self.variables.list_changes().to_vec(),
            context: self.create_context(words),
            ..Invocation::default()
        };
        if self.mode == Mode::CommandLine {
            invocation.sudo_user = split_sudo_prefix(words).0;
            invocation.user_variables = self.variables.copy_user_variables();
            invocation.input = input.map(|input| self.expand_input(input));
        }
        self.variables = outer_variables;
        Some(invocation)
    }

    /// Returns the program of `words`, and the index of its first argument.
    fn find_program(&self, words: &[String]) -> Option<(Option<Program>, usize)> {
        let is_command_line = self.mode == Mode::CommandLine;
        if is_command_line && starts_with_dash(&words[0]) {
            return Some((None, 0));
        }
        let (index, program) = words
            .iter()
            .enumerate()
            .find_map(|(index, word)| Some((index, Program::from_path(word)?)))?;
        let name = get_base_name(&words[0]);
        let is_run = if is_command_line {
            !PRINTING_COMMANDS.contains(&name)
        } else {
            program == Program::Srun && (index == 0 || WRAPPER_COMMANDS.contains(&name))
        };
        is_run.then_some((Some(program), index + 1))
    }

    /// Applies the `NAME=value` of `env` and `sudo`, and the `-u NAME` of `env`.
    fn apply_wrapper_arguments(&mut self, words: &[String]) {
        let mut previous_word = "";
        for word in words {
            match word.split_once('=') {
                Some(("--unset", name)) => self.variables.unset(name),
                Some((name, value)) => {
                    self.variables.assign(name, value.to_owned(), true);
                    self.variables.record_line(name, self.line, true);
                }
                None if previous_word == "-u" => self.variables.unset(word),
                None => {}
            }
            previous_word = word;
        }
    }

    fn expand_input(&mut self, input: &StandardInput) -> StandardInput {
        let StandardInput::Template(text) = input else {
            return input.clone();
        };
        StandardInput::Literal(
            self.create_expander()
                .expand_text(text, Context::HereDocument),
        )
    }
}

/// Whether a command substitution in `words`, or a line of a here-document, starts with `srun`.
fn has_nested_step(words: &[String], input: Option<&StandardInput>) -> bool {
    if let Some(StandardInput::Literal(text) | StandardInput::Template(text)) = input
        && text
            .lines()
            .any(|line| line.trim_start().starts_with("srun "))
    {
        return true;
    }
    // A step that prints an address ends at once, so it cannot affect another.
    words.iter().any(|word| {
        (word.contains("$(srun ") || word.contains("`srun ")) && !word.contains(" hostname")
    })
}

fn is_assignment(word: &str) -> bool {
    let (name, suffix) = split_name(word);
    !name.is_empty() && (suffix.starts_with('=') || suffix.starts_with("+="))
}

pub fn is_shell(name: &str) -> bool {
    matches!(name, "bash" | "dash" | "sh" | "zsh")
}

pub fn get_base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
