//! `nvidia-smi topo -m`: the matrix of links between devices, and each GPU's affinity.
//!
//! The output is parsed as a stream of words, because pasting rarely preserves tabs, line breaks
//! and column widths.

use std::ops::Range;

use gresmap_base::Line;
use itertools::Itertools;

use super::error::{ErrorSink, ParseError};
use super::fields::{equals_any, split_field, starts_with_any};
use super::topo_affinity::parse_affinity;
use super::topo_words::{Word, is_link_word, parse_gpu_label, parse_links, split_words};
use crate::link::LinkType;
use crate::machine::Machine;

struct Header<'a> {
    /// The GPUs, then the NICs.
    device_labels: Vec<&'a str>,
    gpu_count: usize,
    affinity_column_count: usize,
    /// Retyped tables may have the affinity columns before each row's label.
    has_leading_affinity: bool,
    /// The number of words before the first row's label.
    word_count: usize,
}

struct Row {
    /// An index into [`Header::device_labels`].
    device_index: usize,
    /// The words from the row's label up to the next row's label.
    word_range: Range<usize>,
}

pub fn matches_line(line: &str) -> bool {
    let mentions_gpu = line
        .as_bytes()
        .array_windows::<3>()
        .any(|letters| letters.eq_ignore_ascii_case(b"GPU"));
    mentions_gpu && !line.contains('=') && (has_gpu_row(line) || is_header(line))
}

pub fn is_header(line: &str) -> bool {
    if line.trim_start().starts_with('#') {
        return false;
    }
    let mut words = split_words(line).skip_while(|word| !is_first_gpu_label(word));
    let Some((_, second_column)) = words.next_tuple() else {
        return false;
    };
    // Prose can name two GPUs, but not in adjacent words.
    let is_column = is_header_word(second_column)
        || second_column.eq_ignore_ascii_case("CPU")
        || second_column.ends_with(|c: char| c.is_ascii_digit());
    is_column
        && !is_link_word(second_column)
        && split_words(line)
            .filter(|word| is_header_word(word))
            .count()
            > 1
}

pub fn parse_output(lines: &[Line], machine: &mut Machine, errors: &mut ErrorSink) {
    let words: Vec<Word> = lines
        .iter()
        .take_while(|line| !starts_with_any(line.text.trim_start(), &["legend"]))
        .flat_map(|line| split_words(line.text).map(move |text| Word { text, line }))
        .collect();
    let Some(first_line) = words.first().map(|word| word.line) else {
        return;
    };
    let Some(header) = Header::parse(&words) else {
        errors.report(first_line, ParseError::MissingMatrixHeader);
        return;
    };
    let nic_labels = &header.device_labels[header.gpu_count..];
    if header.gpu_count.max(nic_labels.len()) > Machine::MAX_DEVICES {
        errors.report(first_line, ParseError::TooManyDevices);
        return;
    }
    machine.gpus.resize_with(header.gpu_count, Default::default);
    machine.matrix_gpu_count = header.gpu_count;
    machine.topology_matrix = vec![Vec::new(); header.device_labels.len()];
    machine.add_reported_gpu_count("`nvidia-smi topo -m`", header.gpu_count);
    machine.nics = nic_labels
        .iter()
        .map(|label| find_nic_name(lines, label).to_owned())
        .collect();

    let rows = header.find_rows(&words);
    for row in &rows {
        if let Err(error) = parse_row(row, &header, &words, machine) {
            errors.report(words[row.word_range.start].line, error);
        }
    }
    let missing_gpu =
        (0..header.gpu_count).find(|&index| rows.iter().all(|row| row.device_index != index));
    if let Some(gpu_index) = missing_gpu {
        errors.report(first_line, ParseError::MissingMatrixRow { gpu_index });
    }
}

impl<'a> Header<'a> {
    /// The header extends from the first `GPU0` in `words` to the second, which labels a row.
    fn parse(words: &[Word<'a>]) -> Option<Self> {
        let (start, end) = words
            .iter()
            .positions(|word| is_first_gpu_label(word.text))
            .next_tuple()?;
        let device_labels: Vec<&str> = words[start..end]
            .iter()
            // The last label can run into "CPU Affinity".
            .map(|word| word.text.strip_suffix("CPU").unwrap_or(word.text))
            .take_while(|label| {
                label.starts_with(|c: char| c.is_ascii_alphabetic())
                    && !equals_any(label, &["CPU", "NUMA", "Affinity"])
            })
            .collect();
        let gpu_count = device_labels
            .iter()
            .enumerate()
            .take_while(|&(index, label)| parse_gpu_label(label) == Some(index))
            .count();
        let has_invalid_nic = device_labels[gpu_count..]
            .iter()
            .any(|label| parse_gpu_label(label).is_some() || is_link_word(label));
        if has_invalid_nic {
            return None;
        }
        Some(Self {
            device_labels,
            gpu_count,
            affinity_column_count: count_affinity_columns(&words[..end]),
            has_leading_affinity: count_affinity_columns(&words[..start]) > 0,
            word_count: end,
        })
    }

    /// Each device label after the header starts a row.
    fn find_rows(&self, words: &[Word]) -> Vec<Row> {
        let mut rows: Vec<Row> = Vec::new();
        for (word_index, word) in words.iter().enumerate().skip(self.word_count) {
            let Some(device_index) = self
                .device_labels
                .iter()
                .position(|label| label.eq_ignore_ascii_case(word.text))
            else {
                continue;
            };
            if let Some(previous_row) = rows.last_mut() {
                previous_row.word_range.end = word_index;
            }
            rows.push(Row {
                device_index,
                word_range: word_index..words.len(),
            });
        }
        rows
    }
}

/// Stores the links of `row` in `machine`, and for a GPU also its affinity.
fn parse_row<'a>(
    row: &Row,
    header: &Header,
    words: &[Word<'a>],
    machine: &mut Machine,
) -> Result<(), ParseError<'a>> {
    let label_index = row.word_range.start;
    let body = &words[label_index + 1..row.word_range.end];
    let link_word_count = body
        .iter()
        .take_while(|word| is_link_word(word.text))
        .count();
    let (link_words, trailing_words) = body.split_at(link_word_count);
    let matrix_row = &mut machine.topology_matrix[row.device_index];
    if link_words.is_empty() && !matrix_row.is_empty() {
        // Text below the matrix mentions the device again.
        return Ok(());
    }
    let links: Vec<LinkType> = link_words
        .iter()
        .flat_map(|word| parse_links(word.text))
        .collect();
    let device_count = header.device_labels.len();
    if links.len() != device_count || links[row.device_index] != LinkType::SameDevice {
        return Err(ParseError::InvalidMatrixRow {
            label: words[label_index].text,
            cell_count: links.len(),
            device_count,
        });
    }
    *matrix_row = links;

    let Some(gpu) = machine.gpus.get_mut(row.device_index) else {
        return Ok(());
    };
    let affinity_words = if header.has_leading_affinity {
        &words[label_index - header.affinity_column_count..label_index]
    } else {
        trailing_words
    };
    parse_affinity(affinity_words, header.affinity_column_count, gpu)
}

/// Counts the last words of the titles "CPU Affinity", "NUMA Affinity" and "GPU NUMA ID".
fn count_affinity_columns(words: &[Word]) -> usize {
    words
        .iter()
        .filter(|word| equals_any(word.text, &["Affinity", "ID"]))
        .count()
}

/// Newer drivers label columns `NIC0`, and give the device names in a legend.
fn find_nic_name<'a>(lines: &[Line<'a>], label: &'a str) -> &'a str {
    lines
        .iter()
        .filter_map(|line| split_field(line.text))
        .find(|&(key, name)| key == label && !name.is_empty())
        .map_or(label, |(_, name)| name)
}

/// Whether `line` has a GPU's label followed by a matrix cell.
fn has_gpu_row(line: &str) -> bool {
    split_words(line)
        .tuple_windows()
        .any(|(label, cell)| parse_gpu_label(label).is_some() && is_link_word(cell))
}

fn is_first_gpu_label(word: &str) -> bool {
    parse_gpu_label(word) == Some(0)
}

fn is_header_word(word: &str) -> bool {
    parse_gpu_label(word).is_some() || word.eq_ignore_ascii_case("Affinity")
}
