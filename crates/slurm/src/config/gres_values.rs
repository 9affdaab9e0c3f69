//! The parsed values of `Cores=` and `Links=`. Each keeps its text, which Slurm prints unchanged.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use gresmap_base::IdSet;
use itertools::Itertools;

use crate::CoreIndex;

/// The value of `Cores=`. It dereferences to its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CoreList {
    text: Arc<str>,
    /// `None` if the text is not a list of ranges.
    cores: Option<IdSet<CoreIndex>>,
}

/// The value of `Links=`: a GPU's row of the link matrix. It dereferences to its text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LinkList {
    text: Arc<str>,
    columns: Arc<[LinkColumn]>,
}

/// One comma-separated item of `Links=`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkColumn {
    Number(i32),
    Empty,
    Invalid,
}

impl CoreList {
    /// Parses `text` as Slurm does, which skips brackets and other unexpected characters, and reads
    /// an omitted first number as core 0.
    pub fn parse(text: &str) -> Self {
        let ranges: String = text
            .chars()
            .filter(|character| matches!(character, '0'..='9' | ',' | '-' | ':'))
            .collect();
        let ranges = ranges
            .split(',')
            .map(|item| {
                let omits_first_core = item.is_empty() || item.starts_with('-');
                format!("{}{item}", if omits_first_core { "0" } else { "" })
            })
            .join(",");
        Self {
            text: text.into(),
            cores: IdSet::parse(&ranges),
        }
    }

    /// The cores, if the list is valid on a node with `core_count` cores.
    pub fn resolve(&self, core_count: u32) -> Option<&IdSet<CoreIndex>> {
        let cores = self.cores.as_ref()?;
        cores
            .last()
            .is_none_or(|last| last.0 < core_count)
            .then_some(cores)
    }
}

impl From<IdSet<CoreIndex>> for CoreList {
    fn from(cores: IdSet<CoreIndex>) -> Self {
        Self {
            text: cores.to_string().into(),
            cores: Some(cores),
        }
    }
}

impl LinkList {
    /// The column value that marks the GPU itself.
    pub const SELF: i32 = -1;

    pub fn parse(text: &str) -> Self {
        let parse_column = |column: &str| match column.parse() {
            Ok(number) => LinkColumn::Number(number),
            Err(_) if column.is_empty() => LinkColumn::Empty,
            Err(_) => LinkColumn::Invalid,
        };
        Self {
            text: text.into(),
            columns: text.split(',').map(parse_column).collect(),
        }
    }

    /// The row of the GPU at `self_index`, where `count_lanes` gives the lanes to another GPU.
    pub fn from_lanes(
        gpu_count: usize,
        self_index: usize,
        count_lanes: impl Fn(usize) -> u32,
    ) -> Self {
        let get_number = |index| {
            if index == self_index {
                return Self::SELF;
            }
            i32::try_from(count_lanes(index)).unwrap_or(i32::MAX)
        };
        let numbers: Vec<i32> = (0..gpu_count).map(get_number).collect();
        Self {
            text: numbers.iter().join(",").into(),
            columns: numbers.into_iter().map(LinkColumn::Number).collect(),
        }
    }

    /// Whether slurmd accepts the list. It skips an empty column, which slurmctld then counts.
    pub fn is_valid(&self) -> bool {
        let is_valid_column = |column: &LinkColumn| match column {
            LinkColumn::Number(number) => (-2..1024).contains(number),
            LinkColumn::Empty => true,
            LinkColumn::Invalid => false,
        };
        let self_count = self
            .numbers()
            .filter(|&number| number == Self::SELF)
            .count();
        self.columns.iter().all(is_valid_column) && self_count == 1
    }

    pub fn without_empty_columns(&self) -> Self {
        Self::parse(
            &self
                .text
                .split(',')
                .filter(|column| !column.is_empty())
                .join(","),
        )
    }

    pub fn to_reversed(&self) -> Self {
        Self::parse(&self.text.rsplit(',').join(","))
    }

    pub fn column(&self, index: usize) -> Option<LinkColumn> {
        self.columns.get(index).copied()
    }

    pub fn column_count(&self) -> usize {
        self.columns.len()
    }

    /// The value of each column, with 0 for one that is not a number.
    pub fn numbers(&self) -> impl Iterator<Item = i32> {
        self.columns.iter().map(|column| match column {
            LinkColumn::Number(number) => *number,
            LinkColumn::Empty | LinkColumn::Invalid => 0,
        })
    }

    /// The index of the first column that marks the GPU itself.
    pub fn find_self_index(&self) -> Option<usize> {
        self.numbers().position(|number| number == Self::SELF)
    }
}

impl Deref for CoreList {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl Deref for LinkList {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for CoreList {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl fmt::Display for LinkList {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
