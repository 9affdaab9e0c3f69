//! The node groups that an edit of each line or file would affect.

use gresmap_slurm::Cluster;

/// Each list has ascending indexes into the cluster's groups.
pub(crate) struct LineDependents {
    /// For each line of gres.conf, the groups that it applies to and that have its GRES.
    pub groups_by_line: Vec<Vec<usize>>,
    pub groups_by_definition: Vec<Vec<usize>>,
    /// For each node, the index of its gres.conf among the files.
    pub file_index_by_node: Vec<Option<usize>>,
}

impl LineDependents {
    pub fn new(cluster: &Cluster) -> Self {
        let definitions = &cluster.slurm_conf.node_definitions;
        let lines = cluster.gres_lines();
        let mut groups_by_line = vec![Vec::new(); lines.len()];
        let mut groups_by_definition = vec![Vec::new(); definitions.len()];
        for (group_index, group) in cluster.groups.iter().enumerate() {
            groups_by_definition[group.definition_index].push(group_index);
            let items = &definitions[group.definition_index].gres;
            for &line_index in group.gres_line_indexes.as_deref().unwrap_or_default() {
                let name = lines[line_index].name().map_or("gpu", |pair| &pair.value);
                if items
                    .iter()
                    .any(|item| item.count > 0 && item.name.eq_ignore_ascii_case(name))
                {
                    groups_by_line[line_index].push(group_index);
                }
            }
        }
        Self {
            groups_by_line,
            groups_by_definition,
            file_index_by_node: map_nodes_to_files(cluster),
        }
    }
}

/// A node that has several files is mapped to the last.
fn map_nodes_to_files(cluster: &Cluster) -> Vec<Option<usize>> {
    let slurm_conf = &cluster.slurm_conf;
    let mut file_index_by_node = vec![None; slurm_conf.node_count()];
    let files = cluster
        .gres_conf
        .iter()
        .flat_map(|gres_conf| &gres_conf.files);
    for (file_index, file) in files.enumerate() {
        let Some(node_scope) = &file.node_scope else {
            file_index_by_node.fill(Some(file_index));
            continue;
        };
        for node in slurm_conf.resolve_hostlist(node_scope) {
            file_index_by_node[node] = Some(file_index);
        }
    }
    file_index_by_node
}
