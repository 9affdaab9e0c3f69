//! The options that decide what a job shares with other jobs, and its tasks with each other.

use super::error::SubmitError;
use super::option_table::OptionName;
use crate::ReleaseFeatures;
use crate::config::SchedulingPolicy;

/// The last of `--exclusive` and `--oversubscribe`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SharingMode {
    /// The partition decides.
    #[default]
    Default,
    Oversubscribe,
    ExclusiveNode,
    ExclusiveUser,
    ExclusiveLabel,
    ExclusiveTopology,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SharingOptions {
    pub mode: SharingMode,
    /// `--exclusive=allocation`, which unlike `--exclusive` does not imply `--exact`.
    pub is_allocation_only: bool,
    /// `--overcommit`.
    pub is_overcommitted: bool,
    /// `--mcs-label`.
    pub label: Option<String>,
    /// `--gres-flags=one-task-per-sharing` is `true`, and `multiple-tasks-per-sharing` is `false`.
    pub is_one_task_per_gpu: Option<bool>,
}

impl SharingOptions {
    /// Whether `--exclusive` gives a step only the CPUs that it needs.
    pub fn implies_exact(&self, policy: &SchedulingPolicy, features: &ReleaseFeatures) -> bool {
        let is_allocation_only = self.is_allocation_only
            || (policy.is_exclusive_allocation_only && features.has_exclusive_allocation);
        self.mode == SharingMode::ExclusiveNode && !is_allocation_only
    }

    pub(super) fn set_exclusive(&mut self, value: &str) -> Result<(), SubmitError> {
        let keyword = value.to_ascii_lowercase();
        self.is_allocation_only = keyword == "allocation";
        self.mode = match keyword.as_str() {
            "" | "exclusive" | "allocation" => SharingMode::ExclusiveNode,
            "oversubscribe" => SharingMode::Oversubscribe,
            "user" => SharingMode::ExclusiveUser,
            "mcs" => SharingMode::ExclusiveLabel,
            "topo" => SharingMode::ExclusiveTopology,
            _ => return Err(create_exclusive_error(value)),
        };
        Ok(())
    }

    pub(super) fn set_one_task_per_gpu(&mut self, is_set: bool) -> Result<(), SubmitError> {
        if self.is_one_task_per_gpu.replace(is_set) == Some(!is_set) {
            return Err(SubmitError::ConflictingSharingFlags);
        }
        Ok(())
    }
}

pub(crate) fn create_exclusive_error(value: &str) -> SubmitError {
    SubmitError::InvalidSpecification {
        option: OptionName::Exclusive,
        value: value.to_owned(),
    }
}
