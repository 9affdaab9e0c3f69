//! Splits shell text into words, operators and the redirections of standard input.

use super::quoting::{measure_group, starts_with_group};

/// Longer operators precede their prefixes.
const OPERATORS: [&str; 9] = ["&&", "||", "|&", ";", "&", "|", "(", ")", "\n"];
const REDIRECTIONS: [&str; 11] = [
    "<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", "<&", ">|", ">", "<",
];
/// The options whose values have `&`, `|` and parentheses, which people often leave unquoted.
const FEATURE_OPTIONS: [&str; 3] = ["-C", "--constraint", "--prefer"];

#[derive(Clone, Debug)]
pub(super) enum Token {
    /// With its quotes and expansions.
    Word(String),
    Operator(&'static str),
    Input(StandardInput),
    /// A quotation that is not closed, and all the text after it.
    UnclosedQuote,
}

/// What a command reads.
#[derive(Clone, Debug)]
pub enum StandardInput {
    File(String),
    /// A here-document whose delimiter is quoted, or any text once it is expanded.
    Literal(String),
    /// A here-document in which variables are expanded.
    Template(String),
    /// The output of another command.
    Pipe,
}

/// A here-document whose text starts on the next line.
struct PendingDocument {
    token_index: usize,
    delimiter: String,
    is_literal: bool,
    strips_tabs: bool,
}

struct Lexer<'a> {
    remaining_text: &'a str,
    tokens: Vec<Token>,
    pending_documents: Vec<PendingDocument>,
}

/// Returns the tokens of `text`, and the 1-based line of each.
pub(super) fn split_tokens(text: &str) -> (Vec<Token>, Vec<usize>) {
    let mut lexer = Lexer {
        remaining_text: text,
        tokens: Vec::new(),
        pending_documents: Vec::new(),
    };
    let mut line_numbers = Vec::new();
    let mut line_number = 1;
    let mut counted_length = 0;
    while lexer.skip_blanks() {
        let offset = text.len() - lexer.remaining_text.len();
        line_number += text[counted_length..offset].matches('\n').count();
        counted_length = offset;
        if lexer.read_token().is_none() {
            lexer.tokens.push(Token::UnclosedQuote);
            lexer.remaining_text = "";
        }
        line_numbers.resize(lexer.tokens.len(), line_number);
    }
    (lexer.tokens, line_numbers)
}

impl<'a> Lexer<'a> {
    /// Skips spaces, line continuations and a comment. Returns whether any text remains.
    fn skip_blanks(&mut self) -> bool {
        loop {
            self.remaining_text = self.remaining_text.trim_start_matches([' ', '\t', '\r']);
            if self.take_prefix(&["\\\n"]).is_none() {
                break;
            }
        }
        if self.remaining_text.starts_with('#') {
            let length = self.remaining_text.find('\n');
            self.remaining_text = length.map_or("", |length| &self.remaining_text[length..]);
        }
        !self.remaining_text.is_empty()
    }

    /// Returns `None` at a quotation that is not closed.
    fn read_token(&mut self) -> Option<()> {
        // The number of a redirected file descriptor.
        if let [b'0'..=b'9', b'<' | b'>', ..] = self.remaining_text.as_bytes() {
            self.remaining_text = &self.remaining_text[1..];
        }
        let is_word = self.remaining_text.starts_with("((")
            || (self.remaining_text.starts_with('(') && self.follows_feature_option());
        if !is_word && let Some(redirection) = self.take_prefix(&REDIRECTIONS) {
            return self.read_redirection(redirection);
        }
        if !is_word && let Some(operator) = self.take_prefix(&OPERATORS) {
            self.tokens.push(Token::Operator(operator));
            if operator == "\n" {
                self.read_pending_documents();
            }
            return Some(());
        }
        let word = self.read_word()?;
        self.tokens.push(Token::Word(word.to_owned()));
        Some(())
    }

    fn take_prefix(&mut self, prefixes: &[&'static str]) -> Option<&'static str> {
        let mut prefixes = prefixes.iter();
        let prefix = prefixes.find(|prefix| self.remaining_text.starts_with(**prefix))?;
        self.remaining_text = &self.remaining_text[prefix.len()..];
        Some(prefix)
    }

    fn follows_feature_option(&self) -> bool {
        matches!(self.tokens.last(), Some(Token::Word(word)) if FEATURE_OPTIONS.contains(&&**word))
    }

    fn read_word(&mut self) -> Option<&'a str> {
        let text = self.remaining_text;
        let has_features = self.follows_feature_option()
            || FEATURE_OPTIONS.iter().any(|name| text.starts_with(name));
        let mut length = 0;
        while let Some(character) = text[length..].chars().next() {
            let suffix = &text[length..];
            let next_character = suffix.chars().nth(1);
            let ends_word = next_character.is_none_or(char::is_whitespace);
            length += match character {
                '\\' => 1 + next_character.map_or(0, char::len_utf8),
                _ if starts_with_group(suffix) => measure_group(suffix)?,
                // An arithmetic command, a process substitution or the value of an array.
                '(' if length == 0 || has_features || text[..length].ends_with('=') => {
                    measure_group(suffix)?
                }
                '&' | '|' if has_features && !ends_word => 1,
                ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>' => break,
                _ => character.len_utf8(),
            };
        }
        self.remaining_text = &text[length..];
        Some(&text[..length])
    }

    fn read_redirection(&mut self, redirection: &str) -> Option<()> {
        self.skip_blanks();
        let target = self.read_word()?;
        let unquoted_target = target.replace(['\'', '"', '\\'], "");
        let input = match redirection {
            "<" => StandardInput::File(unquoted_target),
            "<<<" => StandardInput::Pipe,
            "<<" | "<<-" => {
                self.pending_documents.push(PendingDocument {
                    token_index: self.tokens.len(),
                    is_literal: unquoted_target != target,
                    delimiter: unquoted_target,
                    strips_tabs: redirection == "<<-",
                });
                StandardInput::Literal(String::new())
            }
            _ => return Some(()),
        };
        self.tokens.push(Token::Input(input));
        Some(())
    }

    fn read_pending_documents(&mut self) {
        for document in std::mem::take(&mut self.pending_documents) {
            let mut text = String::new();
            for line in self.remaining_text.split_inclusive('\n') {
                self.remaining_text = &self.remaining_text[line.len()..];
                if line.trim() == document.delimiter {
                    break;
                }
                text += line.trim_start_matches(|c| c == '\t' && document.strips_tabs);
            }
            self.tokens[document.token_index] = Token::Input(if document.is_literal {
                StandardInput::Literal(text)
            } else {
                StandardInput::Template(text)
            });
        }
    }
}
