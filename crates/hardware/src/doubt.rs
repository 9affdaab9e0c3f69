//! The reasons not to rely on a machine's list of GPUs.

use itertools::Itertools;

use crate::gpu::Vendor;
use crate::machine::Machine;
use crate::numbering::{CoreNumbering, is_strided};

/// Why the output may not show a machine's GPUs as they are. The most serious reason is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HardwareDoubt {
    /// The vendor's tool failed, wholly or for one GPU.
    ToolFailed,
    /// Two outputs disagree on the number of GPUs or on another property.
    Conflicting,
    /// The minor numbers have gaps, as in a job or container.
    SkippedMinors,
    /// The output skips a GPU's index, or has a line about GPUs that could not be parsed.
    Truncated,
    /// A GPU's CPU list is only part of its NUMA node, as in a job, which may also hide GPUs.
    RestrictedCpus,
}

impl Machine {
    /// Returns the most serious reason to doubt the list of GPUs. A machine whose output has
    /// nothing from a vendor's tool has an empty list, and no doubt. `numbering` is the machine's
    /// core numbering, if that is known.
    pub fn find_doubt(&self, numbering: Option<&CoreNumbering>) -> Option<HardwareDoubt> {
        let skips_index = self
            .reported_gpu_counts
            .iter()
            .any(|report| report.count != self.gpus.len());
        if self.has_failed_tool() {
            Some(HardwareDoubt::ToolFailed)
        } else if self.has_partial_gpu_list && self.reported_gpu_counts.is_empty() {
            Some(HardwareDoubt::Truncated)
        } else if self.check_gpu_list().is_some() {
            Some(HardwareDoubt::Conflicting)
        } else if !self.find_skipped_minors().is_empty() {
            Some(HardwareDoubt::SkippedMinors)
        } else if self.has_unparsed_gpu_output || skips_index {
            Some(HardwareDoubt::Truncated)
        } else if numbering.is_some_and(|numbering| self.has_restricted_cpus(numbering)) {
            Some(HardwareDoubt::RestrictedCpus)
        } else {
            None
        }
    }

    /// A strided list is excluded, because old drivers truncate those outside a job too.
    fn has_restricted_cpus(&self, numbering: &CoreNumbering) -> bool {
        if self.gpus.is_empty() || self.vendor() != Vendor::Nvidia {
            return false;
        }
        let mut gpus = self.gpus.iter().dedup_by(|left, right| {
            left.cpu_affinity == right.cpu_affinity && left.numa_affinity == right.numa_affinity
        });
        gpus.any(|gpu| {
            let (Some(printed_cpus), Some(affinity)) =
                (&gpu.cpu_affinity, numbering.gpu_affinity(gpu))
            else {
                return false;
            };
            printed_cpus.len() < affinity.cpus.len() && !is_strided(printed_cpus)
        })
    }
}
