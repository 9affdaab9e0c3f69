//! Formats the registration of the nodes, and the assumptions of an analysis.

use gresmap_analysis::{Analysis, ControllerStatus, NodeStatus};
use gresmap_base::format_count;
use gresmap_slurm::config::NodeState;
use gresmap_slurm::{NodeClass, NodeId};
use itertools::Itertools;

use super::layout::{format_bullet_list, format_cell, format_table};
use crate::report;

/// Formats the release, and whether slurmctld starts.
pub fn format_controller_status(analysis: &Analysis) -> String {
    let status = match analysis.predict_controller_status() {
        ControllerStatus::Up => "starts",
        ControllerStatus::Fatal => "will not start",
        ControllerStatus::Unknown => "has a file that was not checked",
    };
    format!("Slurm {}: slurmctld {status}.", analysis.cluster.release)
}

/// Formats whether slurmctld starts, and the registration of each node class.
pub fn format_nodes(analysis: &Analysis) -> String {
    let cluster = &analysis.cluster;
    let mut blocks = vec![format_controller_status(analysis) + "\n"];
    let statuses = analysis.list_node_statuses();
    for class in &cluster.classes {
        for nodes in split_by_status(class, &statuses) {
            let hostlist = cluster.format_hostlist(nodes.iter().copied());
            blocks.push(format_node_class(
                class,
                &hostlist,
                &statuses[nodes[0]],
                analysis,
            ));
        }
    }
    blocks.join("\n")
}

/// Groups the nodes of `class` by status, in the order of each group's first node.
fn split_by_status(class: &NodeClass, statuses: &[NodeStatus]) -> Vec<Vec<NodeId>> {
    // A predicted reason differs only in the node's name.
    if class.registration.state != NodeState::Up {
        return vec![class.node_indexes.clone()];
    }
    let nodes = class.node_indexes.iter().copied();
    let nodes_by_status = nodes.into_group_map_by(|&node| &statuses[node]);
    nodes_by_status.into_values().sorted().collect()
}

fn format_node_class(
    class: &NodeClass,
    hostlist: &str,
    status: &NodeStatus,
    analysis: &Analysis,
) -> String {
    let node = report::build_node(&analysis.cluster, class.node_indexes[0]);
    let mut block = format!(
        "{hostlist}: {}, {}, Gres={}\n",
        status.format_state(),
        format_count(node.cpus, "CPU"),
        node.gres.as_deref().unwrap_or("(null)")
    );
    if let Some(reason) = &status.reason {
        block.push_str(&format!("  Reason={reason}\n"));
    }
    let has_known_files = has_known_device_files(class, analysis);
    let rows = node.gpus.into_iter().map(|gpu| {
        let file = if has_known_files {
            gpu.file
        } else {
            "?".into()
        };
        vec![
            format_cell(gpu.gres_type),
            file,
            format_cell(gpu.cores),
            format_cell(gpu.links),
        ]
    });
    block + &format_table(&["Type", "File", "Cores", "Links"], rows)
}

/// The files that AutoDetect finds are unknown without the minor numbers of the hardware.
fn has_known_device_files(class: &NodeClass, analysis: &Analysis) -> bool {
    if !class.registration.is_autodetected {
        return true;
    }
    let Some(profile_index) = class.machine_index else {
        return false;
    };
    let gpus = &analysis.profiles[profile_index].machine.gpus;
    gpus.iter().any(|gpu| gpu.minor.is_some())
}

/// Names the release, for an answer that [`format_nodes`] does not introduce.
pub fn format_release(analysis: &Analysis) -> String {
    format!("Answers are for Slurm {}.\n", analysis.cluster.release)
}

/// Formats the assumptions of `analysis` as a list. Returns `None` if there are none.
pub fn format_assumptions(analysis: &Analysis) -> Option<String> {
    if analysis.assumptions.is_empty() {
        return None;
    }
    Some(format_bullet_list("Assumed", &analysis.assumptions))
}
