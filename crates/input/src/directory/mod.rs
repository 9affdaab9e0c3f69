//! Decides which files of the user's files and directories are read, and how much of each.
//!
//! A front end lists the files, and implements [`FileSystem`] to read them.

mod classification;
mod dependencies;
mod includes;
mod listing;
mod reading;

pub use classification::{
    ExtractedOutput, FoundFile, check_for_output, classify_found_file, extract_output,
    find_unstorable_reason, is_unrendered_template,
};
pub use dependencies::read_dependencies;
pub use includes::IncludeSearch;
pub use listing::{Location, is_hidden_name, is_skipped_name, move_config_files_first};
pub use reading::{
    Content, FileStart, FileSystem, IncludedFile, InputFile, MAX_PROBE_BYTES, read_file,
};
