//! The keywords and plugin names that values consist of.

use crate::Release;
use crate::release::ReleaseRange;

/// A keyword, or the name of a plugin.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    pub text: &'static str,
    pub releases: ReleaseRange,
    /// Any text may follow it.
    pub is_prefix: bool,
    /// It needs an optional library, a file of its own, a service or a feature of the kernel.
    pub is_host_dependent: bool,
}

/// Defines a word of every release.
pub(super) const fn define_word(text: &'static str) -> Word {
    Word {
        text,
        releases: ReleaseRange::ALL,
        is_prefix: false,
        is_host_dependent: false,
    }
}

impl Word {
    pub(super) const fn since(self, first: Release) -> Self {
        Self {
            releases: self.releases.since(first),
            ..self
        }
    }

    pub(super) const fn until(self, last: Release) -> Self {
        Self {
            releases: self.releases.until(last),
            ..self
        }
    }

    pub(super) const fn mark_prefix(self) -> Self {
        Self {
            is_prefix: true,
            ..self
        }
    }

    pub(super) const fn mark_host_dependent(self) -> Self {
        Self {
            is_host_dependent: true,
            ..self
        }
    }
}
