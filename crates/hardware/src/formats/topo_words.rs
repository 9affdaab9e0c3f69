//! The tokenizer for `nvidia-smi topo -m`.

use gresmap_base::{Line, strip_prefix_ignore_case};

use super::fields::is_id_list_char;
use crate::link::LinkType;

const LABEL_PREFIXES: [&[u8]; 3] = [b"GPU", b"NIC", b"mlx"];

/// A word of the output, and the line that it is on.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    pub line: &'a Line<'a>,
}

/// Splits `line` into words. The escape codes that underline the header, and the markup of a
/// Markdown table, are dropped.
pub fn split_words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || matches!(c, '|' | '\x1b' | '*' | '`'))
        .flat_map(split_at_underline_codes)
        .flat_map(split_fused_labels)
        .flat_map(split_fused_cpu_list)
        .filter(|word| word.bytes().any(|byte| byte.is_ascii_alphanumeric()))
}

/// Splits `text` at each `[4m` and `[0m`, which remain when a paste loses the escape character.
fn split_at_underline_codes(text: &str) -> impl Iterator<Item = &str> {
    let mut remaining = Some(text);
    std::iter::from_fn(move || {
        let text = remaining.take()?;
        let Some(offset) = text
            .as_bytes()
            .array_windows()
            .position(|code| matches!(code, b"[4m" | b"[0m"))
        else {
            return Some(text);
        };
        remaining = Some(&text[offset + "[4m".len()..]);
        Some(&text[..offset])
    })
}

/// Separates the labels of a header that lost a tab, as in `GPU0GPU1`, `GPU7NIC0` or `mlx5_0mlx5_1`.
fn split_fused_labels(word: &str) -> impl Iterator<Item = &str> {
    let mut rest = word;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let label;
        (label, rest) = rest.split_at(find_second_label(rest).unwrap_or(rest.len()));
        Some(label)
    })
}

/// Returns the offset of a label that directly follows the one with which `word` starts.
fn find_second_label(word: &str) -> Option<usize> {
    let starts_with_label =
        |text: &[u8]| LABEL_PREFIXES.iter().any(|prefix| text.starts_with(prefix));
    let bytes = word.as_bytes();
    if !starts_with_label(bytes) {
        return None;
    }
    (1..bytes.len())
        .find(|&offset| bytes[offset - 1].is_ascii_digit() && starts_with_label(&bytes[offset..]))
}

/// Separates a row's last cells from a CPU list that follows without a space, as in `NODE64-127`.
/// The second part is empty for any other word.
fn split_fused_cpu_list(word: &str) -> [&str; 2] {
    let (links, cpu_list) = word.split_at(word.trim_end_matches(is_id_list_char).len());
    if cpu_list.contains([',', '-']) && is_link_word(links) {
        [links, cpu_list]
    } else {
        [word, ""]
    }
}

/// Returns the index in a label such as `GPU0`.
pub fn parse_gpu_label(word: &str) -> Option<usize> {
    strip_prefix_ignore_case(word, "GPU")?.parse().ok()
}

/// Whether `word` consists of one or more matrix cells.
pub fn is_link_word(word: &str) -> bool {
    let mut rest = word;
    while let Some((_, after_link)) = split_first_link(rest) {
        rest = after_link;
    }
    !word.is_empty() && rest.is_empty()
}

/// Returns the cells that `word` starts with. There are several if a terminal dropped the space
/// between them, as in `NODEPIX`.
pub fn parse_links(word: &str) -> impl Iterator<Item = LinkType> {
    let mut rest = word;
    std::iter::from_fn(move || {
        let (link, after_link) = split_first_link(rest)?;
        rest = after_link;
        Some(link)
    })
}

fn split_first_link(text: &str) -> Option<(LinkType, &str)> {
    if let Some(after_prefix) = strip_prefix_ignore_case(text, "NV") {
        let digit_count = after_prefix.bytes().take_while(u8::is_ascii_digit).count();
        let (digits, rest) = after_prefix.split_at(digit_count);
        let lane_count: u8 = digits.parse().ok()?;
        return Some((LinkType::NvLink(lane_count.into()), rest));
    }
    LinkType::LABELS
        .iter()
        .find_map(|&(label, link)| Some((link, strip_prefix_ignore_case(text, label)?)))
}
