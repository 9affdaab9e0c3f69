//! Which entries of a directory are listed, and in what order.

use std::path::PathBuf;

use gresmap_slurm::schema::ConfigKind;

use crate::role::detect_config_kind;

/// Directories of installed packages, which are large and never hold a site's configuration.
const PACKAGE_DIRECTORY_NAMES: [&str; 3] = ["node_modules", "site-packages", "__pycache__"];

#[derive(Clone, Debug)]
pub struct Location {
    pub path: PathBuf,
    /// The path below the directory in which it was found. `None` if the user named the file.
    pub relative_path: Option<String>,
}

/// Whether a directory entry called `name` is omitted, with everything below it.
pub fn is_skipped_name(name: &str) -> bool {
    is_hidden_name(name) || PACKAGE_DIRECTORY_NAMES.contains(&name)
}

pub fn is_hidden_name(name: &str) -> bool {
    name.starts_with('.')
}

/// Returns the files of one directory with Slurm's own first, and otherwise in the same order.
pub fn move_config_files_first(mut locations: Vec<Location>) -> Vec<Location> {
    let mut ordered = Vec::with_capacity(locations.len());
    for kind in ConfigKind::ALL {
        ordered.extend(locations.extract_if(.., |location| {
            detect_config_kind(&location.path.to_string_lossy()) == Some(kind)
        }));
    }
    ordered.append(&mut locations);
    ordered
}
