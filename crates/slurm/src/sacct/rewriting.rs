//! Reduces a table of sacct to the values that are read.

use itertools::Itertools;

use super::header::Column::{
    self, AllocatedTres, ElapsedRaw, End, JobId, NodeList, Partition, RequestedCpus, Start,
};
use super::history::JobHistory;
use super::record::{JobRecord, RowError, format_time};
use crate::scontrol::NameKind;

const COLUMNS: [Column; 8] = [
    JobId,
    Partition,
    Start,
    End,
    ElapsedRaw,
    NodeList,
    RequestedCpus,
    AllocatedTres,
];

type NameMapper<'a> = &'a dyn Fn(NameKind, &str) -> String;

/// Returns a table that has the same records or errors as `history`, with each name mapped.
pub(crate) fn rewrite_table(history: &JobHistory, map_name: NameMapper) -> String {
    if !history.header.list_missing_columns().is_empty() {
        return format!("{}|", history.header.iter_columns().format("|"));
    }
    let mut lines = vec![COLUMNS.iter().join("|")];
    for row in history.rows.lines() {
        let cells = match JobRecord::parse(row, &history.header) {
            Ok(None) => continue,
            Ok(Some(job)) => COLUMNS.map(|column| format_cell(&job, column, map_name)),
            Err(RowError::Invalid) => COLUMNS.map(|_| "?".to_owned()),
            Err(RowError::Truncated(truncated)) => {
                COLUMNS.map(|column| if column == truncated { "+" } else { "0" }.to_owned())
            }
        };
        lines.push(cells.join("|"));
    }
    lines.join("\n")
}

fn format_cell(job: &JobRecord, column: Column, map_name: NameMapper) -> String {
    let map_optional =
        |kind, name: &Option<String>| name.as_ref().map_or_default(|name| map_name(kind, name));
    match column {
        JobId => {
            let is_id_character = |character: &char| matches!(character, '0'..='9' | '_' | '+');
            job.id.chars().filter(is_id_character).collect()
        }
        Partition => map_optional(NameKind::Partition, &job.partition),
        Start => format_time(job.start_time),
        End if job.is_running => "Unknown".to_owned(),
        End => format_time(job.end_time),
        ElapsedRaw | Column::Elapsed => (job.end_time - job.start_time).to_string(),
        NodeList => map_optional(NameKind::Hostlist, &job.hostlist),
        RequestedCpus | Column::RequestedTres => job
            .requested_cpu_count
            .map_or_default(|count| count.to_string()),
        AllocatedTres => job.shape.to_string(),
    }
}
