//! Renders the summary of a report.

use gresmap::usage::{SummaryTable, UsageSummary};
use yew::prelude::*;

use crate::components::common::{InlineMarkup, MarkupList, Table, to_headings};

/// `figure` follows the headline.
pub fn render_summary(summary: &UsageSummary, figure: Html) -> Html {
    html! {
        <>
            <p class="headline"><InlineMarkup text={summary.headline.clone()} /></p>
            {figure}
            {for summary.tables.iter().map(render_table)}
            <MarkupList class="empty" items={summary.notes.clone()} />
        </>
    }
}

fn render_table(table: &SummaryTable) -> Html {
    let rows: Vec<Html> = table.rows.iter().map(|row| render_row(row)).collect();
    html! {
        <>
            <h3>{&table.title}</h3>
            <Table label={table.title.clone()} headings={to_headings(&table.headings)} {rows} />
        </>
    }
}

fn render_row(cells: &[String]) -> Html {
    html! {
        <tr>
            for cell in cells {
                <td><InlineMarkup text={cell.clone()} /></td>
            }
        </tr>
    }
}
