//! Splits a table of `sinfo` into cells, and marks those that a column's width may have truncated.

use std::ops::Range;

use gresmap_base::Line;

/// Header words that identify a table of another program, or the table of `sinfo -R`.
const FOREIGN_TITLES: [&str; 3] = ["JOBID", "STEPID", "JOB_ID"];

#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    pub title: &'a str,
    pub text: &'a str,
    /// The text fills a column of fixed width.
    pub may_be_truncated: bool,
}

pub(super) struct Row<'a> {
    pub line: Line<'a>,
    pub cells: Vec<Cell<'a>>,
}

struct Column {
    /// The offsets that its title and its cells occupy.
    extent: Range<usize>,
    is_right_aligned: bool,
}

/// The byte range of each column's text in one line. An empty or fused cell has none.
type CellRanges = Vec<Option<Range<usize>>>;

/// Whether `line` is the header of a table that names nodes. That of `sinfo -R` is a log.
pub(super) fn is_header(line: &str) -> bool {
    if !line.contains("NODELIST") && !line.contains("HOSTNAMES") {
        return false;
    }
    let titles: Vec<&str> = line
        .split([' ', '\t', '|'])
        .filter(|word| !word.is_empty())
        .collect();
    titles.len() > 1
        && titles[0] != "REASON"
        && titles
            .iter()
            .any(|title| matches!(*title, "NODELIST" | "HOSTNAMES"))
        && !titles.iter().any(|title| FOREIGN_TITLES.contains(title))
        && !line.contains(|c: char| c.is_lowercase() || c == '=')
}

/// Returns the rows between the header in `lines` and the next blank line.
pub(super) fn parse_rows<'a>(lines: &[Line<'a>]) -> Vec<Row<'a>> {
    let Some(header_index) = lines.iter().position(|line| is_header(line.text)) else {
        return Vec::new();
    };
    let header = lines[header_index].text;
    let is_delimited = header.contains('|');
    let titles = split_cells(header, is_delimited);
    let body = lines[header_index + 1..]
        .iter()
        .take_while(|line| !line.text.trim().is_empty());
    let ranges_by_row: Vec<(Line, CellRanges)> = body
        .map(|line| {
            (
                *line,
                assign_cells(header, &titles, split_cells(line.text, is_delimited)),
            )
        })
        .collect();
    let columns = measure_columns(&titles, &ranges_by_row);
    let is_aligned = columns
        .array_windows()
        .all(|[left, right]| left.extent.end <= right.extent.start);

    let mut rows = Vec::new();
    for (line, ranges) in &ranges_by_row {
        let mut cells = Vec::new();
        for (index, range) in ranges.iter().enumerate() {
            let Some(range) = range.clone().filter(|range| !range.is_empty()) else {
                continue;
            };
            let may_be_truncated =
                is_aligned && has_padding(header) && fills_column(&range, index, &columns, header);
            cells.push(Cell {
                title: &header[titles[index].clone()],
                text: &line.text[range],
                may_be_truncated,
            });
        }
        rows.push(Row { line: *line, cells });
    }
    rows
}

/// Whether the format gave any column a width.
fn has_padding(header: &str) -> bool {
    ["  ", " |", "| "]
        .iter()
        .any(|padding| header.contains(padding))
}

/// The byte ranges of the words of `text`, or of its trimmed fields between `|`.
fn split_cells(text: &str, is_delimited: bool) -> Vec<Range<usize>> {
    let separators: &[char] = if is_delimited { &['|'] } else { &[' ', '\t'] };
    let mut ranges = Vec::new();
    let mut offset = 0;
    for field in text.split(separators) {
        let start = offset + field.len() - field.trim_start().len();
        if is_delimited || !field.is_empty() {
            ranges.push(start..start + field.trim().len());
        }
        offset += field.len() + 1;
    }
    ranges
}

/// Assigns `words` to the columns by their order, or by their offsets if some cells are empty.
fn assign_cells(header: &str, titles: &[Range<usize>], mut words: Vec<Range<usize>>) -> CellRanges {
    let reason_index = titles
        .iter()
        .position(|title| &header[title.clone()] == "REASON");
    if let Some(index) = reason_index
        && words.len() > titles.len()
    {
        let last_index = index + words.len() - titles.len();
        words[index].end = words[last_index].end;
        words.drain(index + 1..=last_index);
    }
    if words.len() == titles.len() {
        return words.into_iter().map(Some).collect();
    }
    let mut ranges = vec![None; titles.len()];
    if words.len() > titles.len() || !has_padding(header) {
        return ranges;
    }
    for word in words {
        let mut overlapped = (0..titles.len())
            .filter(|&index| titles[index].start < word.end && word.start < titles[index].end);
        if let (Some(index), None) = (overlapped.next(), overlapped.next()) {
            ranges[index] = Some(word);
        }
    }
    ranges
}

fn measure_columns(titles: &[Range<usize>], rows: &[(Line, CellRanges)]) -> Vec<Column> {
    let mut columns = Vec::new();
    for (index, title) in titles.iter().enumerate() {
        let mut column = Column {
            extent: title.clone(),
            is_right_aligned: false,
        };
        for cell in rows.iter().filter_map(|(_, ranges)| ranges[index].as_ref()) {
            column.extent = column.extent.start.min(cell.start)..column.extent.end.max(cell.end);
            column.is_right_aligned |= cell.start != title.start;
        }
        columns.push(column);
    }
    columns
}

/// Whether `cell` may have no padding in the column `index`.
fn fills_column(cell: &Range<usize>, index: usize, columns: &[Column], header: &str) -> bool {
    let column = &columns[index];
    let has_left_padding = columns[..index].last().is_some_and(|previous| {
        (column.is_right_aligned || previous.is_right_aligned)
            && cell.start > previous.extent.end + 1
    });
    let reaches_next = match columns.get(index + 1) {
        Some(next) => cell.end + 1 >= next.extent.start,
        None => header.ends_with(' ') && cell.end == header.len(),
    };
    *cell == column.extent && reaches_next && !has_left_padding
}
