//! Reads bundles, saved workspaces and share links among the arguments.
//!
//! The sources of a document are not files: no fix edits them, and their includes are never looked
//! up on the disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use gresmap::document::Document;
use gresmap::files::detect_config_kind;
use gresmap::{ConfigKind, Settings, Source, link};

/// Messages use this in place of a link's long text.
const LINK_NAME: &str = "the share link";

#[derive(Clone)]
pub struct DocumentFile {
    pub path: PathBuf,
    pub document: Arc<Document>,
}

impl DocumentFile {
    /// Returns `None` unless `source`, the text at `path`, is a document or a link.
    pub fn from_source(path: &Path, source: &Source) -> Result<Option<Self>> {
        let Some(result) = link::detect_document(&source.text) else {
            return Ok(None);
        };
        let document = result.with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Some(Self {
            path: path.to_owned(),
            document: Arc::new(document),
        }))
    }

    /// Returns `None` unless `argument` is a share link, and not the name of a file.
    fn from_link(argument: &Path) -> Result<Option<Self>> {
        let text = argument.to_string_lossy();
        // Without the `#`, it may be a mistyped file name such as `z1.txt`.
        let is_link = text.contains('#') && link::find_fragment(&text).is_some();
        if !is_link || argument.exists() {
            return Ok(None);
        }
        Self::from_source(Path::new(LINK_NAME), &Source::pasted(text))
    }

    /// Adds `self` to `documents`, unless they have the same document.
    pub fn add_to(self, documents: &mut Vec<Self>) {
        if documents.iter().all(|file| file.document != self.document) {
            documents.push(self);
        }
    }

    pub fn has_slurm_conf(&self) -> bool {
        self.document
            .sources
            .iter()
            .any(|source| is_slurm_conf(source))
    }

    /// Returns `settings`, with the document's value for each that the command line does not give.
    pub fn complete_settings(&self, settings: &Settings) -> Result<Settings> {
        let mut completed = self.document.settings();
        if settings.release.is_some() {
            completed.release = settings.release;
        } else if !self.document.release.is_empty() {
            let release = &self.document.release;
            let context = || format!("{} is for Slurm {release}", self.path.display());
            completed.release = Some(release.parse().with_context(context)?);
        }
        if !settings.node_assignments.is_empty() {
            completed
                .node_assignments
                .clone_from(&settings.node_assignments);
        }
        Ok(completed)
    }
}

/// Adds the links among `arguments` to `documents`, and returns the other arguments.
pub fn extract_links(
    arguments: &[PathBuf],
    documents: &mut Vec<DocumentFile>,
) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for argument in arguments {
        match DocumentFile::from_link(argument)? {
            Some(file) => file.add_to(documents),
            None => paths.push(argument.clone()),
        }
    }
    Ok(paths)
}

pub fn is_slurm_conf(source: &Source) -> bool {
    detect_config_kind(source.display_name()) == Some(ConfigKind::Slurm)
}
