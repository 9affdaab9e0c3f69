//! Splits file paths, and finds node names in them.

use gresmap_slurm::hostlist;
use itertools::Itertools;

const DIRECTORY_SEPARATORS: [char; 2] = ['/', '\\'];
const WORD_SEPARATORS: [char; 3] = ['.', '_', '-'];
/// Only this many trailing components of a path are searched.
const MAX_COMPONENTS: usize = 3;
/// Only this many separators of a component are used to delimit candidates.
const MAX_SEPARATORS: usize = 8;
/// Words that describe a file's content, and are no part of a node name beside them.
const CONTENT_WORDS: &[&str] = &[
    "after",
    "all",
    "amd",
    "before",
    "conf",
    "config",
    "csv",
    "dump",
    "full",
    "gres",
    "hardware",
    "hw",
    "info",
    "list",
    "log",
    "lscpu",
    "lstopo",
    "matrix",
    "meminfo",
    "minors",
    "new",
    "numactl",
    "nvidia",
    "old",
    "out",
    "output",
    "paste",
    "query",
    "rocm",
    "slurm",
    "slurmd",
    "smi",
    "topo",
    "topology",
    "truncated",
    "txt",
    "xml",
];

pub(crate) fn get_file_name(path: &str) -> &str {
    path.rsplit(DIRECTORY_SEPARATORS).next().unwrap_or(path)
}

/// Splits a path such as `gpu01:/etc/slurm/gres.conf` into the host that it is on and the rest.
pub fn split_host(path: &str) -> (Option<&str>, &str) {
    match path.split_once(':') {
        // A single letter is a drive.
        Some((host, rest))
            if host.len() > 1
                && !host.contains(DIRECTORY_SEPARATORS)
                && (rest.starts_with('/') || rest.starts_with("./")) =>
        {
            (Some(host), rest)
        }
        _ => (None, path),
    }
}

/// The inverse of [`split_host`].
pub(crate) fn join_host(host: &str, path: &str) -> String {
    let is_anchored = path.starts_with('/') || path.starts_with("./");
    let anchor = if is_anchored { "" } else { "./" };
    format!("{host}:{anchor}{path}")
}

/// Lists the directories of the file at `path`, the outermost first.
pub(crate) fn list_directories(path: &str) -> impl Iterator<Item = &str> {
    let (_, path) = split_host(path);
    path[..path.len() - get_file_name(path).len()]
        .split(DIRECTORY_SEPARATORS)
        .filter(|component| !matches!(*component, "" | "."))
}

/// Lists every substring of `path` that could be a node name: the last component first, and within
/// a component by start offset, the longest first.
pub fn list_name_candidates(path: &str) -> impl Iterator<Item = &str> {
    path.rsplit(DIRECTORY_SEPARATORS)
        .take(MAX_COMPONENTS)
        .flat_map(list_word_sequences)
}

fn list_word_sequences(component: &str) -> Vec<&str> {
    let separator_offsets: Vec<usize> = component
        .match_indices(WORD_SEPARATORS)
        .map(|(offset, _)| offset)
        .take(MAX_SEPARATORS)
        .collect();
    let word_starts = separator_offsets.iter().map(|offset| offset + 1);
    let mut sequences = Vec::new();
    for start in std::iter::once(0).chain(word_starts) {
        sequences.push(&component[start..]);
        for &end in separator_offsets.iter().rev() {
            sequences.extend(component.get(start..end));
        }
    }
    sequences
}

/// For each of `paths`, returns the node name in the path component in which it differs from the
/// others.
///
/// A name without a digit could be any word, so it counts only if every path has a name.
pub fn extract_node_names<'a>(paths: &[&'a str]) -> Vec<Option<&'a str>> {
    let components: Vec<Vec<&str>> = paths
        .iter()
        .map(|path| {
            list_directories(path)
                .chain([get_file_name(path)])
                .collect()
        })
        .collect();
    let min_length = components.iter().map(Vec::len).min().unwrap_or(0);
    let Some(depth) =
        (0..min_length).find(|&depth| !components.iter().map(|path| path[depth]).all_equal())
    else {
        return vec![None; paths.len()];
    };
    let mut names: Vec<Option<&str>> = components
        .iter()
        .map(|path| {
            path[depth..]
                .iter()
                .find_map(|component| parse_node_name(component))
        })
        .collect();
    if names.iter().all_equal() {
        names.fill(None);
    } else if names.contains(&None) {
        for name in &mut names {
            name.take_if(|name| !name.contains(char::is_numeric));
        }
    }
    names
}

/// Returns `component` without its content words and its extension or domain, if the rest looks
/// like a node name.
fn parse_node_name(component: &str) -> Option<&str> {
    let mut name = component;
    while let Some((word, rest)) = name.split_once(WORD_SEPARATORS)
        && is_content_word(word)
    {
        name = rest;
    }
    name = name.split('.').next()?;
    while let Some((rest, word)) = name.rsplit_once(WORD_SEPARATORS)
        && is_content_word(word)
    {
        name = rest;
    }
    // A single letter is an option of the command, as in `lscpu-p.txt`.
    let is_node_name = name.len() > 1
        && hostlist::is_hostlist(name)
        && name.starts_with(char::is_alphabetic)
        && !is_content_word(name);
    is_node_name.then_some(name)
}

/// Whether `word` describes the content of a file, and so is no part of a node name.
pub fn is_content_word(word: &str) -> bool {
    CONTENT_WORDS
        .iter()
        .copied()
        .any(|listed| listed.eq_ignore_ascii_case(word))
}
