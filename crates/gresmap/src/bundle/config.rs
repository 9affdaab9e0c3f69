//! Redacts a section of a configuration file. Every key remains, because a release may reject it.

use gresmap_analysis::lint;
use gresmap_base::Line;
use gresmap_input::paste::MIN_WRAP_WIDTH;
use gresmap_input::suppression::{Suppression, SuppressionScope};
use gresmap_slurm::schema::find_nearest_key;
use gresmap_slurm::syntax::{
    Token, quote_value, rewrite_tokens, rewrite_yaml, strip_comment_and_continuation,
};
use itertools::Itertools;

use super::paths::PathMapper;
use super::personal_partitions::PartitionHider;
use super::placeholders::REDACTED;
use super::values::{ValueRedactor, find_template_delimiter, is_private_key, is_quantity};
use super::yaml::redact_yaml_token;

const NO_BREAK_SPACE: &str = "\u{a0}";

pub(super) struct ConfigRedactor<'a> {
    pub values: ValueRedactor<'a>,
    pub paths: &'a PathMapper<'a>,
    /// The replacement for `%c` in the path of an `Include`.
    pub cluster_name: String,
}

impl ConfigRedactor<'_> {
    /// Returns the replacement of each of `lines`. A comment leaves a blank line.
    pub fn redact_lines(&self, lines: &[Line]) -> Vec<Option<String>> {
        let mut hider = self.values.names.personal_partitions.create_hider(true);
        let tokens_by_line =
            rewrite_tokens(lines, &mut |token| self.redact_token(token, &mut hider));
        let texts = lines
            .iter()
            .zip(&tokens_by_line)
            .map(|(line, tokens)| format_line(line, tokens));
        self.restore_suppressions(lines, texts.collect())
    }

    /// Like [`Self::redact_lines`], for topology.yaml.
    pub fn redact_yaml_lines(&self, lines: &[Line]) -> Vec<Option<String>> {
        let texts = rewrite_yaml(lines, &mut |token| {
            redact_yaml_token(token, self.values.names)
        });
        self.restore_suppressions(lines, texts)
    }

    /// `texts` has the redacted form of each of `lines`.
    fn restore_suppressions(&self, lines: &[Line], texts: Vec<String>) -> Vec<Option<String>> {
        let mut redacted = Vec::new();
        for (index, mut text) in texts.into_iter().enumerate() {
            if let Some(suppression) = Suppression::parse(&lines[index..]) {
                let separator = if text.is_empty() { "" } else { " " };
                text = format!("{text}{separator}{}", self.format_suppression(&suppression));
            }
            redacted.push(Some(text));
        }
        redacted
    }

    fn redact_token(&self, token: Token, hider: &mut PartitionHider) -> String {
        match token {
            Token::IncludePath(path) => {
                let path = path.replace("%c", &self.cluster_name);
                format!("Include {}", self.paths.map_path(&path))
            }
            Token::Pair { key, value } => {
                let redacted = self.values.redact_value(key, value);
                let pair = format!("{}={}", self.redact_key(key), quote_value(&redacted));
                hider.rewrite_pair(key, value, pair)
            }
            Token::Unparsed { text, previous_key } => self.redact_unparsed(text, previous_key),
        }
    }

    fn redact_key(&self, key: &str) -> String {
        if find_nearest_key(key).is_some() {
            return key.to_owned();
        }
        self.values.names.map_label(key)
    }

    /// Keeps the pairs and keys in `text`, the number after its first key, and the rest of a list
    /// with spaces in it.
    fn redact_unparsed(&self, text: &str, previous_key: Option<&str>) -> String {
        let mut last_key = previous_key.unwrap_or_default();
        let mut continues_list = previous_key.is_some();
        let mut words = Vec::new();
        for word in text.split_whitespace() {
            let is_private = is_private_key(last_key);
            words.push(match word.split_once('=') {
                Some((key, value)) if let Some(known_key) = find_nearest_key(key) => {
                    last_key = known_key;
                    format!("{key}={}", self.values.redact_value(key, value))
                }
                _ if let Some(delimiter) = find_template_delimiter(word) => delimiter.to_owned(),
                _ if is_private => REDACTED.to_owned(),
                _ if let Some(known_key) = find_nearest_key(word) => {
                    last_key = known_key;
                    word.to_owned()
                }
                _ if !word.contains(char::is_alphanumeric) => word.to_owned(),
                _ if is_quantity(word) && !last_key.is_empty() && words.len() <= 1 => {
                    word.to_owned()
                }
                _ if (continues_list || word.starts_with(',')) && is_list_item(word) => {
                    self.redact_list_item(last_key, word)
                }
                _ => REDACTED.to_owned(),
            });
            continues_list = word.ends_with(',');
        }
        words.dedup_by(|left, right| left == REDACTED && left == right);
        words.join(" ")
    }

    fn redact_list_item(&self, key: &str, word: &str) -> String {
        let item = word.trim_matches(',');
        word.replacen(item, &self.values.redact_value(key, item), 1)
    }

    fn format_suppression(&self, suppression: &Suppression) -> String {
        let categories = lint::list_categories();
        let mut rules = suppression.rules.iter().map(|name| {
            let mut known_rules = categories.iter().flat_map(|category| &category.rule_docs);
            let is_known = known_rules.any(|(rule, _)| rule.name == name);
            if is_known { name } else { REDACTED }
        });
        let scope = match &suppression.scope {
            SuppressionScope::Lines(_) => String::new(),
            SuppressionScope::AllNodes => " on ALL".to_owned(),
            SuppressionScope::Nodes(list) => {
                format!(" on {}", self.values.names.map_hostlist(list))
            }
        };
        format!("# gresmap: allow {}{scope}", rules.join(", "))
    }
}

fn is_list_item(word: &str) -> bool {
    !word.contains(['=', '"', '@'])
}

/// Joins `tokens`, and keeps the non-breaking space, the continuation and the wrapping of `line`.
fn format_line(line: &Line, tokens: &[String]) -> String {
    let (code, is_continued) = strip_comment_and_continuation(line.text);
    let mut text = tokens.join(" ");
    if line
        .text
        .split('#')
        .next()
        .unwrap_or(code)
        .contains(NO_BREAK_SPACE)
    {
        text = match text.split_once(' ') {
            Some((first, rest)) => format!("{first}{NO_BREAK_SPACE}{rest}"),
            None => text + NO_BREAK_SPACE,
        };
    }
    if is_continued {
        text += " \\";
    }
    if line.is_wrapped {
        // Only a line that is nearly full counts as wrapped.
        return format!("{text:>MIN_WRAP_WIDTH$}");
    }
    text
}
