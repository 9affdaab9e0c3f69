//! Splits an option value around its number.

/// An option value that ends in a number and an optional unit, such as `gpu:a100:4` or `64G`.
#[derive(Clone, Copy)]
pub(super) struct Amount<'a> {
    /// The text up to and including the last colon: `gpu:a100:`.
    pub prefix: &'a str,
    pub number: u64,
    /// The trailing letters: `G`.
    pub unit: &'a str,
}

impl<'a> Amount<'a> {
    pub(super) fn parse(value: &'a str) -> Option<Self> {
        let number_start = value.rfind(':').map_or(0, |colon| colon + 1);
        let number_end = value.trim_end_matches(char::is_alphabetic).len();
        Some(Self {
            prefix: &value[..number_start],
            number: value.get(number_start..number_end)?.parse().ok()?,
            unit: &value[number_end..],
        })
    }

    /// Formats the value with `number` in place of its number.
    pub(super) fn format_with_number(self, number: u64) -> String {
        format!("{}{number}{}", self.prefix, self.unit)
    }
}
