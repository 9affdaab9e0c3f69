//! The shell's variables, and the changes to those that Slurm's clients read.

use rustc_hash::FxHashMap;

use super::quoting::{has_shell_expansion, is_slurm_expression};
use crate::request::device_setting::{DeviceSetting, DeviceVariable};

// A longer value, or a variable beyond this count, stays unknown.
const MAX_VALUE_BYTES: usize = 16 << 10;
const MAX_VARIABLES: usize = 512;

const SLURM_PREFIXES: [&str; 4] = ["SLURM_", "SALLOC_", "SBATCH_", "SRUN_"];

/// The values of a shell's variables. The value of an array has a space between its elements.
#[derive(Clone, Debug, Default)]
pub struct ShellVariables {
    values: FxHashMap<String, String>,
    /// The last change to each of Slurm's variables, by name.
    changes: Vec<(String, VariableChange)>,
    /// The exported variables that select devices, each with the line that last set it.
    device_variables: Vec<(DeviceVariable, Option<usize>)>,
}

/// What a script has done to a variable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VariableChange {
    /// Commands see the value only if the variable was already in the environment.
    Assign(String),
    Export(String),
    Unset,
}

pub fn is_slurm_variable(name: &str) -> bool {
    SLURM_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

impl ShellVariables {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// Sets a variable that the shell starts with.
    pub fn insert(&mut self, name: &str, value: String) {
        if self.values.len() < MAX_VARIABLES || self.values.contains_key(name) {
            self.values.insert(name.to_owned(), value);
        }
    }

    /// Returns the variables that are not Slurm's, as those that another shell starts with.
    pub fn copy_user_variables(&self) -> Self {
        let mut values = self.values.clone();
        values.retain(|name, _| !is_slurm_variable(name));
        Self {
            values,
            ..Self::default()
        }
    }

    /// Makes `name` unknown to a shell that starts with these variables.
    pub fn remove(&mut self, name: &str) {
        self.values.remove(name);
    }

    /// Returns the values, as those that another shell starts with.
    pub(super) fn copy_values(&self) -> Self {
        Self {
            values: self.values.clone(),
            ..Self::default()
        }
    }

    /// Records that `line` sets `name`, if that selects devices and reaches commands.
    pub(super) fn record_line(&mut self, name: &str, line: Option<usize>, is_exported: bool) {
        let Ok(variable) = name.parse::<DeviceVariable>() else {
            return;
        };
        let entries = &mut self.device_variables;
        if let Some(entry) = entries.iter_mut().find(|entry| entry.0 == variable) {
            entry.1 = line;
        } else if is_exported || variable.to_gpu_variable().is_some() {
            entries.push((variable, line));
        }
    }

    pub(super) fn list_device_settings(&self) -> Vec<DeviceSetting> {
        let create_setting = |&(variable, line): &(DeviceVariable, Option<usize>)| {
            let value = self.get(&variable.to_string()).unwrap_or_default();
            DeviceSetting::new(variable, value, line)
        };
        self.device_variables.iter().map(create_setting).collect()
    }

    /// Replaces `$1`, `$2` and the rest with `arguments`, and returns the previous ones.
    pub fn replace_arguments(&mut self, arguments: &[String]) -> Vec<String> {
        let previous = (1..)
            .map_while(|number| self.values.remove(&number.to_string()))
            .collect();
        for (number, argument) in (1..).zip(arguments) {
            self.insert(&number.to_string(), argument.clone());
        }
        self.insert("@", arguments.join(" "));
        previous
    }

    pub(super) fn list_changes(&self) -> &[(String, VariableChange)] {
        &self.changes
    }

    /// The bytes that a copy of the variables takes.
    pub(super) fn count_bytes(&self) -> usize {
        let entries = self.values.iter();
        entries.map(|(name, value)| name.len() + value.len()).sum()
    }

    pub(super) fn assign(&mut self, name: &str, mut value: String, is_exported: bool) {
        let is_command_output = value.starts_with("$(") && !is_slurm_expression(&value);
        let extends_unknown_value = value
            .strip_prefix(&format_unknown_value(name))
            .is_some_and(|suffix| suffix.starts_with(['$', ' ']));
        if value.len() > MAX_VALUE_BYTES || is_command_output || extends_unknown_value {
            value = format_unknown_value(name);
        }
        self.insert(name, value.clone());
        match self.get_change(name) {
            _ if is_exported => self.record_change(name, VariableChange::Export(value)),
            Some(VariableChange::Export(_)) => {
                self.record_change(name, VariableChange::Export(value));
            }
            Some(VariableChange::Unset) => {}
            _ => self.record_change(name, VariableChange::Assign(value)),
        }
    }

    pub(super) fn unset(&mut self, name: &str) {
        self.insert(name, String::new());
        self.record_line(name, None, false);
        self.record_change(name, VariableChange::Unset);
    }

    pub(super) fn mark_unknown(&mut self, name: &str) {
        let is_exported = self.get_change(name) == Some(&VariableChange::Unset);
        self.assign(name, format_unknown_value(name), is_exported);
    }

    /// Makes each variable unknown that differs from `previous`.
    pub(super) fn forget_differences(&mut self, previous: &Self) {
        let mut names: Vec<String> = self.values.keys().cloned().collect();
        names.retain(|name| self.get(name) != previous.get(name));
        for name in names {
            self.mark_unknown(&name);
        }
    }

    /// Returns the value of `name` if it has no expansion.
    pub(super) fn get_literal(&self, name: &str) -> Option<&str> {
        self.get(name).filter(|value| !has_shell_expansion(value))
    }

    fn get_change(&self, name: &str) -> Option<&VariableChange> {
        let mut changes = self.changes.iter();
        changes.find_map(|(changed_name, change)| (changed_name == name).then_some(change))
    }

    fn record_change(&mut self, name: &str, change: VariableChange) {
        if is_slurm_variable(name) && self.values.contains_key(name) {
            self.changes
                .retain(|(changed_name, _)| changed_name != name);
            self.changes.push((name.to_owned(), change));
        }
    }
}

/// Returns a reference that no later stage can evaluate.
fn format_unknown_value(name: &str) -> String {
    if is_slurm_variable(name) {
        return "$UNKNOWN".to_owned();
    }
    format!("${name}")
}
