//! Formats the report of a job: its nodes, its tasks and the explanation.

use super::layout::{format_cell, format_table};
use crate::report::{Job, JobArray, JobNode, Step, Task, VariableColumns};

const NODE_HEADINGS: &[&str] = &["Node", "CPU_IDs", "OS CPUs", "Mem", "GRES", "Files"];

const TASK_HEADINGS: [&str; 4] = ["Task", "Node", "OS CPUs", "GPU IDX"];

/// Formats `job` below the line `command`. The lines after the tables start with `-` for a reason,
/// `!` for a warning, `>` for the suggestion and `?` for the caveat.
pub fn format_job(command: &str, job: &Job) -> String {
    let mut output = format!("{command}\n  {}\n", job.headline);
    if let Some(owner) = job.format_owner() {
        output.push_str(&format!("  {owner}\n"));
    }
    output.push_str(&match &job.array {
        Some(array) => format_array(array),
        None => format_table(NODE_HEADINGS, job.nodes.iter().map(build_node_row)),
    });
    for step in &job.steps {
        output.push_str(&format_step(step, job.constrain_devices));
    }
    for reason in &job.reasons {
        output.push_str(&format!("  - {reason}\n"));
    }
    for note in &job.notes {
        output.push_str(&format!("  ! {note}\n"));
    }
    for warning in &job.warnings {
        output.push_str(&format!("  ! {}\n", warning.format_with_line()));
    }
    if let Some(suggestion) = &job.suggestion {
        output.push_str(&format!("  > {}\n", suggestion.sentence));
    }
    if let Some(caveat) = &job.caveat {
        output.push_str(&format!("  ? {caveat}\n"));
    }
    output
}

fn build_node_row(node: &JobNode) -> Vec<String> {
    vec![
        node.format_name(),
        node.cpu_ids.clone(),
        format_cell(node.os_cpus.as_ref()),
        node.mem_mb.to_string(),
        node.gres.clone(),
        format_cell(node.files.as_ref()),
    ]
}

fn format_array(array: &JobArray) -> String {
    let rows = array.running_tasks.iter().flat_map(|task| {
        let node_rows = task.nodes.iter().map(build_node_row);
        node_rows.map(|row| [vec![task.index.to_string()], row].concat())
    });
    let headings = [&["Array task"], NODE_HEADINGS].concat();
    format!("  {}\n{}", array.summary, format_table(&headings, rows))
}

/// `constrains_devices` is the value of `ConstrainDevices`, if it is known.
fn format_step(step: &Step, constrains_devices: Option<bool>) -> String {
    let mut output = String::new();
    if let Some(command) = &step.command {
        output.push_str(&format!("  Step: {command}\n"));
    }
    if let Some(component) = step.component {
        output.push_str(&format!("  In component {component}\n"));
    }
    if let Some(summary) = &step.summary {
        output.push_str(&format!("  {summary}\n"));
    }
    if step.same_tasks_as.is_some() {
        return output;
    }
    if let Some(message) = &step.message {
        output.push_str(&format!("  Fails: {message}\n"));
    }
    let columns = VariableColumns::new(step);
    let alternative_heading = if constrains_devices == Some(true) {
        "without ConstrainDevices"
    } else {
        "under ConstrainDevices"
    };
    let mut headings = TASK_HEADINGS.to_vec();
    for name in &columns.names {
        headings.extend([name, alternative_heading]);
    }
    let tasks = step.tasks.iter().enumerate();
    let rows = tasks.map(|(rank, task)| build_task_row(rank, task, &columns, constrains_devices));
    output.push_str(&format_table(&headings, rows));
    for note in &columns.notes {
        output.push_str(&format!("  {note}\n"));
    }
    output
}

fn build_task_row(
    rank: usize,
    task: &Task,
    columns: &VariableColumns,
    constrains_devices: Option<bool>,
) -> Vec<String> {
    let mut row = vec![
        rank.to_string(),
        task.node.clone(),
        format_list_cell(task.os_cpus.as_deref().unwrap_or_default()),
        format_list_cell(&task.gpus),
    ];
    for name in &columns.names {
        let variable = task.find_variable(name);
        let alternative =
            variable.map(|variable| variable.get_alternative_value(constrains_devices));
        row.push(format_cell(variable.map(|variable| &variable.value)));
        row.push(format_list_cell(alternative.unwrap_or_default()));
    }
    row
}

/// Formats a list of ids, with `-` for an empty one.
fn format_list_cell(list: &str) -> String {
    if list.is_empty() { "-" } else { list }.to_owned()
}
