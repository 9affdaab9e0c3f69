//! Slurm releases, and the tables of what differs between them. No other module compares versions.

mod features;
mod range;
mod selection;
mod table;
mod upgrade;
mod version;

pub use features::{AutodetectMode, CoreAffinityRule, ReleaseFeatures};
pub use range::ReleaseRange;
pub use selection::{ReleaseBasis, ReleaseSelection};
pub use version::{Release, UnknownReleaseError};
