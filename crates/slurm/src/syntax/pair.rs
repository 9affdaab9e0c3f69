//! One `Key=value` pair of a configuration file.

use std::fmt;
use std::sync::Arc;

use gresmap_base::{Edit, TokenSpan};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyValue {
    pub key: Arc<str>,
    /// Without quotes and escapes.
    pub value: Arc<str>,
    pub span: TokenSpan,
}

impl KeyValue {
    /// Compares the key without regard to ASCII case.
    pub fn has_key(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }

    /// Whether `item` is one of the value's comma-separated items, without regard to ASCII case.
    pub fn contains_item(&self, item: &str) -> bool {
        self.value
            .split(',')
            .any(|listed| listed.eq_ignore_ascii_case(item))
    }

    pub fn contains_any_item(&self, items: &[&str]) -> bool {
        items.iter().any(|item| self.contains_item(item))
    }

    /// Whether the value is a boolean true.
    pub fn is_true(&self) -> bool {
        self.contains_any_item(&["yes", "up", "true", "1"])
    }

    /// The edit that replaces the key, and leaves the value's text unchanged.
    pub fn create_key_edit(&self, key: &str) -> Edit<TokenSpan> {
        let key_length = u16::try_from(self.key.len()).unwrap_or(u16::MAX);
        Edit::new(self.span.take_prefix(key_length), key)
    }

    /// The edit that replaces the value.
    pub fn create_value_edit(&self, value: &str) -> Edit<TokenSpan> {
        Edit::new(self.span, self.format_with_value(value))
    }

    /// The edit that removes the pair.
    pub fn create_removal_edit(&self) -> Edit<TokenSpan> {
        Edit::new(self.span, "")
    }

    /// Formats a pair with the same key and `value`.
    pub fn format_with_value(&self, value: &str) -> String {
        format!("{}={}", self.key, quote_value(value))
    }
}

impl fmt::Display for KeyValue {
    /// Writes the pair in the syntax of a configuration file.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.format_with_value(&self.value))
    }
}

/// Adds the quotes and escapes that make `value` one value in a configuration file.
pub fn quote_value(value: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_graphic() && byte != b'\\' && byte != b'#';
    if !value.is_empty() && value.bytes().all(is_plain) {
        return value.to_owned();
    }
    let escaped = value.replace('\\', "\\\\").replace('#', "\\#");
    if value.is_empty() || value.contains(char::is_whitespace) {
        format!("\"{escaped}\"")
    } else {
        escaped
    }
}
