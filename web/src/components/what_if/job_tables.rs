//! The tables of a job's nodes and tasks. Values that differ from the other request's are marked.

use std::ops::Range;

use gresmap::report::{Job, JobNode, Step, Task, VariableColumns};
use yew::prelude::*;

use crate::components::common::{Select, SelectOption, Table, to_headings};
use crate::components::page::Page;
use crate::state::input::RequestSlot;

const MIN_PAGE_SIZE: usize = 32;
/// Pages grow beyond [`MIN_PAGE_SIZE`] rows to stay within this number.
const MAX_PAGE_COUNT: usize = 200;

type Row = Vec<Cell>;

struct Cell {
    /// In Slurm's numbering. Only this is compared.
    value: String,
    /// Shown under `value`: mostly the same resource as the node's OS names it.
    detail: Option<String>,
}

impl Cell {
    fn new(value: &str, detail: Option<String>) -> Self {
        let value = value.to_owned();
        Self { value, detail }
    }
}

struct ComparisonTable {
    label: String,
    headings: Vec<&'static str>,
    rows: Vec<Row>,
    /// The same range of the other request's rows. `None` if it has no rows, so nothing is marked.
    other_rows: Option<Vec<Row>>,
}

/// The rows of a table that are shown, and the menu that selects others.
struct Pagination {
    row_range: Range<usize>,
    menu: Html,
}

#[derive(PartialEq, Properties)]
pub struct RequestProps {
    pub page: Page,
    pub slot: RequestSlot,
}

#[derive(PartialEq, Properties)]
pub struct TaskTableProps {
    pub page: Page,
    pub slot: RequestSlot,
    pub step_index: usize,
}

#[component]
pub fn NodeTable(RequestProps { page, slot }: &RequestProps) -> Html {
    let job = page.simulation().get_job(*slot);
    let row_count = job.map_or(0, |job| iter_nodes(job).count());
    let Pagination { row_range, menu } = use_pagination("Rows", row_count, 1);
    let build_rows = |job| build_node_rows(job, &row_range);
    let other_job = page.simulation().get_job(slot.other());
    let table = ComparisonTable {
        label: format!("Nodes of {}", slot.label()),
        headings: vec!["Node", "CPU_IDs", "GRES", "Memory"],
        rows: job.map(build_rows).unwrap_or_default(),
        other_rows: other_job
            .filter(|job| !job.nodes.is_empty())
            .map(build_rows),
    };
    html! { <>{menu}{table.render()}</> }
}

#[component]
pub fn TaskTable(props: &TaskTableProps) -> Html {
    let simulation = props.page.simulation();
    let get_step = |slot| simulation.get_job(slot)?.steps.get(props.step_index);
    let step = get_step(props.slot);
    let task_count = step.map_or(0, |step| step.tasks.len());
    let Pagination { row_range, menu } = use_pagination("Tasks", task_count, 0);
    let (Some(job), Some(step)) = (simulation.get_job(props.slot), step) else {
        return Html::default();
    };
    let VariableColumns { names, notes } = VariableColumns::new(step);
    let build_rows = |step| build_task_rows(step, &row_range, &names, job.constrain_devices);
    let other_step = get_step(props.slot.other()).filter(|step| !step.tasks.is_empty());
    let table = ComparisonTable {
        label: format!("Tasks of {}", props.slot.label()),
        headings: [&["Task", "Node", "CPU_IDs", "GPU IDX"], &*names].concat(),
        rows: build_rows(step),
        other_rows: other_step.map(build_rows),
    };
    html! {
        <>
            {menu}
            {table.render()}
            for note in notes {
                <p class="empty">{note}</p>
            }
        </>
    }
}

/// The menu numbers the rows from `first_number`, and is empty if they fit on one page.
#[hook]
fn use_pagination(label: &'static str, row_count: usize, first_number: usize) -> Pagination {
    let selected_start = use_state_eq(|| 0);
    let page_size = row_count.div_ceil(MAX_PAGE_COUNT).max(MIN_PAGE_SIZE);
    let get_range = |start: usize| start..(start + page_size).min(row_count);
    let start = (*selected_start).min(row_count.saturating_sub(1)) / page_size * page_size;
    let options: Vec<SelectOption> = (0..row_count)
        .step_by(page_size)
        .map(|start| {
            let last_number = get_range(start).end - 1 + first_number;
            SelectOption::new(start, format!("{}-{last_number}", start + first_number))
        })
        .collect();
    let on_change = move |value: String| selected_start.set(value.parse().unwrap_or(0));
    Pagination {
        row_range: get_range(start),
        menu: html! {
            if options.len() > 1 {
                <Select {label} {options} value={start.to_string()} {on_change} />
            }
        },
    }
}

impl ComparisonTable {
    fn render(self) -> Html {
        let rows: Vec<Html> = (0..self.rows.len())
            .map(|row_index| self.render_row(row_index))
            .collect();
        html! { <Table label={self.label} headings={to_headings(&self.headings)} {rows} /> }
    }

    fn render_row(&self, row_index: usize) -> Html {
        html! {
            <tr>
                for (column_index, cell) in self.rows[row_index].iter().enumerate() {
                    <td>
                        if self.is_different(row_index, column_index) {
                            <mark>{&cell.value}</mark>
                        } else {
                            <span>{&cell.value}</span>
                        }
                        <small>{cell.detail.clone()}</small>
                    </td>
                }
            </tr>
        }
    }

    fn is_different(&self, row_index: usize, column_index: usize) -> bool {
        let Some(other_rows) = &self.other_rows else {
            return false;
        };
        let value = &self.rows[row_index][column_index].value;
        let other_row = other_rows.get(row_index);
        other_row.is_none_or(|row| row[column_index].value != *value)
    }
}

fn build_node_rows(job: &Job, row_range: &Range<usize>) -> Vec<Row> {
    let nodes = iter_nodes(job).take(row_range.end).skip(row_range.start);
    nodes
        .map(|(node, array_index)| build_node_row(node, array_index))
        .collect()
}

/// Iterates over the job's nodes, or over those of each running task of an array with its index.
fn iter_nodes(job: &Job) -> impl Iterator<Item = (&JobNode, Option<u32>)> {
    let tasks = job.array.iter().flat_map(|array| &array.running_tasks);
    let task_nodes = tasks.flat_map(|task| task.nodes.iter().map(|node| (node, Some(task.index))));
    let job_nodes = job.nodes.iter().filter(|_| job.array.is_none());
    job_nodes.map(|node| (node, None)).chain(task_nodes)
}

fn build_node_row(node: &JobNode, array_index: Option<u32>) -> Row {
    let memory = if node.mem_mb > 0 {
        format!("{} MB", node.mem_mb)
    } else {
        "not tracked".to_owned()
    };
    vec![
        Cell::new(
            &node.format_name(),
            array_index.map(|index| format!("array task {index}")),
        ),
        Cell::new(&node.cpu_ids, format_os_cpus(node.os_cpus.as_deref())),
        Cell::new(replace_empty(&node.gres, "none"), node.files.clone()),
        Cell::new(&memory, None),
    ]
}

/// `names` has the variable of each further column.
fn build_task_rows(
    step: &Step,
    row_range: &Range<usize>,
    names: &[&str],
    constrains_devices: Option<bool>,
) -> Vec<Row> {
    let mut rows = Vec::new();
    let tasks = step.tasks.iter().enumerate();
    for (rank, task) in tasks.take(row_range.end).skip(row_range.start) {
        let mut row = vec![
            Cell::new(&rank.to_string(), None),
            Cell::new(&task.node, None),
            Cell::new(
                format_task_cpus(task),
                format_os_cpus(task.os_cpus.as_deref()),
            ),
            Cell::new(replace_empty(&task.gpus, "none"), None),
        ];
        for name in names {
            row.push(build_variable_cell(task, name, constrains_devices));
        }
        rows.push(row);
    }
    rows
}

/// The detail is the value under the opposite setting of ConstrainDevices, if it differs.
fn build_variable_cell(task: &Task, name: &str, constrains_devices: Option<bool>) -> Cell {
    let Some(variable) = task.find_variable(name) else {
        return Cell::new("unset", None);
    };
    let alternative = replace_empty(variable.get_alternative_value(constrains_devices), "unset");
    let preposition = if constrains_devices == Some(true) {
        "without"
    } else {
        "with"
    };
    let detail = (alternative != variable.value)
        .then(|| format!("{alternative} {preposition} ConstrainDevices"));
    Cell::new(&variable.value, detail)
}

fn format_task_cpus(task: &Task) -> &str {
    if task.has_unknown_cpus {
        return "unknown";
    }
    replace_empty(&task.cpu_ids, "not bound")
}

fn format_os_cpus(os_cpus: Option<&str>) -> Option<String> {
    match os_cpus? {
        "" => None,
        cpu_list => Some(format!("OS {cpu_list}")),
    }
}

fn replace_empty<'a>(text: &'a str, fallback: &'a str) -> &'a str {
    if text.is_empty() { fallback } else { text }
}
