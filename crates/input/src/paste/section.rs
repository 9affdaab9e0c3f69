//! An unparsed section of a source.

use std::ops::Range;

use gresmap_base::Line;

use super::kind::SectionKind;
use crate::origin::Origin;

/// The lines of one command's output, or of one configuration file.
#[derive(Clone, Debug)]
pub struct Section<'a> {
    pub kind: SectionKind,
    /// The 0-based lines that it occupies in the source, including the prompt above it. Sections
    /// from the interleaved output of several nodes have the same range.
    pub line_range: Range<usize>,
    /// The lines to parse, without quoting or prefixes.
    pub lines: Vec<Line<'a>>,
    pub origin: Origin<&'a str>,
    /// It is a file's own content, with no prompt or quoting, so an error in it is an error in the
    /// file.
    pub is_verbatim: bool,
    /// Mail quoting was removed from one of its lines.
    pub is_quoted: bool,
    /// It is part of a template of a configuration file.
    pub is_template: bool,
    /// An ellipsis was removed from it.
    pub is_abridged: bool,
}
