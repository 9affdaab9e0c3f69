//! Gives the library synchronous access to files that the browser reads asynchronously.
//!
//! A file that is not loaded yet reads as empty, and is recorded as requested. The caller loads the
//! requested files together, and repeats its call until the library requests no more.

use std::collections::BTreeMap;
use std::mem;
use std::path::{Path, PathBuf};

use gloo::file::File;
use gloo::file::futures::{read_as_bytes, read_as_text};
use gresmap::files::{
    FileStart, FileSystem, IncludeSearch, IncludedFile, InputFile, MAX_PROBE_BYTES, SetAsideReason,
};
use gresmap::paste::{MAX_BYTES, has_byte_order_mark, is_conf_path};
use gresmap::{Input, Source};

use super::error::ReadError;
use crate::state::files::UsedNames;

/// The length of the byte-order mark of UTF-8.
const MAX_MARK_BYTES: u64 = 3;

#[derive(Default)]
pub struct FileCache {
    files: Vec<CachedFile>,
    index_by_path: BTreeMap<String, usize>,
    directories: Vec<PathBuf>,
    /// The names of the files and directories that the user selected. Two can be equal.
    used_names: UsedNames,
    /// The index of each requested file, and how much of it is needed.
    requests: Vec<(usize, ReadRange)>,
    /// The total size of the files that have been requested whole.
    reserved_bytes: u64,
}

struct CachedFile {
    path: String,
    file: File,
    read_range: ReadRange,
    /// `None` until it is loaded, and if it is unreadable.
    text: Option<String>,
    is_reserved: bool,
}

/// How much of a file is loaded.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum ReadRange {
    Nothing,
    Start,
    Whole,
}

impl FileCache {
    /// Returns the path of `file`, which is its name unless that is in use.
    pub fn add_named_file(&mut self, file: File) -> PathBuf {
        let path = PathBuf::from(self.used_names.reserve_numbered(&file.name()));
        self.add_file(&path, file);
        path
    }

    /// Returns the path of the directory, which is `name` unless that is in use.
    pub fn add_directory(&mut self, name: &str) -> PathBuf {
        let path = PathBuf::from(self.used_names.reserve_numbered(name));
        self.directories.push(path.clone());
        path
    }

    pub fn add_file(&mut self, path: &Path, file: File) {
        let path = path.to_string_lossy().into_owned();
        self.index_by_path.insert(path.clone(), self.files.len());
        self.files.push(CachedFile {
            path,
            file,
            read_range: ReadRange::Nothing,
            text: None,
            is_reserved: false,
        });
    }

    /// Loads the files that were requested since the last call. Returns whether there were any.
    pub async fn load_requested_files(&mut self) -> bool {
        // All reads start here, so that they run concurrently. The browser decodes as `decode_text`
        // does, by the byte-order mark. That function would add 130 kB of tables to the download.
        let mut pending_reads = Vec::new();
        for (index, read_range) in mem::take(&mut self.requests) {
            let cached = &mut self.files[index];
            let size = cached.file.size();
            let (read_range, byte_count) = match read_range {
                ReadRange::Start if size > MAX_PROBE_BYTES as u64 => {
                    (read_range, MAX_PROBE_BYTES as u64)
                }
                _ => (ReadRange::Whole, size),
            };
            if read_range > cached.read_range {
                cached.read_range = read_range;
                pending_reads.push((index, cached.file.slice(0, byte_count)));
            }
        }
        let reads: Vec<_> = pending_reads
            .iter()
            .map(|(_, blob)| read_as_text(blob))
            .collect();
        for ((index, blob), read) in pending_reads.iter().zip(reads) {
            let cached = &mut self.files[*index];
            cached.text = read.await.ok();
            // The browser removes the mark, which Slurm refuses in its own files.
            if is_conf_path(&cached.path)
                && let Ok(head) =
                    read_as_bytes(&blob.slice(0, MAX_MARK_BYTES.min(blob.size()))).await
                && has_byte_order_mark(&head)
                && let Some(text) = &mut cached.text
            {
                text.insert(0, '\u{feff}');
            }
        }
        !pending_reads.is_empty()
    }

    fn find_index(&self, path: &Path) -> Option<usize> {
        self.index_by_path.get(&*path.to_string_lossy()).copied()
    }

    /// Returns `None` if the file is unreadable.
    fn request_text(&mut self, index: usize, read_range: ReadRange) -> Option<&str> {
        let cached = &self.files[index];
        if cached.read_range < read_range {
            self.requests.push((index, read_range));
            return Some("");
        }
        cached.text.as_deref()
    }
}

impl FileSystem for FileCache {
    type Error = ReadError;

    fn is_file(&self, path: &Path) -> bool {
        self.find_index(path).is_some()
    }

    fn read_start(&mut self, path: &Path, max_bytes: usize) -> Option<FileStart> {
        let text = self.request_text(self.find_index(path)?, ReadRange::Start)?;
        Some(FileStart {
            text: text[..text.floor_char_boundary(max_bytes)].to_owned(),
            is_complete: text.len() < max_bytes,
        })
    }

    fn read_optional(&mut self, path: &Path) -> Result<Source, SetAsideReason> {
        let index = self.find_index(path).ok_or(SetAsideReason::Unreadable)?;
        let cached = &mut self.files[index];
        if !cached.is_reserved {
            if self.reserved_bytes + cached.file.size() > MAX_BYTES as u64 {
                return Err(SetAsideReason::TooLarge);
            }
            self.reserved_bytes += cached.file.size();
            cached.is_reserved = true;
        }
        match self.request_text(index, ReadRange::Whole) {
            Some(text) => Ok(Source::file(path.to_string_lossy(), text)),
            None => Err(SetAsideReason::Unreadable),
        }
    }

    fn read_required(&mut self, path: &Path) -> Result<Source, ReadError> {
        self.read_optional(path).map_err(|reason| match reason {
            SetAsideReason::TooLarge => ReadError::TooLarge,
            _ => ReadError::Unreadable {
                file_name: path.to_string_lossy().into_owned(),
            },
        })
    }

    /// Only listed files can be included, and `files` has each of them.
    fn locate_includes(&self, files: &[InputFile], input: &Input) -> Vec<IncludedFile> {
        let search = IncludeSearch {
            directories: &self.directories,
            is_in_scope: &|_| true,
            is_file: &|path| self.is_file(path),
        };
        let mut included_files: Vec<IncludedFile> = Vec::new();
        for include in input.missing_includes() {
            let includer = Path::new(input.sources[include.source_index].display_name());
            if let Some(path) = search.resolve(Path::new(&include.path), includer)
                && included_files.iter().all(|file| file.path != path)
            {
                let file_index = files.iter().position(|file| file.location.path == path);
                included_files.push(IncludedFile { path, file_index });
            }
        }
        included_files
    }
}
