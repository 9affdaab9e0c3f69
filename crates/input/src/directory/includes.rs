//! Resolves the path of an `Include` line to one of the user's files.

use std::path::{Path, PathBuf};

pub struct IncludeSearch<'a> {
    /// The directories that the user named, and those of the files that the user named.
    pub directories: &'a [PathBuf],
    /// Whether a path is in the user's directories. An untrusted `Include` exposes no other file.
    pub is_in_scope: &'a dyn Fn(&Path) -> bool,
    pub is_file: &'a dyn Fn(&Path) -> bool,
}

impl IncludeSearch<'_> {
    /// Searches for ever shorter suffixes of the path `include`, so that a copy of a site's
    /// configuration works in any location. The directories around `includer` come first.
    pub fn resolve(&self, include: &Path, includer: &Path) -> Option<PathBuf> {
        let includer_directories: Vec<&Path> = includer
            .ancestors()
            .skip(1)
            .take_while(|directory| (self.is_in_scope)(directory))
            .collect();
        let named_directories: Vec<&Path> = self.directories.iter().map(PathBuf::as_path).collect();
        self.find_suffix(include, &includer_directories)
            .or_else(|| self.find_suffix(include, &named_directories))
    }

    fn find_suffix(&self, include: &Path, directories: &[&Path]) -> Option<PathBuf> {
        let components: Vec<_> = include.iter().collect();
        for start in usize::from(include.has_root())..components.len() {
            let suffix: PathBuf = components[start..].iter().collect();
            for directory in directories {
                let candidate = directory.join(&suffix);
                if (self.is_file)(&candidate) && (self.is_in_scope)(&candidate) {
                    return Some(candidate);
                }
            }
        }
        None
    }
}
