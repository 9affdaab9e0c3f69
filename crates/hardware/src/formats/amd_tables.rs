//! The tables that `rocm-smi` and `amd-smi` print without options.

use itertools::Itertools;

use crate::pci_address::is_pci_address;

/// A row of rocm-smi has at least a temperature, a power, two clocks, a fan and two loads.
const MIN_SUMMARY_WORDS: usize = 8;

#[derive(Clone, Copy)]
pub enum TableRow<'a> {
    /// A GPU's row in rocm-smi's table.
    Summary { index: usize },
    /// The first of a GPU's two rows in amd-smi's table.
    Device { address: &'a str, name: &'a str },
    /// The second row, which has the index of the GPU above it.
    Index(usize),
}

/// `line` is trimmed.
pub fn parse_row(line: &str) -> Option<TableRow<'_>> {
    let Some(cells) = line.strip_prefix('|') else {
        return parse_summary_row(line);
    };
    let (first_cell, _, _) = cells.split('|').collect_tuple()?;
    let first_cell = first_cell.trim();
    let (first_word, rest) = first_cell.split_once(' ').unwrap_or((first_cell, ""));
    if is_pci_address(first_word) {
        return Some(TableRow::Device {
            address: first_word,
            name: rest.trim(),
        });
    }
    Some(TableRow::Index(first_word.parse().ok()?))
}

fn parse_summary_row(line: &str) -> Option<TableRow<'_>> {
    if !line.starts_with(|c: char| c.is_ascii_digit()) || !line.contains('%') {
        return None;
    }
    let mut words = line.split_whitespace();
    let index = words.next()?.parse().ok()?;
    // A GPU that is suspended or has failed has no readings, but still its two loads.
    let is_unreadable =
        line.contains("N/A") && line.trim_end().ends_with('%') && line.matches('%').count() > 1;
    let is_reading = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_digit())
            && (word.ends_with("Mhz") || word.ends_with("°C") || word.ends_with(".0c"))
    };
    (words.clone().count() >= MIN_SUMMARY_WORDS - 1 && (is_unreadable || words.any(is_reading)))
        .then_some(TableRow::Summary { index })
}
