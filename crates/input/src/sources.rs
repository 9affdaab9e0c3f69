//! All sources of an analysis, each with its parsed sections.

use std::sync::Arc;

use gresmap_base::{Finding, Fix, Span};
use gresmap_slurm::config::rules::PAST_LIMIT;
use gresmap_slurm::schema::ConfigKind;
use itertools::Itertools;

use crate::defined_nodes::DefinedNodes;
use crate::included_files::parse_included_files;
use crate::masking::SecretTable;
use crate::parsed::{ParsedSection, ParsedSource};
use crate::paste::EncodingFault;
use crate::paste::{MAX_BYTES, SectionKind, Source};
use crate::selection::{ClusterRoot, MissingInclude, Selection, select_input};
use crate::set_aside::{SetAsideFile, SetAsideReason};
use crate::suppression::Suppression;

/// The files and pastes, parsed. Cloning it copies no text.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// Spans refer to these by index. Those that are set aside are among them.
    pub sources: Vec<Arc<Source>>,
    /// Each source parsed on its own. Parallel to `sources`, or empty if `is_too_large`.
    cached_sources: Vec<Arc<ParsedSource>>,
    /// `cached_sources`, with the included files parsed as configuration.
    parsed_sources: Vec<Arc<ParsedSource>>,
    selection: Arc<Selection>,
    is_too_large: bool,
}

impl Input {
    /// Parses `sources`, and reuses the result for each that is unchanged from `previous`.
    pub fn parse(sources: &[Arc<Source>], previous: &Self) -> Self {
        let byte_count: usize = sources.iter().map(|source| source.text.len()).sum();
        let mut input = Self {
            sources: sources.to_vec(),
            is_too_large: byte_count > MAX_BYTES,
            ..Self::default()
        };
        if input.is_too_large {
            return input;
        }
        for (index, source) in sources.iter().enumerate() {
            let parsed = match previous.cached_sources.get(index) {
                Some(parsed) if previous.sources[index] == *source => Arc::clone(parsed),
                outdated => Arc::new(ParsedSource::parse(
                    source,
                    index,
                    outdated.map(Arc::as_ref),
                )),
            };
            input.cached_sources.push(parsed);
        }
        input.parsed_sources = parse_included_files(sources, &input.cached_sources);
        input.selection = Arc::new(select_input(sources, &input.parsed_sources));
        input
    }

    /// The sections that are not set aside, in order.
    pub fn sections(&self) -> impl Iterator<Item = &Arc<ParsedSection>> + Clone {
        self.all_sections()
            .filter(|section| self.selection.has_section(section.key()))
    }

    /// The sections of every source, in order. They cover each source completely.
    pub fn all_sections(&self) -> impl Iterator<Item = &Arc<ParsedSection>> + Clone {
        self.parsed_sources
            .iter()
            .flat_map(|parsed| &parsed.sections)
    }

    /// The sections of one source, in order.
    pub fn get_source_sections(&self, source_index: usize) -> &[Arc<ParsedSection>] {
        match self.parsed_sources.get(source_index) {
            Some(parsed) => &parsed.sections,
            None => &[],
        }
    }

    /// The files and pasted sections that have no part in the answers.
    pub fn set_aside_files(&self) -> Vec<SetAsideFile> {
        let selection = &self.selection;
        let sources = selection.set_aside_sources.iter();
        let whole_files = sources.map(|(&source_index, &reason)| SetAsideFile {
            file: self.sources[source_index].display_name().to_owned(),
            reason,
        });
        let sections = selection
            .set_aside_sections
            .iter()
            .filter(|((source_index, _), _)| self.get_set_aside_reason(*source_index).is_none())
            .map(|(_, file)| file.clone());
        whole_files.chain(sections.dedup()).collect()
    }

    /// Returns `None` unless the whole source is set aside.
    pub fn get_set_aside_reason(&self, source_index: usize) -> Option<SetAsideReason> {
        self.selection.set_aside_sources.get(&source_index).copied()
    }

    /// Returns the reason if the source is a draft or a further copy of a slurm.conf, and so belongs
    /// to none of [`Self::conflicting_clusters`].
    pub fn find_superseded_slurm_conf(&self, source_index: usize) -> Option<SetAsideReason> {
        let parsed = &self.parsed_sources[source_index];
        if parsed.has_output || parsed.role.is_standard() {
            return None;
        }
        let mut sections = parsed.sections.iter();
        let section = sections
            .find(|section| section.kind == SectionKind::Config(Some(ConfigKind::Slurm)))?;
        self.get_set_aside_reason(source_index)
            .or_else(|| {
                Some(
                    self.selection
                        .set_aside_sections
                        .get(&section.key())?
                        .reason,
                )
            })
            .filter(|&reason| reason != SetAsideReason::OtherCluster)
    }

    /// Whether an `Include` of the configuration names the source.
    pub fn is_included(&self, source_index: usize) -> bool {
        self.selection.included_sources.contains(&source_index)
    }

    pub fn missing_includes(&self) -> &[MissingInclude] {
        &self.selection.missing_includes
    }

    /// The slurm.conf of each cluster, if there are several. The answers are for the first.
    pub fn conflicting_clusters(&self) -> &[ClusterRoot] {
        &self.selection.clusters
    }

    /// The host list of the nodes that have the gres.conf in `section`, if it is not for all.
    pub fn get_node_scope(&self, section: &ParsedSection) -> Option<&str> {
        let scope = self.selection.node_scopes.get(&section.key())?;
        Some(scope)
    }

    pub fn collect_defined_nodes(&self) -> DefinedNodes {
        DefinedNodes::from_sections(self.sections().map(Arc::as_ref))
    }

    /// Whether a section is a slurm.conf or an excerpt of one.
    pub fn has_slurm_conf(&self) -> bool {
        self.sections()
            .any(|section| section.kind == SectionKind::Config(Some(ConfigKind::Slurm)))
    }

    /// Whether it is uncertain which slurm.conf or gres.conf is in use.
    pub fn has_conflicting_files(&self) -> bool {
        !self.selection.findings.is_empty()
    }

    /// Whether `fix` edits a file that is read and must not change, such as a backup.
    pub fn edits_protected_file(&self, fix: &Fix) -> bool {
        let mut source_indexes = fix.edits.iter().map(|edit| edit.span.source_index);
        source_indexes.any(|index| self.selection.protected_sources.contains(&index))
    }

    /// Findings about text that could not be parsed or had to be repaired, and about files that
    /// conflict.
    pub fn collect_findings(&self) -> Vec<Finding> {
        if self.is_too_large {
            let limit_mb = MAX_BYTES >> 20;
            let message =
                format!("gresmap reads at most {limit_mb} MB of input, so none of this was read.");
            return vec![PAST_LIMIT.create_finding(message)];
        }
        self.parsed_sources
            .iter()
            .flat_map(|parsed| &parsed.findings)
            .filter(|finding| !finding.span.is_some_and(|span| self.is_set_aside(span)))
            .chain(&self.selection.findings)
            .cloned()
            .collect()
    }

    pub(crate) fn get_encoding_fault(&self, source_index: usize) -> Option<EncodingFault> {
        self.parsed_sources[source_index].encoding_fault
    }

    /// Returns `None` if the source was not parsed.
    pub(crate) fn get_secret_table(&self, source_index: usize) -> Option<&SecretTable> {
        Some(&self.parsed_sources.get(source_index)?.secrets)
    }

    /// Every `# gresmap: allow` comment.
    pub fn suppressions(&self) -> impl Iterator<Item = &Suppression> {
        self.parsed_sources
            .iter()
            .flat_map(|parsed| &parsed.suppressions)
            .filter(|suppression| !self.is_set_aside(suppression.span))
    }

    fn is_set_aside(&self, span: Span) -> bool {
        let sections = &self.parsed_sources[span.source_index].sections;
        let end = sections.partition_point(|section| section.line_range.start < span.line);
        !self
            .selection
            .has_section((span.source_index, end.saturating_sub(1)))
    }
}
