//! Writes the files that an option such as `--output` names.

use std::fs::{self, File, FileType};
use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::atomic_write::{FileUpdate, update_files};
use crate::input::LoadedInput;
use crate::output::ignore_broken_pipe;

/// Writes `text` to `path`. A pipe or a character device is written to, and is never replaced.
///
/// Fails if `path` is a file of `inputs` under any name, is read-only, or is another special file.
pub fn write_output_file(path: &Path, text: &str, inputs: &[&LoadedInput]) -> Result<()> {
    let describe_failure = || format!("cannot write {}", path.display());
    let file_type = match fs::metadata(path) {
        Ok(metadata) => metadata.file_type(),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return create_file(path, text).with_context(describe_failure);
        }
        Err(error) => return Err(error).with_context(describe_failure),
    };
    if is_stream(file_type) {
        return write_stream(path, text).with_context(describe_failure);
    }
    ensure!(
        file_type.is_file(),
        "cannot write {}: it is not a regular file",
        path.display()
    );
    if let Some(input_path) = inputs.iter().find_map(|input| input.find_same_file(path)) {
        bail!(
            "cannot write {}: it is the input {}",
            path.display(),
            input_path.display()
        );
    }
    update_files(&[FileUpdate {
        path,
        original: &fs::read(path).with_context(describe_failure)?,
        updated: text.as_bytes(),
    }])
}

/// Creates `new_files`, whose `original` must be empty, and applies `updates`: all of them or none.
/// Fails if one of `new_files` exists.
pub fn create_and_update_files<'a>(
    new_files: Vec<FileUpdate<'a>>,
    mut updates: Vec<FileUpdate<'a>>,
) -> Result<()> {
    let mut created_paths = Vec::new();
    let mut result = new_files.iter().try_for_each(|file| {
        File::create_new(file.path).with_context(|| {
            format!(
                "cannot create {}, so no file was changed",
                file.path.display()
            )
        })?;
        created_paths.push(file.path);
        Ok(())
    });
    if result.is_ok() {
        updates.extend(new_files);
        result = update_files(&updates);
    }
    if result.is_err() {
        created_paths.into_iter().try_for_each(fs::remove_file)?;
    }
    result
}

/// Leaves no partial file if the write fails.
fn create_file(path: &Path, text: &str) -> Result<()> {
    File::create(path)?;
    let result = update_files(&[FileUpdate {
        path,
        original: &[],
        updated: text.as_bytes(),
    }]);
    if result.is_err() {
        fs::remove_file(path.canonicalize()?)?;
    }
    result
}

fn write_stream(path: &Path, text: &str) -> Result<()> {
    let mut stream = File::options().write(true).open(path)?;
    Ok(ignore_broken_pipe(stream.write_all(text.as_bytes()))?)
}

#[cfg(unix)]
fn is_stream(file_type: FileType) -> bool {
    use std::os::unix::fs::FileTypeExt;
    file_type.is_fifo() || file_type.is_char_device()
}

#[cfg(not(unix))]
fn is_stream(_: FileType) -> bool {
    false
}
