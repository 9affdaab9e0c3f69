//! What the page currently shows. This state is not undone, and a link has only the tab and the map.

use std::collections::BTreeSet;
use std::sync::Arc;

use gresmap::document::Document;
use gresmap::job_output::has_job_output;
use gresmap::tickets::list_subjects;
use gresmap::{Severity, Source, Span};
use strum::{EnumString, IntoStaticStr, VariantArray};

use super::job_view::JobViewState;
use super::map_view::MapViewState;
use super::results::Results;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ViewState {
    /// The index of the source in the editor.
    pub open_file_index: usize,
    /// The last location that the user asked to see.
    pub revealed_span: Option<RevealedSpan>,
    /// `None` until [`Self::choose_tab`] has seen the results of a new input.
    pub tab: Option<ResultTab>,
    pub dialog: Option<Dialog>,
    pub enabled_toggles: BTreeSet<Toggle>,
    pub map: MapViewState,
    pub jobs: JobViewState,
    pub notice: Option<String>,
    /// The earlier versions of the files that the last action added.
    pub replaced_files: Vec<ReplacedFile>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RevealedSpan {
    pub span: Span,
    /// Distinguishes repeated requests for one span.
    pub request_number: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReplacedFile {
    pub title: String,
    /// The index of the new version, if it needs its name for the earlier one to be set aside.
    pub unnamed_slurm_conf_index: Option<usize>,
    /// Named so that it can stand beside the new version.
    pub source: Arc<Source>,
}

/// The lower-case names are stored in documents.
#[derive(Clone, Copy, Debug, Default, PartialEq, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum ResultTab {
    #[default]
    Jobs,
    Findings,
    Tickets,
    Usage,
    Generated,
    Cluster,
    Changes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialog {
    CollectCommands,
    PlanMachine,
    PlanMig,
    Share,
    Workspaces,
}

/// A panel or a display option that a button switches on and off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Toggle {
    AllFixPreviews,
    GeneratorOptions,
    ConfigEdits,
}

impl ViewState {
    pub fn from_document(document: &Document) -> Self {
        let mut view = Self {
            tab: document.tab.parse().ok(),
            ..Self::default()
        };
        view.map.selection.clone_from(&document.map);
        view.map.settings.clone_from(&document.map_settings);
        view
    }

    /// Sets the fields of `document` that [`Self::from_document`] reads.
    pub fn write_to_document(&self, document: &mut Document) {
        document.map.clone_from(&self.map.selection);
        document.map_settings.clone_from(&self.map.settings);
        document.tab = self.tab.map_or("", Into::into).to_owned();
    }

    /// Opens the tab that answers the question of a new input, and the file of its first error.
    pub fn choose_tab(&mut self, results: &Results) {
        let analysis = &results.analysis_state.analysis;
        let mut findings = analysis.findings.iter();
        let first_error = findings.find(|finding| finding.severity == Severity::Error);
        if let Some(span) = first_error.and_then(|finding| finding.span) {
            self.open_file_index = span.source_index;
        }
        let has_only_findings = analysis.node_summaries.is_empty() && !analysis.findings.is_empty();
        let has_ticket = list_subjects(analysis).next().is_some()
            || (has_job_output(analysis) && first_error.is_none());
        self.tab = Some(if !analysis.snapshot.job_histories.is_empty() {
            ResultTab::Usage
        } else if has_ticket {
            ResultTab::Tickets
        } else if first_error.is_some() || has_only_findings {
            ResultTab::Findings
        } else if results.input.upgrade_to.is_some() {
            ResultTab::Changes
        } else {
            ResultTab::Jobs
        });
    }
}
