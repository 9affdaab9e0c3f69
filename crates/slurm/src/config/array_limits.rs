//! The limits that slurm.conf sets on job arrays.

use crate::syntax::KeyValue;

const DEFAULT_MAX_ARRAY_SIZE: u32 = 1001;

#[derive(Clone, Copy, Debug)]
pub struct ArrayLimits {
    /// `MaxArraySize`: every index is below it.
    pub index_limit: u32,
    /// `max_array_tasks` of `SchedulerParameters`.
    pub max_task_count: usize,
}

impl ArrayLimits {
    pub(super) fn from_settings(
        max_array_size: Option<&KeyValue>,
        parameters: Option<&KeyValue>,
    ) -> Self {
        let parameters = parameters.map_or_default(|pair| pair.value.to_ascii_lowercase());
        let mut items = parameters.split(',');
        let max_task_count =
            items.find_map(|item| item.strip_prefix("max_array_tasks=")?.parse().ok());
        let index_limit = max_array_size.and_then(|pair| pair.value.parse().ok());
        Self {
            index_limit: index_limit.unwrap_or(DEFAULT_MAX_ARRAY_SIZE),
            max_task_count: max_task_count.unwrap_or(usize::MAX),
        }
    }
}

impl Default for ArrayLimits {
    fn default() -> Self {
        Self::from_settings(None, None)
    }
}
