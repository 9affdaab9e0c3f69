//! Assigns a file to nodes through its path: it belongs to the nodes that its directory names.

use gresmap_input::paths::list_name_candidates;
use gresmap_input::summary::SourceSummary;
use gresmap_slurm::{Cluster, hostlist};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum AssignmentError {
    #[error("{0} is not a host list.")]
    InvalidHostlist(String),
    #[error("The cluster has no node called {0}.")]
    UnknownNode(String),
}

/// Returns the part of `path` that names nodes of `cluster`.
pub fn find_assigned_nodes<'a>(path: &'a str, cluster: &Cluster) -> Option<&'a str> {
    list_name_candidates(path).find(|name| cluster.slurm_conf.defines_any_node(name))
}

/// Returns a path under which the file of `summary` belongs to the nodes of `hostlist`, or to none
/// in particular if that is blank.
pub fn assign_path_to_nodes(
    summary: &SourceSummary,
    hostlist: &str,
    cluster: &Cluster,
) -> Result<String, AssignmentError> {
    let path = &summary.file_name;
    let base_name = path.rsplit('/').next().unwrap_or(path);
    let file_name = match summary.find_config_kind() {
        Some(kind) if summary.kinds.len() == 1 => kind.file_name(),
        // A node in the file's name would take precedence over the directory.
        _ if find_assigned_nodes(base_name, cluster).is_some() => "hardware.txt",
        _ => base_name,
    };
    let hostlist = hostlist.trim();
    if hostlist.is_empty() {
        return Ok(file_name.to_owned());
    }
    let names = hostlist::expand(hostlist)
        .map_err(|_| AssignmentError::InvalidHostlist(hostlist.to_owned()))?;
    for name in &names {
        if cluster.slurm_conf.node_index(name).is_none() {
            return Err(AssignmentError::UnknownNode(name.clone()));
        }
    }
    Ok(format!("{}/{file_name}", hostlist::compress(&names)))
}
