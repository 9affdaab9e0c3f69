//! Builds a [`Workload`] from the words of a command, and follows the text of `bash -c`.

use super::launcher::TASK_VARIABLES;
use super::model::{Workload, WorkloadProgram};
use super::programs::{Target, find_target};
use crate::request::device_setting::DeviceSetting;
use crate::request::shell::{Action, CommandContext, ShellVariables, interpret_nested_text};

/// A shell that is nested deeper is not followed.
const MAX_SHELL_DEPTH: usize = 2;
/// A nested shell with more commands is not followed.
const MAX_NESTED_COMMANDS: usize = 64;

impl Workload {
    /// Reads a command that the script's own shell runs.
    pub(crate) fn from_command(words: &[String], context: &CommandContext) -> Self {
        let mut workload = read_command(words, &context.variables, 0);
        workload.add_context(context);
        workload
    }

    /// Reads the command that `srun` runs. `step_variables` replace the job's in each task, and one
    /// without a value is unknown.
    pub(crate) fn from_step(
        words: &[String],
        context: &CommandContext,
        step_variables: &[(&str, Option<usize>)],
    ) -> Self {
        let mut variables = context.variables.clone();
        for name in TASK_VARIABLES {
            variables.remove(name);
        }
        for &(name, value) in step_variables {
            match value {
                Some(value) => variables.insert(name, value.to_string()),
                None => variables.remove(name),
            }
        }
        let mut workload = read_command(words, &variables, 0);
        for setting in &mut workload.settings {
            setting.is_set_in_task = true;
        }
        workload.add_context(context);
        workload
    }

    fn add_context(&mut self, context: &CommandContext) {
        self.line = context.line;
        for setting in &mut self.settings {
            setting.line = context.line;
        }
        self.settings.splice(..0, context.settings.iter().cloned());
    }
}

fn read_command(words: &[String], variables: &ShellVariables, depth: usize) -> Workload {
    let (target, wrapper_words) = find_target(words);
    let mut workload = match target {
        Target::Program(program) => Workload {
            program,
            ..Workload::default()
        },
        Target::ShellText(text) => read_shell_text(text, variables, depth).unwrap_or_default(),
    };
    let settings = wrapper_words.iter().filter_map(|word| {
        let (name, value) = word.split_once('=')?;
        Some(DeviceSetting::new(name.parse().ok()?, value, None))
    });
    workload.settings.splice(..0, settings);
    workload
}

/// Returns the one launcher or program that `text` runs, or `None` if it runs several.
fn read_shell_text(text: &str, variables: &ShellVariables, depth: usize) -> Option<Workload> {
    if depth == MAX_SHELL_DEPTH {
        return None;
    }
    let actions = interpret_nested_text(text, variables.clone());
    let mut workloads = Vec::new();
    collect_workloads(&actions, depth + 1, &mut workloads)?;
    if workloads.len() > 1 {
        // Python prepares what the launcher needs.
        workloads.retain(|workload| workload.program != WorkloadProgram::Python);
        workloads.first()?.get_launcher()?;
    }
    let workload = workloads.pop().unwrap_or(Workload {
        program: WorkloadProgram::Utility,
        ..Workload::default()
    });
    workloads.is_empty().then_some(Workload {
        runs_in_shell: true,
        ..workload
    })
}

/// Appends the commands of `actions` that are no utilities. Returns `None` unless each of those
/// runs exactly once, in the foreground.
fn collect_workloads(
    actions: &[Action],
    depth: usize,
    workloads: &mut Vec<Workload>,
) -> Option<()> {
    if actions.len() > MAX_NESTED_COMMANDS {
        return None;
    }
    for action in actions {
        match action {
            Action::Command { words, context } => {
                let mut workload = read_command(words, &context.variables, depth);
                workload.add_context(context);
                workloads
                    .extend((workload.program != WorkloadProgram::Utility).then_some(workload));
            }
            Action::Background(body) | Action::Repeat { body, .. } => {
                let mut inner_workloads = Vec::new();
                collect_workloads(body, depth, &mut inner_workloads)?;
                if !inner_workloads.is_empty() {
                    return None;
                }
            }
            Action::WaitForAll | Action::WaitForSome => {}
            Action::Run(_) | Action::IndirectRun | Action::Unreadable => return None,
        }
    }
    Some(())
}
