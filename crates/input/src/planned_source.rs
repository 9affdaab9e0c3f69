//! Writes a machine plan as input, under a header that names its nodes.

use gresmap_hardware::catalog::MachinePlan;
use gresmap_slurm::hostlist;

use crate::paste::format_hostlist_header;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "The nodes must be a host list such as `gpu[01-04]`, of at most {} names.",
    hostlist::MAX_NAMES
)]
pub struct NodeNamesError;

/// Returns the names that a plan has unless others are given: one node, or one rack.
pub fn format_default_nodes(plan: &MachinePlan) -> String {
    match plan.entry.nodes_per_rack {
        Some(node_count) => format!("gpu[01-{node_count:02}]"),
        None => "gpu01".to_owned(),
    }
}

pub fn format_planned_source(plan: &MachinePlan, nodes: &str) -> Result<String, NodeNamesError> {
    let header = format_hostlist_header(nodes.trim()).ok_or(NodeNamesError)?;
    Ok(format!("{header}{}\n", plan.format_line()))
}
