//! Predicts the impact of a configuration edit or a Slurm upgrade on a running cluster.

mod addresses;
mod assumptions;
mod attributes;
mod impact;
mod installed_files;
mod jobs;
mod keys;
mod node_change;
mod nodes;
mod placements;
mod rollout;
mod settings;
mod sides;
mod step;
mod upgrade;

pub use assumptions::{ChangeAssumption, Side};
pub use attributes::{AttributeChange, NodeAttribute};
pub use impact::{ChangeImpact, UncheckedInput, assess_change};
pub use jobs::{JobLoss, KilledJob};
pub use keys::KeyChange;
pub use node_change::{GresLinesChange, NodeEffect, NodeSetChange};
pub use placements::{NodePlacement, Placement, PlacementChange};
pub use settings::SettingChange;
pub use sides::{AlignedSides, SideInput, align_sides};
pub use step::{JobScope, RolloutStep};
