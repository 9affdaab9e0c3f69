//! Recognises a table of `sacct`, and splits its rows into the cells that are read.

use std::ops::Range;

use strum::{EnumCount, EnumString};

pub(super) const DELIMITER: char = '|';
/// The titles of the columns in which users can write the delimiter.
const FREE_TEXT_TITLES: [&str; 8] = [
    "JobName",
    "Constraints",
    "SubmitLine",
    "WorkDir",
    "Comment",
    "AdminComment",
    "SystemComment",
    "Extra",
];

/// A column that is read. `Display` gives its title.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, EnumString, strum::Display)]
#[strum(ascii_case_insensitive)]
pub enum Column {
    #[strum(to_string = "JobID", serialize = "JobIDRaw")]
    JobId,
    Partition,
    Start,
    End,
    Elapsed,
    ElapsedRaw,
    NodeList,
    #[strum(to_string = "ReqCPUS")]
    RequestedCpus,
    #[strum(to_string = "ReqTRES")]
    RequestedTres,
    #[strum(to_string = "AllocTRES")]
    AllocatedTres,
}

#[derive(Debug)]
pub(super) struct Header {
    /// Parallel to the cells of a row. `None` for a column that is not read.
    columns: Vec<Option<Column>>,
    layout: Layout,
}

#[derive(Debug)]
enum Layout {
    /// `-P`, or `-p`, whose last column is empty.
    Delimited { free_text_indexes: Vec<usize> },
    /// The byte range of each column.
    Aligned(Vec<Range<usize>>),
}

/// The text of each [`Column`] in one row. It is empty if the table lacks the column.
#[derive(Default)]
pub(super) struct Cells<'a>([&'a str; Column::COUNT]);

/// Whether `line` is the header of a table of sacct. `next_line` is the next line that is not blank.
pub fn is_header(line: &str, next_line: &str) -> bool {
    if line.contains('=') || !(line.contains(DELIMITER) || is_ruler(next_line)) {
        return false;
    }
    let has_column = |column| split_titles(line).any(|title| title.parse() == Ok(column));
    // squeue has `JOBID` too, and other titles for the times and the resources.
    has_column(Column::AllocatedTres)
        || has_column(Column::RequestedTres)
        || split_titles(line).any(|title| title.starts_with("JobID"))
        || [Column::JobId, Column::Start].into_iter().all(has_column)
}

/// Whether `line` has values that only a row of sacct has, whatever the columns are.
pub fn is_row(line: &str) -> bool {
    let has_time = || {
        let mut cells = line.split(DELIMITER);
        cells.any(|cell| cell.len() == "2000-01-31T00:00:00".len() && cell.get(10..11) == Some("T"))
    };
    (line.contains("cpu=") && line.contains("node=") && !line.contains("TRES="))
        || line.contains("None assigned")
        || (line.contains(DELIMITER) && has_time())
}

/// Whether `line` is the row of dashes under an aligned header.
fn is_ruler(line: &str) -> bool {
    let text = line.trim();
    text.contains(' ') && text.bytes().all(|byte| matches!(byte, b'-' | b' '))
}

fn split_titles(line: &str) -> impl Iterator<Item = &str> {
    line.split([DELIMITER, ' ', '\t'])
        .filter(|title| !title.is_empty())
}

impl Header {
    /// The arguments must satisfy [`is_header`].
    pub fn parse(line: &str, next_line: &str) -> Self {
        if !line.contains(DELIMITER) {
            return Self {
                columns: split_titles(line).map(|title| title.parse().ok()).collect(),
                layout: Layout::Aligned(list_dash_ranges(next_line)),
            };
        }
        let titles: Vec<&str> = line.split(DELIMITER).map(str::trim).collect();
        let is_free_text = |&index: &usize| {
            let mut free_text_titles = FREE_TEXT_TITLES.iter();
            free_text_titles.any(|title| title.eq_ignore_ascii_case(titles[index]))
        };
        Self {
            columns: titles.iter().map(|title| title.parse().ok()).collect(),
            layout: Layout::Delimited {
                free_text_indexes: (0..titles.len()).filter(is_free_text).collect(),
            },
        }
    }

    pub fn iter_columns(&self) -> impl Iterator<Item = Column> {
        self.columns.iter().flatten().copied()
    }

    /// Lists the columns without which no job can be replayed, and that the table lacks.
    pub fn list_missing_columns(&self) -> Vec<Column> {
        use Column::{AllocatedTres, Elapsed, ElapsedRaw, End, JobId, Start};
        let alternatives: [&[Column]; _] = [
            &[JobId],
            &[Start],
            &[End, Elapsed, ElapsedRaw],
            &[AllocatedTres],
        ];
        alternatives
            .into_iter()
            .filter(|columns| !self.iter_columns().any(|column| columns.contains(&column)))
            .map(|columns| columns[0])
            .collect()
    }

    /// Whether `line` is meant as a row, and is not a ruler or an author's sentence.
    pub fn could_be_row(&self, line: &str) -> bool {
        match self.layout {
            Layout::Delimited { .. } => line.contains(DELIMITER),
            Layout::Aligned(_) => line.contains('=') || is_row(line),
        }
    }

    /// Lists the ways to split `row`. sacct does not escape the delimiter, so a row that has too
    /// many has one way for each column that could hold them.
    pub fn list_splits<'a>(&self, row: &'a str) -> Vec<Cells<'a>> {
        let free_text_indexes = match &self.layout {
            Layout::Aligned(ranges) => return Vec::from_iter(self.split_aligned(row, ranges)),
            Layout::Delimited { free_text_indexes } => free_text_indexes,
        };
        let texts: Vec<&str> = row.split(DELIMITER).collect();
        let split_around = |index: usize, excess_count: usize| {
            let kept_texts = texts[..index].iter().chain(&texts[index + excess_count..]);
            self.collect_cells(kept_texts.copied())
        };
        match texts.len().checked_sub(self.columns.len()) {
            None => Vec::new(),
            Some(0) => vec![split_around(0, 0)],
            Some(excess_count) => free_text_indexes
                .iter()
                .map(|&index| split_around(index, excess_count))
                .collect(),
        }
    }

    /// Returns `None` if the text of a cell crosses the border of its column.
    fn split_aligned<'a>(&self, row: &'a str, ranges: &[Range<usize>]) -> Option<Cells<'a>> {
        let mut texts = Vec::with_capacity(ranges.len());
        for range in ranges {
            if row
                .as_bytes()
                .get(range.end)
                .is_some_and(|&byte| byte != b' ')
            {
                return None;
            }
            texts.push(row.get(range.start.min(row.len())..range.end.min(row.len()))?);
        }
        Some(self.collect_cells(texts.into_iter()))
    }

    fn collect_cells<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Cells<'a> {
        let mut cells = Cells::default();
        for (column, text) in self.columns.iter().zip(texts) {
            if let Some(column) = *column {
                cells.0[column as usize] = text.trim();
            }
        }
        cells
    }
}

impl<'a> Cells<'a> {
    pub fn get(&self, column: Column) -> &'a str {
        self.0[column as usize]
    }

    /// sacct ends a value with `+` if the column is too narrow for it.
    pub fn is_truncated(&self, column: Column) -> bool {
        self.get(column).ends_with('+')
    }

    /// Returns `None` for a cell that is empty or truncated.
    pub fn get_complete(&self, column: Column) -> Option<&'a str> {
        let text = self.get(column);
        (!text.is_empty() && !self.is_truncated(column)).then_some(text)
    }
}

fn list_dash_ranges(ruler: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut offset = 0;
    for dashes in ruler.split(' ') {
        if !dashes.is_empty() {
            ranges.push(offset..offset + dashes.len());
        }
        offset += dashes.len() + 1;
    }
    ranges
}
