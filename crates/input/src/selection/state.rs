//! The result of the selection, and the state that its steps share.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gresmap_base::Finding;

use super::documents::{Document, collect_documents};
use super::ownership::ClusterRoot;
use crate::defined_nodes::DefinedNodes;
use crate::parsed::ParsedSource;
use crate::paste::Source;
use crate::set_aside::{SetAsideFile, SetAsideReason};

/// A source index, and a section index within that source.
pub type SectionKey = (usize, usize);

/// An `Include` statement whose file is not in the input.
#[derive(Debug)]
pub struct MissingInclude {
    /// The source that has the statement.
    pub source_index: usize,
    pub path: String,
}

#[derive(Debug, Default)]
pub struct Selection {
    /// The sources that are set aside whole.
    pub set_aside_sources: BTreeMap<usize, SetAsideReason>,
    pub set_aside_sections: BTreeMap<SectionKey, SetAsideFile>,
    /// The host list of the nodes that have each per-node gres.conf.
    pub node_scopes: BTreeMap<SectionKey, String>,
    /// The sources that an `Include` of the selected configuration names.
    pub included_sources: BTreeSet<usize>,
    pub missing_includes: Vec<MissingInclude>,
    /// The sources that are read, and that no fix may edit.
    pub protected_sources: BTreeSet<usize>,
    /// Empty unless there are several. The first is the selected one.
    pub clusters: Vec<ClusterRoot>,
    /// Each means that it is uncertain which configuration is live.
    pub findings: Vec<Finding>,
}

pub struct Selector<'a> {
    pub sources: &'a [Arc<Source>],
    pub parsed_sources: &'a [Arc<ParsedSource>],
    pub documents: Vec<Document<'a>>,
    /// Most inputs have no path that could name a node, and never need it.
    defined_nodes: OnceCell<DefinedNodes>,
}

impl<'a> Selector<'a> {
    pub fn new(sources: &'a [Arc<Source>], parsed_sources: &'a [Arc<ParsedSource>]) -> Self {
        Self {
            sources,
            parsed_sources,
            documents: collect_documents(sources, parsed_sources),
            defined_nodes: OnceCell::new(),
        }
    }

    /// The nodes that any source defines, even one that is set aside.
    pub fn defined_nodes(&self) -> &DefinedNodes {
        self.defined_nodes.get_or_init(|| {
            let parsed_sources = self.parsed_sources.iter();
            let sections = parsed_sources.flat_map(|parsed| &parsed.sections);
            DefinedNodes::from_sections(sections.map(Arc::as_ref))
        })
    }

    /// The documents that no other includes, and that `selection` has not set aside.
    pub fn list_roots(&self, selection: &Selection) -> Vec<&Document<'a>> {
        self.documents
            .iter()
            .filter(|document| !document.is_included && selection.has_document(document))
            .collect()
    }
}

impl Selection {
    pub fn has_section(&self, key: SectionKey) -> bool {
        !self.set_aside_sources.contains_key(&key.0) && !self.set_aside_sections.contains_key(&key)
    }

    pub(super) fn has_document(&self, document: &Document) -> bool {
        self.has_section((document.source_index, document.section_indexes[0]))
    }

    /// An earlier reason takes precedence.
    pub(super) fn set_aside_source(&mut self, source_index: usize, reason: SetAsideReason) {
        self.set_aside_sources.entry(source_index).or_insert(reason);
    }

    pub(super) fn set_aside_document(&mut self, document: &Document, reason: SetAsideReason) {
        if document.is_whole_source && document.label.is_none() && document.cluster_ordinal == 0 {
            self.set_aside_source(document.source_index, reason);
            return;
        }
        for &section_index in &document.section_indexes {
            let file = document.format_name();
            self.set_aside_sections
                .entry((document.source_index, section_index))
                .or_insert(SetAsideFile { file, reason });
        }
    }
}
