//! What an editor shows, and the callbacks that it reports to.

use std::rc::Rc;
use std::sync::Arc;

use gresmap::{ConfigKind, Release, Source};
use serde::Serialize;
use yew::prelude::*;

use crate::state::view_state::RevealedSpan;

#[derive(Clone, PartialEq, Properties)]
pub struct EditorProps {
    /// Each document has its own cursor and undo history.
    pub document_id: AttrValue,
    pub label: AttrValue,
    pub source: Arc<Source>,
    pub language: Language,
    /// Called with the whole text, after the keystroke has been painted.
    pub on_input: Callback<String>,
    #[prop_or_default]
    pub placeholder: &'static str,
    #[prop_or_default]
    pub is_read_only: bool,
    /// `None` keeps the previous ones, which move with the text.
    #[prop_or_default]
    pub diagnostics: Option<Rc<Vec<Diagnostic>>>,
    #[prop_or_default]
    pub revealed_span: Option<RevealedSpan>,
    /// With a line's number, this is the key under which the line is highlighted.
    #[prop_or_default]
    pub line_key_prefix: AttrValue,
    /// If set, it receives each paste of several lines, and the editor does not.
    #[prop_or_default]
    pub on_paste: Option<Callback<String>>,
    /// Called with a [`Diagnostic::finding_index`].
    #[prop_or_default]
    pub on_fix: Callback<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Config(ConfigKind, Release),
    Output,
    /// A job request or script. Its editor has no gutter, and is as high as its text.
    Script,
}

/// The `Diagnostic` of web/modules/editor/diagnostics.js.
#[derive(PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic {
    /// 1-based.
    pub line: usize,
    /// Byte offsets in the line.
    pub start: usize,
    pub end: usize,
    pub severity: &'static str,
    pub message: String,
    pub fix_label: Option<String>,
    pub finding_index: usize,
}

impl Language {
    /// The `Language` of web/modules/editor/syntax.js.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Config(..) => "config",
            Self::Output => "output",
            Self::Script => "script",
        }
    }
}
