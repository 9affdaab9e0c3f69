//! Joins physical lines into statements.

use std::ops::Range;

use gresmap_base::{FileId, Line, Span, TokenId, TokenLocations, TokenSpan};

use super::entry::Entry;
use super::lexer::{
    has_line_continuation, parse_include_path, split_pair, strip_comment_and_continuation, unescape,
};
use super::pair::KeyValue;

#[derive(Clone, Debug)]
pub enum Statement {
    /// A logical line. At least one of its fields is present.
    Line {
        entry: Option<Entry>,
        unparsed_text: Option<UnparsedText>,
    },
    Include {
        path: String,
        span: TokenSpan,
    },
}

/// The rest of a logical line, from the first text that is not a `Key=value` pair.
#[derive(Clone, Debug)]
pub struct UnparsedText {
    pub(crate) text: String,
    pub(crate) span: TokenSpan,
    /// The line number that Slurm's parse error quotes.
    pub(crate) reported_line_number: usize,
    /// A pair precedes the text on the same physical line.
    pub(crate) is_after_pair: bool,
}

/// Numbers the tokens of one file, and records the location of each.
pub(super) struct TokenTable {
    file: FileId,
    locations: TokenLocations,
}

/// Physical lines joined by continuations, without their comments.
pub(super) struct LogicalLine<'a> {
    pub text: String,
    physical_lines: &'a [Line<'a>],
    /// The offset in `text` of each physical line.
    pub offsets: Vec<usize>,
}

impl Statement {
    /// The pairs of a line, if it has any.
    pub fn entry(&self) -> Option<&Entry> {
        match self {
            Self::Line { entry, .. } => entry.as_ref(),
            Self::Include { .. } => None,
        }
    }

    pub fn pairs(&self) -> &[KeyValue] {
        self.entry().map_or(&[], Entry::explicit_pairs)
    }
}

impl TokenTable {
    pub fn new(file: FileId) -> Self {
        Self {
            file,
            locations: TokenLocations::default(),
        }
    }

    pub fn add(&mut self, span: Span) -> TokenSpan {
        let token = TokenId {
            file: self.file,
            index: self.locations.spans.len() as u32,
        };
        self.locations.spans.push(span);
        token.into()
    }

    pub fn into_locations(self) -> TokenLocations {
        self.locations
    }
}

pub(super) fn parse_statements(lines: &[Line], tokens: &mut TokenTable) -> Vec<Statement> {
    let mut statements: Vec<Statement> = Vec::new();
    let ends_statement = |line: &Line| !line.is_wrapped && !has_line_continuation(line.text);
    for physical_lines in lines.split_inclusive(ends_statement) {
        let previous_pairs = statements.last().map_or(&[][..], Statement::pairs);
        let statement = LogicalLine::join(physical_lines).parse(previous_pairs, tokens);
        statements.extend(statement);
    }
    statements
}

impl<'a> LogicalLine<'a> {
    pub fn join(physical_lines: &'a [Line<'a>]) -> Self {
        let mut text = String::new();
        let mut offsets = Vec::new();
        for line in physical_lines {
            let (code, _) = strip_comment_and_continuation(line.text);
            offsets.push(text.len());
            text.push_str(code);
            if line.is_wrapped {
                text.push(' ');
            }
        }
        Self {
            text,
            physical_lines,
            offsets,
        }
    }

    /// Returns `None` for a blank line. A key shares its allocation with an equal one at the same
    /// index of `previous_pairs`.
    fn parse(&self, previous_pairs: &[KeyValue], tokens: &mut TokenTable) -> Option<Statement> {
        let length = self.text.len();
        if let Some(path) = parse_include_path(&self.text) {
            return Some(Statement::Include {
                path: path.to_owned(),
                span: self.add_token(0..length, tokens),
            });
        }

        let mut pairs = Vec::with_capacity(previous_pairs.len());
        let mut last_pair_offset = None;
        let mut rest = self.text.trim_start();
        while let Some(pair) = split_pair(rest) {
            let bytes = length - rest.len()..length - pair.rest.len();
            last_pair_offset = Some(bytes.start);
            let key = match previous_pairs.get(pairs.len()) {
                Some(previous) if *previous.key == *pair.key => previous.key.clone(),
                _ => pair.key.into(),
            };
            pairs.push(KeyValue {
                key,
                value: unescape(pair.value),
                span: self.add_token(bytes, tokens),
            });
            rest = pair.rest.trim_start();
        }

        let mut unparsed_text = None;
        if !rest.is_empty() {
            let bytes = length - rest.len()..self.text.trim_end().len();
            let line_index = self.find_line_index(bytes.start);
            unparsed_text = Some(UnparsedText {
                text: rest.trim_end().to_owned(),
                span: self.add_token(bytes, tokens),
                reported_line_number: self.physical_lines[line_index].number,
                is_after_pair: last_pair_offset
                    .is_some_and(|offset| self.find_line_index(offset) == line_index),
            });
        } else if pairs.is_empty() {
            return None;
        }
        Some(Statement::Line {
            entry: Entry::from_pairs(pairs),
            unparsed_text,
        })
    }

    /// The index of the physical line that has the byte at `offset` of `text`.
    fn find_line_index(&self, offset: usize) -> usize {
        self.offsets[1..].partition_point(|&start| start <= offset)
    }

    /// Adds `bytes` of `text` as a token, clipped to the physical line on which it starts.
    fn add_token(&self, bytes: Range<usize>, tokens: &mut TokenTable) -> TokenSpan {
        let line_index = self.find_line_index(bytes.start);
        let line = &self.physical_lines[line_index];
        let to_line_offset =
            |offset: usize| (offset - self.offsets[line_index]).min(line.text.len());
        let span = tokens.add(line.subspan(to_line_offset(bytes.start)..to_line_offset(bytes.end)));
        if self.find_line_index(bytes.end - 1) != line_index {
            let token = span.first_token();
            tokens.locations.divided_indexes.push(token.index);
        }
        span
    }
}
