//! The list from which a pending or refused job is selected.

use gresmap::format_count;
use gresmap::report::TicketRow;
use gresmap::tickets::list_subjects;
use yew::prelude::*;

use crate::components::common::{Button, InputField, Table, to_headings};
use crate::components::page::Page;

/// Limits the size of the DOM.
const ROWS_PER_PAGE: usize = 50;
/// A shorter list has no filter.
const MIN_FILTERED_ROWS: usize = 8;
const HEADINGS: [&str; 4] = ["Job", "User", "Partition", "Reason"];

#[derive(PartialEq, Properties)]
pub struct JobListProps {
    pub page: Page,
    /// An index into [`list_subjects`].
    pub selected_index: usize,
    pub on_select: Callback<usize>,
}

#[component]
pub fn JobList(props: &JobListProps) -> Html {
    let filter = use_state(String::new);
    let shown_count = use_state(|| ROWS_PER_PAGE);
    render_list(props, filter, shown_count)
}

fn render_list(
    props: &JobListProps,
    filter: UseStateHandle<String>,
    shown_count: UseStateHandle<usize>,
) -> Html {
    let all_rows = list_subjects(props.page.analysis()).map(TicketRow::new);
    let total_count = all_rows.clone().count();
    let query = filter.trim().to_lowercase();
    let matching_rows: Vec<(usize, TicketRow)> = all_rows
        .enumerate()
        .filter(|(_, row)| matches_query(row, &query))
        .collect();
    let hidden_count = matching_rows.len().saturating_sub(*shown_count);
    let rows: Vec<Html> = (matching_rows.iter().take(*shown_count))
        .map(|(index, row)| render_row(*index, row, props))
        .collect();
    let value = filter.to_string();
    html! {
        <div class="job-list">
            <div class="row">
                <h2>{format_count(total_count, "pending or refused job")}</h2>
                if total_count >= MIN_FILTERED_ROWS {
                    <div class="tools">
                        <InputField
                            label="Filter"
                            placeholder="Job, user or reason"
                            {value}
                            on_input={move |text| filter.set(text)}
                        />
                    </div>
                }
            </div>
            if rows.is_empty() {
                <p class="empty">{"No job matches."}</p>
            }
            <Table label="Jobs" headings={to_headings(&HEADINGS)} {rows} />
            if hidden_count > 0 {
                <Button
                    class="link"
                    label={format!("Show more ({hidden_count})")}
                    on_click={move |()| shown_count.set(*shown_count + ROWS_PER_PAGE)}
                />
            }
        </div>
    }
}

/// `query` is in lower case.
fn matches_query(row: &TicketRow, query: &str) -> bool {
    let cells = [row.label, row.user, row.partitions, row.slurm_reason];
    query.is_empty() || cells.iter().any(|cell| cell.to_lowercase().contains(query))
}

fn render_row(index: usize, row: &TicketRow, props: &JobListProps) -> Html {
    html! {
        <tr key={index}>
            <td>
                <Button
                    class="link"
                    label={row.label.to_owned()}
                    is_pressed={index == props.selected_index}
                    on_click={props.on_select.reform(move |()| index)}
                />
            </td>
            <td>{row.user}</td>
            <td>{row.partitions}</td>
            <td>{row.slurm_reason}</td>
        </tr>
    }
}
