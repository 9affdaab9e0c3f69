//! The `# gresmap:` comments of a MIG plan.

use std::fmt;

use gresmap_base::{Finding, Line, Span, strip_prefix_ignore_case};
use gresmap_slurm::hostlist;
use itertools::Itertools;

use super::model::{BAD_MIG_PLAN, MAX_SHARDS_PER_GPU, NodeSelection};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Directive {
    Nodes(NodeSelection),
    Shards(u32),
    Slots(Vec<u8>),
}

impl Directive {
    /// Returns the directive of `line` with the span of its comment, if it has one.
    pub fn parse(line: &Line) -> Result<Option<(Self, Span)>, Box<Finding>> {
        for (offset, _) in line.text.match_indices('#') {
            let comment = line.text[offset + 1..].trim_start();
            if let Some(text) = strip_prefix_ignore_case(comment, "gresmap:") {
                let span = line.subspan(offset..line.text.len());
                let directive = Self::parse_words(text)
                    .map_err(|message| BAD_MIG_PLAN.create_finding(message).with_span(span))?;
                return Ok(Some((directive, span)));
            }
        }
        Ok(None)
    }

    fn parse_words(text: &str) -> Result<Self, String> {
        let mut words = text.split_whitespace();
        let keyword = words.next().unwrap_or_default().to_ascii_lowercase();
        let value = words.join(" ");
        match keyword.as_str() {
            "nodes" if value.eq_ignore_ascii_case("ALL") => Ok(Self::Nodes(NodeSelection::All)),
            "nodes" if value.eq_ignore_ascii_case("none") => Ok(Self::Nodes(NodeSelection::None)),
            "nodes" if hostlist::is_hostlist(&value) => {
                Ok(Self::Nodes(NodeSelection::Hostlist(value)))
            }
            "nodes" => Err("`nodes` takes a host list without spaces, `ALL` or `none`.".to_owned()),
            "shards" => match value.parse() {
                Ok(count @ 1..=MAX_SHARDS_PER_GPU) => Ok(Self::Shards(count)),
                _ => Err(format!(
                    "`shards` takes the count for each GPU, from 1 to {MAX_SHARDS_PER_GPU}."
                )),
            },
            "slots" => (value
                .split(',')
                .map(|slot| slot.trim().parse())
                .try_collect())
            .map(Self::Slots)
            .map_err(|_| "`slots` takes start slots, such as `0,4`.".to_owned()),
            _ => Err("A comment for gresmap has `nodes`, `shards` or `slots`.".to_owned()),
        }
    }

    /// Says on which line the comment must be.
    pub fn describe_position(&self) -> &'static str {
        match self {
            Self::Nodes(_) => "A `nodes` comment belongs after the name of a configuration.",
            Self::Shards(_) => {
                "A `shards` comment belongs after `mig-enabled: false`. A GPU has MIG or shards, not both."
            }
            Self::Slots(_) => "A `slots` comment belongs after the count of a profile.",
        }
    }
}

impl fmt::Display for Directive {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("# gresmap: ")?;
        match self {
            Self::Nodes(NodeSelection::None) => formatter.write_str("nodes none"),
            Self::Nodes(NodeSelection::All) => formatter.write_str("nodes ALL"),
            Self::Nodes(NodeSelection::Hostlist(list)) => write!(formatter, "nodes {list}"),
            Self::Shards(count) => write!(formatter, "shards {count}"),
            Self::Slots(slots) => write!(formatter, "slots {}", slots.iter().join(",")),
        }
    }
}
