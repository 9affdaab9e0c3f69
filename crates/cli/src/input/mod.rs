//! Loads and analyzes the arguments. `gresmap_files` finds and reads their files.

mod edit;
mod loader;
mod scenario;

pub use edit::EditInput;
pub use gresmap_files::STDIN_PATH;
pub use loader::LoadedInput;
pub use scenario::report_skipped_command;
