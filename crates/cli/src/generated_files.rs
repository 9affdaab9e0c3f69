//! Writes the output of `gresmap generate` to a directory, or into the input's own files.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use gresmap::ConfigKind;
use gresmap::generate::{ConfigEdits, GeneratedFile, SLURM_CONF_HEADER};

use crate::atomic_write::FileUpdate;
use crate::fixing::{check_editable, format_patch};
use crate::input::LoadedInput;
use crate::output::print_to_stderr;
use crate::output_file::create_and_update_files;

struct DirectoryEntry<'a> {
    path: PathBuf,
    /// `None` if the file does not exist.
    original: Option<Vec<u8>>,
    text: &'a str,
}

/// Writes all of `files` to `directory` or none, and returns their paths, one on each line.
pub fn write_directory(
    directory: &Path,
    files: &[GeneratedFile],
    may_overwrite: bool,
    input: &LoadedInput,
) -> Result<String> {
    let mut entries = Vec::new();
    for file in files {
        let path = directory.join(file.kind.file_name());
        let original = read_replaceable_file(&path, file, may_overwrite, input)
            .with_context(|| format!("cannot write {}, so no file was changed", path.display()))?;
        let text = &file.text;
        entries.push(DirectoryEntry {
            path,
            original,
            text,
        });
    }
    fs::create_dir_all(directory)
        .with_context(|| format!("cannot create {}", directory.display()))?;

    let mut new_files = Vec::new();
    let mut updates = Vec::new();
    for entry in &entries {
        let list = if entry.original.is_some() {
            &mut updates
        } else {
            &mut new_files
        };
        list.push(FileUpdate {
            path: &entry.path,
            original: entry.original.as_deref().unwrap_or_default(),
            updated: entry.text.as_bytes(),
        });
    }
    create_and_update_files(new_files, updates)?;
    Ok(entries
        .iter()
        .map(|entry| format!("{}\n", entry.path.display()))
        .collect())
}

/// Returns the content of `path`, or `None` if it does not exist. Fails if `file` may not replace it.
fn read_replaceable_file(
    path: &Path,
    file: &GeneratedFile,
    may_overwrite: bool,
    input: &LoadedInput,
) -> Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        result => ensure!(result?.is_file(), "it is not a regular file"),
    }
    let content = fs::read(path)?;
    if content == file.text.as_bytes() {
        return Ok(Some(content));
    }
    if let Some(input_path) = input.find_same_file(path) {
        bail!(
            "it is the input {}. --edit changes it in place",
            input_path.display()
        );
    }
    ensure!(
        file.kind != ConfigKind::Slurm || content.starts_with(SLURM_CONF_HEADER.as_bytes()),
        "the generated slurm.conf has only lines to merge. Give yours as input, with --diff or --edit"
    );
    ensure!(may_overwrite, "it exists. --overwrite replaces it");
    Ok(Some(content))
}

/// The unified diff of every file that `edits` change or add.
pub fn format_edits(edits: &ConfigEdits, input: &LoadedInput) -> String {
    let changes = edits.list_changes(&input.analysis.input.sources);
    changes
        .iter()
        .map(|change| {
            format_patch(
                change.original.map_or("", |source| &source.text),
                change.updated,
            )
        })
        .collect()
}

/// Writes all of `edits` or none.
pub fn apply_edits(edits: &ConfigEdits, input: &LoadedInput) -> Result<()> {
    let mut new_files = Vec::new();
    let mut updates = Vec::new();
    for change in edits.list_changes(&input.analysis.input.sources) {
        let updated = change.updated.text.as_bytes();
        match change.original {
            Some(original) => updates.push(FileUpdate {
                path: check_editable(input, change.source_index, "--edit")?,
                original: original.text.as_bytes(),
                updated,
            }),
            None => new_files.push(FileUpdate {
                path: Path::new(change.updated.display_name()),
                original: &[],
                updated,
            }),
        }
    }
    create_and_update_files(new_files, updates)
}

pub fn print_edit_messages(edits: &ConfigEdits) {
    for consequence in &edits.consequences {
        print_to_stderr(&format!("check: {consequence}\n"));
    }
    for note in &edits.notes {
        print_to_stderr(&format!("note: {note}\n"));
    }
}
