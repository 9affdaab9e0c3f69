//! Rewrites the keys and values of a YAML file in place, and removes its comments.

use gresmap_base::Line;
use saphyr_parser::{Event, Parser, ScalarStyle};

use super::yaml_text::{Position, YamlText, is_null};

#[derive(Clone, Copy, Debug)]
pub enum YamlToken<'a> {
    Key(&'a str),
    /// A scalar, with the nearest key above it.
    Value {
        key: &'a str,
        value: &'a str,
    },
    /// A word outside any scalar, such as an anchor, or any word of a file with a syntax error.
    Unparsed(&'a str),
}

struct Replacement {
    start: Position,
    end: Position,
    text: String,
}

/// An open sequence or mapping.
struct Collection {
    is_mapping: bool,
    /// The number of nodes so far. In a mapping, keys and values alternate.
    node_count: usize,
    key: String,
}

type TokenRewriter<'a> = &'a mut dyn FnMut(YamlToken) -> String;

/// Returns each of `lines` with its tokens replaced, and with the same indentation and punctuation.
pub fn rewrite_yaml(lines: &[Line], rewrite_token: TokenRewriter) -> Vec<String> {
    let replacements = list_replacements(lines, rewrite_token).unwrap_or_default();
    let mut replacements = replacements.iter().peekable();
    let mut rewritten_lines = Vec::new();
    for (line_index, line) in lines.iter().enumerate() {
        let mut rewritten = String::new();
        let mut offset = 0;
        while let Some(&next) = replacements.peek()
            && next.start.line_index <= line_index
        {
            if next.start.line_index == line_index {
                let gap = line.text.get(offset..next.start.offset).unwrap_or_default();
                rewritten += &rewrite_gap(gap, rewrite_token);
                rewritten += &next.text;
            } else if next.end.line_index == line_index {
                rewritten += &" ".repeat(next.end.offset);
            }
            if next.end.line_index > line_index {
                offset = line.text.len();
                break;
            }
            offset = next.end.offset;
            replacements.next();
        }
        rewritten += &rewrite_gap(&line.text[offset..], rewrite_token);
        rewritten_lines.push(rewritten.trim_ascii_end().to_owned());
    }
    rewritten_lines
}

/// Returns `None` if the text has a syntax error.
fn list_replacements(lines: &[Line], rewrite_token: TokenRewriter) -> Option<Vec<Replacement>> {
    let text = YamlText::join(lines);
    let mut replacements = Vec::new();
    let mut stack: Vec<Collection> = Vec::new();
    for event in Parser::new_from_str(&text.text) {
        let (event, span) = event.ok()?;
        if matches!(event, Event::SequenceEnd | Event::MappingEnd) {
            stack.pop();
            continue;
        }
        let mut is_key = false;
        if let Some(parent) = stack.last_mut() {
            is_key = parent.is_mapping && parent.node_count.is_multiple_of(2);
            parent.node_count += 1;
            if is_key && let Event::Scalar(key, ..) = &event {
                parent.key = key.to_string();
            }
        }
        let key = stack.last().map_or("", |parent| &parent.key);
        match &event {
            Event::SequenceStart(..) | Event::MappingStart(..) => stack.push(Collection {
                is_mapping: matches!(event, Event::MappingStart(..)),
                node_count: 0,
                key: key.chars().take(MAX_KEY_LENGTH).collect(),
            }),
            Event::Scalar(value, style, ..) if !value.is_empty() && !is_null(value, *style) => {
                let value = value.trim_end_matches('\n');
                let token = if is_key {
                    YamlToken::Key(value)
                } else {
                    YamlToken::Value { key, value }
                };
                replacements.push(Replacement {
                    start: text.locate(span.start),
                    end: text.locate(span.end),
                    text: format_scalar(&rewrite_token(token), *style),
                });
            }
            _ => {}
        }
    }
    Some(replacements)
}

/// No known key is as long, so the rest of a key need not be copied to each collection below it.
const MAX_KEY_LENGTH: usize = 64;

fn format_scalar(text: &str, style: ScalarStyle) -> String {
    let text = text.replace(char::is_control, " ");
    let is_word = text.starts_with(char::is_alphanumeric)
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "-_.".contains(c));
    match style {
        ScalarStyle::Literal | ScalarStyle::Folded => text,
        ScalarStyle::Plain if is_word => text,
        _ => format!("'{}'", text.replace('\'', "''")),
    }
}

/// Rewrites the words of `text`, which is outside any scalar, up to a comment.
fn rewrite_gap(text: &str, rewrite_token: TokenRewriter) -> String {
    let is_word_character = |c: char| c.is_alphanumeric() || c == '_';
    let mut rest = text.split('#').next().unwrap_or_default();
    let mut rewritten = String::new();
    while let Some(start) = rest.find(is_word_character) {
        rewritten += &rest[..start];
        rest = &rest[start..];
        let length = rest.find(|c| !is_word_character(c)).unwrap_or(rest.len());
        let (word, after_word) = rest.split_at(length);
        if is_null(word, ScalarStyle::Plain) {
            rewritten += word;
        } else {
            rewritten += &rewrite_token(YamlToken::Unparsed(word));
        }
        rest = after_word;
    }
    rewritten + rest
}
