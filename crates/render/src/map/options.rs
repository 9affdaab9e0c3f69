//! The options of one drawing.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

/// The width of a map in pixels, unless another is given.
pub const DEFAULT_WIDTH: i32 = 860;
const MIN_WIDTH: i32 = 240;
const MAX_WIDTH: i32 = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrawOptions {
    /// In pixels.
    pub width: i32,
    pub core_labels: CoreLabels,
}

/// The number that the cell of a core shows. Documents store the names.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CoreLabels {
    #[default]
    CoreIndex,
    /// The first CPU id of the core, if the hardware is known.
    OsCpuId,
    /// The rank of the task that is bound to the core, if a step is shown.
    TaskRank,
}

impl Default for DrawOptions {
    fn default() -> Self {
        Self {
            width: DEFAULT_WIDTH,
            core_labels: CoreLabels::default(),
        }
    }
}

/// Limits `width` to the range that the layouts support.
pub(super) fn clamp_width(width: i32) -> i32 {
    width.clamp(MIN_WIDTH, MAX_WIDTH)
}
