//! Completion, hover text and definitions at a cursor, for text editors.

mod completion;
mod cursor;
mod definition;
mod hover;
mod option_documentation;
mod root;

pub use completion::{Completions, list_completions_at};
pub use cursor::{Cursor, Language};
pub use definition::find_definitions;
pub use gresmap_render::script_findings::{ScriptFinding, ScriptFindingKind, check_script};
pub use hover::{Hover, find_hover};
pub use root::find_cluster_root;
