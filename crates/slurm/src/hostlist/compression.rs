//! Compresses names into a host list.

use itertools::Itertools;

use super::expansion::{MAX_DIGITS, MAX_RANGE_SIZE};

/// A name, split before its trailing number.
struct NameParts<'a> {
    prefix: &'a str,
    /// Empty if the name does not end in a number that a range can hold.
    digits: &'a str,
}

/// Returns the shortest list that expands to `names` in the same order, and has brackets only
/// around trailing numbers.
pub fn compress<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    let names: Vec<S> = names.into_iter().collect();
    let parts: Vec<NameParts> = names
        .iter()
        .map(|name| NameParts::split(name.as_ref()))
        .collect();
    parts
        .chunk_by(NameParts::can_share_brackets)
        .map(format_item)
        .join(",")
}

impl<'a> NameParts<'a> {
    fn split(name: &'a str) -> Self {
        let digit_count = name.bytes().rev().take_while(u8::is_ascii_digit).count();
        if digit_count > MAX_DIGITS {
            return Self {
                prefix: name,
                digits: "",
            };
        }
        let (prefix, digits) = name.split_at(name.len() - digit_count);
        Self { prefix, digits }
    }

    fn can_share_brackets(&self, next: &Self) -> bool {
        self.prefix == next.prefix && !self.digits.is_empty() && !next.digits.is_empty()
    }

    /// Whether `next` has the following number, in the same width or in a greater one without
    /// padding.
    fn precedes_in_range(&self, next: &Self) -> bool {
        let Ok(number) = self.digits.parse::<u64>() else {
            return false;
        };
        let has_same_padding = next.digits.len() == self.digits.len()
            || (next.digits.len() > self.digits.len() && !next.digits.starts_with('0'));
        has_same_padding && next.digits.parse() == Ok(number + 1)
    }
}

/// Formats one or more `names` that have the same prefix.
fn format_item(names: &[NameParts]) -> String {
    if let [name] = names {
        return format!("{}{}", name.prefix, name.digits);
    }
    let ranges = names
        .chunk_by(NameParts::precedes_in_range)
        .flat_map(|consecutive_names| consecutive_names.chunks(MAX_RANGE_SIZE as usize))
        .map(|range| match range {
            [first, .., last] => format!("{}-{}", first.digits, last.digits),
            _ => range[0].digits.to_owned(),
        });
    format!("{}[{}]", names[0].prefix, ranges.format(","))
}

#[cfg(test)]
mod tests {
    use gresmap_testing::build_seeded_config;
    use proptest::prelude::*;

    use super::super::expansion::expand;
    use super::compress;

    #[test]
    fn consecutive_numbers_form_ranges() {
        let names = ["g08", "g09", "g10", "g12", "login", "n9", "n10"];
        assert_eq!(compress(names), "g[08-10,12],login,n[9-10]");
    }

    proptest! {
        #![proptest_config(build_seeded_config(256))]

        #[test]
        fn compressed_list_expands_to_the_same_names(
            names in prop::collection::vec("[ab]0?[019]{0,2}", 0..30),
        ) {
            prop_assert_eq!(expand(&compress(&names)).unwrap(), names);
        }
    }
}
