//! Queries on the secrets of an input. Parsers and renderers see only their masks.

use std::collections::BTreeMap;

use gresmap_base::Span;
use gresmap_slurm::secrets::{MASK, Secret};

use crate::masking::SecretTable;
pub use crate::masking::{QuotedLine, has_secret_values, list_masked_lines, mask_text};
use crate::sources::Input;

impl Input {
    pub fn has_secrets(&self) -> bool {
        (0..self.sources.len())
            .filter_map(|index| self.get_secret_table(index))
            .any(|table| table.get_masked_text().is_some())
    }

    /// The secrets on the 1-based `line` of the source at `source_index`.
    pub fn get_line_secrets(&self, source_index: usize, line: usize) -> &[Secret] {
        match self.get_secret_table(source_index) {
            Some(table) => table.get_line_secrets(line),
            None => &[],
        }
    }

    /// Converts a span that a parser reported, which is in the masked text, to the source's own.
    pub fn unmask_span(&self, span: Span) -> Span {
        match self.get_secret_table(span.source_index) {
            Some(table) => table.unmask_span(span),
            None => span,
        }
    }

    /// The masked line of a finding's `span`. Returns `None` if `span` is not a range of its source.
    pub fn quote_line(&self, span: Span) -> Option<QuotedLine> {
        let table = self.get_secret_table(span.source_index)?;
        let text = match table.get_masked_text() {
            Some(_) => table.get_masked_line(span.line)?.to_owned(),
            None => {
                let text = self.sources[span.source_index].normalize_text();
                text.lines().nth(span.line.checked_sub(1)?)?.to_owned()
            }
        };
        table.quote_line(text, span)
    }

    /// The settings that have a secret in both inputs, and not the same one. Their parsed values
    /// are equal, since those are masked.
    pub fn list_changed_secrets(&self, other: &Self) -> Vec<String> {
        let other_settings = other.collect_secret_settings();
        self.collect_secret_settings()
            .into_iter()
            .filter(|(name, setting)| {
                let other_setting = other_settings.get(name);
                other_setting.is_some_and(|other| other.differs_from(setting))
            })
            .map(|(_, setting)| setting.key)
            .collect()
    }

    /// The secrets in configuration files, by the lower-case first key of their statements.
    fn collect_secret_settings(&self) -> BTreeMap<String, SecretSetting> {
        let mut settings = BTreeMap::new();
        for index in 0..self.sources.len() {
            if let Some(table) = self.get_secret_table(index) {
                self.add_secret_settings(index, table, &mut settings);
            }
        }
        settings
    }

    fn add_secret_settings(
        &self,
        source_index: usize,
        table: &SecretTable,
        settings: &mut BTreeMap<String, SecretSetting>,
    ) {
        if table.get_masked_text().is_none() {
            return;
        }
        let config_ranges: Vec<_> = self
            .sections()
            .filter(|section| section.source_index == source_index && section.kind.is_config())
            .map(|section| &section.line_range)
            .collect();
        let text = self.sources[source_index].normalize_text();
        for secret in table.list_values(&text) {
            let range_index = config_ranges.partition_point(|range| range.end < secret.line);
            if config_ranges
                .get(range_index)
                .is_some_and(|range| range.start < secret.line)
            {
                let setting = settings.entry(secret.key.to_ascii_lowercase()).or_default();
                setting.key = secret.key.to_owned();
                setting.text += secret.value;
            }
        }
    }
}

#[derive(Default)]
struct SecretSetting {
    /// As the file spells it.
    key: String,
    /// All of the setting's secrets, concatenated.
    text: String,
}

impl SecretSetting {
    /// A value that was stored as the mask is unknown, and differs from none.
    fn differs_from(&self, other: &Self) -> bool {
        self.text != other.text && !self.text.contains(MASK) && !other.text.contains(MASK)
    }
}
