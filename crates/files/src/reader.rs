//! Reads files from the disk for the library, within the limit on all input.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use gresmap::files::{
    self, Content, FileRole, FileStart, FileSystem, IncludedFile, InputFile, Location,
    SetAsideReason,
};
use gresmap::paste::{MAX_BYTES, decode_text, has_byte_order_mark};
use gresmap::{ConfigKind, Input, Source};

use crate::discovery::PathKey;
use crate::includes::IncludeScope;

/// The file argument that stands for standard input.
pub const STDIN_PATH: &str = "-";

#[derive(Clone, Default)]
pub struct Reader {
    pub include_scope: IncludeScope,
    /// The unsaved texts of an editor, by [`resolve_path`]. They override the disk.
    pub buffers: HashMap<PathBuf, Arc<str>>,
    byte_count: usize,
}

impl FileSystem for Reader {
    type Error = anyhow::Error;

    fn is_file(&self, path: &Path) -> bool {
        path.is_file() || self.find_buffer(path).is_some()
    }

    fn read_start(&mut self, path: &Path, max_bytes: usize) -> Option<FileStart> {
        let bytes = self.read_bytes(path, max_bytes).ok()?;
        Some(FileStart {
            text: decode_text(&bytes).into_owned(),
            is_complete: bytes.len() < max_bytes,
        })
    }

    fn read_optional(&mut self, path: &Path) -> Result<Source, SetAsideReason> {
        self.read_source(path)
            .map_err(|_| SetAsideReason::Unreadable)?
            .ok_or(SetAsideReason::TooLarge)
    }

    fn read_required(&mut self, path: &Path) -> Result<Source> {
        self.read_source(path)
            .with_context(|| format!("cannot read {}", path.display()))?
            .ok_or_else(|| {
                anyhow!(
                    "with {}, the input is larger than the {} MB that gresmap reads",
                    path.display(),
                    MAX_BYTES >> 20
                )
            })
    }

    fn read_found_configuration(&mut self, path: &Path) -> Result<Source> {
        ensure!(
            path.is_file() || !path.exists(),
            "cannot read {}: it is not a regular file",
            path.display()
        );
        self.read_required(path)
    }

    fn locate_includes(&self, files: &[InputFile], input: &Input) -> Vec<IncludedFile> {
        if input.missing_includes().is_empty() {
            return Vec::new();
        }
        let read_files = files.iter().filter(|file| file.content.source().is_some());
        let source_paths: Vec<&Path> = read_files.map(|file| &*file.location.path).collect();
        let mut scope = self.include_scope.clone();
        for path in &source_paths {
            if path.ends_with(ConfigKind::Slurm.file_name()) {
                scope.add_slurm_conf(path);
            }
        }
        let index_by_key = index_paths(files);
        let mut seen_keys = HashSet::new();
        let mut included_files = Vec::new();
        for include in input.missing_includes() {
            if let Some(includer) = source_paths.get(include.source_index)
                && let Some(path) = scope.resolve(Path::new(&include.path), includer)
            {
                let key = PathKey::new(&path);
                let file_index = index_by_key.get(&key).copied();
                if seen_keys.insert(key) {
                    included_files.push(IncludedFile { path, file_index });
                }
            }
        }
        included_files
    }
}

impl Reader {
    /// A shell pattern such as `*` also names private backups and dangling links, and those are no
    /// error. Any other named file must exist.
    pub fn read_location(&mut self, location: &Location) -> Result<Content> {
        let path = &location.path;
        if location.relative_path.is_some() {
            return files::read_file(self, location);
        }
        let role = FileRole::from_path(&path.to_string_lossy());
        if !path.exists() {
            if path.is_symlink() && !role.is_standard() {
                return Ok(Content::SetAside(SetAsideReason::Unreadable));
            }
            return self.read_required(path).map(Content::from);
        }
        let is_private_auxiliary = matches!(role, FileRole::Auxiliary(_))
            && role.get_unconditional_reason().is_none()
            && path.is_file()
            && File::open(path).is_err();
        if is_private_auxiliary {
            return Ok(Content::SetAside(SetAsideReason::Unreadable));
        }
        files::read_file(self, location)
    }

    /// Returns `None` if the file is larger than the unused part of [`MAX_BYTES`].
    fn read_source(&mut self, path: &Path) -> io::Result<Option<Source>> {
        let remaining_bytes = MAX_BYTES.saturating_sub(self.byte_count);
        let bytes = self.read_bytes(path, remaining_bytes + 1)?;
        if bytes.len() > remaining_bytes {
            return Ok(None);
        }
        let mut text = decode_text(&bytes).into_owned();
        // Slurm refuses a file with the mark, and `--fix` must reproduce every byte of a UTF-8 file.
        if has_byte_order_mark(&bytes) {
            text.insert(0, '\u{feff}');
        }
        self.byte_count += text.len();
        if path == Path::new(STDIN_PATH) {
            return Ok(Some(Source::pasted(text)));
        }
        Ok(Some(Source::file(path.to_string_lossy(), text)))
    }

    fn find_buffer(&self, path: &Path) -> Option<&str> {
        if self.buffers.is_empty() {
            return None;
        }
        Some(self.buffers.get(&resolve_path(path))?)
    }

    fn read_bytes(&self, path: &Path, max_bytes: usize) -> io::Result<Vec<u8>> {
        let Some(text) = self.find_buffer(path) else {
            return read_file_bytes(path, max_bytes);
        };
        // An editor hides the byte-order mark of a file, and writes it back.
        let has_hidden_mark = !text.starts_with('\u{feff}')
            && path.is_file()
            && read_file_bytes(path, 3).is_ok_and(|start| has_byte_order_mark(&start));
        let mark = if has_hidden_mark { "\u{feff}" } else { "" };
        let mut bytes = [mark, text].concat().into_bytes();
        bytes.truncate(max_bytes);
        Ok(bytes)
    }
}

/// Resolves the symbolic links of `path`, whose file need not exist.
pub fn resolve_path(path: &Path) -> PathBuf {
    let resolve_directory = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let resolved = path.canonicalize().ok().or_else(resolve_directory);
    resolved.unwrap_or_else(|| path.to_owned())
}

pub fn index_paths(files: &[InputFile]) -> HashMap<PathKey, usize> {
    let keys = files.iter().map(|file| PathKey::new(&file.location.path));
    keys.zip(0..).collect()
}

fn read_file_bytes(path: &Path, max_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path == Path::new(STDIN_PATH) {
        io::stdin().take(max_bytes as u64).read_to_end(&mut bytes)?;
    } else {
        File::open(path)?
            .take(max_bytes as u64)
            .read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
