//! Detects the encodings and line endings that gresmap reads and Slurm does not.

use super::scanner::is_blank_or_comment;
use super::section::Section;
use super::source::{Source, is_conf_path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EncodingFault {
    /// UTF-16, or UTF-8 with a byte-order mark.
    ByteOrderMark,
    /// Bare carriage returns put several statements on Slurm's only line.
    JoinedStatements,
    /// Bare carriage returns make the first comment extend over later statements.
    CommentedStatements,
}

impl EncodingFault {
    /// Returns `None` unless `source`, which has `sections`, is a `.conf` file and no transcript.
    pub(crate) fn detect(source: &Source, sections: &[Section]) -> Option<Self> {
        let is_file_content = |section: &Section| section.kind.is_config() && section.is_verbatim;
        if !is_conf_path(source.display_name()) || !sections.iter().all(is_file_content) {
            return None;
        }
        if source.text.starts_with('\u{feff}') {
            return Some(Self::ByteOrderMark);
        }
        if !source.is_conf_with_carriage_returns() {
            return None;
        }
        let count_statements = |text: &str| {
            text.split('\r')
                .filter(|line| !is_blank_or_comment(line))
                .count()
        };
        let visible_count = count_statements(source.text.split('#').next().unwrap_or_default());
        if visible_count > 1 {
            return Some(Self::JoinedStatements);
        }
        (count_statements(&source.text) > visible_count).then_some(Self::CommentedStatements)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::ByteOrderMark => {
                "This file is UTF-16 or starts with a byte-order mark, so Slurm exits on its first line."
            }
            Self::JoinedStatements => {
                "The lines end in a carriage return alone, so Slurm reads them as one line and exits."
            }
            Self::CommentedStatements => {
                "The lines end in a carriage return alone, so Slurm ignores everything after the first `#`."
            }
        }
    }
}
