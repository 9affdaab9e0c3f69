//! The buffers that are open in the editor.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gresmap::{Source, Span};
use gresmap_files::resolve_path;
use lsp_types::{Location, TextDocumentContentChangeEvent, TextDocumentItem, Uri};

use crate::text::{BYTE_ORDER_MARK, IndexedText};
use crate::uri::{convert_to_path, convert_to_uri};

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub text: IndexedText,
    /// As the editor spells it. `None` for a buffer that is not a file.
    pub path: Option<PathBuf>,
    /// `path` with its symbolic links resolved.
    pub resolved_path: Option<PathBuf>,
}

#[derive(Default)]
pub struct Documents {
    by_uri: BTreeMap<Uri, Document>,
}

/// A source of an analysis, as the editor shows it or would open it.
pub struct SourceView {
    pub uri: Uri,
    /// `None` if it is not open.
    pub version: Option<i32>,
    pub text: IndexedText,
    /// The length of the source's byte-order mark, if `text` lacks it.
    hidden_length: usize,
}

impl Document {
    /// Returns the name that a source for this document has if it belongs to no directory.
    pub fn get_source_name(&self) -> Option<&str> {
        self.path.as_deref()?.to_str()
    }
}

impl Documents {
    pub fn open(&mut self, item: TextDocumentItem) {
        let path = convert_to_path(&item.uri);
        let document = Document {
            uri: item.uri.clone(),
            version: item.version,
            text: IndexedText::new(&item.text),
            resolved_path: path.as_deref().map(resolve_path),
            path,
        };
        self.by_uri.insert(item.uri, document);
    }

    pub fn close(&mut self, uri: &Uri) {
        self.by_uri.remove(uri);
    }

    /// Has no effect unless `uri` is open.
    pub fn apply_changes(
        &mut self,
        uri: &Uri,
        version: i32,
        changes: &[TextDocumentContentChangeEvent],
    ) {
        let Some(document) = self.by_uri.get_mut(uri) else {
            return;
        };
        document.version = version;
        for change in changes {
            document.text = match change.range {
                Some(range) => document.text.replace_range(range, &change.text),
                None => IndexedText::new(&change.text),
            };
        }
    }

    pub fn get(&self, uri: &Uri) -> Option<&Document> {
        self.by_uri.get(uri)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Document> {
        self.by_uri.values()
    }

    /// Returns `None` if `source` is not a file.
    pub fn view_source(&self, source: &Source) -> Option<SourceView> {
        let path = Path::new(source.name.as_deref()?);
        let resolved_path = Some(resolve_path(path));
        match self.iter().find(|item| item.resolved_path == resolved_path) {
            Some(document) => Some(SourceView::from_document(source, document)),
            None => {
                let text = source.text.strip_prefix(BYTE_ORDER_MARK);
                let text = IndexedText::new(text.unwrap_or(&source.text));
                Some(SourceView::new(source, convert_to_uri(path)?, None, text))
            }
        }
    }
}

impl SourceView {
    pub fn from_document(source: &Source, document: &Document) -> Self {
        let (uri, text) = (document.uri.clone(), document.text.clone());
        Self::new(source, uri, Some(document.version), text)
    }

    fn new(source: &Source, uri: Uri, version: Option<i32>, text: IndexedText) -> Self {
        let hides_mark =
            source.text.starts_with(BYTE_ORDER_MARK) && !text.as_str().starts_with(BYTE_ORDER_MARK);
        Self {
            uri,
            version,
            text,
            hidden_length: usize::from(hides_mark) * BYTE_ORDER_MARK.len_utf8(),
        }
    }

    pub fn locate_span(&self, span: Span) -> Location {
        let range = self.text.convert_span(span, self.hidden_length);
        Location::new(self.uri.clone(), range)
    }

    /// Returns `source_text`, a version of the source, without a mark that the editor hides.
    pub fn strip_hidden_mark<'a>(&self, source_text: &'a str) -> &'a str {
        match source_text.strip_prefix(BYTE_ORDER_MARK) {
            Some(text) if self.hidden_length > 0 => text,
            _ => source_text,
        }
    }
}
