//! The tables of `sacctmgr show`: aligned, or delimited by `-p` or `-P`, with any columns.

use std::ops::Range;

use gresmap_base::Line;
use itertools::Itertools;

use super::attribute::{Attribute, NameRewriter, TRUNCATION_MARK};
use super::row::set_attribute;
use crate::accounting::{AccountingRecord, ROOT_ACCOUNT};

/// The first words of the headings that have two.
const HEADING_PREFIXES: [&str; 3] = ["Def", "Par", "Coord"];
/// Headings of sacct and sreport, which otherwise resemble sacctmgr's.
const FOREIGN_HEADINGS: [&str; 8] = [
    "JobID",
    "JobName",
    "Login",
    "State",
    "Elapsed",
    "Used",
    "RawShares",
    "RawUsage",
];

/// The columns of a table that are read.
struct Table<'a> {
    columns: Vec<Column<'a>>,
    /// Parallel to `columns`. Under `tree`, an account keeps the indentation that shows its depth.
    rows: Vec<Vec<&'a str>>,
}

struct Column<'a> {
    heading: &'a str,
    attribute: Attribute,
    index: usize,
}

pub(super) fn is_header(text: &str, next_line: &str) -> bool {
    if !text.contains('|') && !is_dash_row(next_line) {
        return false;
    }
    let headings = split_headings(text);
    let attributes: Vec<Attribute> = headings
        .iter()
        .filter_map(|heading| Attribute::from_name(heading))
        .collect();
    let has_attribute = |attribute| attributes.contains(&attribute);
    let has_setting = attributes.iter().any(|attribute| {
        matches!(
            attribute,
            Attribute::Limit(_) | Attribute::SingleTres(..) | Attribute::Unmodelled(_)
        )
    });
    let is_qos_table = has_attribute(Attribute::QosName)
        && (has_setting || has_attribute(Attribute::Flags) || has_attribute(Attribute::Priority));
    let is_association_table = (has_attribute(Attribute::User)
        || has_attribute(Attribute::Account))
        && attributes.len() > 1;
    // squeue's headings are in upper case.
    (is_qos_table || is_association_table)
        && text.contains(char::is_lowercase)
        && !headings.iter().any(|name| FOREIGN_HEADINGS.contains(name))
}

pub(super) fn is_delimited_row(text: &str) -> bool {
    let Some((first_cell, _)) = text.split_once('|') else {
        return false;
    };
    // A row of another table has spaces around its delimiters, and a header is its own section.
    !first_cell.contains([' ', '=']) && !text.contains(" |") && !is_header(text, "")
}

fn is_dash_row(line: &str) -> bool {
    line.contains('-') && line.chars().all(|c| c == '-' || c.is_whitespace())
}

fn split_headings(text: &str) -> Vec<&str> {
    if text.contains('|') {
        return text.split('|').collect();
    }
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for range in find_word_ranges(text) {
        match ranges.last_mut() {
            Some(last) if HEADING_PREFIXES.contains(&&text[last.clone()]) => last.end = range.end,
            _ => ranges.push(range),
        }
    }
    ranges.into_iter().map(|range| &text[range]).collect()
}

fn find_word_ranges(text: &str) -> Vec<Range<usize>> {
    let words = text.split_whitespace();
    words
        .filter_map(|word| text.substr_range(word))
        .map(Range::from)
        .collect()
}

impl<'a> Table<'a> {
    fn parse(lines: &[Line<'a>]) -> Option<Self> {
        let header_index = (0..lines.len()).find(|&index| {
            let next_line = find_nonblank_line(&lines[index + 1..]);
            is_header(lines[index].text.trim(), next_line)
        })?;
        let header = lines[header_index].text.trim();
        let body = &lines[header_index + 1..];
        let headings = split_headings(header);
        let ranges = find_word_ranges(find_nonblank_line(body));
        let mut table = Self {
            columns: select_columns(&headings),
            rows: Vec::new(),
        };
        for line in body {
            let cells = if header.contains('|') {
                line.text
                    .contains('|')
                    .then(|| line.text.split('|').collect())
            } else {
                split_aligned_row(line.text, &ranges)
            };
            if let Some(cells) = cells {
                table.add_row(&cells, headings.len());
            }
        }
        table.trim_cells();
        Some(table)
    }

    /// A row with another number of cells than `cell_count` is unreadable, as if all were truncated.
    fn add_row(&mut self, cells: &[&'a str], cell_count: usize) {
        let is_readable = cells.len() == cell_count;
        let row = self.columns.iter().map(|column| match is_readable {
            true => cells[column.index].trim_end(),
            false => TRUNCATION_MARK,
        });
        self.rows.push(row.collect());
    }

    fn trim_cells(&mut self) {
        let account_index = self.find_column(Attribute::Account);
        let tree_index = account_index.filter(|&index| {
            let first_row = self.rows.first();
            first_row.is_some_and(|row| row[index] == ROOT_ACCOUNT)
        });
        for row in &mut self.rows {
            for (index, cell) in row.iter_mut().enumerate() {
                if Some(index) != tree_index {
                    *cell = cell.trim_start();
                }
            }
        }
    }

    fn find_column(&self, attribute: Attribute) -> Option<usize> {
        let mut columns = self.columns.iter();
        columns.position(|column| column.attribute == attribute)
    }
}

fn find_nonblank_line<'a>(lines: &[Line<'a>]) -> &'a str {
    let mut texts = lines.iter().map(|line| line.text);
    texts.find(|text| !text.trim().is_empty()).unwrap_or("")
}

/// In a table of associations, `Name` is not a QOS and `Flags` are not a QOS's.
fn select_columns<'a>(headings: &[&'a str]) -> Vec<Column<'a>> {
    let mut columns = Vec::new();
    for (index, &heading) in headings.iter().enumerate() {
        if let Some(attribute) = Attribute::from_name(heading) {
            columns.push(Column {
                heading,
                attribute,
                index,
            });
        }
    }
    let is_association_key =
        |column: &Column| matches!(column.attribute, Attribute::User | Attribute::Account);
    if columns.iter().any(is_association_key) {
        columns.retain(|column| column.attribute != Attribute::QosName);
    }
    columns
}

/// Returns `None` for a line that is no row, and no cells for a row that is not aligned with
/// `ranges`.
fn split_aligned_row<'a>(text: &'a str, ranges: &[Range<usize>]) -> Option<Vec<&'a str>> {
    if text.trim().is_empty() || is_dash_row(text) {
        return None;
    }
    let mut cells = Vec::new();
    let mut previous_end = 0;
    for range in ranges {
        let get_text =
            |start: usize, end: usize| text.get(start.min(text.len())..end.min(text.len()));
        match (
            get_text(previous_end, range.start),
            get_text(range.start, range.end),
        ) {
            (Some(gap), Some(cell)) if gap.trim().is_empty() && !cell.trim().contains(' ') => {
                cells.push(cell);
            }
            _ => return Some(Vec::new()),
        }
        previous_end = range.end;
    }
    let overflows = text.trim_end().len() > previous_end;
    Some(if overflows { Vec::new() } else { cells })
}

pub(super) fn parse_table(lines: &[Line]) -> Vec<AccountingRecord> {
    let Some(table) = Table::parse(lines) else {
        return Vec::new();
    };
    let account_index = table.find_column(Attribute::Account);
    let mut records = Vec::new();
    // The last account at each depth of a tree.
    let mut ancestors: Vec<Option<String>> = Vec::new();
    for row in &table.rows {
        let mut record = AccountingRecord::default();
        for (column, cell) in table.columns.iter().zip(row) {
            set_attribute(&mut record, column.attribute, cell.trim_start(), "");
        }
        if let Some(index) = account_index
            && record.user.is_empty()
        {
            let depth = row[index].len() - row[index].trim_start().len();
            ancestors.resize(depth, None);
            let indented_parent = ancestors.last().cloned().flatten();
            record.parent_account = record.parent_account.or(indented_parent);
            ancestors.push((!record.is_unidentified).then(|| record.account.clone()));
        }
        records.push(record);
    }
    records
}

/// Returns the table in the form of `sacctmgr -p`.
pub(super) fn rewrite_table(lines: &[Line], rewrite_name: NameRewriter) -> Vec<String> {
    let Some(table) = Table::parse(lines) else {
        return Vec::new();
    };
    let mut headings = table.columns.iter().map(|column| column.heading);
    let mut rewritten = vec![headings.join("|") + "|"];
    for row in &table.rows {
        let mut cells = table.columns.iter().zip(row).map(|(column, cell)| {
            let value = cell.trim_start();
            let indentation = &cell[..cell.len() - value.len()];
            indentation.to_owned() + &column.attribute.rewrite_value(value, rewrite_name)
        });
        rewritten.push(cells.join("|") + "|");
    }
    rewritten
}
