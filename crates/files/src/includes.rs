//! Confines the files that `Include` lines name to the arguments.

use std::path::{Path, PathBuf};

use gresmap::files::IncludeSearch;
use itertools::Itertools;

/// Where included files may be. An untrusted `Include` line can expose no file outside.
#[derive(Clone, Default)]
pub struct IncludeScope {
    /// The directory arguments and the directories of the file arguments, as they were spelled.
    pub search_directories: Vec<PathBuf>,
    canonical_directories: Vec<PathBuf>,
}

impl IncludeScope {
    pub fn add_arguments(&mut self, paths: &[PathBuf]) {
        let directories = paths.iter().filter_map(|path| {
            if path.is_dir() {
                Some(path.as_path())
            } else {
                path.parent()
            }
        });
        for directory in directories.unique() {
            self.search_directories.push(directory.to_owned());
            self.canonical_directories.extend(canonicalize(directory));
        }
    }

    /// Admits the real directory of a slurm.conf that is reached through a symbolic link, since the
    /// files that it includes are usually linked to the same directory.
    pub fn add_slurm_conf(&mut self, path: &Path) {
        if let Some(target) = canonicalize(path)
            && target.file_name() == path.file_name()
            && let Some(directory) = target.parent()
        {
            self.canonical_directories.push(directory.to_owned());
        }
    }

    pub fn resolve(&self, include: &Path, includer: &Path) -> Option<PathBuf> {
        let search = IncludeSearch {
            directories: &self.search_directories,
            is_in_scope: &|path| self.contains(path),
            is_file: &Path::is_file,
        };
        search.resolve(include, includer)
    }

    fn contains(&self, path: &Path) -> bool {
        let mut directories = self.canonical_directories.iter();
        canonicalize(path)
            .is_some_and(|path| directories.any(|directory| path.starts_with(directory)))
    }
}

/// Also accepts the empty path, which is the parent of a bare file name.
fn canonicalize(path: &Path) -> Option<PathBuf> {
    Path::new(".").join(path).canonicalize().ok()
}
