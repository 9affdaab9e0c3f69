//! Converts the spans and edits of one source to regions of its file.

use std::env;
use std::path::{Component, Path, PathBuf};

use gresmap::fix::LineReplacement;
use gresmap::{Source, Span};

use crate::fixing::resolve_parent_components;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// A 1-based line, and a 1-based column in UTF-16 code units.
#[derive(Clone, Copy)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Copy)]
pub enum Region {
    Line(usize),
    /// `end` is exclusive.
    Range {
        start: Position,
        end: Position,
    },
}

pub struct SourceFile {
    /// Relative to the working directory, if the file is below it.
    pub path: PathBuf,
    /// The lines of the normalized text, with their line endings.
    pub lines: Vec<String>,
    /// Whether the normalized text, which spans refer to, equals the text of the file.
    pub is_verbatim: bool,
}

impl Region {
    pub fn start_line(self) -> usize {
        match self {
            Self::Line(line) => line,
            Self::Range { start, .. } => start.line,
        }
    }
}

impl SourceFile {
    pub fn new(source: &Source) -> Self {
        let text = source.normalize_text();
        Self {
            path: to_relative_path(Path::new(source.display_name())),
            lines: text.split_inclusive('\n').map(str::to_owned).collect(),
            is_verbatim: text == source.text,
        }
    }

    /// The 1-based `line` without its line ending. It is empty past the end of the file.
    pub fn get_line(&self, line: usize) -> &str {
        let text = line.checked_sub(1).and_then(|index| self.lines.get(index));
        text.map_or("", |text| text.trim_end_matches(['\r', '\n']))
    }

    /// Returns the whole line if `span` is empty, or if its columns in the file are unknown.
    pub fn convert_span(&self, span: Span) -> Region {
        let text = self.get_line(span.line);
        let end = span.end.min(text.len());
        let has_columns = self.is_verbatim && span.start < end;
        if !has_columns || text.get(span.start..end).is_none() {
            return Region::Line(span.line);
        }
        Region::Range {
            start: find_position_after(span.line, &text[..span.start]),
            end: find_position_after(span.line, &text[..end]),
        }
    }
}

/// Returns the smallest region that `replacement` changes, and the text to put there.
pub fn minimize_replacement(replacement: &LineReplacement) -> (Region, &str) {
    let LineReplacement {
        first_line,
        old_text,
        new_text,
    } = replacement;
    let mut start = measure_common_prefix(old_text.chars(), new_text.chars());
    // No position lies between the two characters of CRLF.
    if old_text[..start].ends_with('\r') {
        start -= 1;
    }
    let mut suffix_length = measure_common_prefix(
        old_text[start..].chars().rev(),
        new_text[start..].chars().rev(),
    );
    if suffix_length > 0 && old_text[..old_text.len() - suffix_length].ends_with('\r') {
        suffix_length -= 1;
    }
    let region = Region::Range {
        start: find_position_after(*first_line, &old_text[..start]),
        end: find_position_after(*first_line, &old_text[..old_text.len() - suffix_length]),
    };
    (region, &new_text[start..new_text.len() - suffix_length])
}

/// Returns the length in bytes.
fn measure_common_prefix(
    left: impl Iterator<Item = char>,
    right: impl Iterator<Item = char>,
) -> usize {
    left.zip(right)
        .take_while(|(left, right)| left == right)
        .map(|(character, _)| character.len_utf8())
        .sum()
}

/// The position after `text`, which starts at the start of `first_line`.
fn find_position_after(first_line: usize, text: &str) -> Position {
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    let last_line = last_line.trim_start_matches(BYTE_ORDER_MARK);
    Position {
        line: first_line + text.matches('\n').count(),
        column: last_line.encode_utf16().count() + 1,
    }
}

/// CI systems compare paths as strings with those of the repository, so `./` is removed too.
fn to_relative_path(path: &Path) -> PathBuf {
    let path = resolve_parent_components(path);
    let working_directory = env::current_dir().unwrap_or_default();
    let path = path.strip_prefix(working_directory).unwrap_or(&path);
    path.components()
        .filter(|component| *component != Component::CurDir)
        .collect()
}
