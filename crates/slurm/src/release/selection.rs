//! The release that an answer is for, and how certain that choice is.

use super::version::Release;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReleaseSelection {
    pub release: Release,
    pub basis: ReleaseBasis,
}

/// Why a release was selected.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ReleaseBasis {
    /// The user chose it, or the input names it.
    Named,
    /// Nothing names a release.
    #[default]
    Default,
    /// Nothing names a release, and the input has a key, a value or a file that the default lacks.
    Inferred,
    /// The input names an earlier release that is not modelled.
    InputIsOlder,
    /// The input names a release that is later than every modelled one.
    InputIsNewer,
}

impl ReleaseSelection {
    /// `requested` is the user's choice, and `version` is the Slurm version that the input names.
    pub fn new(requested: Option<Release>, version: Option<&str>) -> Self {
        let nearest = version.and_then(Release::resolve_version);
        let release = requested.or(nearest).unwrap_or_default();
        let is_newer = version.is_some_and(Release::is_future_version);
        let basis = if is_newer && release >= Release::default() {
            ReleaseBasis::InputIsNewer
        } else if requested.is_some() || version.is_some_and(|text| text.parse() == Ok(release)) {
            ReleaseBasis::Named
        } else if nearest.is_some() {
            ReleaseBasis::InputIsOlder
        } else {
            ReleaseBasis::Default
        };
        Self { release, basis }
    }

    /// Replaces a default that is not among `fitting_releases` by the newest earlier one of them,
    /// or else by the oldest.
    pub fn infer_from(self, fitting_releases: &[Release]) -> Self {
        let releases = fitting_releases.iter().copied();
        let earlier = releases.clone().filter(|&release| release <= self.release);
        match earlier.max().or(releases.min()) {
            Some(release) if self.basis == ReleaseBasis::Default && release != self.release => {
                let basis = ReleaseBasis::Inferred;
                Self { release, basis }
            }
            _ => self,
        }
    }
}

impl From<Release> for ReleaseSelection {
    fn from(release: Release) -> Self {
        let basis = ReleaseBasis::Named;
        Self { release, basis }
    }
}
