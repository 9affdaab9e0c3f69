//! The part of the shell language that decides which Slurm commands a text runs, and with what.
//!
//! Text is split into tokens (`lexer`) and parsed into commands (`syntax`). The `interpreter`
//! expands their words (`expansion`, `substitution`, `arithmetic`), and lists the [`Action`]s that
//! concern Slurm. Nothing is executed. An expansion that cannot be evaluated stays in its word as
//! text, which [`has_shell_expansion`] detects.

mod action;
mod arithmetic;
mod expansion;
mod interpreter;
mod lexer;
mod quoting;
mod substitution;
mod syntax;
mod variables;

pub use quoting::quote_shell_word;

pub(crate) use action::{Action, CommandContext, Invocation};
pub(crate) use variables::{ShellVariables, VariableChange};

pub(super) use interpreter::{
    Mode, get_base_name, interpret_commands, interpret_nested_text, is_shell,
};
pub(super) use lexer::StandardInput;
pub(super) use quoting::{has_shell_expansion, is_slurm_expression};
pub(super) use syntax::{Command, parse_commands};
pub(super) use variables::is_slurm_variable;
