//! The releases that have a key, a value or a rule.

use std::fmt;

use super::version::Release;

/// An inclusive range of releases. A missing bound is open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReleaseRange {
    first: Option<Release>,
    last: Option<Release>,
}

impl ReleaseRange {
    pub const ALL: Self = Self {
        first: None,
        last: None,
    };

    pub const fn since(self, first: Release) -> Self {
        Self {
            first: Some(first),
            ..self
        }
    }

    pub const fn until(self, last: Release) -> Self {
        Self {
            last: Some(last),
            ..self
        }
    }

    pub fn contains(self, release: Release) -> bool {
        self.first.is_none_or(|first| first <= release)
            && self.last.is_none_or(|last| release <= last)
    }
}

impl fmt::Display for ReleaseRange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.first, self.last) {
            (Some(first), Some(last)) if first == last => write!(formatter, "in {first} only"),
            (Some(first), Some(last)) => write!(formatter, "from {first} to {last}"),
            (Some(first), None) => write!(formatter, "from {first}"),
            (None, Some(last)) => write!(formatter, "up to {last}"),
            (None, None) => formatter.write_str("in every release"),
        }
    }
}
