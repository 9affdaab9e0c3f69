//! Parses a host list and expands it to names.

use std::ops::RangeInclusive;

use thiserror::Error;

/// The maximum number of names in one list, and of nodes in a cluster.
pub const MAX_NAMES: usize = 200_000;
const MAX_NAME_BYTES: usize = 256;
/// Slurm's limit on the numbers in one range.
pub(super) const MAX_RANGE_SIZE: u64 = 65_536;
/// The length of the longest number in a range. Every number of this length fits in a `u64`.
pub(super) const MAX_DIGITS: usize = 19;

/// Why a host list cannot be expanded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum HostlistError {
    #[error("a `[` is not closed")]
    UnclosedBracket,
    #[error("brackets hold numbers and rising ranges of at most {MAX_RANGE_SIZE} names")]
    InvalidRange,
    #[error("gresmap reads at most {MAX_NAMES} names of {MAX_NAME_BYTES} bytes")]
    TooLarge,
}

/// One item of a list, such as `r[1-2]n[01-04]-ib`.
struct Pattern<'a> {
    segments: Vec<Segment<'a>>,
    /// The text after the last pair of brackets.
    suffix: &'a str,
    name_count: u64,
}

/// One pair of brackets, and the text before it.
struct Segment<'a> {
    prefix: &'a str,
    /// It is not empty.
    ranges: Vec<NumberRange>,
}

struct NumberRange {
    numbers: RangeInclusive<u64>,
    /// Numbers are padded with zeros to this many digits.
    width: usize,
}

/// Returns the names in `list`, in the order written and with duplicates.
pub fn expand(list: &str) -> Result<Vec<String>, HostlistError> {
    let mut names = Vec::new();
    for_each_name(list, &mut |name| names.push(name.to_owned()))?;
    Ok(names)
}

/// Calls `visit` with each name that [`expand`] would return. On an error, it has been called for
/// the items before the invalid one.
pub fn for_each_name(list: &str, visit: &mut dyn FnMut(&str)) -> Result<(), HostlistError> {
    let mut max_name_count = MAX_NAMES as u64;
    let mut name = String::new();
    for item in split_items(list) {
        let pattern = Pattern::parse(item, max_name_count)?;
        max_name_count -= pattern.name_count;
        name.clear();
        expand_brackets(&pattern.segments, pattern.suffix, &mut name, visit);
    }
    Ok(())
}

/// Whether `text` has only the characters of a host list.
pub fn is_hostlist(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.[],".contains(&byte))
}

/// Whether `text` is the name of one node.
pub fn is_node_name(text: &str) -> bool {
    is_hostlist(text) && !text.contains(['[', ']', ',']) && text.len() <= MAX_NAME_BYTES
}

/// Whether an item of `list` has text after its last bracket, which old releases reject.
pub fn has_text_after_brackets(list: &str) -> bool {
    split_items(list).any(|item| item.contains(']') && !item.ends_with(']'))
}

impl<'a> Pattern<'a> {
    /// Fails if `item` has more than `max_name_count` names.
    fn parse(item: &'a str, max_name_count: u64) -> Result<Self, HostlistError> {
        let mut pattern = Self {
            segments: Vec::new(),
            suffix: item,
            name_count: 1,
        };
        let mut name_length = 0;
        while let Some((prefix, bracketed)) = pattern.suffix.split_once('[') {
            let (list, suffix) = bracketed
                .split_once(']')
                .ok_or(HostlistError::UnclosedBracket)?;
            let ranges: Option<Vec<_>> = list.split(',').map(NumberRange::parse).collect();
            let ranges = ranges.ok_or(HostlistError::InvalidRange)?;
            let number_count = ranges.iter().map(NumberRange::count_numbers).sum();
            pattern.name_count = pattern.name_count.saturating_mul(number_count);
            name_length += prefix.len();
            if pattern.name_count > max_name_count || name_length > MAX_NAME_BYTES {
                return Err(HostlistError::TooLarge);
            }
            name_length += ranges[0].width;
            pattern.segments.push(Segment { prefix, ranges });
            pattern.suffix = suffix;
        }
        if pattern.name_count > max_name_count || pattern.suffix.len() > MAX_NAME_BYTES {
            return Err(HostlistError::TooLarge);
        }
        Ok(pattern)
    }
}

impl NumberRange {
    /// Parses `first-last`, or one number with or without a trailing `-`.
    fn parse(text: &str) -> Option<Self> {
        let (first_text, last_text) = match text.split_once('-') {
            Some((number, "")) => (number, number),
            Some(bounds) => bounds,
            None => (text, text),
        };
        if first_text.len().max(last_text.len()) > MAX_DIGITS {
            return None;
        }
        let first: u64 = first_text.parse().ok()?;
        let last: u64 = last_text.parse().ok()?;
        if last.checked_sub(first)? >= MAX_RANGE_SIZE {
            return None;
        }
        Some(Self {
            numbers: first..=last,
            width: first_text.len(),
        })
    }

    fn count_numbers(&self) -> u64 {
        self.numbers.end() - self.numbers.start() + 1
    }
}

/// Splits `list` at the commas and whitespace that are outside brackets.
fn split_items(list: &str) -> impl Iterator<Item = &str> {
    let mut is_in_brackets = false;
    list.split(move |c: char| {
        match c {
            '[' => is_in_brackets = true,
            ']' => is_in_brackets = false,
            _ => {}
        }
        !is_in_brackets && (c == ',' || c.is_whitespace())
    })
    .filter(|item| !item.is_empty())
}

/// Calls `visit` with `name`, followed by each combination of `segments` and by `suffix`.
fn expand_brackets(
    segments: &[Segment],
    suffix: &str,
    name: &mut String,
    visit: &mut dyn FnMut(&str),
) {
    let Some((segment, remaining_segments)) = segments.split_first() else {
        name.push_str(suffix);
        visit(name);
        return;
    };
    name.push_str(segment.prefix);
    let prefix_length = name.len();
    for range in &segment.ranges {
        for number in range.numbers.clone() {
            name.truncate(prefix_length);
            push_digits(name, number, range.width);
            expand_brackets(remaining_segments, suffix, name, visit);
        }
    }
}

/// Appends `number`, padded with zeros to `width`. This is several times as fast as `write!`,
/// which is measurable with thousands of nodes.
fn push_digits(name: &mut String, number: u64, width: usize) {
    if number > 9 || width > 1 {
        push_digits(name, number / 10, width.saturating_sub(1));
    }
    name.push(char::from(b'0' + (number % 10) as u8));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn assert_expansion(list: &str, expected: &[&str]) {
        assert_eq!(expand(list).unwrap(), expected);
    }

    #[test]
    fn lower_bound_sets_the_padding() {
        assert_expansion("n[08-10]", &["n08", "n09", "n10"]);
        assert_expansion("n[8-010],m", &["n8", "n9", "n10", "m"]);
    }

    #[test]
    fn order_is_preserved() {
        assert_expansion("/dev/nvidia[2,0]", &["/dev/nvidia2", "/dev/nvidia0"]);
    }

    #[test]
    fn several_brackets_give_every_combination() {
        assert_expansion(
            "r[1-2]n[1-2]-ib",
            &["r1n1-ib", "r1n2-ib", "r2n1-ib", "r2n2-ib"],
        );
    }

    #[test]
    fn invalid_and_oversized_lists_are_rejected() {
        assert_eq!(expand("n[1-"), Err(HostlistError::UnclosedBracket));
        assert_eq!(expand("n[3-1]"), Err(HostlistError::InvalidRange));
        assert_eq!(expand("n[1-9999999999]"), Err(HostlistError::InvalidRange));
        assert_eq!(expand("a[1-60000]b[1-60000]"), Err(HostlistError::TooLarge));
    }
}
