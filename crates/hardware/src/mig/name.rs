//! The name of a MIG device, such as `3g.40gb`, `1g.10gb+me` or `1c.3g.40gb`.

use std::fmt;

use gresmap_base::strip_prefix_ignore_case;

const MEDIA_SUFFIX: &str = "+me";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProfileName {
    /// The compute slices of the GPU instance.
    pub compute_slices: u8,
    pub memory_gb: u16,
    /// It has the GPU's media engines.
    pub has_media: bool,
    /// The compute slices of a compute instance that has only a part of the GPU instance.
    pub partial_slices: Option<u8>,
}

impl ProfileName {
    pub(super) const fn new(compute_slices: u8, memory_gb: u16) -> Self {
        Self {
            compute_slices,
            memory_gb,
            has_media: false,
            partial_slices: None,
        }
    }

    /// Returns `None` unless all of `text` is a name.
    pub fn parse(text: &str) -> Option<Self> {
        let (name, rest) = Self::parse_prefix(text)?;
        rest.is_empty().then_some(name)
    }

    /// Finds the name in `label`, such as `nvidia_a100_3g.40gb`, and returns it with the text
    /// before it.
    pub fn find_in(label: &str) -> Option<(Self, &str)> {
        let mut is_previous_digit = false;
        for (offset, character) in label.char_indices() {
            if character.is_ascii_digit()
                && !is_previous_digit
                && let Some((name, _)) = Self::parse_prefix(&label[offset..])
            {
                return Some((name, &label[..offset]));
            }
            is_previous_digit = character.is_ascii_digit();
        }
        None
    }

    fn parse_prefix(text: &str) -> Option<(Self, &str)> {
        let (partial_slices, text) = match split_number::<u8>(text, "c.") {
            Some((count, rest)) => (Some(count), rest),
            None => (None, text),
        };
        let (compute_slices, text) = split_number(text, "g.")?;
        let (memory_gb, text) = split_number(text, "gb")?;
        // `+me.all` is another attribute, which no profile of the tables has.
        let after_media =
            strip_prefix_ignore_case(text, MEDIA_SUFFIX).filter(|rest| !rest.starts_with('.'));
        let name = Self {
            compute_slices,
            memory_gb,
            has_media: after_media.is_some(),
            partial_slices: partial_slices.filter(|&count| count != compute_slices),
        };
        Some((name, after_media.unwrap_or(text)))
    }

    /// The name of the GPU instance that has this device.
    pub fn to_gpu_instance(self) -> Self {
        Self {
            partial_slices: None,
            ..self
        }
    }

    pub fn without_media(self) -> Self {
        Self {
            has_media: false,
            ..self
        }
    }

    /// The compute slices of the device itself.
    pub fn count_own_slices(self) -> u8 {
        self.partial_slices.unwrap_or(self.compute_slices)
    }
}

/// Parses the digits that `text` starts with, if `unit` follows them, and returns the text after it.
fn split_number<'a, T: std::str::FromStr>(text: &'a str, unit: &str) -> Option<(T, &'a str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, strip_prefix_ignore_case(rest, unit)?))
}

impl fmt::Display for ProfileName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if let Some(count) = self.partial_slices {
            write!(formatter, "{count}c.")?;
        }
        let suffix = if self.has_media { MEDIA_SUFFIX } else { "" };
        write!(
            formatter,
            "{}g.{}gb{suffix}",
            self.compute_slices, self.memory_gb
        )
    }
}
