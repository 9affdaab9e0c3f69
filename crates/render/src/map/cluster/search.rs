//! Finds nodes by name.

use gresmap_slurm::{Cluster, NodeId, hostlist};

/// Returns the nodes that `query` names as a host list, or else those whose names contain it, in
/// slurm.conf's order. Case matters, as it does to Slurm. An empty query finds every node.
pub fn search_nodes(query: &str, cluster: &Cluster) -> Vec<NodeId> {
    let query = query.trim();
    let slurm_conf = &cluster.slurm_conf;
    let mut is_named = vec![false; slurm_conf.node_count()];
    let result = hostlist::for_each_name(query, &mut |name| {
        if let Some(node) = slurm_conf.node_index(name) {
            is_named[node] = true;
        }
    });
    if result.is_ok() && is_named.contains(&true) {
        return slurm_conf
            .node_ids()
            .filter(|&node| is_named[node])
            .collect();
    }
    slurm_conf
        .node_ids()
        .filter(|&node| slurm_conf.node_name(node).contains(query))
        .collect()
}
