//! A parsed configuration file, or a section of a paste that contains one.

use std::sync::Arc;

use gresmap_base::{FileId, Line, SourceMap, Span, TokenLocations, TokenSpan};

use super::parser::{Statement, TokenTable, parse_statements};
use super::yaml::{YamlDocument, parse_yaml};

#[derive(Clone, Debug)]
pub struct ConfigFile {
    pub(crate) statements: Vec<Statement>,
    /// The content of a YAML file, which has no statements.
    pub(crate) yaml: Option<YamlDocument>,
    /// Where a new last line would be inserted.
    pub end_span: TokenSpan,
    /// Its author replaced some of its text with an ellipsis.
    pub is_abridged: bool,
    id: FileId,
    token_locations: Arc<TokenLocations>,
}

impl ConfigFile {
    pub fn parse(lines: &[Line], id: FileId) -> Self {
        let mut tokens = TokenTable::new(id);
        let statements = parse_statements(lines, &mut tokens);
        Self {
            statements,
            yaml: None,
            end_span: add_end_token(lines, id, &mut tokens),
            is_abridged: false,
            id,
            token_locations: Arc::new(tokens.into_locations()),
        }
    }

    pub fn parse_yaml(lines: &[Line], id: FileId) -> Self {
        let mut tokens = TokenTable::new(id);
        let end_span = add_end_token(lines, id, &mut tokens);
        Self {
            statements: Vec::new(),
            yaml: Some(parse_yaml(lines, end_span, &mut tokens)),
            end_span,
            is_abridged: false,
            id,
            token_locations: Arc::new(tokens.into_locations()),
        }
    }

    /// Returns `None` unless it was parsed as YAML.
    pub fn yaml(&self) -> Option<&YamlDocument> {
        self.yaml.as_ref()
    }

    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// The value of `key` on each line that starts with it.
    pub fn list_values<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        let pairs = self
            .statements
            .iter()
            .filter_map(|statement| statement.pairs().first());
        pairs
            .filter(|pair| pair.has_key(key))
            .map(|pair| &*pair.value)
    }

    /// The path of each `Include` statement, as it is written.
    pub fn list_include_paths(&self) -> impl Iterator<Item = &str> + Clone {
        self.statements
            .iter()
            .filter_map(|statement| match statement {
                Statement::Include { path, .. } => Some(path.as_str()),
                Statement::Line { .. } => None,
            })
    }

    pub fn add_to_source_map(&self, source_map: &mut SourceMap) {
        source_map.add_file(self.id, Arc::clone(&self.token_locations));
    }
}

fn add_end_token(lines: &[Line], id: FileId, tokens: &mut TokenTable) -> TokenSpan {
    let end = match lines.iter().rfind(|line| !line.text.trim().is_empty()) {
        Some(last_line) => last_line.span().collapse_to_end(),
        None => Span::source_start(id.source_index().unwrap_or_default()),
    };
    tokens.add(end).collapse_to_end()
}
