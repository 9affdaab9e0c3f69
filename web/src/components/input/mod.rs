//! The input side of the page: the Paste box, the list of files, and the open file.

mod collect_dialog;
mod downloads;
mod file_editor;
mod file_list;
mod file_pane;
mod file_toolbar;
mod node_assignments;
mod paste_box;
mod plan_dialog;

pub use collect_dialog::CollectDialog;
pub use downloads::{describe_missing_secrets, start_archive_download};
pub use file_pane::FilePane;
pub use paste_box::PasteBox;
pub use plan_dialog::PlanDialog;
