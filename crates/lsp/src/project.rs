//! One directory, loaded as `gresmap check` loads it, with the open buffers over its files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, anyhow};
use gresmap::Settings;
use gresmap::files::{self, Content, InputFile, Location, is_skipped_name};
use gresmap_files::{FileSet, ResolvedFiles, list_locations, resolve_path};
use itertools::Itertools;

use crate::cluster::Cluster;
use crate::session_cache::SessionCache;

/// The modification time and length of a file. `None` if it is missing.
type FileStamp = Option<(SystemTime, u64)>;

pub struct Project {
    root: PathBuf,
    /// The files of `root` as they are saved, without their dependencies.
    saved_files: Result<FileSet>,
    /// The indexes in `saved_files` for each resolved path.
    indexes_by_path: HashMap<PathBuf, Vec<usize>>,
    /// The state of the directory when `saved_files` was read.
    listing: Vec<(PathBuf, FileStamp)>,
    /// The state of the included files that the listing lacks, at the last load.
    dependencies: Vec<(PathBuf, FileStamp)>,
}

impl Project {
    pub fn read(root: &Path) -> Self {
        let listing = list_stamps(root);
        let mut file_set = FileSet::default();
        let result = file_set.add_arguments(&[root.to_owned()]);
        let paths = file_set.files.iter();
        let paths = paths.map(|file| resolve_path(&file.location.path));
        Self {
            root: root.to_owned(),
            indexes_by_path: paths.zip(0..).into_group_map(),
            saved_files: result.map(|_| file_set),
            listing,
            dependencies: Vec::new(),
        }
    }

    pub fn has_changed_on_disk(&self) -> bool {
        let mut dependencies = self.dependencies.iter();
        dependencies.any(|(path, stamp)| read_stamp(path) != *stamp)
            || list_stamps(&self.root) != self.listing
    }

    /// Analyzes each cluster. `buffers` has the text of each open file, by its resolved path.
    pub fn load_clusters(
        &mut self,
        buffers: &HashMap<PathBuf, Arc<str>>,
        settings: &Settings,
        cache: &mut SessionCache,
    ) -> Result<Vec<Cluster>> {
        let parse = &mut |sources: &[_]| cache.parse(sources);
        let file_sets = match self.apply_buffers(buffers)?.resolve(parse)? {
            ResolvedFiles::OneCluster(file_set) => vec![file_set],
            ResolvedFiles::SeveralClusters(clusters) => (clusters.iter())
                .map(|cluster| cluster.file_set.resolve_as_cluster(parse))
                .try_collect()?,
        };
        let locations = file_sets.iter().flat_map(|file_set| &file_set.files);
        self.dependencies = locations
            .filter(|file| file.location.relative_path.is_none())
            .map(|file| (file.location.path.clone(), read_stamp(&file.location.path)))
            .collect();
        let create_cluster = |file_set: &FileSet| {
            let analysis = cache.analyze(&file_set.list_sources(), settings);
            Cluster::new(analysis, list_editable_flags(file_set), None)
        };
        Ok(file_sets.iter().map(create_cluster).collect())
    }

    fn apply_buffers(&self, buffers: &HashMap<PathBuf, Arc<str>>) -> Result<FileSet> {
        let saved_files = self.saved_files.as_ref();
        let mut file_set = saved_files.map_err(|error| anyhow!("{error:#}"))?.clone();
        file_set.reader.buffers.clone_from(buffers);
        for path in buffers.keys().sorted() {
            if let Some(indexes) = self.indexes_by_path.get(path) {
                for &index in indexes {
                    let file = &mut file_set.files[index];
                    file.content = files::read_file(&mut file_set.reader, &file.location)?;
                }
            } else if let Some(location) = self.locate_unsaved_file(path) {
                let content = files::read_file(&mut file_set.reader, &location)?;
                file_set.files.push(InputFile { location, content });
            }
        }
        Ok(file_set)
    }

    /// Returns the location that the file at `resolved_path` will have in the listing once saved.
    fn locate_unsaved_file(&self, resolved_path: &Path) -> Option<Location> {
        let relative_path = resolved_path.strip_prefix(resolve_path(&self.root)).ok()?;
        let mut names = relative_path.iter().map(|name| name.to_string_lossy());
        if names.any(|name| is_skipped_name(&name)) {
            return None;
        }
        Some(Location {
            path: self.root.join(relative_path),
            relative_path: Some(relative_path.to_str()?.to_owned()),
        })
    }
}

/// A source can be edited only if it is the whole text of its file, and not a substitute.
fn list_editable_flags(file_set: &FileSet) -> Vec<bool> {
    let contents = file_set.files.iter().map(|file| &file.content);
    contents
        .filter(|content| content.source().is_some())
        .map(|content| matches!(content, Content::Whole(_)))
        .collect()
}

fn list_stamps(root: &Path) -> Vec<(PathBuf, FileStamp)> {
    let locations = list_locations(slice::from_ref(&root.to_owned())).unwrap_or_default();
    let paths = locations.into_iter().map(|location| location.path);
    paths
        .map(|path| (path.clone(), read_stamp(&path)))
        .collect()
}

fn read_stamp(path: &Path) -> FileStamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
