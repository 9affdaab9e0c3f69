//! The value of `--cpu-bind`.

use std::iter::repeat_n;

use gresmap_base::IdSet;
use gresmap_hardware::CpuShape;
use itertools::Itertools;

use super::binding_error::BindingError;
use crate::ReleaseFeatures;
use crate::config::BindingUnit;

/// The names of the modes that take a list. Slurm ignores what follows a name, up to the list.
const LIST_MODES: [ListMode; 4] = [
    ListMode::new("map_cpu", ListTarget::Cpus, false),
    ListMode::new("mask_cpu", ListTarget::Cpus, true),
    ListMode::new("map_ldom", ListTarget::NumaNodes, false),
    ListMode::new("mask_ldom", ListTarget::NumaNodes, true),
];

/// The items of `--cpu-bind`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CpuBind {
    pub unit: Option<BindingUnit>,
    /// It takes precedence over `unit`.
    pub mode: Option<ExplicitMode>,
    /// `one_thread`.
    pub uses_one_thread: bool,
    pub is_verbose: bool,
    /// `rank`, which only some releases apply.
    pub has_rank: bool,
    /// `boards`, which only some releases accept.
    pub has_boards: bool,
}

/// A binding that does not depend on the distribution of tasks over sockets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ExplicitMode {
    /// `none`.
    Unbound,
    /// `rank`: each task has the OS CPU whose id is its local rank.
    CpuByRank,
    /// `rank_ldom`: each task has the NUMA node whose id is its local rank.
    NumaNodeByRank,
    /// The entries are not empty.
    List(ListMode, Vec<ListEntry>),
}

/// `map_cpu`, `mask_cpu`, `map_ldom` or `mask_ldom`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListMode {
    name: &'static str,
    pub target: ListTarget,
    pub is_mask: bool,
}

/// What the ids of a list identify, in the OS's numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListTarget {
    Cpus,
    NumaNodes,
}

/// One `value[*count]` of a list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListEntry {
    /// An id above [`CpuShape::MAX_CPUS`] is lowered to it.
    pub ids: IdSet<u32>,
    /// The number of consecutive tasks that get `ids`. It is positive.
    pub task_count: usize,
}

impl CpuBind {
    pub(super) fn parse(value: &str) -> Result<Self, BindingError> {
        let mut binding = Self::default();
        for item in split_items(value) {
            binding.apply_item(item)?;
        }
        Ok(binding)
    }

    fn apply_item(&mut self, item: &str) -> Result<(), BindingError> {
        let name = item.to_ascii_lowercase();
        match name.as_str() {
            "q" | "quiet" => self.is_verbose = false,
            "v" | "verbose" => self.is_verbose = true,
            "one_thread" => self.uses_one_thread = true,
            "no" | "none" => self.mode = Some(ExplicitMode::Unbound),
            "rank" => self.has_rank = true,
            "rank_ldom" => self.mode = Some(ExplicitMode::NumaNodeByRank),
            "board" | "boards" => self.has_boards = true,
            _ if let Some(unit) = BindingUnit::parse(&name) => self.unit = Some(unit),
            _ if let Some(mode) = ListMode::find_by_prefix(&name) => {
                self.mode = Some(ExplicitMode::List(mode, mode.parse_entries(item)?));
            }
            _ => return Err(BindingError::UnknownItem(item.to_owned())),
        }
        Ok(())
    }

    /// Whether the value requests a binding from a release with `features`, and not only logging.
    pub(crate) fn is_effective(&self, features: &ReleaseFeatures) -> bool {
        self.unit.is_some()
            || self.mode.is_some()
            || self.uses_one_thread
            || self.has_boards
            || (self.has_rank && features.binds_cpus_by_rank)
    }

    /// Lists the items as slurmd does in its messages.
    pub(crate) fn format_items(&self, uses_one_thread: bool) -> String {
        let mode_name = self.mode.as_ref().map(|mode| match mode {
            ExplicitMode::Unbound => "none",
            ExplicitMode::CpuByRank => "rank",
            ExplicitMode::NumaNodeByRank => "rank_ldom",
            ExplicitMode::List(mode, _) => mode.name,
        });
        let unit_name = self.unit.map(|unit| unit.to_string());
        let items = [
            self.is_verbose.then_some("verbose"),
            unit_name.as_deref(),
            mode_name,
            uses_one_thread.then_some("one_thread"),
        ];
        items.into_iter().flatten().join(",")
    }
}

impl ListMode {
    const fn new(name: &'static str, target: ListTarget, is_mask: bool) -> Self {
        Self {
            name,
            target,
            is_mask,
        }
    }

    /// The underscore of a name is optional. `item` is in lower case.
    fn find_by_prefix(item: &str) -> Option<Self> {
        LIST_MODES.into_iter().find(|mode| {
            item.starts_with(mode.name) || item.starts_with(&mode.name.replace('_', ""))
        })
    }

    /// Parses the list of `name:list` or `name=list`.
    fn parse_entries(self, item: &str) -> Result<Vec<ListEntry>, BindingError> {
        let list = item.split([':', '=']).nth(1).unwrap_or_default();
        let mut entries = Vec::new();
        for text in list.split(',').filter(|text| !text.is_empty()) {
            entries.push(self.parse_entry(text)?);
        }
        if entries.is_empty() {
            return Err(BindingError::MissingList(self.name));
        }
        Ok(entries)
    }

    fn parse_entry(self, text: &str) -> Result<ListEntry, BindingError> {
        let (number, count) = text.split_once('*').unwrap_or((text, "1"));
        check_digits(count, 10, &text[number.len()..])?;
        let Ok(task_count @ 1..) = count.parse::<u32>() else {
            return Err(BindingError::InvalidMultiplier {
                mode: self.name,
                count: count.to_owned(),
            });
        };
        let ids = if self.is_mask {
            let digits = number.strip_prefix("0x").unwrap_or(number);
            check_digits(digits, 16, digits)?;
            parse_mask(digits)
        } else {
            check_digits(number, 10, number)?;
            let id = number.parse().unwrap_or(u32::MAX);
            IdSet::from_iter([id.min(CpuShape::MAX_CPUS)])
        };
        Ok(ListEntry {
            ids,
            task_count: task_count as usize,
        })
    }
}

/// Iterates endlessly over the ids of successive local ranks. The list repeats.
pub(crate) fn iter_task_ids(entries: &[ListEntry]) -> impl Iterator<Item = &IdSet<u32>> {
    entries
        .iter()
        .flat_map(|entry| repeat_n(&entry.ids, entry.task_count))
        .cycle()
}

/// Splits `value` at each semicolon, and at each comma that no entry of a list follows.
fn split_items(value: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut start = 0;
    for (index, separator) in value.match_indices([',', ';']) {
        if separator == ";" || !starts_with_entry(&value[index + 1..]) {
            items.push(&value[start..index]);
            start = index + 1;
        }
    }
    items.push(&value[start..]);
    items
}

/// Quirk: a mask that starts with a letter is an entry only if it has no `*count`.
fn starts_with_entry(text: &str) -> bool {
    let remainder = text.trim_start_matches(|c: char| c.is_ascii_hexdigit());
    text.starts_with(|c: char| c.is_ascii_digit())
        || remainder.is_empty()
        || remainder.starts_with(',')
}

/// Checks that `digits` are valid in `radix`. The error quotes `quoted_text`.
fn check_digits(digits: &str, radix: u32, quoted_text: &str) -> Result<(), BindingError> {
    match digits.chars().find(|c| !c.is_digit(radix)) {
        Some(character) => Err(BindingError::InvalidNumber {
            text: quoted_text.to_owned(),
            character,
        }),
        None => Ok(()),
    }
}

/// Returns the indexes of the set bits of the hexadecimal `digits`.
fn parse_mask(digits: &str) -> IdSet<u32> {
    let mut ids = Vec::new();
    for (digit_index, digit) in (0..).zip(digits.chars().rev()) {
        let bits = digit.to_digit(16).unwrap_or(0);
        for bit in (0..4).filter(|bit| bits >> bit & 1 == 1) {
            ids.push(CpuShape::MAX_CPUS.min(digit_index * 4 + bit));
        }
    }
    ids.into_iter().collect()
}
