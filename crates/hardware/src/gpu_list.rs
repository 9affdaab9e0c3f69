//! Checks whether a machine's list of GPUs is complete and consistent.

use gresmap_base::{Finding, IdSet, format_count};
use itertools::Itertools;

use crate::failure::{FailureCause, ToolFailure};
use crate::gpu::{MinorNumber, Vendor};
use crate::machine::Machine;
use crate::rules;

impl Machine {
    /// Returns the first reason why the list of GPUs may be incomplete or out of order.
    pub fn check_gpu_list(&self) -> Option<Finding> {
        if let Some(finding) = self.check_lost_gpus() {
            return Some(finding.with_follow_up_command("dmesg | grep -i xid"));
        }
        if let Some(failure) = self.find_tool_failure() {
            return Some(report_tool_failure(failure));
        }
        let finding = self
            .check_gpu_counts()
            .or_else(|| self.check_merge_conflicts())
            .or_else(|| self.check_duplicate_minors())
            .or_else(|| self.check_partial_list())?;
        Some(finding.with_follow_up_command(match self.vendor() {
            Vendor::Nvidia => "lscpu; nvidia-smi topo -m; nvidia-smi -q",
            Vendor::Amd => "lscpu; rocm-smi --showtopo; amd-smi list -e",
            Vendor::Intel => "lscpu; xpu-smi discovery",
        }))
    }

    /// Whether the output lists GPUs, and neither a failure nor its form says that it omits some.
    pub fn is_gpu_count_known(&self) -> bool {
        !self.gpus.is_empty() && !self.has_failed_tool() && self.check_partial_list().is_none()
    }

    /// Whether the vendor's tool failed, wholly or for one GPU.
    pub fn has_failed_tool(&self) -> bool {
        !self.lost_gpu_addresses.is_empty() || self.find_tool_failure().is_some()
    }

    /// Returns the failure that affects the list of GPUs, preferring a tool that is installed.
    ///
    /// Once GPUs are listed, the other vendor's tool is expected to fail, and so is a missing one
    /// of AMD's two tools.
    pub fn find_tool_failure(&self) -> Option<ToolFailure> {
        let is_expected = |failure: &ToolFailure| {
            let is_missing_amd_tool = failure.vendor == Some(Vendor::Amd)
                && failure.cause == FailureCause::CommandNotFound;
            let is_other_vendor = failure.vendor.is_some_and(|vendor| vendor != self.vendor());
            !self.gpus.is_empty() && (is_other_vendor || is_missing_amd_tool)
        };
        self.tool_failures
            .iter()
            .copied()
            .filter(|failure| !is_expected(failure))
            .min_by_key(|failure| failure.cause == FailureCause::CommandNotFound)
    }

    /// Returns the gaps in the NVIDIA GPUs' minor numbers, which the driver has assigned to GPUs
    /// that the output does not show. The set is empty if any minor number is unknown.
    pub fn find_skipped_minors(&self) -> IdSet<MinorNumber> {
        let minors: IdSet<MinorNumber> = self
            .gpus
            .iter()
            .filter(|gpu| gpu.vendor == Vendor::Nvidia)
            .map(|gpu| gpu.minor)
            .collect::<Option<_>>()
            .unwrap_or_default();
        let highest = minors.last().map_or(0, |minor| minor.0);
        (0..highest)
            .map(MinorNumber)
            .filter(|&minor| !minors.contains(minor))
            .collect()
    }

    fn check_lost_gpus(&self) -> Option<Finding> {
        if self.lost_gpu_addresses.is_empty() {
            return None;
        }
        let addresses = self.lost_gpu_addresses.join(", ");
        let message = format!("The driver cannot reach the GPU at {addresses}.");
        Some(rules::GPU_UNREADABLE.create_finding(message))
    }

    fn check_gpu_counts(&self) -> Option<Finding> {
        let (first, rest) = self.reported_gpu_counts.split_first()?;
        let other = rest.iter().find(|other| other.count != first.count)?;
        let message = format!(
            "{} has {}, but {} has {}. \
            The output was cut short, or taken inside a job or container.",
            first.source,
            format_count(first.count, "GPU"),
            other.source,
            other.count,
        );
        Some(rules::GPU_COUNTS_DISAGREE.create_finding(message))
    }

    fn check_partial_list(&self) -> Option<Finding> {
        if !self.has_partial_gpu_list || !self.reported_gpu_counts.is_empty() {
            return None;
        }
        let message = "The output does not show how many GPUs the node has.";
        Some(rules::GPU_LIST_PARTIAL.create_finding(message))
    }

    fn check_merge_conflicts(&self) -> Option<Finding> {
        if self.merge_conflicts.is_empty() {
            return None;
        }
        let properties = self.merge_conflicts.iter().join(" and ");
        let message =
            format!("The outputs disagree on {properties}, so they are not of one machine.");
        Some(rules::SOURCES_DISAGREE.create_finding(message))
    }

    fn check_duplicate_minors(&self) -> Option<Finding> {
        let minors = self.gpus.iter().filter_map(|gpu| gpu.minor);
        let distinct_minors: IdSet<MinorNumber> = minors.clone().collect();
        if distinct_minors.len() == minors.count() {
            return None;
        }
        let message =
            "Two GPUs have the same minor number, so this is not the output of one machine.";
        Some(rules::SOURCES_DISAGREE.create_finding(message))
    }
}

fn report_tool_failure(failure: ToolFailure) -> Finding {
    let command = match failure.vendor {
        Some(Vendor::Nvidia) => "lspci -d 10de:; dmesg | grep -i nvrm",
        Some(Vendor::Amd) => "lspci -d 1002:; dmesg | grep -i amdgpu",
        Some(Vendor::Intel) => "ls -l /dev/dri; dmesg | grep -iwE 'i915|xe'",
        None => "lspci; dmesg | tail",
    };
    rules::SMI_FAILED
        .create_finding(format!(
            "{failure}. The output does not show which GPUs the node has."
        ))
        .with_follow_up_command(command)
}
