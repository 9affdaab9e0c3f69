//! A report that is ready to be shown.

use crate::text::{format_bullet_list, format_table};

#[derive(Clone, Debug, PartialEq)]
pub struct UsageSummary {
    /// One or two sentences with the answer.
    pub headline: String,
    /// None is empty.
    pub tables: Vec<SummaryTable>,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SummaryTable {
    pub title: String,
    pub headings: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

impl UsageSummary {
    /// Omits the `tables` that have no rows.
    pub(super) fn new(headline: String, mut tables: Vec<SummaryTable>, notes: Vec<String>) -> Self {
        tables.retain(|table| !table.rows.is_empty());
        Self {
            headline,
            tables,
            notes,
        }
    }

    pub fn format_text(&self) -> String {
        let mut sections = vec![format!("{}\n", self.headline)];
        for table in &self.tables {
            let rows = format_table(&table.headings, table.rows.iter().cloned());
            sections.push(format!("{}:\n{rows}", table.title));
        }
        if !self.notes.is_empty() {
            sections.push(format_bullet_list("Notes", &self.notes));
        }
        sections.join("\n")
    }
}

impl SummaryTable {
    /// Keeps the first `max_row_count` of `rows`. The title then says so.
    pub(super) fn new(
        title: &str,
        headings: &[&'static str],
        mut rows: Vec<Vec<String>>,
        max_row_count: usize,
    ) -> Self {
        let title = if rows.len() > max_row_count {
            format!("{title} (the first {max_row_count})")
        } else {
            title.to_owned()
        };
        rows.truncate(max_row_count);
        Self {
            title,
            headings: headings.to_vec(),
            rows,
        }
    }
}
