//! The subset of YAML that Slurm reads: the first document of a file, without aliases.

use std::sync::Arc;

use gresmap_base::{Line, TokenSpan};
use saphyr_parser::{Event, Parser, ScalarStyle, Span, StrInput};

use super::pair::KeyValue;
use super::parser::TokenTable;
use super::yaml_text::{YamlText, is_null};

/// The maximum nesting of sequences and mappings. A valid topology.yaml needs 8.
const MAX_YAML_DEPTH: usize = 32;

#[derive(Clone, Debug)]
pub struct YamlDocument {
    pub root: Result<YamlNode, YamlError>,
    /// The start of a second document with content.
    pub next_document_span: Option<TokenSpan>,
}

#[derive(Clone, Debug)]
pub struct YamlNode {
    pub span: TokenSpan,
    pub value: YamlValue,
}

#[derive(Clone, Debug)]
pub enum YamlValue {
    /// Empty for null.
    Scalar(Arc<str>),
    Sequence(Vec<YamlNode>),
    Mapping(Vec<YamlField>),
}

#[derive(Clone, Debug)]
pub struct YamlField {
    pub key: Arc<str>,
    pub key_span: TokenSpan,
    /// The key has no quotes.
    pub is_key_plain: bool,
    pub node: YamlNode,
}

#[derive(Clone, Debug)]
pub struct YamlError {
    pub kind: YamlErrorKind,
    pub span: TokenSpan,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum YamlErrorKind {
    #[error("topology.yaml is empty. Define a topology, or delete the file.")]
    Empty,
    #[error("This is not valid YAML: {0}.")]
    Syntax(String),
    #[error("Slurm reads no YAML alias. Repeat the value.")]
    Alias,
    #[error("A key must be a word. In a list, quote a value that has brackets or braces.")]
    ComplexKey,
    #[error("gresmap reads YAML that is nested at most {MAX_YAML_DEPTH} deep.")]
    TooDeep,
}

struct TreeBuilder<'a> {
    text: &'a YamlText<'a>,
    parser: Parser<'a, StrInput<'a>>,
    tokens: &'a mut TokenTable,
    end_span: TokenSpan,
}

impl YamlDocument {
    /// The start of the document, or its error.
    pub fn span(&self) -> TokenSpan {
        match &self.root {
            Ok(root) => root.items().first().unwrap_or(root).span,
            Err(error) => error.span,
        }
    }
}

impl YamlNode {
    /// Empty unless the node is a mapping.
    pub fn fields(&self) -> &[YamlField] {
        match &self.value {
            YamlValue::Mapping(fields) => fields,
            YamlValue::Scalar(_) | YamlValue::Sequence(_) => &[],
        }
    }

    /// The items of a sequence. Slurm reads any other node as a sequence of one.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            YamlValue::Sequence(items) => items,
            YamlValue::Scalar(_) | YamlValue::Mapping(_) => std::slice::from_ref(self),
        }
    }

    pub fn as_text(&self) -> Option<&Arc<str>> {
        match &self.value {
            YamlValue::Scalar(text) => Some(text),
            YamlValue::Sequence(_) | YamlValue::Mapping(_) => None,
        }
    }

    /// The last value of `key`, whose letter case matters.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let field = self.fields().iter().rfind(|field| &*field.key == key)?;
        Some(&field.node)
    }

    /// The [items](Self::items) of the value of `key`.
    pub fn get_items(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    /// The scalar value of `key`, with the span of that value.
    pub fn get_pair(&self, key: &str) -> Option<KeyValue> {
        self.get(key)?.to_pair(key)
    }

    /// Returns `None` unless the node is a scalar.
    pub fn to_pair(&self, key: &str) -> Option<KeyValue> {
        Some(KeyValue {
            key: key.into(),
            value: Arc::clone(self.as_text()?),
            span: self.span,
        })
    }

    /// Whether Slurm reads the node as the boolean true, as it does any word that is not false.
    pub fn is_true(&self) -> bool {
        const FALSE_WORDS: [&str; 7] = ["", "0", "f", "false", "n", "no", "off"];
        self.as_text()
            .is_some_and(|text| !FALSE_WORDS.contains(&&*text.to_ascii_lowercase()))
    }
}

/// `end_span` is the end of the file.
pub(super) fn parse_yaml(
    lines: &[Line],
    end_span: TokenSpan,
    tokens: &mut TokenTable,
) -> YamlDocument {
    let text = YamlText::join(lines);
    let mut builder = TreeBuilder {
        text: &text,
        parser: Parser::new_from_str(&text.text),
        tokens,
        end_span,
    };
    let root = builder.parse_document();
    let next_document = root.is_ok().then(|| builder.parse_document());
    YamlDocument {
        root,
        next_document_span: match next_document {
            Some(Ok(node)) => Some(node.span),
            Some(Err(_)) | None => None,
        },
    }
}

impl<'a> TreeBuilder<'a> {
    fn parse_document(&mut self) -> Result<YamlNode, YamlError> {
        let empty_error = YamlError {
            kind: YamlErrorKind::Empty,
            span: self.end_span,
        };
        loop {
            match self.read_event()? {
                (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
                (Event::StreamEnd, _) => return Err(empty_error),
                (Event::Scalar(text, style, ..), _) if is_null(&text, style) => {
                    return Err(empty_error);
                }
                (event, span) => {
                    let node = self.parse_node(event, span, 0)?;
                    // Text after the root is an error, which only the next event reports.
                    self.read_event()?;
                    return Ok(node);
                }
            }
        }
    }

    fn read_event(&mut self) -> Result<(Event<'a>, Span), YamlError> {
        match self.parser.next_event() {
            Some(Ok(event)) => Ok(event),
            Some(Err(error)) => {
                let kind = YamlErrorKind::Syntax(error.info().to_owned());
                Err(self.create_error(kind, Span::empty(*error.marker())))
            }
            None => Ok((Event::StreamEnd, Span::default())),
        }
    }

    fn parse_node(
        &mut self,
        event: Event,
        span: Span,
        depth: usize,
    ) -> Result<YamlNode, YamlError> {
        let token = self.add_token(span);
        let value = match event {
            _ if depth > MAX_YAML_DEPTH => {
                return Err(self.create_error(YamlErrorKind::TooDeep, span));
            }
            Event::Scalar(text, style, ..) if is_null(&text, style) => YamlValue::Scalar("".into()),
            Event::Scalar(text, ..) => YamlValue::Scalar(text.trim_end_matches('\n').into()),
            Event::SequenceStart(..) => YamlValue::Sequence(self.parse_items(depth + 1)?),
            Event::MappingStart(..) => YamlValue::Mapping(self.parse_fields(depth + 1)?),
            _ => return Err(self.create_error(YamlErrorKind::Alias, span)),
        };
        let mut node = YamlNode { span: token, value };
        if let Some(field) = node.fields().first() {
            node.span = field.key_span;
        }
        Ok(node)
    }

    fn parse_items(&mut self, depth: usize) -> Result<Vec<YamlNode>, YamlError> {
        let mut items = Vec::new();
        loop {
            match self.read_event()? {
                (Event::SequenceEnd, _) => return Ok(items),
                (event, span) => items.push(self.parse_node(event, span, depth)?),
            }
        }
    }

    fn parse_fields(&mut self, depth: usize) -> Result<Vec<YamlField>, YamlError> {
        let mut fields = Vec::new();
        loop {
            let (key, style, span) = match self.read_event()? {
                (Event::MappingEnd, _) => return Ok(fields),
                (Event::Scalar(key, style, ..), span) => (key, style, span),
                (_, span) => return Err(self.create_error(YamlErrorKind::ComplexKey, span)),
            };
            let key_span = self.add_token(span);
            let (event, span) = self.read_event()?;
            let mut node = self.parse_node(event, span, depth)?;
            // A missing value has the position of the next token.
            if node.as_text().is_some_and(|text| text.is_empty()) {
                node.span = key_span;
            }
            fields.push(YamlField {
                key: key.as_ref().into(),
                key_span,
                is_key_plain: style == ScalarStyle::Plain,
                node,
            });
        }
    }

    fn add_token(&mut self, span: Span) -> TokenSpan {
        self.tokens.add(self.text.create_span(span.start, span.end))
    }

    fn create_error(&mut self, kind: YamlErrorKind, span: Span) -> YamlError {
        let span = self.add_token(span);
        YamlError { kind, span }
    }
}
