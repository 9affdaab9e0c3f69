//! A table of sacct, and the parsing of its rows in steps.

use std::sync::OnceLock;

use gresmap_base::Line;
use itertools::Itertools;

use super::header::{Column, Header, is_header};
use super::record::{JobRecord, RowError};

/// The output of one sacct command.
#[derive(Debug)]
pub struct JobHistory {
    pub(super) header: Header,
    /// The lines after the header.
    pub(super) rows: String,
    first_row_number: usize,
    /// Set by the first [`HistoryReader`] that reaches the end.
    records: OnceLock<JobRecords>,
}

/// The parsed rows of a [`JobHistory`].
#[derive(Debug, Default)]
pub struct JobRecords {
    pub jobs: Vec<JobRecord>,
    /// The 1-based numbers of the rows that could not be parsed.
    pub invalid_line_numbers: Vec<usize>,
}

/// Why the jobs of a table cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HistoryError {
    #[error("The output of sacct has no column for `{}`.", .0.iter().join("`, `"))]
    MissingColumns(Vec<Column>),
    #[error(
        "sacct truncated `{column}` on line {line_number} to the width of its column. `-P` prints \
         whole values."
    )]
    Truncated { column: Column, line_number: usize },
}

/// Parses the rows of one [`JobHistory`], unless another reader has.
pub struct HistoryReader<'a> {
    history: &'a JobHistory,
    remaining_rows: &'a str,
    line_number: usize,
    records: JobRecords,
}

impl JobHistory {
    /// Returns `None` unless one of `lines` is a header.
    pub fn from_lines(lines: &[Line]) -> Option<Self> {
        let nonblank_lines = lines.iter().filter(|line| !line.text.trim().is_empty());
        let mut texts = nonblank_lines
            .map(|line| (line.number, line.text))
            .peekable();
        let (header_number, header) = loop {
            let (number, text) = texts.next()?;
            let next_text = texts.peek().map_or("", |&(_, text)| text);
            if is_header(text, next_text) {
                break (number, Header::parse(text, next_text));
            }
        };
        let row_lines = &lines[lines.partition_point(|line| line.number <= header_number)..];
        let mut rows =
            String::with_capacity(row_lines.iter().map(|line| line.text.len() + 1).sum());
        for line in row_lines {
            rows.extend([line.text, "\n"]);
        }
        Some(Self {
            header,
            rows,
            first_row_number: header_number + 1,
            records: OnceLock::new(),
        })
    }

    pub fn byte_count(&self) -> usize {
        self.rows.len()
    }
}

impl<'a> HistoryReader<'a> {
    pub fn new(history: &'a JobHistory) -> Result<Self, HistoryError> {
        let missing_columns = history.header.list_missing_columns();
        if !missing_columns.is_empty() {
            return Err(HistoryError::MissingColumns(missing_columns));
        }
        Ok(Self {
            history,
            remaining_rows: &history.rows,
            line_number: history.first_row_number,
            records: JobRecords::default(),
        })
    }

    pub fn count_remaining_bytes(&self) -> usize {
        self.remaining_rows.len()
    }

    /// Parses up to `row_count` more rows. Returns the records of all rows once none remains.
    pub fn read_rows(&mut self, row_count: usize) -> Result<Option<&'a JobRecords>, HistoryError> {
        if let Some(records) = self.history.records.get() {
            return Ok(Some(records));
        }
        for _ in 0..row_count {
            let Some((row, remaining_rows)) = self.remaining_rows.split_once('\n') else {
                let records = std::mem::take(&mut self.records);
                return Ok(Some(self.history.records.get_or_init(|| records)));
            };
            let line_number = self.line_number;
            match JobRecord::parse(row, &self.history.header) {
                Ok(job) => self.records.jobs.extend(job),
                Err(RowError::Invalid) => self.records.invalid_line_numbers.push(line_number),
                Err(RowError::Truncated(column)) => {
                    return Err(HistoryError::Truncated {
                        column,
                        line_number,
                    });
                }
            }
            self.remaining_rows = remaining_rows;
            self.line_number += 1;
        }
        Ok(None)
    }
}
