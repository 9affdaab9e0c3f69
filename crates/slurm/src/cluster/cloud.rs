//! Checks the cloud nodes, whose lines of gres.conf slurmctld reads itself.

use gresmap_base::{ConfigFinding, Severity};

use super::classes::NodeClass;
use super::model::Cluster;
use crate::registration::rules;

/// Returns an error if slurmctld exits because of `class`, and a warning if it only logs one.
pub(super) fn check_cloud_autodetect(
    cluster: &Cluster,
    class: &NodeClass,
) -> Option<ConfigFinding> {
    let features = cluster.release.features();
    let state = cluster.slurm_conf.node_definitions[class.definition_index]
        .entry
        .get("State")?;
    class.registration.autodetect_mode?;
    if !features.checks_cloud_autodetect || !state.contains_item("cloud") {
        return None;
    }
    // A file that was collected from a node need not be the controller's.
    let files = &cluster.gres_conf.as_ref()?.files;
    if files.iter().all(|file| file.node_scope.is_some()) {
        return None;
    }
    let lines = cluster.group_gres_lines(&cluster.groups[class.group_indexes[0]]);
    let autodetect = lines
        .filter_map(|line| line.entry.get("AutoDetect"))
        .last()?;
    let (severity, consequence, node_kind) = if features.exits_on_cloud_autodetect {
        (Severity::Error, "slurmctld will not start.", "cloud")
    } else {
        let consequence = "slurmctld does not know the node's devices until it has booted.";
        (Severity::Warning, consequence, "cloud/dynamic")
    };
    let node_name = cluster.slurm_conf.node_name(class.node_indexes[0]);
    let mut finding = rules::AUTODETECT_ON_CLOUD_NODE
        .create_finding(format!(
            "`{autodetect}` applies to a node with `{state}`, so {consequence} \
             Set `AutoDetect=off` for it, and list its GPUs."
        ))
        .with_span(autodetect.span)
        .with_related_span(state.span)
        .with_slurm_message(format!(
            "Cannot use AutoDetect on {node_kind} node \"{node_name}\""
        ));
    finding.severity = severity;
    Some(finding)
}
