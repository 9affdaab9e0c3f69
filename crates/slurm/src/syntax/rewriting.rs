//! Rewrites the tokens of a configuration file, each on the physical line where it starts.

use gresmap_base::Line;

use super::lexer::{has_line_continuation, parse_include_path, split_pair, unescape};
use super::parser::LogicalLine;

/// A part of a statement.
#[derive(Clone, Copy, Debug)]
pub enum Token<'a> {
    IncludePath(&'a str),
    /// `value` has no quotes or escapes.
    Pair {
        key: &'a str,
        value: &'a str,
    },
    /// The rest of a statement, from the first text that is not a pair.
    Unparsed {
        text: &'a str,
        previous_key: Option<&'a str>,
    },
}

/// Returns, for each of `lines`, the results of `rewrite_token` for the tokens that start on it.
pub fn rewrite_tokens(
    lines: &[Line],
    rewrite_token: &mut dyn FnMut(Token) -> String,
) -> Vec<Vec<String>> {
    lines
        .split_inclusive(|line| !line.is_wrapped && !has_line_continuation(line.text))
        .flat_map(|physical_lines| rewrite_statement(physical_lines, rewrite_token))
        .collect()
}

fn rewrite_statement(
    physical_lines: &[Line],
    rewrite_token: &mut dyn FnMut(Token) -> String,
) -> Vec<Vec<String>> {
    let LogicalLine { text, offsets, .. } = LogicalLine::join(physical_lines);
    let mut tokens_by_line = vec![Vec::new(); physical_lines.len()];
    let mut add_token = |rest: &str, token: Token| {
        let line_index = offsets.partition_point(|&offset| offset <= text.len() - rest.len()) - 1;
        tokens_by_line[line_index].push(rewrite_token(token));
    };
    let mut rest = text.trim_start();
    if let Some(path) = parse_include_path(&text) {
        add_token(rest, Token::IncludePath(path));
        return tokens_by_line;
    }
    let mut previous_key = None;
    while let Some(pair) = split_pair(rest) {
        let key = pair.key;
        let value = &unescape(pair.value);
        add_token(rest, Token::Pair { key, value });
        previous_key = Some(key);
        rest = pair.rest.trim_start();
    }
    if !rest.is_empty() {
        let text = rest.trim_end();
        add_token(rest, Token::Unparsed { text, previous_key });
    }
    tokens_by_line
}
