//! The commands that run in a job, and the environment that they start with.

use super::option_table::OptionName;
use super::program::Program;
use super::shell::{Action, Command, Mode, ShellVariables, interpret_commands};

/// A batch script, the value of `--wrap`, or the commands that follow `salloc`.
#[derive(Clone, Debug)]
pub(crate) struct JobScript {
    pub(super) commands: Vec<Command>,
    /// The script's arguments, and the variables of the submitting shell that are not Slurm's.
    pub(super) variables: ShellVariables,
    /// Slurm's variables that the submitting shell exports, with their values.
    pub environment: Vec<(String, String)>,
    pub(super) mode: Mode,
    /// The options of the `#SBATCH` lines that the command line does not replace, with their lines.
    pub directive_lines: Vec<(OptionName, usize)>,
}

impl JobScript {
    /// Returns a script that runs `srun` without options.
    pub(super) fn with_plain_step() -> Self {
        let command = Command::Simple {
            words: vec![Program::Srun.to_string()],
            input: None,
            line: 1,
        };
        Self {
            commands: vec![command],
            variables: ShellVariables::default(),
            environment: Vec::new(),
            mode: Mode::Session,
            directive_lines: Vec::new(),
        }
    }

    /// Lists what the script does. A variable of Slurm's that is not in `job_variables` is unknown.
    pub fn list_actions(&self, job_variables: &[(String, String)]) -> Vec<Action> {
        let mut variables = self.variables.clone();
        for (name, value) in job_variables {
            variables.insert(name, value.clone());
        }
        interpret_commands(&self.commands, variables, self.mode)
    }
}
