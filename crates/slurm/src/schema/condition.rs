//! The description of a conflict: conditions on settings that together stop a daemon.

use crate::Release;
use crate::release::ReleaseRange;

/// A test of one setting of slurm.conf or cgroup.conf, whose key is the first field. Items are
/// compared without regard to ASCII case.
#[derive(Clone, Copy, Debug)]
pub enum Condition {
    Set(&'static str),
    Unset(&'static str),
    /// The list has one of the items.
    Has(&'static str, &'static [&'static str]),
    /// The list has more than one of the items.
    HasSeveral(&'static str, &'static [&'static str]),
    /// The list has none of the items.
    Lacks(&'static str, &'static [&'static str]),
    /// The number, or the duration in minutes, is less than the bound.
    Below(&'static str, u64),
    Above(&'static str, u64),
    /// The number is greater than that of the second key.
    Exceeds(&'static str, &'static str),
    /// The list has an item that consists of the prefix and a number above the bound.
    HasItemAbove(&'static str, &'static str, u64),
}

#[derive(Debug)]
pub struct Conflict {
    /// All must hold. The setting of the first is reported, and must be written in the file.
    pub conditions: &'static [Condition],
    pub releases: ReleaseRange,
    /// slurmctld starts, and slurmd does not.
    pub is_slurmd_only: bool,
    pub message: &'static str,
    /// The constant part of Slurm's error. It is empty if the daemon crashes without one.
    pub slurm_message: &'static str,
}

impl Condition {
    pub fn get_key(self) -> &'static str {
        match self {
            Self::Set(key)
            | Self::Unset(key)
            | Self::Has(key, _)
            | Self::HasSeveral(key, _)
            | Self::Lacks(key, _)
            | Self::Below(key, _)
            | Self::Above(key, _)
            | Self::Exceeds(key, _)
            | Self::HasItemAbove(key, ..) => key,
        }
    }
}

/// Defines a conflict that stops slurmctld in every release.
pub(super) const fn define_conflict(
    conditions: &'static [Condition],
    message: &'static str,
    slurm_message: &'static str,
) -> Conflict {
    Conflict {
        conditions,
        releases: ReleaseRange::ALL,
        is_slurmd_only: false,
        message,
        slurm_message,
    }
}

impl Conflict {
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

    pub(super) const fn mark_slurmd_only(self) -> Self {
        Self {
            is_slurmd_only: true,
            ..self
        }
    }
}
