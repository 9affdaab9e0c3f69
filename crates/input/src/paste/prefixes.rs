//! Groups the lines that pdsh and clush prefix with a node name, or grep with a file name.

use std::borrow::Cow;
use std::collections::BTreeMap;

use gresmap_base::Line;
use gresmap_slurm::{hostlist, syntax};
use rustc_hash::FxHashMap;

use super::kind::SectionKind;
use super::read_error::is_reading_program;
use super::scanner::is_blank_or_comment;
use super::source::is_conf_or_copy;
use super::yaml::{is_topology_start, is_topology_yaml_path};
use crate::logs;
use crate::origin::Origin;

/// The programs that start an error about a missing command with their own name and a colon.
const PROGRAM_PREFIXES: [&str; 16] = [
    "bash",
    "sh",
    "dash",
    "zsh",
    "ksh",
    "csh",
    "tcsh",
    "fish",
    "sudo",
    "env",
    "timeout",
    "nvidia-smi",
    "rocm-smi",
    "amd-smi",
    "xpu-smi",
    "gpu-smi",
];

/// Lines that have the same prefix, or consecutive lines that have none.
pub struct PrefixedBlock<'lines, 'a> {
    /// The 0-based line at which the block starts. Interleaved blocks all start at the first line
    /// of their run of prefixed lines.
    pub start_line_index: usize,
    /// The lines without their prefix.
    pub lines: Cow<'lines, [Line<'a>]>,
    pub origin: Origin<&'a str>,
    pub has_prefix: bool,
}

/// The text before the colon at the start of a line.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Prefix<'a> {
    Node(&'a str),
    File(&'a str),
}

#[derive(Clone, Copy)]
struct PrefixedText<'a> {
    prefix: Prefix<'a>,
    /// The rest of the line.
    content: &'a str,
}

/// The order in which each confirmed prefix first precedes recognised content.
type PrefixRanks<'a> = FxHashMap<Prefix<'a>, usize>;

/// Splits `lines`, which come from the file `source_name`, into blocks.
pub fn split_by_prefix<'lines, 'a>(
    lines: &'lines [Line<'a>],
    source_name: Option<&'a str>,
) -> Vec<PrefixedBlock<'lines, 'a>> {
    let ranks = rank_prefixes(lines);
    let origin = Origin {
        file: source_name,
        ..Origin::default()
    };
    let mut blocks = Vec::new();
    let mut remaining = lines;
    while let Some(first_line) = remaining.first() {
        let unprefixed_count = count_unprefixed_lines(remaining, &ranks);
        if unprefixed_count > 0 {
            let (run, rest) = remaining.split_at(unprefixed_count);
            blocks.push(PrefixedBlock {
                start_line_index: first_line.number - 1,
                lines: Cow::Borrowed(run),
                origin,
                has_prefix: false,
            });
            remaining = rest;
            continue;
        }
        let mut blocks_by_rank = BTreeMap::new();
        while let [line, rest @ ..] = remaining
            && let Some(text) = parse_prefix(line.text)
            && let Some(&rank) = ranks.get(&text.prefix)
        {
            let block = blocks_by_rank.entry(rank).or_insert_with(|| PrefixedBlock {
                start_line_index: first_line.number - 1,
                lines: Cow::Owned(Vec::new()),
                origin: text.prefix.apply_to(origin),
                has_prefix: true,
            });
            block.lines.to_mut().push(line.with_suffix(text.content));
            remaining = rest;
        }
        blocks.extend(blocks_by_rank.into_values());
    }
    blocks
}

impl<'a> Prefix<'a> {
    fn apply_to(self, mut origin: Origin<&'a str>) -> Origin<&'a str> {
        match self {
            Self::Node(name) => origin.hostlist = Some(name),
            Self::File(path) => origin.file = Some(path),
        }
        origin
    }
}

/// A candidate is confirmed as a prefix once it precedes content that is recognised.
fn rank_prefixes<'a>(lines: &[Line<'a>]) -> PrefixRanks<'a> {
    let mut ranks = PrefixRanks::default();
    for line in lines {
        if let Some(text) = parse_prefix(line.text)
            && !ranks.contains_key(&text.prefix)
            && !(matches!(text.prefix, Prefix::File(_)) && text.content.starts_with(' '))
            && (SectionKind::from_line(text.content, "").is_some()
                || is_topology_start(text.content))
        {
            ranks.insert(text.prefix, ranks.len());
        }
    }
    ranks
}

/// Counts the lines before the first one that has a confirmed prefix.
fn count_unprefixed_lines(lines: &[Line], ranks: &PrefixRanks) -> usize {
    if ranks.is_empty() {
        return lines.len();
    }
    lines
        .iter()
        .take_while(|line| {
            parse_prefix(line.text).is_none_or(|text| !ranks.contains_key(&text.prefix))
        })
        .count()
}

/// Splits off the start of `line` if it could be a prefix.
fn parse_prefix(line: &str) -> Option<PrefixedText<'_>> {
    let name_length = line.bytes().position(|byte| {
        !byte.is_ascii_alphanumeric() && !matches!(byte, b'-' | b'_' | b'.' | b'/')
    })?;
    let (name, rest) = line.split_at(name_length);
    let rest = rest.strip_prefix(':')?;
    if is_grep_path(name) {
        return parse_file_prefix(name, rest);
    }
    if !is_likely_host_name(name) || logs::is_entry_start(line) {
        return None;
    }
    let content = if rest.is_empty() {
        rest
    } else {
        rest.strip_prefix(' ')?
    };
    Some(PrefixedText {
        prefix: Prefix::Node(name.split('.').next()?),
        content,
    })
}

/// Whether `name` before a colon is a file that grep searched, and not a host.
pub fn is_grep_path(name: &str) -> bool {
    let Some((_, extension)) = name.rsplit_once('.') else {
        return false;
    };
    matches!(extension, "txt" | "out" | "log" | "csv")
        || is_conf_or_copy(name)
        || is_topology_yaml_path(name)
}

/// grep writes no space after the colon, and `grep -n` adds a line number.
fn parse_file_prefix<'a>(path: &'a str, rest: &'a str) -> Option<PrefixedText<'a>> {
    let content = rest
        .trim_start_matches(|c: char| c.is_ascii_digit())
        .strip_prefix(':')
        .unwrap_or(rest);
    // A message about the file, such as `gres.conf: line 3 is wrong`, has a space there too.
    if content.starts_with(' ')
        && is_conf_or_copy(path)
        && !syntax::is_statement(content)
        && !is_blank_or_comment(content)
    {
        return None;
    }
    Some(PrefixedText {
        prefix: Prefix::File(path),
        content,
    })
}

/// A capitalised word with no digit is more likely a key, such as `Architecture`.
fn is_likely_host_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && (name.contains(|c: char| c.is_ascii_digit())
            || !name.contains(|c: char| c.is_ascii_uppercase()))
        && !PROGRAM_PREFIXES.contains(&name)
        && !is_reading_program(name)
        && hostlist::is_node_name(name)
}
