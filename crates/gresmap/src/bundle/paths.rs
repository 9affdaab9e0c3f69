//! Reduces file paths to their structure, their node names and the words that give a file its role.

use std::sync::Arc;

use gresmap_input::Source;
use gresmap_input::mig_plan::MIG_PLAN_FILE_NAME;
use gresmap_input::paths::is_content_word;
use gresmap_input::role::is_role_word;
use gresmap_slurm::hostlist;
use gresmap_slurm::schema::ConfigKind;
use itertools::Itertools;

use super::names::NameMapper;
use super::placeholders::ValueNumbers;

const DIRECTORY_SEPARATORS: [char; 2] = ['/', '\\'];
/// No host name is longer.
const MAX_NAME_LENGTH: usize = 256;
/// A longer number may be a ticket or part of an address.
const MAX_NUMBER_LENGTH: usize = 2;
/// Further words that describe a file, and that identify nobody.
const PUBLIC_WORDS: [&str; 15] = [
    "cgroup",
    "etc",
    "gpu",
    "gpus",
    "job",
    "jobs",
    "messages",
    "mig",
    "node",
    "nodes",
    "partitions",
    "scontrol",
    "show",
    "sinfo",
    "slurmctld",
];

pub(super) struct PathMapper<'a> {
    names: &'a NameMapper,
    numbers: &'a ValueNumbers,
    /// The leading directories of every source, which are removed.
    common_prefix: &'a str,
}

impl<'a> PathMapper<'a> {
    pub fn new(
        sources: &'a [Arc<Source>],
        names: &'a NameMapper,
        numbers: &'a ValueNumbers,
    ) -> Self {
        let mut mapper = Self {
            names,
            numbers,
            common_prefix: "",
        };
        let paths: Vec<&str> = sources
            .iter()
            .filter_map(|source| source.name.as_deref())
            .collect();
        mapper.common_prefix = mapper.find_removable_prefix(&paths);
        mapper
    }

    pub fn map_path(&self, path: &str) -> String {
        let path = path.strip_prefix(self.common_prefix).unwrap_or(path);
        path.split_inclusive(DIRECTORY_SEPARATORS)
            .map(|segment| {
                let component = segment.trim_end_matches(DIRECTORY_SEPARATORS);
                self.map_component(component) + &segment[component.len()..]
            })
            .collect()
    }

    /// The directories that all of `paths` start with, up to the first that names a node. If two
    /// files have the same name, the last one remains, because an `Include` may depend on it.
    fn find_removable_prefix(&self, paths: &[&'a str]) -> &'a str {
        let Some(first_path) = paths.first() else {
            return "";
        };
        let mut lengths = vec![0];
        for (offset, _) in first_path.match_indices(DIRECTORY_SEPARATORS) {
            let prefix = &first_path[..=offset];
            if self.has_host(prefix) || !paths.iter().all(|path| path.starts_with(prefix)) {
                break;
            }
            lengths.push(prefix.len());
        }
        let mut file_names = paths
            .iter()
            .map(|path| path.rsplit(DIRECTORY_SEPARATORS).next());
        if !file_names.all_unique() {
            lengths.pop();
        }
        &first_path[..lengths.last().copied().unwrap_or(0)]
    }

    fn has_host(&self, path: &str) -> bool {
        path.contains('[')
            || list_word_starts(path).any(|start| self.match_host(&path[start..]).is_some())
    }

    fn map_component(&self, component: &str) -> String {
        if component == MIG_PLAN_FILE_NAME
            || ConfigKind::ALL
                .iter()
                .any(|kind| kind.file_name() == component)
        {
            return component.to_owned();
        }
        if component.contains('[') && hostlist::is_hostlist(component) {
            return self.names.map_hostlist(component);
        }
        let mut mapped = String::new();
        let mut rest = component;
        while let Some(start) = rest.find(char::is_alphanumeric) {
            mapped += &rest[..start];
            rest = &rest[start..];
            if let Some(host) = self.match_host(rest) {
                mapped += &self.names.map_host(host);
                rest = &rest[host.len()..];
            } else {
                let length = rest.find(|c: char| !c.is_alphanumeric());
                let (word, after_word) = rest.split_at(length.unwrap_or(rest.len()));
                mapped += &self.map_word(word);
                rest = after_word;
            }
        }
        mapped + rest
    }

    /// The longest known host name that `text` starts with, and that ends with a word.
    fn match_host<'t>(&self, text: &'t str) -> Option<&'t str> {
        let word_ends = text.match_indices(|c: char| !c.is_alphanumeric());
        word_ends
            .map(|(offset, _)| offset)
            .chain([text.len()])
            .take_while(|&end| end <= MAX_NAME_LENGTH)
            .map(|end| &text[..end])
            .filter(|name| self.names.is_known_host(name))
            .last()
    }

    /// A placeholder has the shape of `word`, which decides whether it is taken for a node name.
    fn map_word(&self, word: &str) -> String {
        let lowercase = word.to_ascii_lowercase();
        let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
        let is_short = word.len() == 1 || (is_number && word.len() <= MAX_NUMBER_LENGTH);
        // A date marks a backup.
        let is_date = is_number && word.starts_with("20") && matches!(word.len(), 4 | 8);
        let is_public =
            PUBLIC_WORDS.contains(&lowercase.as_str()) && !self.names.contains_stem(word);
        if is_short || is_date || is_public || is_content_word(word) || is_role_word(&lowercase) {
            return word.to_owned();
        }
        let number = self.numbers.assign_number("path", word);
        if word.starts_with(char::is_numeric) {
            format!("{number:03}")
        } else if word.contains(char::is_numeric) {
            format!("name{number}")
        } else {
            format!("name{}", format_letters(number))
        }
    }
}

fn list_word_starts(text: &str) -> impl Iterator<Item = usize> {
    let separators = text.match_indices(|c: char| !c.is_alphanumeric());
    std::iter::once(0).chain(separators.map(|(offset, separator)| offset + separator.len()))
}

/// Formats a positive `number` like a spreadsheet's column: A to Z, then AA.
fn format_letters(number: usize) -> String {
    if number == 0 {
        return String::new();
    }
    let mut letters = format_letters((number - 1) / 26);
    letters.push(char::from(b'A' + ((number - 1) % 26) as u8));
    letters
}
