//! What a shell text does that concerns Slurm.

use itertools::{Itertools, chain};

use super::lexer::StandardInput;
use super::quoting::quote_shell_word;
use super::variables::{ShellVariables, VariableChange};
use crate::request::device_setting::DeviceSetting;
use crate::request::program::Program;

#[derive(Clone, Debug)]
pub enum Action {
    Run(Box<Invocation>),
    /// Any other command of a batch script, with its expanded words.
    Command {
        words: Vec<String>,
        context: Box<CommandContext>,
    },
    /// `wait`, for every background command.
    WaitForAll,
    /// `wait` for some of the background commands, or a jump out of a loop's body.
    WaitForSome,
    Background(Vec<Action>),
    /// Actions that run an unknown number of times: once for each word of `items`, with that word
    /// in `variable`.
    Repeat {
        variable: String,
        items: String,
        body: Vec<Action>,
    },
    /// Another program, such as GNU Parallel, runs `srun`.
    IndirectRun,
    /// The text that follows is not read, because it is invalid or exceeds a limit.
    Unreadable,
}

/// A run of `salloc`, `sbatch` or `srun`.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    /// `None` for options without a program.
    pub program: Option<Program>,
    pub sudo_user: Option<String>,
    /// Expanded.
    pub arguments: Vec<String>,
    pub input: Option<StandardInput>,
    /// The changes to Slurm's variables since the shell started, by name.
    pub changes: Vec<(String, VariableChange)>,
    /// The other variables, for the script that the command submits. Empty for a step.
    pub user_variables: ShellVariables,
    pub context: CommandContext,
}

/// Where a command is in its script, and what its environment has.
#[derive(Clone, Debug, Default)]
pub struct CommandContext {
    /// 1-based. `None` unless the text is a script file.
    pub line: Option<usize>,
    pub settings: Vec<DeviceSetting>,
    /// Empty unless the command names a shell, which may expand them.
    pub variables: ShellVariables,
}

impl Action {
    /// Whether this action has one that concerns steps, and not only other commands.
    pub fn has_step_action(&self) -> bool {
        self.contains(|action| {
            !matches!(
                action,
                Self::Command { .. } | Self::Background(_) | Self::Repeat { .. }
            )
        })
    }

    /// Whether `predicate` holds for this action or for one within it.
    pub fn contains(&self, predicate: fn(&Self) -> bool) -> bool {
        match self {
            _ if predicate(self) => true,
            Self::Background(body) | Self::Repeat { body, .. } => {
                body.iter().any(|action| action.contains(predicate))
            }
            _ => false,
        }
    }
}

impl Invocation {
    /// Formats the command for display, up to the end of its first line.
    pub fn format_command(&self) -> String {
        let arguments = self
            .arguments
            .iter()
            .map(|word| match word.split_once('\n') {
                Some((first_line, _)) => quote_shell_word(&format!("{first_line} …")),
                None if word.contains(' ') && !word.contains("$(") => quote_shell_word(word),
                None => word.clone(),
            });
        chain([self.program.unwrap_or_default().to_string()], arguments).join(" ")
    }
}
