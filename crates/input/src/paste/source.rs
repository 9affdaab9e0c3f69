//! The text of one file or paste.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::escapes::strip_ansi_escapes;
use super::line_endings::convert_carriage_returns;
use crate::paths::get_file_name;
use crate::role::has_conf_extension;

/// The maximum total size of all sources.
pub const MAX_BYTES: usize = 128 << 20;
/// The maximum number of lines in one source.
pub const MAX_LINES: usize = 4_000_000;

pub const NO_BREAK_SPACE: &str = "\u{a0}";

/// A file, or the text of a paste.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Source {
    /// The file path, or `None` for a paste.
    pub name: Option<String>,
    pub text: String,
}

impl Source {
    /// Creates a source with no name.
    pub fn pasted(text: impl Into<String>) -> Self {
        Self {
            name: None,
            text: text.into(),
        }
    }

    /// Creates a source for the file at the path `name`.
    pub fn file(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: Some(name.into()),
            text: text.into(),
        }
    }

    /// Returns the text that is parsed, and that spans refer to: without ANSI escapes, with line
    /// feeds for bare carriage returns, and with plain spaces where pasting left non-breaking ones.
    pub fn normalize_text(&self) -> Cow<'_, str> {
        let mut text = strip_ansi_escapes(&self.text);
        let is_conf_file = is_conf_path(self.display_name());
        if let Cow::Owned(converted) = convert_carriage_returns(&text, is_conf_file) {
            text = converted.into();
        }
        if self.has_pasted_no_break_spaces() {
            text.replace(NO_BREAK_SPACE, " ").into()
        } else {
            text
        }
    }

    /// Whether the text has non-breaking spaces that a mail program or web page inserted. Those in
    /// a `.conf` file are taken to be part of the file.
    pub fn has_pasted_no_break_spaces(&self) -> bool {
        !is_conf_path(self.display_name())
            && !self.text.is_ascii()
            && self.text.contains(NO_BREAK_SPACE)
    }

    /// Whether it is a `.conf` file whose lines end in a carriage return alone.
    pub(crate) fn is_conf_with_carriage_returns(&self) -> bool {
        is_conf_path(self.display_name())
            && matches!(convert_carriage_returns(&self.text, true), Cow::Owned(_))
    }

    /// Converts `text`, which is [`Self::normalize_text`] after edits, to this source's line ending.
    pub fn restore_line_endings(&self, text: String) -> String {
        let content = self.text.trim_end();
        if content.contains('\n') || !content.contains('\r') {
            return text;
        }
        text.replace('\n', "\r")
    }

    /// The name that messages use for this source.
    pub fn display_name(&self) -> &str {
        self.name.as_deref().unwrap_or("paste")
    }
}

/// A source is stored as a pair of its name, which is empty for a paste, and its text.
impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.name.as_deref().unwrap_or_default(), &self.text).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, text) = <(String, String)>::deserialize(deserializer)?;
        if name.is_empty() {
            Ok(Self::pasted(text))
        } else {
            Ok(Self::file(name, text))
        }
    }
}

/// Decodes `bytes` as UTF-8, or as the UTF-16 that their byte-order mark names. The mark is removed,
/// and each invalid sequence becomes U+FFFD.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    let (text, _encoding, _has_errors) = encoding_rs::UTF_8.decode(bytes);
    text
}

/// Whether `bytes` start with the mark that [`decode_text`] removes.
pub fn has_byte_order_mark(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xEF, 0xBB, 0xBF, ..] | [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]
    )
}

/// Whether `path` is a `.conf` file or a copy of one, such as `slurm.conf.new`.
pub fn is_conf_or_copy(path: &str) -> bool {
    has_conf_extension(get_file_name(path))
}

/// Whether `path` has the extension of Slurm's configuration files.
pub fn is_conf_path(path: &str) -> bool {
    path.ends_with(".conf")
}
