//! Finds and reads a cluster's files on the disk, for the command line and the language server.
//! `gresmap::files` decides which of them are configuration.

mod aliases;
mod clusters;
mod discovery;
mod documents;
mod file_set;
mod includes;
mod reader;

pub use clusters::{ClusterFiles, find_top_level_cluster};
pub use discovery::list_locations;
pub use documents::DocumentFile;
pub use file_set::{FileSet, Parser, ResolvedFiles};
pub use includes::IncludeScope;
pub use reader::{Reader, STDIN_PATH, resolve_path};
