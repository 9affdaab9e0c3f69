//! The files of the arguments, each either read or set aside.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use gresmap::files::{self, Content, InputFile, Location, SetAsideFile, SetAsideReason};
use gresmap::{Input, Source};

use crate::aliases::remove_aliases;
use crate::clusters::{ClusterFiles, split_clusters};
use crate::discovery::{PathKey, list_locations};
use crate::documents::{self, DocumentFile};
use crate::reader::{Reader, index_paths};

/// Parses sources, as [`gresmap::Session::parse`] does.
pub type Parser<'a> = dyn FnMut(&[Arc<Source>]) -> Input + 'a;

#[derive(Clone, Default)]
pub struct FileSet {
    pub files: Vec<InputFile>,
    /// Their sources follow those of `files`.
    pub documents: Vec<DocumentFile>,
    /// The sources of `--machine`, which come last.
    pub planned_sources: Vec<Arc<Source>>,
    pub reader: Reader,
}

/// The result of [`FileSet::resolve`].
pub enum ResolvedFiles {
    /// With its dependencies read.
    OneCluster(FileSet),
    /// Each needs [`FileSet::resolve_as_cluster`].
    SeveralClusters(Vec<ClusterFiles>),
}

impl FileSet {
    /// Adds the files in `paths` and below its directories, and returns their indexes.
    pub fn add_arguments(&mut self, paths: &[PathBuf]) -> Result<Vec<usize>> {
        let paths = &documents::extract_links(paths, &mut self.documents)?;
        self.reader.include_scope.add_arguments(paths);
        let index_by_key = index_paths(&self.files);
        let mut indexes = Vec::new();
        for location in list_locations(paths)? {
            let index = index_by_key.get(&PathKey::new(&location.path)).copied();
            if let Some(index) = index
                && matches!(self.files[index].content, Content::Whole(_))
            {
                indexes.push(index);
                continue;
            }
            let content = self.reader.read_location(&location)?;
            if location.relative_path.is_none()
                && let Content::Whole(source) = &content
                && let Some(document) = DocumentFile::from_source(&location.path, source)?
            {
                document.add_to(&mut self.documents);
                continue;
            }
            indexes.push(self.store_file(index, InputFile { location, content }));
        }
        self.set_aside_superseded_documents();
        Ok(indexes)
    }

    /// Returns a set with the same settings and only `files`.
    pub fn with_files(&self, files: Vec<InputFile>) -> Self {
        Self {
            files,
            documents: self.documents.clone(),
            planned_sources: self.planned_sources.clone(),
            reader: self.reader.clone(),
        }
    }

    /// The files that were read. Their order is that of the source indexes.
    pub fn list_read_files(&self) -> impl Iterator<Item = (&Path, &Arc<Source>)> {
        self.files
            .iter()
            .filter_map(|file| Some((file.location.path.as_path(), file.content.source()?)))
    }

    pub fn list_sources(&self) -> Vec<Arc<Source>> {
        let file_sources = self.list_read_files().map(|(_, source)| source);
        let sources = file_sources.chain(self.iter_sources_without_files());
        sources.cloned().collect()
    }

    fn iter_sources_without_files(&self) -> impl Iterator<Item = &Arc<Source>> {
        let documents = self.documents.iter();
        documents
            .flat_map(|file| &file.document.sources)
            .chain(&self.planned_sources)
    }

    /// A shell pattern may name a slurm.conf together with the bundle that was made from it.
    fn set_aside_superseded_documents(&mut self) {
        if !self
            .list_read_files()
            .any(|(_, source)| documents::is_slurm_conf(source))
        {
            return;
        }
        for file in self.documents.extract_if(.., |file| file.has_slurm_conf()) {
            self.files.push(InputFile {
                location: Location {
                    path: file.path,
                    relative_path: None,
                },
                content: Content::SetAside(SetAsideReason::OtherCluster),
            });
        }
    }

    /// The files that were not read, or of which only the command output was.
    pub fn list_set_aside_files(&self) -> impl Iterator<Item = SetAsideFile> {
        self.files.iter().filter_map(InputFile::to_set_aside_file)
    }

    /// Returns the files with their dependencies, unless they belong to several clusters.
    pub fn resolve(&self, parse: &mut Parser) -> Result<ResolvedFiles> {
        let mut file_set = self.clone();
        let input = file_set.read_dependencies(parse)?;
        if let Some(clusters) = split_clusters(self, &file_set, &input) {
            return Ok(ResolvedFiles::SeveralClusters(clusters));
        }
        remove_aliases(&mut file_set, &input);
        Ok(ResolvedFiles::OneCluster(file_set))
    }

    /// Returns the files with their dependencies, as one cluster.
    pub fn resolve_as_cluster(&self, parse: &mut Parser) -> Result<Self> {
        let mut file_set = self.clone();
        let input = file_set.read_dependencies(parse)?;
        remove_aliases(&mut file_set, &input);
        Ok(file_set)
    }

    /// Reads the files that the configuration itself makes relevant, and returns all of them parsed.
    fn read_dependencies(&mut self, parse: &mut Parser) -> Result<Input> {
        let other_sources: Vec<_> = self.iter_sources_without_files().cloned().collect();
        files::read_dependencies(&mut self.reader, &mut self.files, &other_sources, parse)
    }

    /// The paths of the files that stand in for a missing slurm.conf.
    pub fn list_substitute_paths(&self) -> Vec<PathBuf> {
        self.files
            .iter()
            .filter(|file| matches!(file.content, Content::Substitute(_)))
            .map(|file| file.location.path.clone())
            .collect()
    }

    /// Replaces the file at `index`, or else appends `file`. Returns its index.
    fn store_file(&mut self, index: Option<usize>, file: InputFile) -> usize {
        let Some(index) = index else {
            self.files.push(file);
            return self.files.len() - 1;
        };
        self.files[index] = file;
        index
    }
}
