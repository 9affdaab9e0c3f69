//! Converts between byte offsets and the protocol's UTF-16 positions.

use std::ops;
use std::sync::Arc;

use gresmap::Span;
use line_index::{LineIndex, TextSize, WideEncoding};
use lsp_types::{Position, Range};

pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// A text as the editor shows it.
#[derive(Clone)]
pub struct IndexedText {
    text: Arc<str>,
    index: LineIndex,
}

impl IndexedText {
    pub fn new(text: &str) -> Self {
        // As in the library, a carriage return ends lines only in a text without line feeds.
        let index = if text.contains('\n') {
            LineIndex::new(text)
        } else {
            LineIndex::new(&text.replace('\r', "\n"))
        };
        Self {
            text: text.into(),
            index,
        }
    }

    pub fn as_shared(&self) -> &Arc<str> {
        &self.text
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// A `position` past the end of its line, or of the text, stands for that end.
    pub fn to_offset(&self, position: Position) -> usize {
        let line = self.get_line_range(position.line as usize);
        let mut column = 0;
        for (offset, character) in self.text[line.clone()].char_indices() {
            column += character.len_utf16();
            if column > position.character as usize {
                return line.start + offset;
            }
        }
        line.end
    }

    pub fn to_position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.index.line_col(TextSize::new(offset as u32));
        let before = &self.text[offset - line.col as usize..offset];
        Position::new(line.line, WideEncoding::Utf16.measure(before) as u32)
    }

    pub fn to_range(&self, bytes: ops::Range<usize>) -> Range {
        Range::new(self.to_position(bytes.start), self.to_position(bytes.end))
    }

    /// `hidden_length` is the number of bytes that the source of `span` has before this text.
    pub fn convert_span(&self, span: Span, hidden_length: usize) -> Range {
        let line = self.get_line_range(span.line.saturating_sub(1));
        let shift = if span.line == 1 { hidden_length } else { 0 };
        let to_offset = |column: usize| line.start + column.saturating_sub(shift).min(line.len());
        self.to_range(to_offset(span.start)..to_offset(span.end))
    }

    /// Returns the bytes of the 0-based line, without its line ending.
    pub fn get_line_range(&self, line_index: usize) -> ops::Range<usize> {
        let line = u32::try_from(line_index).ok();
        let Some(range) = line.and_then(|line| self.index.line(line)) else {
            return self.text.len()..self.text.len();
        };
        let line = &self.text[range];
        let line = line.strip_suffix('\n').unwrap_or(line);
        let start = usize::from(range.start());
        start..start + line.strip_suffix('\r').unwrap_or(line).len()
    }

    /// Returns the text with `range` replaced by `replacement`.
    pub fn replace_range(&self, range: Range, replacement: &str) -> Self {
        let start = self.to_offset(range.start);
        let end = self.to_offset(range.end).max(start);
        Self::new(&[&self.text[..start], replacement, &self.text[end..]].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_utf16_code_units() {
        let text = IndexedText::new("é😀x\r\nb");
        assert_eq!(text.to_position(6), Position::new(0, 3));
        assert_eq!(text.to_offset(Position::new(0, 3)), 6);
        assert_eq!(text.to_position(9), Position::new(1, 0));
    }

    #[test]
    fn clamps_positions_to_the_line_and_the_text() {
        let text = IndexedText::new("😀\r\nb");
        assert_eq!(text.to_offset(Position::new(0, 1)), 0);
        assert_eq!(text.to_offset(Position::new(0, 99)), 4);
        assert_eq!(text.to_offset(Position::new(u32::MAX, 0)), 7);
    }

    #[test]
    fn splits_lines_at_bare_carriage_returns() {
        let text = IndexedText::new("a\rb\r");
        assert_eq!(text.to_offset(Position::new(1, 5)), 3);
    }
}
