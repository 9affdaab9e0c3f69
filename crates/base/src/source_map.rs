//! Resolves the model's token spans to lines and byte offsets.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::finding::Finding;
use crate::fix::Fix;
use crate::source::Span;
use crate::token::{Edge, FileId, TokenId, TokenSpan};

/// The location of every token of the configuration files in the input.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    locations_by_file: BTreeMap<FileId, Arc<TokenLocations>>,
}

/// The location of every token of one file.
#[derive(Clone, Debug, Default)]
pub struct TokenLocations {
    /// In token order. Each is limited to the line on which its token starts.
    pub spans: Vec<Span>,
    /// The ascending indexes of the tokens that a line continuation divides.
    pub divided_indexes: Vec<u32>,
}

impl SourceMap {
    /// Registers the tokens of `file`. Generated text is ignored.
    pub fn add_file(&mut self, file: FileId, locations: Arc<TokenLocations>) {
        if file.source_index().is_some() {
            self.locations_by_file.insert(file, locations);
        }
    }

    /// Returns `None` for a span in generated text.
    ///
    /// A [`Span`] cannot cross lines, so a `span` that does is reduced to a range on its last line.
    pub fn resolve(&self, span: TokenSpan) -> Option<Span> {
        let first_token = self.resolve_token(span.first_token())?;
        let last_token = self.resolve_token(span.last_token())?;
        let start = get_offset(first_token, span.start.edge);
        let end = get_offset(last_token, span.end.edge);
        Some(Span {
            start: start.min(end),
            end,
            ..last_token
        })
    }

    /// Resolves the fix and every location of `finding`, and drops the locations in generated text.
    pub fn resolve_finding(&self, mut finding: Finding<TokenSpan>) -> Finding {
        let fix = finding.fix.take().and_then(|fix| self.resolve_fix(fix));
        let finding = finding.convert_spans(|span| self.resolve(span));
        finding.with_fix(fix)
    }

    /// Returns `None` if `fix` edits generated text, or a token that a line continuation divides.
    pub fn resolve_fix(&self, fix: Fix<TokenSpan>) -> Option<Fix> {
        fix.convert_spans(|span| {
            if span.end.edge != Edge::Start && self.is_divided(span.last_token()) {
                return None;
            }
            self.resolve(span)
        })
    }

    fn is_divided(&self, token: TokenId) -> bool {
        self.locations_by_file
            .get(&token.file)
            .is_some_and(|locations| {
                locations
                    .divided_indexes
                    .binary_search(&token.index)
                    .is_ok()
            })
    }

    /// Whether both tokens are on the same line of the input.
    pub fn is_on_same_line(&self, first: TokenId, second: TokenId) -> bool {
        self.count_lines_between(first, second) == Some(0)
    }

    /// The line number of `second` minus that of `first`. `None` unless both are in one source
    /// and `second` is not above `first`.
    pub fn count_lines_between(&self, first: TokenId, second: TokenId) -> Option<usize> {
        let first = self.resolve_token(first)?;
        let second = self.resolve_token(second)?;
        if first.source_index != second.source_index {
            return None;
        }
        second.line.checked_sub(first.line)
    }

    fn resolve_token(&self, token: TokenId) -> Option<Span> {
        let locations = self.locations_by_file.get(&token.file)?;
        locations.spans.get(token.index as usize).copied()
    }
}

fn get_offset(token: Span, edge: Edge) -> usize {
    match edge {
        Edge::Start => token.start,
        Edge::Offset(length) => token.end.min(token.start + usize::from(length)),
        Edge::End => token.end,
        Edge::LineEnd => usize::MAX,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fix::Edit;
    use crate::rule::{Rule, Severity};

    const FILE: FileId = FileId::Input {
        source_index: 2,
        section_index: 0,
    };

    const GENERATED_FILE: FileId = FileId::Generated { file_index: 0 };

    fn create_span(line: usize, start: usize, end: usize) -> Span {
        Span {
            source_index: 2,
            line,
            start,
            end,
        }
    }

    fn create_token_span(file: FileId, index: u32) -> TokenSpan {
        TokenId { file, index }.into()
    }

    fn build_source_map() -> SourceMap {
        let mut source_map = SourceMap::default();
        let locations = Arc::new(TokenLocations {
            spans: vec![create_span(7, 0, 8), create_span(7, 10, 20)],
            divided_indexes: Vec::new(),
        });
        source_map.add_file(FILE, Arc::clone(&locations));
        source_map.add_file(GENERATED_FILE, locations);
        source_map
    }

    #[test]
    fn resolves_the_gap_between_two_tokens() {
        let start = create_token_span(FILE, 0).collapse_to_end();
        let end = create_token_span(FILE, 1).collapse_to_start();
        let resolved = build_source_map().resolve(start.extend_to(end));
        assert_eq!(resolved, Some(create_span(7, 8, 10)));
    }

    #[test]
    fn drops_generated_spans_and_the_fix_that_edits_them() {
        let rule = Rule {
            name: "example",
            severity: Severity::Error,
        };
        let generated = create_token_span(GENERATED_FILE, 0);
        let finding = rule
            .create_finding("message")
            .with_span(generated)
            .with_related_span(create_token_span(FILE, 1))
            .with_fix(Fix::new_safe("Edit it", [Edit::new(generated, "text")]));

        let resolved = build_source_map().resolve_finding(finding);

        assert_eq!(resolved.span, Some(create_span(7, 10, 20)));
        assert_eq!(resolved.related, []);
        assert_eq!(resolved.fix, None);
    }
}
