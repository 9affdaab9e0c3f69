//! Generated lines without their `NodeName=`, and the merging of nodes that have the same lines.

use std::fmt::Display;

use gresmap_slurm::hostlist;
use gresmap_slurm::syntax::quote_value;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum GeneratedLine {
    Comment(String),
    /// The text that follows `NodeName=`.
    Setting(String),
    /// A setting with an unknown value. It is commented out, so that it cannot take effect.
    IncompleteSetting(String),
}

impl GeneratedLine {
    pub fn comment(text: impl Into<String>) -> Self {
        Self::Comment(text.into())
    }

    /// A comment about something that the admin should verify.
    pub fn check(text: impl Display) -> Self {
        Self::Comment(format!("CHECK: {text}"))
    }

    pub fn setting(text: String, is_complete: bool) -> Self {
        if is_complete {
            Self::Setting(text)
        } else {
            Self::IncompleteSetting(text)
        }
    }

    pub fn is_incomplete(&self) -> bool {
        matches!(self, Self::IncompleteSetting(_))
    }

    /// The line without a line break. `prefix` is written before a setting.
    pub fn format_with_prefix(&self, prefix: &str) -> String {
        match self {
            Self::Comment(comment) => format!("# {}", comment.replace(char::is_control, " ")),
            Self::Setting(setting) => format!("{prefix}{setting}"),
            Self::IncompleteSetting(setting) => format!("#{prefix}{setting}"),
        }
    }
}

/// Consecutive lines, and the nodes that they apply to.
pub(super) struct LineBlock<'a> {
    pub node_names: Vec<&'a str>,
    pub lines: Vec<GeneratedLine>,
}

impl<'a> LineBlock<'a> {
    pub fn new(node_names: &'a [String], lines: Vec<GeneratedLine>) -> Self {
        Self {
            node_names: node_names.iter().map(String::as_str).collect(),
            lines,
        }
    }

    /// `NodeName=` with the block's host list, and a space.
    pub fn format_node_name_prefix(&self) -> String {
        let list = hostlist::compress(&self.node_names);
        format!("NodeName={} ", quote_value(&list))
    }

    pub fn write_lines(&self, output: &mut String, prefix: &str) {
        for line in &self.lines {
            output.push_str(&line.format_with_prefix(prefix));
            output.push('\n');
        }
    }
}

/// Merges the blocks that have equal lines, in first-seen order, and drops empty blocks.
/// The node names of each result are sorted and unique.
pub(super) fn merge_equal_blocks(blocks: Vec<LineBlock>) -> Vec<LineBlock> {
    let mut names_by_lines: IndexMap<Vec<GeneratedLine>, Vec<&str>, FxBuildHasher> =
        IndexMap::default();
    for block in blocks {
        if !block.lines.is_empty() {
            let node_names = names_by_lines.entry(block.lines).or_default();
            node_names.extend(block.node_names);
        }
    }
    let mut merged = Vec::new();
    for (lines, mut node_names) in names_by_lines {
        node_names.sort_by(|left, right| hostlist::compare_natural(left, right));
        node_names.dedup();
        merged.push(LineBlock { node_names, lines });
    }
    merged
}
