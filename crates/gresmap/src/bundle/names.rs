//! Placeholders for host names, and for the labels that contain them: partitions, features and
//! switches. Nodes keep their sort order, so job placement is unchanged.

use std::cell::RefCell;

use gresmap_input::role::split_words;
use gresmap_slurm::hostlist::{self, HostlistFunction};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::hosts::{KnownHosts, strip_number};
use super::personal_partitions::PersonalPartitions;
use super::placeholders::ValueNumbers;
use super::principals::PrincipalMapper;

/// Values that name no host or label. They are compared without regard to case.
const RESERVED_NAMES: [&str; 3] = ["", "ALL", "DEFAULT"];
/// The first of these that no real name contains starts the name of every node.
const NODE_PREFIXES: [&str; 4] = ["node", "host", "server", "machine"];
/// Starts the name of a host that is not a node.
const OTHER_PREFIX: &str = "other";
const LABEL_PREFIX: &str = "label";
/// Ends the name of each of [`KnownHosts::suffixed_nodes`].
const NODE_SUFFIX: &str = "-x";
const MIN_DIGIT_COUNT: usize = 2;
/// A shorter stem occurs by chance inside unrelated words, so it matches only whole words.
const MIN_SUBSTRING_STEM_LENGTH: usize = 3;

#[derive(Default)]
pub(super) struct NameMapper {
    /// Applies whether or not hosts are renamed.
    pub principals: PrincipalMapper,
    /// Applies whether or not hosts are renamed.
    pub personal_partitions: PersonalPartitions,
    hosts: KnownHosts,
    /// If false, the names of nodes and labels are kept.
    is_enabled: bool,
    placeholders_by_node: FxHashMap<String, String>,
    /// The runs of letters in every name that was replaced, and its inner words such as a rack's
    /// name, in lower case.
    stems: RefCell<FxHashSet<String>>,
    numbers: ValueNumbers,
}

impl NameMapper {
    pub fn new(hosts: KnownHosts, is_enabled: bool) -> Self {
        let mut mapper = Self {
            hosts,
            is_enabled,
            ..Self::default()
        };
        if !is_enabled {
            return mapper;
        }
        for name in mapper.hosts.names.iter().chain(&mapper.hosts.aliases) {
            mapper.add_stems(name);
        }
        mapper.placeholders_by_node =
            assign_placeholders(&mapper.hosts, mapper.select_node_prefix());
        mapper
    }

    pub fn is_known_host(&self, name: &str) -> bool {
        self.hosts.names.contains(name)
    }

    /// Replaces every name in the host list `list`. An invalid list remains invalid.
    pub fn map_hostlist(&self, list: &str) -> String {
        if !self.is_enabled || is_reserved(list) {
            return list.to_owned();
        }
        let Ok(names) = hostlist::expand(list) else {
            self.add_stems(list);
            return format!("{OTHER_PREFIX}[");
        };
        let placeholders: Vec<String> = names.iter().map(|name| self.map_host(name)).collect();
        placeholders
            .chunk_by(|left, right| left.ends_with(NODE_SUFFIX) == right.ends_with(NODE_SUFFIX))
            .map(|chunk| format_hostlist(chunk, hostlist::has_text_after_brackets(list)))
            .join(",")
    }

    /// Replaces one host name.
    pub fn map_host(&self, name: &str) -> String {
        if !self.is_enabled || self.hosts.generated_names.contains(name) {
            return name.to_owned();
        }
        match self.placeholders_by_node.get(name) {
            Some(placeholder) => placeholder.clone(),
            None if hostlist::has_function_call(name) => self.map_function_call(name),
            None => self.replace_other_host(name),
        }
    }

    /// Replaces the argument of an item such as `feature{a100}`. An invalid item remains invalid.
    fn map_function_call(&self, call: &str) -> String {
        let Some((function, argument)) = HostlistFunction::parse_call(call) else {
            return self.replace_other_host(call) + "{";
        };
        let argument = if function.takes_node() && !hostlist::has_function_call(argument) {
            self.map_host(argument)
        } else {
            self.map_label(argument)
        };
        format!("{}{{{argument}}}", <&str>::from(function))
    }

    /// Replaces `name`, which is not a node's, even if nodes keep their names.
    pub fn replace_other_host(&self, name: &str) -> String {
        self.add_stems(name);
        let number = self.numbers.assign_number(OTHER_PREFIX, name);
        format!("{OTHER_PREFIX}{number}")
    }

    /// Replaces a partition, feature or switch name if it contains a host name or its stem.
    pub fn map_label(&self, label: &str) -> String {
        if !self.contains_stem(label) || is_reserved(label) {
            return label.to_owned();
        }
        if let Some(placeholder) = self.placeholders_by_node.get(label) {
            return placeholder.clone();
        }
        let number = self.numbers.assign_number(LABEL_PREFIX, label);
        format!("{LABEL_PREFIX}{number}")
    }

    /// Replaces each label in a list or in a constraint expression.
    pub fn map_labels(&self, text: &str) -> String {
        map_operands(text, |label| self.map_label(label))
    }

    /// Like [`Self::map_labels`], but also replaces the name of each personal partition.
    pub fn map_partitions(&self, list: &str) -> String {
        map_operands(list, |name| {
            let placeholder = self.personal_partitions.find_placeholder(name);
            placeholder.unwrap_or_else(|| self.map_label(name))
        })
    }

    /// Replaces each label in `list`, which has the syntax of a host list.
    pub fn map_label_ranges(&self, list: &str) -> String {
        match hostlist::expand(list) {
            Ok(labels) if labels.iter().any(|label| self.contains_stem(label)) => {
                hostlist::compress(labels.iter().map(|label| self.map_label(label)))
            }
            Err(_) if self.is_enabled => format!("{LABEL_PREFIX}["),
            _ => list.to_owned(),
        }
    }

    /// Whether hosts are renamed, and `text` has a host's name or one of its stems.
    pub fn contains_stem(&self, text: &str) -> bool {
        if !self.is_enabled {
            return false;
        }
        let stems = self.stems.borrow();
        let lowercase = text.to_ascii_lowercase();
        self.is_known_host(text)
            || split_words(&lowercase).any(|word| stems.contains(word))
            || split_letter_runs(&lowercase).any(|word| {
                stems.contains(word) || list_substrings(word).any(|part| stems.contains(part))
            })
    }

    /// Records the stems of `name`, so that the labels that contain one are replaced.
    pub fn add_stems(&self, name: &str) {
        let name = name.to_ascii_lowercase();
        let mut stems = self.stems.borrow_mut();
        for (index, word) in split_letter_runs(&name).enumerate() {
            if (index == 0 || word.len() >= MIN_SUBSTRING_STEM_LENGTH) && !stems.contains(word) {
                stems.insert(word.to_owned());
            }
        }
        for word in split_words(&name).rev().skip(1) {
            if word.contains(char::is_alphabetic) && !stems.contains(word) {
                stems.insert(word.to_owned());
            }
        }
    }

    fn select_node_prefix(&self) -> &'static str {
        let names = || self.hosts.names.iter().chain(&self.hosts.generated_names);
        let mut prefixes = NODE_PREFIXES.into_iter();
        let unused_prefix = prefixes.find(|prefix| {
            !self.contains_stem(prefix) && !names().any(|name| name.starts_with(prefix))
        });
        unused_prefix.unwrap_or("anonymous")
    }
}

/// Applies `map_operand` to each name in a list or in a constraint expression.
fn map_operands(text: &str, map_operand: impl Fn(&str) -> String) -> String {
    let is_operator = |c: char| ",&|[]()*".contains(c);
    text.split_inclusive(is_operator)
        .map(|token| {
            let label = token.trim_end_matches(is_operator);
            map_operand(label) + &token[label.len()..]
        })
        .collect()
}

/// Numbers the nodes in order. Nodes without a definition whose names differ in more than their
/// number get different letters after `prefix`.
fn assign_placeholders(hosts: &KnownHosts, prefix: &str) -> FxHashMap<String, String> {
    let digit_count = hosts.nodes.len().to_string().len().max(MIN_DIGIT_COUNT);
    let prefix_indexes = hosts.index_name_prefixes();
    let mut placeholders = FxHashMap::default();
    for (number, name) in (1..).zip(&hosts.nodes) {
        let mut letters = String::new();
        if prefix_indexes.len() > 1 && !hosts.defined_nodes.contains(name) {
            letters = format_index(prefix_indexes[strip_number(name)], prefix_indexes.len());
        }
        let suffix = if hosts.suffixed_nodes.contains(name) {
            NODE_SUFFIX
        } else {
            ""
        };
        placeholders.insert(
            name.clone(),
            format!("{prefix}{letters}{number:0digit_count$}{suffix}"),
        );
    }
    placeholders
}

/// Formats `index` as letters, in a width at which all `count` indexes sort in order.
fn format_index(index: usize, count: usize) -> String {
    const LETTER_COUNT: usize = 26;
    (0..=(count - 1).ilog(LETTER_COUNT))
        .rev()
        .map(|position| {
            char::from(b'a' + (index / LETTER_COUNT.pow(position) % LETTER_COUNT) as u8)
        })
        .collect()
}

fn is_reserved(name: &str) -> bool {
    RESERVED_NAMES
        .iter()
        .any(|reserved| reserved.eq_ignore_ascii_case(name))
}

/// Either all or none of `names` end with [`NODE_SUFFIX`], which follows the brackets only if
/// `allows_suffix` is set.
fn format_hostlist(names: &[String], allows_suffix: bool) -> String {
    let bases: Option<Vec<&str>> = names
        .iter()
        .map(|name| name.strip_suffix(NODE_SUFFIX))
        .collect();
    match bases.as_deref() {
        Some([base]) if allows_suffix => {
            let prefix = strip_number(base);
            format!("{prefix}[{}]{NODE_SUFFIX}", &base[prefix.len()..])
        }
        Some(bases) if allows_suffix => hostlist::compress(bases) + NODE_SUFFIX,
        _ => hostlist::compress(names),
    }
}

fn split_letter_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphabetic())
        .filter(|word| !word.is_empty())
}

/// The parts of the ASCII `word` that have the length of a stem.
fn list_substrings(word: &str) -> impl Iterator<Item = &str> {
    const MAX_STEM_LENGTH: usize = 64;
    (0..word.len()).flat_map(move |start| {
        let ends = start + MIN_SUBSTRING_STEM_LENGTH..=word.len().min(start + MAX_STEM_LENGTH);
        ends.map(move |end| &word[start..end])
    })
}
