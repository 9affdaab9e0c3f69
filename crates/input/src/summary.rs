//! What each source holds, for a list of files.

use std::sync::Arc;

use gresmap_base::strip_prefix_ignore_case;
use gresmap_slurm::hostlist;
use gresmap_slurm::schema::ConfigKind;
use itertools::Itertools;

use crate::parsed::ParsedSection;
use crate::paste::{SectionKind, Source};
use crate::sources::Input;

const MAX_SEARCHED_LINES: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SourceSummary {
    /// The distinct kinds of its sections, in order. Unrecognised text is left out.
    pub kinds: Vec<SectionKind>,
    /// The hosts that its prompts, headers and prefixes name, as a host list.
    pub hostlist: Option<String>,
    /// Its path, or else what it holds and the hosts that it is from.
    pub title: String,
    /// Its path, or else a name under which its text is read the same way.
    pub file_name: String,
}

impl SourceSummary {
    /// The first kind of configuration in it.
    pub fn find_config_kind(&self) -> Option<ConfigKind> {
        self.kinds.iter().find_map(|kind| match kind {
            SectionKind::Config(kind) => Some(kind.unwrap_or(ConfigKind::Slurm)),
            _ => None,
        })
    }

    pub fn has_hardware(&self) -> bool {
        self.kinds.iter().any(|kind| kind.is_hardware())
    }
}

impl Input {
    pub fn summarize_source(&self, source_index: usize) -> SourceSummary {
        let sections = self.get_source_sections(source_index);
        let mut kinds = Vec::new();
        for section in sections {
            if section.kind != SectionKind::Other && !kinds.contains(&section.kind) {
                kinds.push(section.kind);
            }
        }
        let labels = sections.iter().filter_map(|section| section.get_label());
        let hostlist = format_hostlist(labels.dedup().collect());
        let (title, file_name) = match &self.sources[source_index].name {
            Some(name) => (name.clone(), name.clone()),
            None => (
                format_title(&kinds, hostlist.as_deref()),
                format_file_name(&kinds, hostlist.as_deref()),
            ),
        };
        SourceSummary {
            kinds,
            hostlist,
            title,
            file_name,
        }
    }
}

/// Returns the first `ClusterName` near the start of one of `sources`, or else the first nodes.
pub fn find_cluster_title(sources: &[Arc<Source>]) -> Option<String> {
    for key in ["ClusterName=", "NodeName="] {
        for source in sources {
            let mut lines = source.text.lines().take(MAX_SEARCHED_LINES);
            let title = lines.find_map(|line| {
                let rest = strip_prefix_ignore_case(line.trim_start(), key)?;
                let value = rest.split_whitespace().next()?;
                (!value.eq_ignore_ascii_case("DEFAULT")).then_some(value)
            });
            if let Some(title) = title {
                return Some(title.to_owned());
            }
        }
    }
    None
}

impl ParsedSection {
    /// The host list of its header or prefix, or else the host of its prompt.
    pub(crate) fn get_label(&self) -> Option<&str> {
        let origin = &self.origin;
        origin.hostlist.as_deref().or(origin.host.as_deref())
    }
}

fn format_hostlist(labels: Vec<&str>) -> Option<String> {
    match *labels {
        [] => None,
        [label] => Some(label.to_owned()),
        _ if labels.iter().all(|label| hostlist::is_node_name(label)) => {
            Some(hostlist::compress(labels.into_iter().unique()))
        }
        [first, ..] => Some(format!("{first},…")),
    }
}

fn format_title(kinds: &[SectionKind], hostlist: Option<&str>) -> String {
    let title = match kinds {
        [] => SectionKind::Other.name().to_owned(),
        [only] => only.name().to_owned(),
        _ if kinds.iter().all(|kind| kind.is_hardware()) => "hardware".to_owned(),
        [first, others @ ..] => format!("{} +{}", first.name(), others.len()),
    };
    match hostlist {
        Some(hostlist) => format!("{hostlist}: {title}"),
        None => title,
    }
}

fn format_file_name(kinds: &[SectionKind], hostlist: Option<&str>) -> String {
    let stem = match kinds {
        [kind @ (SectionKind::Config(_) | SectionKind::MigPlan | SectionKind::Slurmdbd)] => {
            return kind.name().to_owned();
        }
        [kind] => kind.name(),
        _ if kinds.iter().any(|kind| kind.is_hardware()) => "hardware",
        _ => "paste",
    };
    let text = format!("{} {stem}", hostlist.unwrap_or_default());
    let mut words = text
        .split(|character: char| !character.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    format!("{}.txt", words.join("-"))
}
