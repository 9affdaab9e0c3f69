//! Redacts the output of `nvidia-smi topo -m`.

use gresmap_base::Line;
use itertools::Itertools;

use super::lines::{PLACEHOLDER, RedactedLines, get_indent, map_lines};
use crate::formats::fields::{equals_any, is_id_list_char, split_field, starts_with_any};
use crate::formats::topo_words::{is_link_word, parse_gpu_label, split_words};
use crate::machine::Machine;

const TITLE_WORDS: [&str; 6] = ["CPU", "NUMA", "GPU", "Affinity", "ID", "N/A"];

pub fn redact_topo(lines: &[Line]) -> RedactedLines {
    let labels = list_device_labels(lines);
    let mut is_in_legend = false;
    map_lines(lines, |line| {
        if let Some((key, name)) = split_field(line)
            && labels.contains(&key)
            && parse_gpu_label(key).is_none()
            && !name.is_empty()
        {
            return Some(line.to_owned());
        }
        if is_in_legend {
            return None;
        }
        if starts_with_any(line.trim_start(), &["legend"]) {
            is_in_legend = true;
            return Some("Legend:".to_owned());
        }
        redact_matrix_line(line, &labels)
    })
}

/// The words of the header, from the first GPU up to the affinity columns or the first row.
fn list_device_labels<'a>(lines: &[Line<'a>]) -> Vec<&'a str> {
    let is_first_gpu = |word: &str| parse_gpu_label(word) == Some(0);
    lines
        .iter()
        .flat_map(|line| split_words(line.text))
        .skip_while(|word| !is_first_gpu(word))
        .skip(1)
        .take_while(|word| {
            word.starts_with(|c: char| c.is_ascii_alphabetic())
                && !is_first_gpu(word)
                && !equals_any(word, &TITLE_WORDS)
        })
        .take(2 * Machine::MAX_DEVICES + 1)
        .flat_map(|word| [word, word.trim_end_matches("CPU")])
        .collect()
}

fn redact_matrix_line(line: &str, labels: &[&str]) -> Option<String> {
    let is_label = |word: &str| parse_gpu_label(word).is_some() || equals_any(word, labels);
    let is_structure = |word: &str| is_link_word(word) || is_label(word);
    let is_id_list = |word: &str| word.trim_end_matches("N/A").chars().all(is_id_list_char);
    let words: Vec<&str> = split_words(line).collect();
    let is_wrapped_part = words
        .iter()
        .all(|word| is_id_list(word) || equals_any(word, &TITLE_WORDS));
    if words.is_empty() || !(is_wrapped_part || words.iter().any(|word| is_structure(word))) {
        return None;
    }

    // A row's affinity is reported if it is malformed. In prose, a number may be an address.
    let is_row = words.iter().any(|word| is_link_word(word));
    let is_read = |word: &str| {
        is_structure(word)
            || equals_any(word, &TITLE_WORDS)
            || is_id_list(word)
            || (is_row && word.starts_with(|c: char| c.is_ascii_digit()))
    };
    if words.iter().all(|word| is_read(word)) {
        return Some(line.to_owned());
    }
    let text = words
        .iter()
        .map(|&word| if is_read(word) { word } else { PLACEHOLDER })
        .dedup_by(|left, right| *left == PLACEHOLDER && left == right)
        .join("\t");
    Some(format!("{}{text}", get_indent(line)))
}
