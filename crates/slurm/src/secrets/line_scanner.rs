//! Finds the byte ranges of the secrets in one line.

use std::ops::Range;

use super::keys::{KeyClass, classify_key, measure_slurm_key_prefix, precedes_secret};
use super::words::{
    find_closing_quote, find_known_pair, is_inside_quotes, is_key_char, is_option_start,
    measure_quoted_value, measure_shell_word,
};
use crate::syntax::strip_comment_and_continuation;

/// What every JSON Web Token starts with: `{"` in base64.
const JWT_PREFIX: &str = "eyJ";
const MIN_JWT_LENGTH: usize = 20;
/// The keys beside `=` on common keyboards.
const MISTYPED_SEPARATORS: [char; 4] = ['-', '+', ')', ']'];
/// A longer word is not a key.
const MAX_KEY_LENGTH: usize = 128;
/// The rest of a line after this many secret keys is masked whole, which keeps the scan linear.
const MAX_KEYS_PER_LINE: usize = 32;
/// How far after `://` the end of a URL's credentials is searched for.
const MAX_CREDENTIALS_LENGTH: usize = 1024;

/// The grammar that decides where a secret ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Configuration, logs and output. A secret may have unquoted spaces, so it extends to the
    /// next key that Slurm knows.
    Config,
    /// A command or a script. A secret is one shell word.
    Shell,
}

/// The part of a secret that may be on the next line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Remainder {
    /// The line ends with a backslash.
    Continuation,
    /// The same, on a commented-out line.
    CommentedContinuation,
    /// The line ends after the `=`.
    Value,
    /// The line ends inside quotes.
    QuotedText,
}

pub(super) struct LineScanner<'a> {
    line: &'a str,
    syntax: Syntax,
    /// The number of secret keys so far.
    key_count: usize,
    /// Ascending, disjoint and not empty.
    pub secrets: Vec<Range<usize>>,
    pub remainder: Option<Remainder>,
}

impl<'a> LineScanner<'a> {
    /// Scans `line`, which has no line ending. `remainder` is that of the previous line.
    pub fn scan(line: &'a str, syntax: Syntax, remainder: Option<Remainder>) -> Self {
        let mut scanner = Self {
            line,
            syntax,
            key_count: 0,
            secrets: Vec::new(),
            remainder: None,
        };
        let mut offset = remainder.map_or(0, |remainder| scanner.scan_remainder(remainder));
        while let Some(length) = line[offset..].find(is_key_char) {
            let start = offset + length;
            if scanner.key_count == MAX_KEYS_PER_LINE {
                scanner.secrets.push(start..line.len());
                break;
            }
            let end = scanner.find_offset(start, |c| !is_key_char(c));
            offset = scanner.scan_word(start..end).max(end);
        }
        scanner
    }

    /// Scans what `word` introduces, and returns the offset at which to resume.
    fn scan_word(&mut self, word: Range<usize>) -> usize {
        let text = &self.line[word.clone()];
        if self.line[word.end..].starts_with("://") {
            return self.scan_url(word.end + "://".len());
        }
        if text.starts_with(JWT_PREFIX) {
            let end = self.find_offset(word.start, |c| !is_key_char(c) && !"-.".contains(c));
            if end - word.start >= MIN_JWT_LENGTH {
                self.secrets.push(word.start..end);
            }
            return end;
        }
        if self.syntax == Syntax::Shell && self.introduces_shell_secret(&word) {
            let value = self.line[word.end..].trim_start();
            if !value.starts_with('-') {
                self.key_count += 1;
                return self.scan_shell_value(word.start, self.line.len() - value.len());
            }
        }
        // `license/token=4` is a count.
        let is_resource = ["gres/", "license/"]
            .iter()
            .any(|prefix| self.line[..word.start].ends_with(prefix));
        if !is_resource
            && text.len() <= MAX_KEY_LENGTH
            && let Some(class) = classify_key(text)
            && let Some(value_start) = self.skip_separator(&word, class)
        {
            self.key_count += 1;
            return match self.syntax {
                Syntax::Config => self.scan_config_value(word.start, value_start),
                Syntax::Shell => self.scan_shell_value(word.start, value_start),
            };
        }
        word.end
    }

    /// Whether the shell word that ends with `word` is followed by a secret, as `--api-key` is.
    fn introduces_shell_secret(&self, word: &Range<usize>) -> bool {
        if !self.line[word.end..].starts_with([' ', '\t']) {
            return false;
        }
        let start = self
            .line
            .ceil_char_boundary(word.end.saturating_sub(MAX_KEY_LENGTH));
        let mut words = self.line[start..word.end].rsplit([' ', '\t', '"', '\'']);
        let last_word = words.next().unwrap_or_default();
        precedes_secret(words.next().unwrap_or_default(), last_word)
    }

    /// Returns the offset of the value after `key`, or `None` if no separator of `class` follows.
    fn skip_separator(&self, key: &Range<usize>, class: KeyClass) -> Option<usize> {
        let rest = &self.line[key.end..];
        let operator = rest.trim_start().trim_start_matches(['+', '-', '*', '/']);
        let is_option = class >= KeyClass::Password && self.line[..key.start].ends_with("--");
        // pdsh starts each line with a node name and a colon.
        let could_be_node = self.line[key.clone()].ends_with(|c: char| c.is_ascii_digit());
        let value = if let Some(value) = operator.strip_prefix('=') {
            value
        } else if let Some(length) = measure_slurm_key_prefix(&self.line[key.clone()]) {
            &self.line[key.start + length..]
        } else if class == KeyClass::Slurm
            && let Some(value) = rest.strip_prefix(MISTYPED_SEPARATORS)
            && value.starts_with(|character: char| !character.is_whitespace())
        {
            value
        } else if class >= KeyClass::Password
            && !could_be_node
            && let Some(value) = rest.trim_start_matches(['"', '\'']).strip_prefix(':')
            && (class == KeyClass::Slurm || value.starts_with([' ', '\t', '"']))
        {
            value
        } else if (class == KeyClass::Slurm || is_option) && rest.starts_with([' ', '\t', '\\']) {
            rest.trim_start().trim_start_matches(':')
        } else {
            return None;
        };
        // In a shell, `TOKEN= command` has an empty value.
        if self.syntax == Syntax::Shell && operator.starts_with('=') {
            return Some(self.line.len() - value.len());
        }
        Some(self.line.len() - value.trim_start().len())
    }

    fn scan_config_value(&mut self, key_start: usize, start: usize) -> usize {
        let before = &self.line[..key_start];
        let (code, _) = strip_comment_and_continuation(&self.line[start..]);
        let code_end = start + code.len();
        if code.trim_end() == "(null)" {
            return code_end;
        }
        if is_inside_quotes(&self.line[..start], '"')
            && let Some(length) = find_closing_quote(code)
        {
            let end = self.find_next_option(start..start + length);
            return self.add_secret(start..end.unwrap_or(start + length));
        }
        if let Some(length) = measure_quoted_value(code) {
            self.add_secret(start..start + length);
            return self.scan_tail(start + length, before.contains('#'));
        }

        let word_end = self.find_offset(start, |c| c.is_ascii_whitespace());
        let word = start..word_end.min(code_end);
        if before.ends_with(['=', ','])
            && let Some(end) = self.find_next_option(word.clone())
        {
            return self.add_secret(start..end);
        }
        self.add_secret(word.clone());
        // A token in the environment has no spaces, and a command may follow it.
        if self.line[key_start..].starts_with("SLURM_JWT=") && word.end < code_end {
            return word.end;
        }
        if start == self.line.len() && !before.contains('#') {
            self.remainder = Some(Remainder::Value);
        } else if code.starts_with('"') && is_inside_quotes(&self.line[start..], '"') {
            self.remainder = Some(Remainder::QuotedText);
        }
        self.scan_tail(word.end, before.contains('#'))
    }

    /// Masks the words from `start` to the next known key, and else the comment too. Each stays a
    /// separate secret, so that a parser still sees the stray words and the `#`.
    fn scan_tail(&mut self, start: usize, is_commented: bool) -> usize {
        let (code, is_continued) = strip_comment_and_continuation(&self.line[start..]);
        let code_end = start + code.len();
        if let Some(length) = find_known_pair(code) {
            self.add_trimmed_secret(start..start + length);
            return start + length;
        }
        self.add_trimmed_secret(start..code_end);
        if is_continued {
            self.remainder = Some(if is_commented {
                Remainder::CommentedContinuation
            } else {
                Remainder::Continuation
            });
        }
        if let Some(length) = self.line[code_end..].find('#') {
            let comment_start = code_end + length + 1;
            let comment = &self.line[comment_start..];
            if !comment.trim_start().starts_with("gresmap:") {
                self.add_trimmed_secret(comment_start..self.line.len());
            }
        }
        self.line.len()
    }

    /// Scans the start of a line that may continue the previous line's secret.
    fn scan_remainder(&mut self, remainder: Remainder) -> usize {
        let text = self.line.trim_start_matches([' ', '\t', '>']);
        let is_comment = text.starts_with('#');
        let is_part_of_secret = match remainder {
            Remainder::Continuation => true,
            Remainder::CommentedContinuation => is_comment,
            Remainder::Value => !is_comment && !text.trim_end().contains([' ', '\t', '=', ':']),
            Remainder::QuotedText => !is_comment && is_inside_quotes(text, '"'),
        };
        if !is_part_of_secret {
            return 0;
        }
        let is_commented = remainder == Remainder::CommentedContinuation;
        let text = if is_commented {
            text.trim_start_matches('#')
        } else {
            text
        };
        let value = text.strip_prefix('=').unwrap_or(text);
        self.scan_tail(self.line.len() - value.len(), is_commented)
    }

    fn scan_shell_value(&mut self, key_start: usize, start: usize) -> usize {
        let value = &self.line[start..];
        for quote in ['"', '\''] {
            if is_inside_quotes(&self.line[..start], quote)
                && let Some(length) = value.find(quote)
            {
                let word_end = self.find_offset(start, char::is_whitespace);
                return self.add_secret(start..word_end.min(start + length));
            }
        }
        let mut word = start..start + measure_shell_word(value);
        if self.line[..key_start].ends_with(['=', ',']) {
            word.end = self.find_next_option(word.clone()).unwrap_or(word.end);
        }
        // An expansion is not the secret itself, and a script may compute with a small number.
        let text = &self.line[word.clone()];
        if text.trim_start_matches('"').starts_with(['$', '`']) || text.parse::<u8>().is_ok() {
            return start;
        }
        self.add_secret(word)
    }

    /// Masks the credentials of a URL whose `://` ends at `start`.
    fn scan_url(&mut self, start: usize) -> usize {
        let rest = &self.line[start..];
        let rest = &rest[..rest.floor_char_boundary(MAX_CREDENTIALS_LENGTH)];
        let word = rest.split_ascii_whitespace().next().unwrap_or_default();
        if !rest.starts_with(word) {
            return start;
        }
        if let Some(length) = word.rfind('@') {
            return self.add_secret(start..start + length);
        }
        // In `user:two words@host`, the colon is followed by no port.
        if let Some((user, password)) = word.split_once(':')
            && !user.contains(['/', '['])
            && password
                .split('/')
                .next()
                .is_some_and(|port| port.parse::<u16>().is_err())
            && let Some(length) = rest.rfind('@')
        {
            self.add_secret(start..start + word.len());
            self.add_trimmed_secret(start + word.len()..start + length);
            return start + length;
        }
        start
    }

    /// The offset of the first comma in `range` that another option follows, such as `,ttl=60`.
    fn find_next_option(&self, range: Range<usize>) -> Option<usize> {
        let mut offsets = self.line[range.clone()]
            .match_indices(',')
            .map(|(offset, _)| range.start + offset);
        offsets.find(|&offset| is_option_start(self.line[offset + 1..].trim_start()))
    }

    /// The offset of the first character from `start` that `is_end` accepts, or the line's length.
    fn find_offset(&self, start: usize, is_end: impl Fn(char) -> bool) -> usize {
        let length = self.line[start..].find(is_end);
        length.map_or(self.line.len(), |length| start + length)
    }

    /// Returns the end of `range`, which may be empty.
    fn add_secret(&mut self, range: Range<usize>) -> usize {
        let end = range.end;
        if !range.is_empty() {
            self.secrets.push(range);
        }
        end
    }

    fn add_trimmed_secret(&mut self, range: Range<usize>) {
        let text = self.line[range.clone()].trim_start();
        let start = range.end - text.len();
        self.add_secret(start..start + text.trim_end().len());
    }
}
