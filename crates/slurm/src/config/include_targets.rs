//! Finds the files that the path of an `Include` statement names.

use std::cmp::Reverse;

use itertools::Itertools;

/// The files that can be included, indexed by the trailing components of their names.
pub struct IncludeTargets<'a> {
    /// Sorted, so that the files that share a suffix are adjacent.
    files: Vec<IndexedFile<'a>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct IndexedFile<'a> {
    reversed_components: Vec<&'a str>,
    name: &'a str,
    index: usize,
}

impl<'a> IncludeTargets<'a> {
    pub fn new(names: impl IntoIterator<Item = Option<&'a str>>) -> Self {
        let names = names.into_iter().map(Option::unwrap_or_default);
        let files = names.enumerate().map(|(index, name)| IndexedFile {
            reversed_components: split_path(name).rev().collect(),
            name,
            index,
        });
        Self {
            files: files.sorted().collect(),
        }
    }

    /// Returns the ascending indexes of the names that share the most trailing components with
    /// `path`, and of those the nearest to `includer`, the file that has the `Include` statement.
    ///
    /// A pasted file has no directory, so the file name alone is enough. But a file in a
    /// subdirectory belongs to the one of `includer_paths`, all the paths that `includer` includes,
    /// that names it best.
    pub fn find<'p>(
        &self,
        path: &str,
        includer: Option<&str>,
        includer_paths: impl Iterator<Item = &'p str> + Clone,
    ) -> Vec<usize> {
        for (depth, files) in self.list_suffix_matches(path).iter().enumerate().rev() {
            let suffix_count = depth + 1;
            let rank_file = |file: &IndexedFile| {
                let components = file.reversed_components.iter().copied();
                let count_suffix =
                    |path| count_equal_items(components.clone(), split_path(path).rev());
                if count_equal_items(components.clone(), split_path(path).rev()) != suffix_count {
                    return None;
                }
                let includer_components = split_path(includer.unwrap_or_default());
                let prefix_count = count_equal_items(components.clone().rev(), includer_components);
                let is_partial_match = prefix_count + suffix_count < components.len();
                let mut other_paths = includer_paths.clone();
                if is_partial_match && other_paths.any(|other| count_suffix(other) > suffix_count) {
                    return None;
                }
                let is_other_file = Some(file.name) != includer;
                let rank = (is_other_file, prefix_count, Reverse(components.len()));
                Some((file.index, rank))
            };
            let best_matches = files
                .iter()
                .filter_map(rank_file)
                .max_set_by_key(|&(_, rank)| rank);
            if !best_matches.is_empty() {
                return best_matches
                    .into_iter()
                    .map(|(index, _)| index)
                    .sorted()
                    .collect();
            }
        }
        Vec::new()
    }

    /// The files that share the last component of `path`, then the last two, and so on.
    fn list_suffix_matches(&self, path: &str) -> Vec<&[IndexedFile<'a>]> {
        let mut matches = Vec::new();
        let mut files = &*self.files;
        for (depth, component) in split_path(path).rev().enumerate() {
            let get_component =
                |file: &IndexedFile<'a>| file.reversed_components.get(depth).copied();
            let start = files.partition_point(|file| get_component(file) < Some(component));
            let end = files.partition_point(|file| get_component(file) <= Some(component));
            files = &files[start..end];
            matches.push(files);
        }
        matches
    }
}

fn split_path(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split(['/', '\\'])
        .filter(|component| *component != ".")
}

/// The length of the common prefix of two sequences.
fn count_equal_items<'a, 'b>(
    left: impl Iterator<Item = &'a str>,
    right: impl Iterator<Item = &'b str>,
) -> usize {
    left.zip(right)
        .take_while(|(left, right)| left == right)
        .count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn longest_suffix_wins_unless_another_path_names_the_file_better() {
        let names = ["r2/n.conf", "slurm.conf", "r1/n.conf", "other.conf"];
        let targets = IncludeTargets::new(names.map(Some));
        let paths = ["/etc/r1/n.conf", "/etc/r3/n.conf", "missing.conf"];
        let find = |path| targets.find(path, Some("slurm.conf"), paths.into_iter());
        assert_eq!(paths.map(find), [vec![2], vec![0], vec![]]);
    }
}
