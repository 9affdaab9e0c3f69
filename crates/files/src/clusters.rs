//! Divides the files of a tree with several slurm.conf files among the clusters.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use file_id::{FileId, get_file_id};
use gresmap::Input;
use gresmap::files::{Content, InputFile, SetAsideReason, find_owning_clusters};
use itertools::Itertools;

use crate::aliases::count_symbolic_links;
use crate::file_set::FileSet;

pub struct ClusterFiles {
    pub slurm_conf_path: PathBuf,
    pub file_set: FileSet,
}

/// Divides `arguments`. `input` is the result of parsing `completed`, which is `arguments` with its
/// dependencies. Returns `None` unless there are several clusters, and no file has two of them.
pub fn split_clusters(
    arguments: &FileSet,
    completed: &FileSet,
    input: &Input,
) -> Option<Vec<ClusterFiles>> {
    let roots = input.conflicting_clusters();
    if roots.is_empty() || !roots.iter().map(|root| root.source_index).all_unique() {
        return None;
    }
    let source_paths: Vec<&Path> = completed.list_read_files().map(|(path, _)| path).collect();
    // The sources of a document have no path, and cannot be divided.
    if roots
        .iter()
        .any(|root| root.source_index >= source_paths.len())
    {
        return None;
    }
    let mut clusters: Vec<ClusterFiles> = roots
        .iter()
        .map(|root| ClusterFiles {
            slurm_conf_path: source_paths[root.source_index].to_owned(),
            file_set: arguments.with_files(Vec::new()),
        })
        .collect();
    for file in set_aside_superseded_files(arguments, &source_paths, input) {
        let path = &file.location.path;
        let owners = match clusters
            .iter()
            .position(|cluster| cluster.slurm_conf_path == *path)
        {
            Some(index) => vec![index],
            None => find_owning_clusters(roots, &path.to_string_lossy()),
        };
        for index in owners {
            clusters[index].file_set.files.push(file.clone());
        }
    }
    for (index, cluster) in clusters.iter_mut().enumerate() {
        cluster
            .file_set
            .reader
            .include_scope
            .search_directories
            .retain(|directory| {
                let file_path = directory.join("file");
                find_owning_clusters(roots, &file_path.to_string_lossy()).contains(&index)
            });
    }
    Some(remove_linked_clusters(clusters))
}

/// Returns the files of `arguments`. A draft that one cluster's slurm.conf supersedes is set aside,
/// so that it does not conflict with another's. `source_paths` has the path of each source of
/// `input`.
fn set_aside_superseded_files(
    arguments: &FileSet,
    source_paths: &[&Path],
    input: &Input,
) -> Vec<InputFile> {
    let reason_by_path: HashMap<&Path, SetAsideReason> = (0..source_paths.len())
        .filter_map(|index| {
            Some((
                source_paths[index],
                input.find_superseded_slurm_conf(index)?,
            ))
        })
        .collect();
    let mut files = arguments.files.clone();
    for file in &mut files {
        if let Some(&reason) = reason_by_path.get(file.location.path.as_path()) {
            file.content = Content::SetAside(reason);
        }
    }
    files
}

/// Removes each cluster that consists only of links to the files of another.
fn remove_linked_clusters(clusters: Vec<ClusterFiles>) -> Vec<ClusterFiles> {
    let mut candidates: Vec<(HashSet<Option<FileId>>, ClusterFiles)> = Vec::new();
    for cluster in clusters {
        let paths = cluster.file_set.list_read_files();
        candidates.push((
            paths.map(|(path, _)| get_file_id(path).ok()).collect(),
            cluster,
        ));
    }
    candidates.sort_by_cached_key(|(file_ids, cluster)| {
        (
            std::cmp::Reverse(file_ids.len()),
            count_symbolic_links(&cluster.slurm_conf_path),
        )
    });
    let mut kept_file_ids: Vec<HashSet<Option<FileId>>> = Vec::new();
    let mut clusters = Vec::new();
    for (file_ids, cluster) in candidates {
        if !kept_file_ids.iter().any(|kept| file_ids.is_subset(kept)) {
            kept_file_ids.push(file_ids);
            clusters.push(cluster);
        }
    }
    clusters.sort_by(|left, right| left.slurm_conf_path.cmp(&right.slurm_conf_path));
    clusters
}

/// Returns the index of the cluster that a directory argument stands for: the one whose slurm.conf
/// is directly in that directory, if the others were merely found further down.
pub fn find_top_level_cluster(clusters: &[ClusterFiles]) -> Option<usize> {
    clusters
        .iter()
        .positions(|cluster| {
            let mut locations = cluster.file_set.files.iter().map(|file| &file.location);
            locations.any(|location| {
                location.path == cluster.slurm_conf_path
                    && location
                        .relative_path
                        .as_ref()
                        .is_none_or(|path| Path::new(path).components().count() == 1)
            })
        })
        .exactly_one()
        .ok()
        .filter(|&index| {
            let directory = clusters[index]
                .slurm_conf_path
                .parent()
                .unwrap_or(Path::new(""));
            clusters
                .iter()
                .all(|cluster| cluster.slurm_conf_path.starts_with(directory))
        })
}
