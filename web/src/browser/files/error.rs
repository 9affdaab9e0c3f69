//! Why files were not added.

use gresmap::paste::MAX_BYTES;

use crate::browser::modules::ModuleError;

/// The maximum number of files and directories below one directory.
pub const MAX_DIRECTORY_ENTRIES: usize = 20_000;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("gresmap reads at most {} MB, so this was not added.", MAX_BYTES >> 20)]
    TooLarge,
    #[error(
        "{directory_name} has more than {MAX_DIRECTORY_ENTRIES} entries, so nothing was added. \
         Add the subdirectories that hold the configuration and the hardware output."
    )]
    TooManyEntries { directory_name: String },
    #[error("The browser could not read {file_name}.")]
    Unreadable { file_name: String },
    #[error("The browser could not list {directory_name}. Choose it with \"Add a directory\".")]
    UnlistedDirectory { directory_name: String },
    #[error(transparent)]
    Module(#[from] ModuleError),
}
