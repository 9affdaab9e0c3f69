//! The columns that a table of tasks needs for their environment variables.

use gresmap_slurm::registration::GpuVariable;

use super::job::{Step, Task};
use super::variables::Variable;

/// The variables of a step, with one column for those that are equal in every task.
#[derive(Clone, Debug, PartialEq)]
pub struct VariableColumns {
    /// The variable of each column. It is not empty.
    pub names: Vec<&'static str>,
    /// Sentences about the variables that have no column, or about the lack of any.
    pub notes: Vec<String>,
}

impl VariableColumns {
    pub fn new(step: &Step) -> Self {
        let groups = group_variables(&step.tasks);
        let mut notes = Vec::new();
        for group in groups.iter().filter(|group| group.len() > 1) {
            notes.push(format!(
                "Set to the same value as {}: {}",
                group[0],
                group[1..].join(", ")
            ));
        }
        let mut names: Vec<&str> = groups.iter().map(|group| group[0]).collect();
        if names.is_empty() {
            names.push(GpuVariable::CudaVisibleDevices.name());
            if step.tasks.iter().any(|task| !task.gpus.is_empty()) {
                notes.push("Slurm sets no variable that lists these GPUs".to_owned());
            }
        }
        Self { names, notes }
    }
}

impl Task {
    /// Returns `None` if the variable `name` is unset.
    pub fn find_variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name == name)
    }

    /// Returns the values of the variable `name` without and with `ConstrainDevices`.
    fn find_values(&self, name: &str) -> Option<[&str; 2]> {
        let variable = self.find_variable(name)?;
        Some([
            &variable.without_constrain_devices,
            &variable.with_constrain_devices,
        ])
    }
}

/// Groups the names of the variables that are equal in each of `tasks`.
fn group_variables(tasks: &[Task]) -> Vec<Vec<&'static str>> {
    let are_equal = |first: &str, second: &str| {
        let mut tasks = tasks.iter();
        tasks.all(|task| task.find_values(first) == task.find_values(second))
    };
    let mut groups: Vec<Vec<&str>> = Vec::new();
    for variable in tasks.iter().flat_map(|task| &task.variables) {
        let name = variable.name;
        if groups.iter().any(|group| group.contains(&name)) {
            continue;
        }
        match groups.iter_mut().find(|group| are_equal(group[0], name)) {
            Some(group) => group.push(name),
            None => groups.push(vec![name]),
        }
    }
    groups
}
