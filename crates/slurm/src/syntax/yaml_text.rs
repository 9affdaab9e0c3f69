//! Joins lines for the YAML parser, and converts its markers back to positions in those lines.

use gresmap_base::{Line, Span};
use itertools::Itertools;
use saphyr_parser::{Marker, ScalarStyle};

pub(super) struct YamlText<'a> {
    pub text: String,
    lines: &'a [Line<'a>],
    /// For each line that is not ASCII, the byte offset of each character.
    character_offsets: Vec<Option<Vec<usize>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub line_index: usize,
    /// In bytes.
    pub offset: usize,
}

impl<'a> YamlText<'a> {
    pub fn join(lines: &'a [Line<'a>]) -> Self {
        let list_offsets = |line: &Line| {
            let offsets = line.text.char_indices().map(|(offset, _)| offset);
            (!line.text.is_ascii()).then(|| offsets.collect())
        };
        // The parser would count a carriage return as a line break, and stop at a NUL.
        let text = lines.iter().map(|line| line.text).join("\n");
        Self {
            text: text.replace('\r', " ").replace('\0', "@") + "\n",
            lines,
            character_offsets: lines.iter().map(list_offsets).collect(),
        }
    }

    /// A marker after the last line is at the end of that line. There must be a line.
    pub fn locate(&self, marker: Marker) -> Position {
        let line_index = marker.line().clamp(1, self.lines.len()) - 1;
        let length = self.lines[line_index].text.len();
        let offset = match &self.character_offsets[line_index] {
            _ if marker.line() > self.lines.len() => length,
            Some(offsets) => offsets.get(marker.col()).copied().unwrap_or(length),
            None => marker.col().min(length),
        };
        Position { line_index, offset }
    }

    /// The span from `start` to `end`, or else to the end of the line.
    pub fn create_span(&self, start: Marker, end: Marker) -> Span {
        let start = self.locate(start);
        let end = self.locate(end);
        let line = &self.lines[start.line_index];
        if end.line_index == start.line_index && end > start {
            line.subspan(start.offset..end.offset)
        } else {
            line.subspan(start.offset..line.text.len())
        }
    }
}

/// Whether a scalar is YAML's null, which includes a missing value.
pub(super) fn is_null(text: &str, style: ScalarStyle) -> bool {
    style == ScalarStyle::Plain && matches!(text, "" | "~" | "null" | "Null" | "NULL")
}
