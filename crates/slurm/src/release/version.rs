//! The Slurm releases that gresmap models, and their version numbers.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use strum::{IntoStaticStr, VariantArray};
use thiserror::Error;

use super::features::ReleaseFeatures;

/// A Slurm release that gresmap models. The order is chronological, and the default is the newest
/// that is verified against real Slurm.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, IntoStaticStr, VariantArray,
)]
#[non_exhaustive]
pub enum Release {
    #[strum(serialize = "20.11")]
    V20_11,
    #[strum(serialize = "21.08")]
    V21_08,
    #[strum(serialize = "22.05")]
    V22_05,
    #[strum(serialize = "23.02")]
    V23_02,
    #[strum(serialize = "23.11")]
    V23_11,
    #[strum(serialize = "24.05")]
    V24_05,
    #[strum(serialize = "24.11")]
    V24_11,
    #[strum(serialize = "25.05")]
    V25_05,
    #[strum(serialize = "25.11")]
    V25_11,
    #[strum(serialize = "26.05")]
    V26_05,
    #[default]
    #[strum(serialize = "26.11")]
    V26_11,
}

/// The error for a version that is not a [`Release`]. Its message lists the releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
#[error("gresmap models Slurm {}", Release::ALL.iter().join(", "))]
pub struct UnknownReleaseError;

/// The first two numbers of a version, which identify its release.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ReleaseDate {
    year: u32,
    month: u32,
}

impl Release {
    /// Every release, newest first.
    pub const ALL: [Self; Self::VARIANTS.len()] = {
        let mut releases = *Self::VARIANTS.first_chunk().unwrap();
        releases.reverse();
        releases
    };

    /// Returns the release that models a `version` such as `20.02.7`: its own, or else the next
    /// later one, or else the newest.
    pub fn resolve_version(version: &str) -> Option<Self> {
        let date = ReleaseDate::parse(version)?;
        let release = Self::VARIANTS
            .iter()
            .find(|release| ReleaseDate::parse(release.as_str()) >= Some(date));
        Some(release.copied().unwrap_or(Self::ALL[0]))
    }

    /// Returns the oldest release whose features satisfy `predicate`.
    pub fn find_oldest(predicate: impl Fn(&ReleaseFeatures) -> bool) -> Option<Self> {
        Self::ALL
            .into_iter()
            .rfind(|release| predicate(release.features()))
    }

    /// Whether `version` is later than every modelled release.
    pub(super) fn is_future_version(version: &str) -> bool {
        ReleaseDate::parse(version) > ReleaseDate::parse(Self::ALL[0].as_str())
    }

    /// Returns the version number, such as `24.11`.
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

impl ReleaseDate {
    fn parse(version: &str) -> Option<Self> {
        let (year, month) = version.split('.').next_tuple()?;
        Some(Self {
            year: year.parse().ok()?,
            month: month.parse().ok()?,
        })
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}

impl FromStr for Release {
    type Err = UnknownReleaseError;

    /// Parses a release such as `24.11`, or one of its point releases, such as `24.11.5`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::ALL
            .into_iter()
            .find(|release| {
                text.strip_prefix(release.as_str())
                    .is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('.'))
            })
            .ok_or(UnknownReleaseError)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_release_is_the_newest_verified_one() {
        let mut releases = Release::ALL.into_iter();
        let newest_verified = releases.find(|release| release.features().is_verified);
        assert_eq!(Some(Release::default()), newest_verified);
    }

    #[test]
    fn each_release_has_its_row_of_features() {
        for release in Release::ALL {
            assert_eq!(release.features().release, release);
        }
    }

    #[test]
    fn unmodelled_version_resolves_to_the_next_release() {
        assert_eq!(Release::resolve_version("22.05.8"), Some(Release::V22_05));
        assert_eq!(Release::resolve_version("20.02.7"), Some(Release::V20_11));
        assert_eq!(Release::resolve_version("99.05"), Some(Release::ALL[0]));
        assert_eq!(Release::resolve_version("24"), None);
    }

    #[test]
    fn point_release_parses_as_its_release() {
        assert_eq!("24.11.5".parse(), Ok(Release::V24_11));
        assert_eq!("24.115".parse::<Release>(), Err(UnknownReleaseError));
    }
}
