//! Reads a table of squeue, whatever columns its format selects.

use std::ops::Range;

use gresmap_base::Line;
use itertools::Itertools;

use super::job::{JobState, QueuedJob, is_job_id};
use crate::scontrol::entity::Entity;
use crate::scontrol::listing::ValueMapper;
use crate::scontrol::record::OwnedRecord;

/// The key of the column `NODELIST(REASON)`, which stands for one of two others in each row.
const NODES_OR_REASON: &str = "NodeListOrReason";
/// The key of the column `NAME`, whose values are not read and may have spaces.
const JOB_NAME: &str = "JobName";

/// The title of each column, with the key of `scontrol show job` that has its value.
const KEYS_BY_TITLE: [(&str, &str); 33] = [
    ("JOBID", "JobId"),
    ("NAME", JOB_NAME),
    ("STATE", "JobState"),
    ("ST", "JobState"),
    ("NODELIST(REASON)", NODES_OR_REASON),
    ("REASON", "Reason"),
    ("NODELIST", "NodeList"),
    ("SCHEDNODES", "SchedNodeList"),
    ("PARTITION", "Partition"),
    ("USER", "UserId"),
    ("ACCOUNT", "Account"),
    ("QOS", "QOS"),
    ("PRIORITY", "Priority"),
    ("DEPENDENCY", "Dependency"),
    ("RESERVATION", "Reservation"),
    ("FEATURES", "Features"),
    ("TIME", "TimeUsed"),
    ("TIME_LIMIT", "TimeLimit"),
    ("TIME_LEFT", "TimeLeft"),
    ("START_TIME", "StartTime"),
    ("END_TIME", "EndTime"),
    ("NODES", "NumNodes"),
    ("CPUS", "NumCPUs"),
    ("TASKS", "NumTasks"),
    ("CPUS_PER_TASK", "CPUs/Task"),
    ("MIN_CPUS", "MinCPUsNode"),
    // It may be per CPU, and is then a lower bound for a node.
    ("MIN_MEMORY", "MinMemoryNode"),
    ("TRES_ALLOC", "TRES"),
    ("TRES_PER_NODE", "TresPerNode"),
    ("GRES", "TresPerNode"),
    ("TRES_PER_JOB", "TresPerJob"),
    ("TRES_PER_TASK", "TresPerTask"),
    ("REQ_NODES", "ReqNodeList"),
];
const DELIMITERS: [char; 4] = ['|', '\t', ';', ','];
/// A shorter part of a title, which a column's width leaves, identifies no column.
const MIN_TRUNCATED_TITLE_LENGTH: usize = 4;
/// No format of squeue has more columns.
const MAX_COLUMNS: usize = 256;

struct Header {
    /// `None` if spaces separate the columns.
    delimiter: Option<char>,
    titles: Vec<Range<usize>>,
    /// Parallel to `titles`. Empty for a column that is not read.
    keys: Vec<&'static str>,
}

pub fn is_header(line: &str) -> bool {
    Header::parse(line).is_some()
}

/// Whether `line` starts with a job's id, as a row of most formats does.
pub fn is_row(line: &str) -> bool {
    let split = line.trim().split_once([' ', '|', '\t', ';']);
    split.is_some_and(|(word, _)| is_job_id(word))
}

pub fn parse_table(lines: &[Line]) -> Vec<QueuedJob> {
    let records = list_records(lines).into_iter();
    records
        .filter_map(|(_, record)| QueuedJob::from_record(&record.as_record(), true))
        .collect()
}

/// Returns a table between tabs with the cells that are read, as a replacement for each of `lines`.
pub fn rewrite_table(lines: &[Line], map_value: ValueMapper) -> Vec<Option<String>> {
    let mut records = list_records(lines);
    records.retain(|(_, record)| QueuedJob::from_record(&record.as_record(), true).is_some());
    let is_used = |key: &str| {
        matches!(key, "JobId" | "JobState") || records.iter().any(|(_, record)| record.has_key(key))
    };
    let columns = (KEYS_BY_TITLE.iter())
        .filter(|(_, key)| is_used(key))
        .unique_by(|(_, key)| key)
        .collect_vec();
    let mut rewritten = vec![None; lines.len()];
    rewritten[0] = Some(columns.iter().map(|(title, _)| title).join("\t"));
    for (index, record) in &records {
        let record = record.as_record();
        let format_cell = |&&(_, key): &&(&str, &str)| match record.get(key) {
            Some(value) => map_value(Entity::Job, key, value),
            None => "N/A".to_owned(),
        };
        rewritten[*index] = Some(columns.iter().map(format_cell).join("\t"));
    }
    rewritten
}

/// Returns the record of each row, with its index in `lines`.
fn list_records(lines: &[Line]) -> Vec<(usize, OwnedRecord)> {
    let mut header = None;
    let mut records = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        match &header {
            None => header = Header::parse(line.text),
            Some(header) => records.push((index, header.build_record(line))),
        }
    }
    records
}

impl Header {
    fn parse(line: &str) -> Option<Self> {
        if !line.contains("JOBID") || line.contains(|c: char| c.is_lowercase() || c == '=') {
            return None;
        }
        let delimiter = DELIMITERS.into_iter().find(|&c| line.contains(c));
        let titles = split_cells(line, delimiter);
        if titles.len() > MAX_COLUMNS {
            return None;
        }
        let keys = titles.iter().map(|range| find_key(&line[range.clone()]));
        let keys = keys.collect_vec();
        let has_state = ["JobState", "Reason", NODES_OR_REASON]
            .iter()
            .any(|key| keys.contains(key));
        (keys.contains(&"JobId") && has_state).then_some(Self {
            delimiter,
            titles,
            keys,
        })
    }

    fn build_record(&self, line: &Line) -> OwnedRecord {
        let mut record = OwnedRecord::new(line.span());
        let mut has_reason = false;
        for (&key, range) in self.keys.iter().zip(self.assign_cells(line.text)) {
            let text = &line.text[range];
            let key = match key {
                _ if text.is_empty() => continue,
                "" | JOB_NAME => continue,
                NODES_OR_REASON if text.starts_with('(') => "Reason",
                NODES_OR_REASON => "NodeList",
                _ => key,
            };
            has_reason |= key == "Reason" && text != "None";
            record.add_field(key, text);
        }
        if !self.keys.contains(&"JobState") {
            record.add_field("JobState", if has_reason { "PENDING" } else { "RUNNING" });
        }
        record
    }

    /// Returns the range of each column's text in `row`.
    fn assign_cells(&self, row: &str) -> Vec<Range<usize>> {
        let cells = split_cells(row, self.delimiter);
        if cells.len() == self.titles.len() {
            return cells;
        }
        if cells.len() > self.titles.len() {
            // A job's name and a reason can have separators. The state shows which one has them.
            let mut candidates = [JOB_NAME, NODES_OR_REASON, "Reason"]
                .into_iter()
                .filter_map(|key| self.join_excess_cells(&cells, key));
            return candidates
                .find(|cells| self.has_valid_state(row, cells))
                .unwrap_or_default();
        }
        let unpadded_cells = split_cells(row, Some(' '));
        if unpadded_cells.len() == self.titles.len() && self.has_valid_state(row, &unpadded_cells) {
            return unpadded_cells;
        }
        let find_aligned_cell = |title: &Range<usize>| {
            let mut cells = cells.iter().cloned();
            cells.find(|cell| cell.start == title.start || cell.end == title.end)
        };
        let aligned = self.titles.iter().map(find_aligned_cell);
        aligned.map(Option::unwrap_or_default).collect()
    }

    /// Returns one cell for each column, with the excess joined in the column of `key`.
    fn join_excess_cells(&self, cells: &[Range<usize>], key: &str) -> Option<Vec<Range<usize>>> {
        let index = self.keys.iter().position(|&other| other == key)?;
        let last_index = index + cells.len() - self.titles.len();
        let mut joined = cells.to_vec();
        joined[index].end = cells[last_index].end;
        joined.drain(index + 1..=last_index);
        Some(joined)
    }

    fn has_valid_state(&self, row: &str, cells: &[Range<usize>]) -> bool {
        let index = self.keys.iter().position(|&key| key == "JobState");
        index.is_none_or(|index| row[cells[index].clone()].parse::<JobState>().is_ok())
    }
}

/// Returns the empty string unless `title` is one that is read, or the start of exactly one.
fn find_key(title: &str) -> &'static str {
    if let Some((_, key)) = KEYS_BY_TITLE.iter().find(|(known, _)| *known == title) {
        return key;
    }
    let longer_titles = KEYS_BY_TITLE
        .iter()
        .filter(|(known, _)| title.len() >= MIN_TRUNCATED_TITLE_LENGTH && known.starts_with(title));
    longer_titles.exactly_one().map_or("", |(_, key)| key)
}

/// The ranges of the trimmed fields between each `delimiter`, or else of the words of `text`. The
/// words of a reason in parentheses are one cell.
fn split_cells(text: &str, delimiter: Option<char>) -> Vec<Range<usize>> {
    let mut cells: Vec<Range<usize>> = Vec::new();
    let mut offset = 0;
    let mut open_count = 0;
    for field in text.split(delimiter.unwrap_or(' ')) {
        let start = offset + field.len() - field.trim_start().len();
        let end = start + field.trim().len();
        offset += field.len() + 1;
        match cells.last_mut() {
            _ if field.is_empty() && delimiter.is_none() => continue,
            Some(cell) if open_count > 0 => cell.end = end,
            _ => cells.push(start..end),
        }
        if open_count > 0 || field.trim_start().starts_with('(') {
            open_count += field.matches('(').count();
            open_count = open_count.saturating_sub(field.matches(')').count());
        }
    }
    cells
}
