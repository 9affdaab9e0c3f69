//! String helpers.

use std::fmt::Display;

/// Formats `count` and `noun` with a regular plural: "1 GPU", "2 GPUs".
pub fn format_count(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    let suffix = if count == "1" { "" } else { "s" };
    format!("{count} {noun}{suffix}")
}

/// Like [`str::strip_prefix`], but ignores ASCII case.
pub fn strip_prefix_ignore_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}
