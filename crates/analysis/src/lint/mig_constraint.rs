//! Finds explicit MIG lines on a cluster that does not constrain devices.

use gresmap_base::ConfigFinding;
use gresmap_slurm::NodeClass;

use crate::model::Analysis;

gresmap_base::rules! {
    /// gres.conf lists MIG slices, and `ConstrainDevices=yes` is not in effect.
    ///
    /// Only AutoDetect knows the UUID of a slice. With explicit lines, `CUDA_VISIBLE_DEVICES` holds Slurm's node-wide
    /// index, which counts every slice, so a job is pointed at another device or at none. Set `ConstrainDevices=yes` in
    /// cgroup.conf and add `task/cgroup` to `TaskPlugin`, or use `AutoDetect=nvml`.
    MIG_UNCONSTRAINED = "mig-unconstrained", Advice;
}

const CAPABILITY_DIRECTORY: &str = "/dev/nvidia-caps/";

/// Returns one finding for all such nodes, since the cause is one setting.
pub(super) fn check_mig_constraint(analysis: &Analysis) -> Option<ConfigFinding> {
    let cluster = &analysis.cluster;
    let constrains_devices = cluster.slurm_conf.policy.constrains_devices;
    if constrains_devices == Some(true) || !analysis.has_gres_conf {
        return None;
    }
    let mut span = None;
    let mut nodes = Vec::new();
    for class in &cluster.classes {
        if let Some(line_index) = find_mig_line(class)
            && let Some(line_indexes) = cluster.gres_line_indexes(class)
        {
            let entry = &cluster.gres_lines()[line_indexes[line_index]].entry;
            span = span.or(entry.get("MultipleFiles").map(|pair| pair.span));
            nodes.extend_from_slice(&class.node_indexes);
        }
    }
    nodes.sort();
    let finding = if constrains_devices == Some(false) && analysis.has_node_definitions() {
        MIG_UNCONSTRAINED.create_finding(
            "Explicit MIG lines need `ConstrainDevices=yes`, which is not in effect. \
             `CUDA_VISIBLE_DEVICES` then holds Slurm's index, which is another device or none.",
        )
    } else {
        MIG_UNCONSTRAINED
            .create_finding(
                "Explicit MIG lines need `ConstrainDevices=yes`, and the input does not show it.",
            )
            .with_follow_up_command("cat /etc/slurm/cgroup.conf")
    };
    Some(
        finding
            .with_span(span?)
            .with_nodes(cluster.format_hostlist(nodes)),
    )
}

/// The index, among the lines of `class`, of the first that defines an undetected MIG device.
fn find_mig_line(class: &NodeClass) -> Option<usize> {
    class
        .registration
        .gres_records
        .iter()
        .filter(|record| record.name == "gpu" && !record.is_autodetected)
        .find(|record| {
            let mut files = record.files.iter();
            files.any(|files| files.contains(',') && files.contains(CAPABILITY_DIRECTORY))
        })?
        .line_index
}
