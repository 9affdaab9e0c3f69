//! Expands the path arguments into a list of files, without opening any.

use std::collections::HashMap;
use std::path::{self, Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use file_id::{FileId, get_file_id};
use gresmap::files::{Location, is_hidden_name, is_skipped_name, move_config_files_first};
use walkdir::{DirEntry, WalkDir};

/// The maximum number of files and directories below one argument.
const MAX_DIRECTORY_ENTRIES: usize = 200_000;

/// Equal for two spellings of one path, such as `./a/../b` and `b`, and not for two links.
#[derive(PartialEq, Eq, Hash)]
pub struct PathKey {
    normalized_path: PathBuf,
    file_id: Option<FileId>,
}

impl PathKey {
    pub fn new(path: &Path) -> Self {
        let mut normalized_path = PathBuf::new();
        for component in path::absolute(path).unwrap_or_default().components() {
            if component == Component::ParentDir {
                normalized_path.pop();
            } else {
                normalized_path.push(component);
            }
        }
        Self {
            normalized_path,
            file_id: get_file_id(path).ok(),
        }
    }
}

/// Lists the files in `paths` and below its directories, each path once.
pub fn list_locations(paths: &[PathBuf]) -> Result<Vec<Location>> {
    let mut locations: Vec<Location> = Vec::new();
    let mut index_by_key = HashMap::new();
    for path in paths {
        for location in expand_path(path)? {
            let index = *index_by_key
                .entry(PathKey::new(&location.path))
                .or_insert(locations.len());
            match locations.get_mut(index) {
                Some(existing) => merge_locations(existing, location),
                None => locations.push(location),
            }
        }
    }
    Ok(locations)
}

/// Combines two mentions of one file. It gets the spelling of its neighbors in the directory, and
/// is treated as the more specific argument requires.
fn merge_locations(location: &mut Location, other: Location) {
    if location.relative_path.is_none() && other.relative_path.is_some() {
        location.path = other.path;
    }
    let get_length = |path: &Option<String>| path.as_ref().map(String::len);
    if get_length(&other.relative_path) < get_length(&location.relative_path) {
        location.relative_path = other.relative_path;
    }
}

fn expand_path(path: &Path) -> Result<Vec<Location>> {
    if path.is_dir() {
        return walk_directory(path);
    }
    Ok(vec![Location {
        path: path.to_owned(),
        relative_path: None,
    }])
}

/// Lists Slurm's files first. A dangling link or an unreadable directory is listed as a file, and
/// is reported when it is opened.
fn walk_directory(directory: &Path) -> Result<Vec<Location>> {
    let describe_failure = || format!("cannot read {}", directory.display());
    let canonical_directory = directory.canonicalize().with_context(describe_failure)?;
    directory.read_dir().with_context(describe_failure)?;
    let entries = WalkDir::new(directory)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_skipped(entry, &canonical_directory));
    let mut locations = Vec::new();
    for (entry_index, entry) in entries.enumerate() {
        ensure!(
            entry_index <= MAX_DIRECTORY_ENTRIES,
            "{} has more than {MAX_DIRECTORY_ENTRIES} entries: name the subdirectories that hold \
             the configuration and the hardware output",
            directory.display()
        );
        let path = match &entry {
            Ok(entry) if !entry.file_type().is_dir() => Some(entry.path()),
            Err(error) if error.loop_ancestor().is_none() => error.path(),
            _ => None,
        };
        if let Some(path) = path.filter(|path| !is_hidden(path)) {
            let relative_path = path.strip_prefix(directory).unwrap_or(path);
            locations.push(Location {
                path: path.to_owned(),
                relative_path: Some(relative_path.to_string_lossy().into_owned()),
            });
        }
    }
    Ok(move_config_files_first(locations))
}

/// A link to a directory that contains `canonical_root` is a loop that leads out of the argument.
fn is_skipped(entry: &DirEntry, canonical_root: &Path) -> bool {
    let path = entry.path();
    is_skipped_name(&entry.file_name().to_string_lossy())
        || (entry.path_is_symlink()
            && path
                .canonicalize()
                .is_ok_and(|target| canonical_root.starts_with(target)))
}

fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| is_hidden_name(&name.to_string_lossy()))
}
