//! Assigns files to clusters by their paths.

use itertools::Itertools;

use crate::paths::list_directories;

/// The slurm.conf of one of several clusters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClusterRoot {
    pub source_index: usize,
    /// Its path, or its position in a paste.
    pub file: String,
    pub cluster_name: Option<String>,
}

/// How closely a file is associated with a cluster. Earlier fields take precedence.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Affinity {
    shared_directory_count: usize,
    /// A further directory of the file has the name of the cluster or of its directory.
    names_cluster: bool,
    is_below_cluster: bool,
}

/// Returns the indexes of the `clusters` that are nearest to the file at `path`. A file that is
/// equally near to several is shared by them.
pub fn find_owning_clusters(clusters: &[ClusterRoot], path: &str) -> Vec<usize> {
    if let Some(index) = clusters.iter().position(|cluster| cluster.file == path) {
        return vec![index];
    }
    let directories: Vec<&str> = list_directories(path).collect();
    (0..clusters.len()).max_set_by_key(|&index| clusters[index].compute_affinity(&directories))
}

impl ClusterRoot {
    fn compute_affinity(&self, file_directories: &[&str]) -> Affinity {
        let directories: Vec<&str> = list_directories(&self.file).collect();
        let shared_count = std::iter::zip(&directories, file_directories)
            .take_while(|(left, right)| left == right)
            .count();
        let names_cluster = file_directories[shared_count..].iter().any(|name| {
            directories[shared_count..].contains(name) || self.cluster_name.as_deref() == Some(name)
        });
        Affinity {
            shared_directory_count: shared_count,
            names_cluster,
            is_below_cluster: shared_count == directories.len(),
        }
    }
}
