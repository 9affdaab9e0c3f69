//! Reads one file as far as its classification requires.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::classification::{FoundFile, check_for_output, classify_found_file, extract_output};
use super::listing::Location;
use crate::defined_nodes::DefinedNodes;
use crate::paste::Source;
use crate::role::FileRole;
use crate::set_aside::{SetAsideFile, SetAsideReason};
use crate::sources::Input;

/// How much of a file in a directory is searched for command output.
pub const MAX_PROBE_BYTES: usize = 64 << 10;
/// The short probe settles nearly all files that have output.
const PROBE_LENGTHS: [usize; 2] = [2 << 10, MAX_PROBE_BYTES];

/// A front end's access to the user's files.
pub trait FileSystem {
    /// Why a file that must be read cannot be.
    type Error;

    /// Whether `path` is a regular file, which can be opened without blocking.
    fn is_file(&self, path: &Path) -> bool;
    /// Returns `None` if the file is unreadable.
    fn read_start(&mut self, path: &Path, max_bytes: usize) -> Option<FileStart>;
    /// Reads a file that the answers do not depend on.
    fn read_optional(&mut self, path: &Path) -> Result<Source, SetAsideReason>;
    fn read_required(&mut self, path: &Path) -> Result<Source, Self::Error>;
    /// Reads one of Slurm's own files that was found in a directory.
    fn read_found_configuration(&mut self, path: &Path) -> Result<Source, Self::Error> {
        self.read_required(path)
    }
    /// Returns the distinct files that the missing includes of `input` resolve to. The first
    /// sources of `input` are those of `files`.
    fn locate_includes(&self, files: &[InputFile], input: &Input) -> Vec<IncludedFile>;
}

pub struct FileStart {
    pub text: String,
    /// The file has no more than `text`.
    pub is_complete: bool,
}

pub struct IncludedFile {
    pub path: PathBuf,
    /// `Some` if the file is among those that are listed.
    pub file_index: Option<usize>,
}

#[derive(Clone)]
pub struct InputFile {
    pub location: Location,
    pub content: Content,
}

#[derive(Clone)]
pub enum Content {
    /// The text of the file.
    Whole(Arc<Source>),
    /// The text of a file that stands in for a missing slurm.conf. It must not be edited.
    Substitute(Arc<Source>),
    /// The text of the file without its configuration lines.
    OutputOnly(Arc<Source>),
    SetAside(SetAsideReason),
}

impl Content {
    pub fn source(&self) -> Option<&Arc<Source>> {
        match self {
            Self::Whole(source) | Self::Substitute(source) | Self::OutputOnly(source) => {
                Some(source)
            }
            Self::SetAside(_) => None,
        }
    }
}

impl From<Source> for Content {
    fn from(source: Source) -> Self {
        Self::Whole(Arc::new(source))
    }
}

impl InputFile {
    /// Returns `Some` if the file was not read, or if only its command output was.
    pub fn to_set_aside_file(&self) -> Option<SetAsideFile> {
        let reason = match self.content {
            Content::Whole(_) | Content::Substitute(_) => return None,
            Content::OutputOnly(_) => SetAsideReason::ConfigurationInText,
            Content::SetAside(reason) => reason,
        };
        let file = self.location.path.to_string_lossy().into_owned();
        Some(SetAsideFile { file, reason })
    }
}

/// Reads a file that the user named, or that was found in a directory. Keys, binaries and the files
/// of other daemons are not opened.
pub fn read_file<F: FileSystem>(
    file_system: &mut F,
    location: &Location,
) -> Result<Content, F::Error> {
    let path = &location.path;
    if let Some(relative_path) = &location.relative_path {
        let classification = classify_found_file(relative_path, &DefinedNodes::default());
        return read_found_file(file_system, path, classification);
    }
    match FileRole::from_path(&path.to_string_lossy()).get_unconditional_reason() {
        Some(reason) => Ok(Content::SetAside(reason)),
        None => file_system.read_required(path).map(Content::from),
    }
}

/// Only configuration must be readable.
pub(super) fn read_found_file<F: FileSystem>(
    file_system: &mut F,
    path: &Path,
    classification: FoundFile,
) -> Result<Content, F::Error> {
    Ok(match classification {
        FoundFile::Configuration => file_system.read_found_configuration(path)?.into(),
        FoundFile::PossibleOutput => {
            read_output(file_system, path).unwrap_or_else(Content::SetAside)
        }
        FoundFile::Fallback(reason)
        | FoundFile::FallbackOutput(reason)
        | FoundFile::SetAside(reason) => Content::SetAside(reason),
    })
}

fn read_output(file_system: &mut impl FileSystem, path: &Path) -> Result<Content, SetAsideReason> {
    if !file_system.is_file(path) {
        return Err(SetAsideReason::Unreadable);
    }
    probe_for_output(file_system, path)?;
    let output = extract_output(file_system.read_optional(path)?);
    Ok(if output.had_configuration {
        Content::OutputOnly(Arc::new(output.source))
    } else {
        output.source.into()
    })
}

fn probe_for_output(file_system: &mut impl FileSystem, path: &Path) -> Result<(), SetAsideReason> {
    let mut result = Ok(());
    for length in PROBE_LENGTHS {
        let start = file_system
            .read_start(path, length)
            .ok_or(SetAsideReason::Unreadable)?;
        result = check_for_output(&path.to_string_lossy(), &start.text);
        if result.is_ok() || start.is_complete {
            break;
        }
    }
    result
}
