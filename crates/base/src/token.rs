//! Locations in a configuration file that hold no line number.
//!
//! The parser numbers the tokens of a file: each `Key=value` pair, `Include` statement and run of
//! unparsed text, and the end of the file. The model refers to tokens by those numbers.

/// Identifies a parsed configuration file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FileId {
    /// A section of the input. A paste can contain several files.
    Input {
        source_index: u32,
        section_index: u32,
    },
    /// Text that was inferred in place of a missing file. It has no location in the input. The
    /// index is unique among the files of one node.
    Generated { file_index: u32 },
}

/// Identifies one token of a configuration file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TokenId {
    pub file: FileId,
    pub index: u32,
}

/// An offset that is defined relative to a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Edge {
    Start,
    /// This many bytes after the start.
    Offset(u16),
    End,
    /// The end of the token's line, after any comment.
    LineEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Anchor {
    pub token_index: u32,
    pub edge: Edge,
}

/// A range between the edges of two tokens of one file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TokenSpan {
    pub(crate) file: FileId,
    pub(crate) start: Anchor,
    pub(crate) end: Anchor,
}

impl From<TokenId> for TokenSpan {
    /// The span of the whole token.
    fn from(token: TokenId) -> Self {
        let create_anchor = |edge| Anchor {
            token_index: token.index,
            edge,
        };
        Self {
            file: token.file,
            start: create_anchor(Edge::Start),
            end: create_anchor(Edge::End),
        }
    }
}

impl TokenSpan {
    /// The token at which the span starts.
    pub fn first_token(self) -> TokenId {
        TokenId {
            file: self.file,
            index: self.start.token_index,
        }
    }

    /// The token at which the span ends.
    pub fn last_token(self) -> TokenId {
        TokenId {
            file: self.file,
            index: self.end.token_index,
        }
    }

    /// The span between the same edges of two other tokens, which must be of one file.
    pub fn with_tokens(mut self, first: TokenId, last: TokenId) -> Self {
        self.file = first.file;
        self.start.token_index = first.index;
        self.end.token_index = last.index;
        self
    }

    /// The span from the start of this one to the end of `other`, which must be of the same file.
    pub fn extend_to(self, other: Self) -> Self {
        Self {
            end: other.end,
            ..self
        }
    }

    /// The first `length` bytes of the token at which this span starts.
    pub fn take_prefix(self, length: u16) -> Self {
        let end = Anchor {
            edge: Edge::Offset(length),
            ..self.start
        };
        Self { end, ..self }
    }

    /// The empty span at the start of this one.
    pub fn collapse_to_start(self) -> Self {
        Self {
            end: self.start,
            ..self
        }
    }

    /// The empty span at the end of this one.
    pub fn collapse_to_end(self) -> Self {
        Self {
            start: self.end,
            ..self
        }
    }

    /// The empty span at the end of the line on which this one ends, after any comment.
    pub fn line_end(mut self) -> Self {
        self.end.edge = Edge::LineEnd;
        self.collapse_to_end()
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn is_generated(self) -> bool {
        self.file.source_index().is_none()
    }

    /// Whether the two spans are in one input file or paste, or are both generated.
    pub fn is_in_same_source(self, other: Self) -> bool {
        self.file.source_index() == other.file.source_index()
    }
}

impl FileId {
    /// The index of the file or paste among the inputs. `None` for generated text.
    pub fn source_index(self) -> Option<usize> {
        match self {
            Self::Input { source_index, .. } => Some(source_index as usize),
            Self::Generated { .. } => None,
        }
    }
}
