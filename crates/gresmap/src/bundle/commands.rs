//! Redacts requests, job scripts and timelines.

use gresmap_base::IdSet;
use gresmap_simulation::timeline::{TresUpdate, is_timeline_command, split_commands};
use gresmap_slurm::hostlist;
use gresmap_slurm::request::{OptionName, normalize_request};
use itertools::Itertools;

use super::names::NameMapper;
use super::placeholders::REDACTED;
use super::principals::PrincipalKind;

/// Replaces a value that only a shell can evaluate. gresmap cannot evaluate it either.
const UNKNOWN_VARIABLE: &str = "$REDACTED";
/// A longer command is always normalised, which bounds the cost of comparing its words.
const MAX_VERBATIM_BYTES: usize = 1000;
const TIMELINE_KEYWORDS: [&str; 8] = [
    "$",
    "scontrol",
    "scancel",
    "busy",
    "lose",
    "restart",
    "slurmd",
    "slurmctld",
];
const RESOURCE_KEYS: [&str; 3] = ["gpus", "cores", "mem"];

/// Reduces a request or a job script to the options that affect placement, without the names and
/// paths that no answer depends on. Host names are kept.
pub fn redact_request(request: &str) -> String {
    redact_command(request, &NameMapper::default())
}

/// Removes the comments. Every command remains, even an invalid one, so job ids are unchanged.
pub(super) fn redact_timeline(timeline: &str, names: &NameMapper) -> String {
    split_commands(timeline)
        .map(|command| redact_command(command, names))
        .join("\n")
}

pub(super) fn redact_command(command: &str, names: &NameMapper) -> String {
    if is_timeline_command(command) {
        return redact_timeline_command(command, names);
    }
    let redacted = normalize_request(command, &|option, value| {
        redact_option_value(option, value, names)
    });
    let keeps_spelling = has_only_shared_words(command, &redacted)
        && normalize_request(command, &|_, value| value.to_owned()) == redacted;
    if keeps_spelling {
        return command.trim().to_owned();
    }
    redacted
}

/// Whether `command` is one short line that has no text beyond that of `redacted`, apart from the
/// letters of short options. It can then be shared as it was typed.
fn has_only_shared_words(command: &str, redacted: &str) -> bool {
    if command.len() > MAX_VERBATIM_BYTES || command.contains(char::is_control) {
        return false;
    }
    let mut shared_words = vec![""];
    for word in redacted.split(' ') {
        shared_words.push(word);
        if let Some((name, value)) = word.split_once('=') {
            shared_words.extend([name, value]);
        }
    }
    command.split(' ').all(|word| {
        let attached_value = word
            .strip_prefix('-')
            .and_then(|rest| rest.strip_prefix(|letter: char| letter.is_ascii_alphabetic()));
        shared_words.contains(&attached_value.unwrap_or(word))
    })
}

fn redact_timeline_command(command: &str, names: &NameMapper) -> String {
    if let Some(update) = TresUpdate::parse(command) {
        return update.format_command(&names.map_hostlist(update.hostlist), REDACTED);
    }
    let mut words: Vec<String> = Vec::new();
    let mut is_node_expected = false;
    for word in command.split_whitespace() {
        let is_node = is_node_expected && hostlist::is_node_name(word);
        is_node_expected = !is_node && matches!(word, "busy" | "lose" | "slurmd");
        words.push(match word.split_once('=') {
            _ if is_node => names.map_host(word),
            None if TIMELINE_KEYWORDS.contains(&word) || word.parse::<u64>().is_ok() => {
                word.to_owned()
            }
            Some((key, value)) if RESOURCE_KEYS.contains(&key) && is_number_list(value) => {
                word.to_owned()
            }
            _ => REDACTED.to_owned(),
        });
    }
    words.join(" ")
}

fn is_number_list(text: &str) -> bool {
    text.parse::<u64>().is_ok() || IdSet::<u32>::parse(text).is_some()
}

fn redact_option_value(option: OptionName, value: &str, names: &NameMapper) -> String {
    if value.contains(['$', '`']) {
        let is_public = value.starts_with("$SLURM_") || value.starts_with("${SLURM_");
        let is_one_variable = value
            .chars()
            .all(|c| c.is_ascii_uppercase() || "$_{}".contains(c));
        if (is_public && is_one_variable)
            || (!has_name_value(option) && !value.contains(['/', '`', '(']))
        {
            return value.to_owned();
        }
        return UNKNOWN_VARIABLE.to_owned();
    }
    match option {
        // With a slash, the value is the path of a file that lists the nodes.
        OptionName::Nodelist | OptionName::Exclude if value.contains('/') => {
            format!("./{REDACTED}")
        }
        OptionName::Nodelist | OptionName::Exclude => names.map_hostlist(value),
        OptionName::Constraint | OptionName::Partition | OptionName::Prefer => {
            names.map_labels(value)
        }
        OptionName::Uid => names.principals.map_names(PrincipalKind::User, value),
        OptionName::McsLabel => names.principals.map_label(value),
        OptionName::Account => names.principals.map_names(PrincipalKind::Account, value),
        OptionName::Reservation => names
            .principals
            .map_names(PrincipalKind::Reservation, value),
        OptionName::Qos => names.principals.map_names(PrincipalKind::Qos, value),
        _ if has_name_value(option) && !value.is_empty() => REDACTED.to_owned(),
        _ => value.to_owned(),
    }
}

/// Whether the value of `option` has names or paths of the site.
fn has_name_value(option: OptionName) -> bool {
    matches!(
        option,
        OptionName::Account
            | OptionName::Batch
            | OptionName::Bb
            | OptionName::Bbf
            | OptionName::Cluster
            | OptionName::ClusterConstraint
            | OptionName::Clusters
            | OptionName::Constraint
            | OptionName::Exclude
            | OptionName::Extra
            | OptionName::Licenses
            | OptionName::McsLabel
            | OptionName::Nodefile
            | OptionName::Nodelist
            | OptionName::Partition
            | OptionName::Prefer
            | OptionName::Qos
            | OptionName::Reservation
            | OptionName::Resources
            | OptionName::Uid
    )
}
