//! A position in a text, and the language of that text.

use std::ops::Range;

use gresmap_analysis::Analysis;
use gresmap_input::pasted_script::find_job_script;
use gresmap_input::role::{detect_config_kind, detect_derived_config_kind};
use gresmap_slurm::schema::ConfigKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Config(ConfigKind),
    Script,
}

#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    pub text: &'a str,
    /// A byte offset in `text`, at a character boundary.
    pub offset: usize,
    pub language: Language,
    /// The cluster that `text` belongs to, or is submitted to.
    pub analysis: &'a Analysis,
    /// `None` if `text` is not a source of `analysis`.
    pub source_index: Option<usize>,
}

impl Language {
    /// Detects the language of the file at `path`. `source_index` is its index in `analysis`.
    pub fn detect(
        path: &str,
        text: &str,
        analysis: &Analysis,
        source_index: Option<usize>,
    ) -> Option<Self> {
        if let Some(kind) = detect_config_kind(path) {
            return Some(Self::Config(kind));
        }
        // A document that quotes a script has other text before it.
        let is_preamble = |text: &str| {
            let mut lines = text.trim_start_matches('\u{feff}').lines();
            lines.all(|line| line.trim().is_empty() || line.starts_with('#'))
        };
        if find_job_script(text).is_some_and(|range| is_preamble(&text[..range.start])) {
            return Some(Self::Script);
        }
        let find_content_kind = || {
            let index = source_index?;
            let kind = analysis.input.summarize_source(index).find_config_kind();
            kind.or(analysis
                .input
                .is_included(index)
                .then_some(ConfigKind::Slurm))
        };
        find_content_kind()
            .or_else(|| detect_derived_config_kind(path))
            .map(Self::Config)
    }
}

impl<'a> Cursor<'a> {
    /// Returns the text of the cursor's line before `offset`.
    pub(super) fn get_line_before(&self, offset: usize) -> &'a str {
        let text = &self.text[..offset];
        &text[text.rfind('\n').map_or(0, |index| index + 1)..]
    }

    /// Returns the byte range of the run of characters around the cursor that `is_member` accepts.
    pub(super) fn find_word(&self, is_member: impl Fn(char) -> bool) -> Range<usize> {
        let (before, after) = self.text.split_at(self.offset);
        let start = before.trim_end_matches(&is_member).len();
        start..self.text.len() - after.trim_start_matches(&is_member).len()
    }
}
