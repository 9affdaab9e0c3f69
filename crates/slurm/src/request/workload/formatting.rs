//! Writes a [`Workload`] as a command that is read the same way, and that has no name or path.

use super::launcher::{Launcher, STATIC_BACKEND, TASK_VARIABLES};
use super::launcher_options::{LauncherKind, Role};
use super::model::{Workload, WorkloadProgram};
use crate::request::shell::{has_shell_expansion, is_slurm_expression};

const PLACEHOLDER: &str = "redacted";
const UNKNOWN_VALUE: &str = "$REDACTED";

impl Workload {
    /// Returns the assignments that precede the command, or its `srun`.
    pub(crate) fn format_assignments(&self) -> Vec<String> {
        self.format_settings(false)
    }

    /// Returns the words of a command without `srun`. A utility has none.
    pub(crate) fn format_command(&self) -> Vec<String> {
        if self.program == WorkloadProgram::Utility {
            return Vec::new();
        }
        [self.format_assignments(), self.program.format_words()].concat()
    }

    /// Returns the words that follow the options of `srun`. There are none for a program that is
    /// checked as an unknown one is.
    pub(crate) fn format_step_operands(&self) -> Vec<String> {
        let mut words = self.format_settings(true);
        if !words.is_empty() {
            words.insert(0, "env".to_owned());
        }
        match &self.program {
            WorkloadProgram::Launcher(launcher) if self.runs_in_shell => {
                words.push(format!("sh -c '{}'", launcher.format_words().join(" ")));
            }
            WorkloadProgram::Python | WorkloadProgram::Unknown if words.is_empty() => {}
            program => words.extend(program.format_words()),
        }
        words
    }

    fn format_settings(&self, is_set_in_task: bool) -> Vec<String> {
        let settings = self.settings.iter();
        settings
            .filter(|setting| setting.is_set_in_task == is_set_in_task)
            .map(|setting| {
                let value = setting.value.as_deref().unwrap_or(UNKNOWN_VALUE);
                format!("{}={value}", setting.variable)
            })
            .collect()
    }
}

impl WorkloadProgram {
    fn format_words(&self) -> Vec<String> {
        let words: &[&str] = match self {
            Self::Launcher(launcher) => return launcher.format_words(),
            Self::Utility => &["true"],
            Self::Python => &["python", PLACEHOLDER],
            Self::RemoteShell => &["ssh", PLACEHOLDER],
            Self::Unknown => &[PLACEHOLDER],
        };
        words.iter().map(ToString::to_string).collect()
    }
}

impl Launcher {
    fn format_words(&self) -> Vec<String> {
        let separator = match self.kind {
            LauncherKind::Mpirun => ' ',
            _ => '=',
        };
        let mut words = vec![self.kind.to_string()];
        for (role, value) in &self.options {
            let name = self.kind.format_option(*role);
            words.push(match self.format_value(*role, value) {
                Some(value) => format!("{name}{separator}{value}"),
                None => name,
            });
        }
        words.push(if self.has_unknown_options {
            UNKNOWN_VALUE.to_owned()
        } else {
            PLACEHOLDER.to_owned()
        });
        words.extend(
            self.is_task_specific
                .then(|| format!("\\${}", TASK_VARIABLES[0])),
        );
        words
    }

    /// Returns `None` for an option that has no value.
    fn format_value(&self, role: Role, value: &str) -> Option<String> {
        let is_number = !value.is_empty() && value.chars().all(|c| c.is_ascii_digit() || c == ':');
        let value = match role {
            Role::LocalOnly | Role::CpuOnly | Role::Oversubscription => return None,
            Role::SlotList if let Some(slot) = self.find_highest_slot() => {
                return Some(format!("{PLACEHOLDER}:{slot}"));
            }
            Role::HostList | Role::SlotList | Role::Configuration | Role::Mapping => PLACEHOLDER,
            _ if is_slurm_expression(value) => return Some(format!("\"{value}\"")),
            _ if has_shell_expansion(value) => UNKNOWN_VALUE,
            _ if is_number || [STATIC_BACKEND, "c10d", "gpu", "auto"].contains(&value) => value,
            _ => PLACEHOLDER,
        };
        Some(value.to_owned())
    }
}
