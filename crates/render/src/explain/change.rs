//! Formats what a configuration edit or a Slurm upgrade does to settings, nodes and jobs.

use gresmap_base::Finding;
use gresmap_simulation::compare::{
    AttributeChange, KeyChange, KilledJob, NodeAttribute, NodeEffect, NodePlacement, NodeSetChange,
    Placement, PlacementChange, SettingChange,
};
use gresmap_slurm::Cluster;
use gresmap_slurm::state::NodeFailReason;
use itertools::Itertools;

use super::outcome::format_status;

pub(crate) fn format_new_finding(finding: &Finding) -> String {
    match &finding.nodes {
        Some(hostlist) => format!("{hostlist}: {}", finding.message),
        None => finding.message.clone(),
    }
}

pub(crate) fn format_setting_change(setting: &SettingChange) -> String {
    let file = setting.file.file_name();
    let change = format_key_change(&setting.change);
    match &setting.record {
        Some(record) => format!("{file}, `{record}`: {change}"),
        None => format!("{file}: {change}"),
    }
}

fn format_key_change(KeyChange { key, before, after }: &KeyChange) -> String {
    match (before, after) {
        (Some(before), Some(after)) if before != after => {
            format!("`{key}={before}` becomes `{key}={after}`")
        }
        (None, Some(after)) => format!("`{key}={after}` is added"),
        (Some(before), None) => format!("`{key}={before}` is removed"),
        _ => format!("`{key}` gets another value"),
    }
}

/// Lists what differs for the nodes of `change`.
pub(crate) fn list_node_differences(change: &NodeSetChange) -> Vec<String> {
    let attributes = change.attribute_changes.iter().map(format_attribute_change);
    let keys = change.key_changes.iter().map(format_key_change);
    let mut differences: Vec<String> = attributes.chain(keys).collect();
    if let Some(lines) = &change.gres_lines_change {
        let format_lines = |lines: &[String]| {
            format_attribute_value((!lines.is_empty()).then(|| lines.join("; ")).as_deref())
        };
        let before = format_lines(&lines.before);
        let after = format_lines(&lines.after);
        differences.push(format!("gres.conf: {before} becomes {after}"));
    }
    if change.state_after.is_some() && !change.has_partition_after {
        differences.push("In no partition that is up".into());
    }
    if change.is_unchecked {
        differences.push("Invalid unless their gres.conf, which was not given, matches".into());
    }
    if change.needs_resume() && change.effect() == NodeEffect::ReturnsToService {
        differences.push("In service once they are resumed".into());
    }
    differences
}

fn format_attribute_change(change: &AttributeChange) -> String {
    let label = match change.attribute {
        NodeAttribute::Gres => "Gres",
        NodeAttribute::CpuShape => "Sockets x cores x threads",
        NodeAttribute::RealMemory => "RealMemory",
        NodeAttribute::GpuFiles => "Files",
        NodeAttribute::GpuCores => "Cores",
        NodeAttribute::GpuLinks => "Links",
        NodeAttribute::GpuFlags => "Flags",
    };
    let before = format_attribute_value(change.before.as_deref());
    let after = format_attribute_value(change.after.as_deref());
    format!("{label}: {before} becomes {after}")
}

fn format_attribute_value(value: Option<&str>) -> String {
    match value {
        Some(value) => format!("`{value}`"),
        None => String::from("none"),
    }
}

/// Describes which jobs on a changed node slurmctld would end for `reason`.
pub(crate) fn format_job_failure(reason: &NodeFailReason) -> String {
    let condition = match reason {
        NodeFailReason::GresCountChanged { name, .. } | NodeFailReason::GresTypeRemoved(name) => {
            format!("that holds a `{name}` here")
        }
        _ => String::from("here"),
    };
    format!(
        "slurmctld ends every job {condition}, because {}.",
        format_fail_reason(reason)
    )
}

pub(crate) fn format_killed_job(job: &KilledJob) -> String {
    let reason = format_fail_reason(&job.reason);
    match job.reason {
        NodeFailReason::SettingChanged(_) | NodeFailReason::ReleaseDowngraded => {
            format!("Job {}, because {reason}.", job.job_id)
        }
        _ => format!("Job {}, because on {} {reason}.", job.job_id, job.node_name),
    }
}

pub(super) fn format_fail_reason(reason: &NodeFailReason) -> String {
    match reason {
        NodeFailReason::NodeRemoved => "the node is gone".into(),
        NodeFailReason::PartitionRemoved => "its partition is gone".into(),
        NodeFailReason::NodeDown => "the node goes down".into(),
        NodeFailReason::SettingChanged(key) => format!("`{key}` changes"),
        NodeFailReason::ReleaseDowngraded => "Slurm supports no downgrade".into(),
        NodeFailReason::CoreCountChanged => "the number of cores changes".into(),
        NodeFailReason::GresCountChanged {
            name,
            old_count,
            new_count,
        } => {
            format!("the `{name}` count changes from {old_count} to {new_count}")
        }
        NodeFailReason::GresTypeRemoved(gres_type) => format!("the type `{gres_type}` is gone"),
    }
}

pub(crate) fn format_placement_change(
    change: &PlacementChange,
    before: &Cluster,
    after: &Cluster,
) -> String {
    let first_line = change.request.lines().next().unwrap_or_default();
    let placement_before = format_placement(&change.before, before);
    let placement_after = format_placement(&change.after, after);
    format!("`{first_line}`: {placement_before} becomes {placement_after}")
}

fn format_placement(placement: &Placement, cluster: &Cluster) -> String {
    match placement {
        Placement::Allocated(nodes) => nodes.iter().map(format_node_placement).join("; "),
        Placement::Unallocated(status) => format_status(status, cluster),
    }
}

fn format_node_placement(node: &NodePlacement) -> String {
    format!(
        "{} cores {} GPU IDX {}",
        node.node_name, node.cores, node.gpus
    )
}
