//! Lines of input, and byte ranges in them.

use std::ops::Range;

/// One line of input, without its line ending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    pub text: &'a str,
    /// The index of its file or paste among the inputs.
    pub source_index: usize,
    /// The 1-based line number.
    pub number: usize,
    /// The number of bytes of the original line before `text`, such as mail quoting.
    pub prefix_length: usize,
    /// A mail program or terminal wrapped the line, so the next line continues it.
    pub is_wrapped: bool,
}

/// A byte range within one line of input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The index of the file or paste among the inputs.
    pub source_index: usize,
    /// The 1-based line number.
    pub line: usize,
    /// Byte offsets within the line. An offset past the line's length means the end of the line.
    pub start: usize,
    pub end: usize,
}

impl<'a> Line<'a> {
    /// Splits `text`, the input with index `source_index`, into lines.
    pub fn split(text: &'a str, source_index: usize) -> Vec<Self> {
        let lines = text.lines().enumerate().map(|(index, text)| Self {
            text,
            source_index,
            number: index + 1,
            prefix_length: 0,
            is_wrapped: false,
        });
        lines.collect()
    }

    /// Returns the line with its text reduced to `suffix`, which must be a suffix of that text.
    pub fn with_suffix(self, suffix: &'a str) -> Self {
        Self {
            text: suffix,
            prefix_length: self.prefix_length + self.text.len() - suffix.len(),
            ..self
        }
    }

    /// The span of the whole of `text`.
    pub fn span(&self) -> Span {
        self.subspan(0..self.text.len())
    }

    /// The span of `bytes`, a range within `text`.
    pub fn subspan(&self, bytes: Range<usize>) -> Span {
        Span {
            source_index: self.source_index,
            line: self.number,
            start: self.prefix_length + bytes.start,
            end: self.prefix_length + bytes.end,
        }
    }
}

impl Span {
    /// The empty span at the start of a source.
    pub fn source_start(source_index: usize) -> Self {
        Self {
            source_index,
            line: 1,
            start: 0,
            end: 0,
        }
    }

    /// The empty span at the end of this one.
    pub fn collapse_to_end(self) -> Self {
        Self {
            start: self.end,
            ..self
        }
    }

    pub fn is_on_same_line(self, other: Self) -> bool {
        self.source_index == other.source_index && self.line == other.line
    }
}
