//! The entries of the list of files.

use gresmap::files::{SetAsideReason, SourceSummary};
use gresmap::{Analysis, Severity};

pub struct FileEntry {
    pub summary: SourceSummary,
    /// `Some` if the file has no part in the answers.
    pub set_aside_reason: Option<SetAsideReason>,
    pub error_count: usize,
    pub warning_count: usize,
}

/// Returns an entry for each source of `analysis`.
pub fn build_file_list(analysis: &Analysis) -> Vec<FileEntry> {
    let input = &analysis.input;
    let mut entries: Vec<FileEntry> = (0..input.sources.len())
        .map(|source_index| FileEntry {
            summary: input.summarize_source(source_index),
            set_aside_reason: input.get_set_aside_reason(source_index),
            error_count: 0,
            warning_count: 0,
        })
        .collect();
    for finding in &analysis.findings {
        let Some(span) = finding.span else {
            continue;
        };
        match finding.severity {
            Severity::Error => entries[span.source_index].error_count += 1,
            Severity::Warning => entries[span.source_index].warning_count += 1,
            Severity::Advice => {}
        }
    }
    entries
}
