//! One row of sacct: a run of a job.

use chrono::{DateTime, NaiveDateTime};

use super::header::{Cells, Column, Header};
use super::shape::{JobShape, parse_count};
use crate::config::parse_time_limit_seconds;

/// One run of a job. A job that was requeued or resized has several, with one id.
///
/// Times are seconds since 1970 in the time zone that sacct printed them in.
#[derive(Clone, Debug, PartialEq)]
pub struct JobRecord {
    pub id: String,
    /// `None` if the table does not say, as for `hostlist` and `requested_cpu_count`.
    pub partition: Option<String>,
    pub hostlist: Option<String>,
    pub start_time: i64,
    /// For a job that still runs, the last time at which it is known to have run.
    pub end_time: i64,
    pub is_running: bool,
    pub shape: JobShape,
    /// The CPUs of the job's options, without those that a default added.
    pub requested_cpu_count: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RowError {
    Truncated(Column),
    Invalid,
}

impl JobRecord {
    /// Returns `None` for a step, a job that never started, and text that is no row.
    pub(super) fn parse(row: &str, header: &Header) -> Result<Option<Self>, RowError> {
        if !header.could_be_row(row) {
            return Ok(None);
        }
        let mut result = Err(RowError::Invalid);
        for cells in header.list_splits(row) {
            // A wrong split can look like a step, so only a job ends the search.
            match Self::from_cells(&cells) {
                Ok(Some(record)) => return Ok(Some(record)),
                other => result = result.or(other),
            }
        }
        result
    }

    fn from_cells(cells: &Cells) -> Result<Option<Self>, RowError> {
        if is_step(cells) || cells.get(Column::AllocatedTres).is_empty() {
            return Ok(None);
        }
        let Some(start_time) = parse_time(get_required(cells, Column::Start)?)? else {
            return Ok(None);
        };
        let shape = JobShape::parse(get_required(cells, Column::AllocatedTres)?);
        let end_text = get_required(cells, Column::End)?;
        let recorded_end_time = parse_time(end_text)?;
        let elapsed_end_time = || Some(start_time + i64::from(parse_elapsed_seconds(cells)?));
        let end_time = recorded_end_time.or_else(elapsed_end_time);
        Ok(Some(Self {
            id: cells.get(Column::JobId).to_owned(),
            partition: cells.get_complete(Column::Partition).map(str::to_owned),
            hostlist: cells.get_complete(Column::NodeList).map(str::to_owned),
            start_time,
            // In local time, a job can end before its start when the clocks go back.
            end_time: end_time.unwrap_or(start_time).max(start_time),
            is_running: recorded_end_time.is_none() && (!end_text.is_empty() || end_time.is_none()),
            shape: shape.ok_or(RowError::Invalid)?,
            requested_cpu_count: parse_requested_cpu_count(cells),
        }))
    }
}

/// A truncated id can lack the dot of a step. Only a job has a partition.
fn is_step(cells: &Cells) -> bool {
    cells.get(Column::JobId).contains('.')
        || (cells.is_truncated(Column::JobId) && cells.get(Column::Partition).is_empty())
}

fn get_required<'a>(cells: &Cells<'a>, column: Column) -> Result<&'a str, RowError> {
    if cells.is_truncated(column) {
        return Err(RowError::Truncated(column));
    }
    Ok(cells.get(column))
}

/// Parses the default format, or that of `SLURM_TIME_FORMAT=%s`. Returns `None` for no time.
fn parse_time(text: &str) -> Result<Option<i64>, RowError> {
    let placeholders = ["", "None", "Unknown"];
    if placeholders
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text))
    {
        return Ok(None);
    }
    if let Ok(seconds) = text.parse::<u32>() {
        return Ok(Some(seconds.into()));
    }
    let time: NaiveDateTime = text.parse().map_err(|_| RowError::Invalid)?;
    let seconds = u32::try_from(time.and_utc().timestamp()).map_err(|_| RowError::Invalid)?;
    Ok(Some(seconds.into()))
}

/// Formats a time of a [`JobRecord`] as sacct does.
pub fn format_time(seconds: i64) -> String {
    let time = DateTime::from_timestamp(seconds, 0).unwrap_or_default();
    format!("{}T{}", time.date_naive(), time.time())
}

fn parse_elapsed_seconds(cells: &Cells) -> Option<u32> {
    match cells.get_complete(Column::ElapsedRaw) {
        Some(text) => text.parse().ok(),
        None => parse_time_limit_seconds(cells.get_complete(Column::Elapsed)?)?
            .try_into()
            .ok(),
    }
}

fn parse_requested_cpu_count(cells: &Cells) -> Option<u32> {
    let mut items = cells.get(Column::RequestedTres).split(',');
    let listed_count = items.find_map(|item| parse_count(item.strip_prefix("cpu=")?));
    listed_count.or_else(|| parse_count(cells.get(Column::RequestedCpus)))
}
