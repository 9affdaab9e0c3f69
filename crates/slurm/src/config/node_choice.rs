//! The items of `SchedulerParameters` that affect `--switches`, `--prefer` and `--constraint`.

use crate::syntax::KeyValue;

const DEFAULT_MAX_SWITCH_WAIT_SECONDS: u64 = 300;

#[derive(Clone, Copy, Debug)]
pub struct NodeChoicePolicy {
    /// The longest that a job waits for the switch count of `--switches`.
    pub max_switch_wait_seconds: u64,
    /// A `--prefer` that no nodes satisfy gets the job rejected.
    pub validates_preference: bool,
    /// A `--constraint` that no nodes satisfy gets the job rejected.
    pub validates_constraint: bool,
}

impl NodeChoicePolicy {
    pub(super) fn from_parameters(parameters: Option<&KeyValue>) -> Self {
        let text = parameters.map_or_default(|pair| pair.value.to_ascii_lowercase());
        let mut items = text.split(',');
        let max_wait = items.find_map(|item| item.strip_prefix("max_switch_wait=")?.parse().ok());
        Self {
            max_switch_wait_seconds: max_wait.unwrap_or(DEFAULT_MAX_SWITCH_WAIT_SECONDS),
            validates_preference: !text.contains("ignore_prefer_validation"),
            validates_constraint: !text.contains("ignore_constraint_validation"),
        }
    }
}

impl Default for NodeChoicePolicy {
    fn default() -> Self {
        Self::from_parameters(None)
    }
}
