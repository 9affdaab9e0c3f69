//! Changes the content of several files as one transaction.
//!
//! Files are overwritten in place. Renaming a temporary file would break hard links, lose the
//! owner, ACL and security label, and fail in a directory that is not writable.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use file_id::get_file_id;
use itertools::Itertools;

/// The content of a file before and after the transaction.
pub struct FileUpdate<'a> {
    pub path: &'a Path,
    pub original: &'a [u8],
    pub updated: &'a [u8],
}

/// A validated update, with its file open for writing.
struct OpenFile<'a> {
    update: &'a FileUpdate<'a>,
    file: File,
    modification_time: SystemTime,
    is_overwritten: bool,
}

/// Applies all of `updates` or none. An update that changes nothing writes nothing.
///
/// Fails if a file to change is read-only, is not a regular file, no longer holds `original`, or
/// is listed under several paths with different `updated` content.
pub fn update_files(updates: &[FileUpdate]) -> Result<()> {
    let mut files = Vec::new();
    for update in select_distinct_changes(updates)? {
        let path = update.path.display();
        let file = OpenFile::open(update)
            .with_context(|| format!("cannot write {path}, so no file was changed"))?;
        files.push(file);
    }
    let _blocked_signals = signals::block()?;
    let Err(error) = write_files(&mut files) else {
        return Ok(());
    };
    let mut unrestored_paths = Vec::new();
    for file in &mut files {
        if file.restore().is_err() {
            unrestored_paths.push(file.update.path.display());
        }
    }
    if unrestored_paths.is_empty() {
        return Err(error.context("no file was changed"));
    }
    let paths = unrestored_paths.iter().join(", ");
    Err(error.context(format!("{paths} could not be restored")))
}

/// Returns one update for each file that changes, however many paths it has.
fn select_distinct_changes<'a>(updates: &'a [FileUpdate<'a>]) -> Result<Vec<&'a FileUpdate<'a>>> {
    let updates_by_file = updates
        .iter()
        .into_group_map_by(|update| get_file_id(update.path).ok());
    let mut changes = Vec::new();
    for (file_id, aliases) in updates_by_file {
        let Some(&change) = aliases.iter().find(|alias| alias.original != alias.updated) else {
            continue;
        };
        ensure!(
            file_id.is_none() || aliases.iter().all(|alias| alias.updated == change.updated),
            "{} is shared by nodes or clusters that need different content, so no file was changed",
            change.path.display()
        );
        changes.push(change);
    }
    changes.sort_by_key(|change| change.path);
    Ok(changes)
}

/// Reserves the space for every file first, so that a full disk or a quota fails the transaction
/// before any content has changed.
fn write_files(files: &mut [OpenFile]) -> Result<()> {
    for step in [OpenFile::reserve_space, OpenFile::overwrite] {
        for file in &mut *files {
            step(file).with_context(|| format!("cannot write {}", file.update.path.display()))?;
        }
    }
    Ok(())
}

impl<'a> OpenFile<'a> {
    fn open(update: &'a FileUpdate) -> Result<Self> {
        let metadata = fs::metadata(update.path)?;
        ensure!(metadata.is_file(), "it is not a regular file");
        // The operating system does not enforce the mode for root.
        ensure!(!metadata.permissions().readonly(), "it is read-only");
        let mut file = File::options().read(true).write(true).open(update.path)?;
        let mut content = Vec::new();
        file.read_to_end(&mut content)?;
        ensure!(
            content == update.original,
            "it is not UTF-8, or has changed since it was read"
        );
        Ok(Self {
            update,
            file,
            modification_time: metadata.modified()?,
            is_overwritten: false,
        })
    }

    /// Writes the original content, padded with blank lines to the length of the updated content.
    fn reserve_space(&mut self) -> io::Result<()> {
        let mut content = self.update.original.to_vec();
        content.resize(content.len().max(self.update.updated.len()), b'\n');
        self.write_content(&content)
    }

    fn overwrite(&mut self) -> io::Result<()> {
        self.is_overwritten = true;
        self.write_content(self.update.updated)
    }

    fn restore(&mut self) -> io::Result<()> {
        self.file.set_len(self.update.original.len() as u64)?;
        if self.is_overwritten {
            self.write_content(self.update.original)?;
        }
        // Only the owner may set the time, and the content is correct without it.
        let _ = self.file.set_modified(self.modification_time);
        Ok(())
    }

    fn write_content(&mut self, content: &[u8]) -> io::Result<()> {
        self.file.rewind()?;
        self.file.write_all(content)?;
        self.file.set_len(content.len() as u64)?;
        self.file.sync_data()
    }
}

#[cfg(unix)]
mod signals {
    use nix::sys::signal::{SigSet, SigmaskHow, Signal};

    /// Restores the signal mask when dropped.
    pub struct BlockedSignals(SigSet);

    /// Defers signals, so that Ctrl+C cannot end the process between two files.
    pub fn block() -> nix::Result<BlockedSignals> {
        let mut previous_mask = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
        // It stays blocked, because the failed write that raises it is reported as an error.
        previous_mask.add(Signal::SIGXFSZ);
        Ok(BlockedSignals(previous_mask))
    }

    impl Drop for BlockedSignals {
        fn drop(&mut self) {
            let _ = self.0.thread_set_mask();
        }
    }
}

#[cfg(not(unix))]
mod signals {
    pub fn block() -> std::io::Result<()> {
        Ok(())
    }
}
