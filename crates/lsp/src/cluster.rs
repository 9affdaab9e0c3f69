//! The analysis of one cluster, and the editor's view of its sources.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use gresmap::editor::find_cluster_root;
use gresmap::files::ClusterRoot;
use gresmap::{Analysis, Finding, Span};
use gresmap_files::resolve_path;
use lsp_types::{Location, Uri};

use crate::document::{Document, Documents, SourceView};

pub struct Cluster {
    pub analysis: Rc<Analysis>,
    /// Whether a fix may edit the source at each index.
    pub is_editable_by_source: Vec<bool>,
    /// Its slurm.conf, if it has one. `None` if it has no source.
    pub main_file: Option<ClusterRoot>,
    /// The document that is its only source, unless it was loaded from a directory.
    pub owner: Option<Uri>,
}

/// Creates the view of each source of a cluster at its first use.
pub struct SourceViews<'a> {
    cluster: &'a Cluster,
    documents: &'a Documents,
    views_by_index: HashMap<usize, Option<SourceView>>,
}

impl Cluster {
    pub fn new(
        analysis: Rc<Analysis>,
        is_editable_by_source: Vec<bool>,
        owner: Option<Uri>,
    ) -> Self {
        Self {
            main_file: find_cluster_root(&analysis.input),
            analysis,
            is_editable_by_source,
            owner,
        }
    }

    pub fn find_source_index(&self, document: &Document) -> Option<usize> {
        if let Some(owner) = &self.owner {
            return (*owner == document.uri).then_some(0);
        }
        let path = document.path.as_deref()?;
        let resolved_path = document.resolved_path.as_deref()?;
        let sources = &self.analysis.input.sources;
        let mut paths = sources.iter().map(|item| Path::new(item.display_name()));
        // Resolving a path takes system calls, so only those with a likely name are resolved.
        paths.position(|other| {
            [path.file_name(), resolved_path.file_name()].contains(&other.file_name())
                && resolve_path(other) == resolved_path
        })
    }

    /// A finding without a location is shown at the start of `main_file`.
    pub fn get_primary_span(&self, finding: &Finding) -> Span {
        let source_index = self.main_file.as_ref().map_or(0, |file| file.source_index);
        finding.span.unwrap_or(Span::source_start(source_index))
    }

    pub fn view_sources<'a>(&'a self, documents: &'a Documents) -> SourceViews<'a> {
        SourceViews {
            cluster: self,
            documents,
            views_by_index: HashMap::new(),
        }
    }
}

impl SourceViews<'_> {
    pub fn get(&mut self, source_index: usize) -> Option<&SourceView> {
        let create_view = || {
            let source = self.cluster.analysis.input.sources.get(source_index)?;
            match &self.cluster.owner {
                Some(uri) => Some(SourceView::from_document(source, self.documents.get(uri)?)),
                None => self.documents.view_source(source),
            }
        };
        let entry = self.views_by_index.entry(source_index);
        entry.or_insert_with(create_view).as_ref()
    }

    pub fn locate_span(&mut self, span: Span) -> Option<Location> {
        Some(self.get(span.source_index)?.locate_span(span))
    }
}
