//! Removes the further paths of a file that has symbolic or hard links, so that it counts once.

use std::collections::HashSet;
use std::path::Path;

use file_id::get_file_id;
use gresmap::Input;
use gresmap::files::{DefinedNodes, detect_config_kind};
use itertools::Itertools;

use crate::file_set::FileSet;

/// Keeps one path for each file, and a further path for each node that it stands for, as with
/// `gpu01.txt` and `gpu02.txt` that both link to one type of node. `input` is `file_set` parsed.
pub fn remove_aliases(file_set: &mut FileSet, input: &Input) {
    let paths: Vec<&Path> = file_set.list_read_files().map(|(path, _)| path).collect();
    let indexes_by_file = (0..paths.len())
        .filter_map(|index| Some((get_file_id(paths[index]).ok()?, index)))
        .into_group_map();
    let mut nodes = None;
    let mut removed_paths = HashSet::new();
    for mut indexes in indexes_by_file
        .into_values()
        .filter(|indexes| indexes.len() > 1)
    {
        indexes.sort_by_cached_key(|&index| {
            let has_standard_name =
                detect_config_kind(input.sources[index].display_name()).is_some();
            (
                input.get_set_aside_reason(index).is_some(),
                !has_standard_name && !input.is_included(index),
                count_symbolic_links(paths[index]),
            )
        });
        let nodes = nodes.get_or_insert_with(|| input.collect_defined_nodes());
        let mut seen_nodes = HashSet::new();
        for (rank, index) in indexes.into_iter().enumerate() {
            let is_new = input.get_set_aside_reason(index).is_none()
                && seen_nodes.insert(find_node_name(input.sources[index].display_name(), nodes));
            if rank > 0 && !is_new && !input.is_included(index) {
                removed_paths.insert(paths[index].to_owned());
            }
        }
    }
    file_set
        .files
        .retain(|file| !removed_paths.contains(&file.location.path));
}

/// If no nodes are defined, any path may turn out to name one.
fn find_node_name<'a>(path: &'a str, nodes: &DefinedNodes) -> Option<&'a str> {
    if nodes.is_empty() && detect_config_kind(path).is_none() {
        return Some(path);
    }
    nodes.find_in_path(path)
}

/// Of several paths of one file, messages name the one for which this is lowest.
pub fn count_symbolic_links(path: &Path) -> usize {
    path.ancestors().filter(|path| path.is_symlink()).count()
}
