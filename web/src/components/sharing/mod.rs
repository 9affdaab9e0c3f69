//! The Share dialog: a link, an embed, a report, or a saved file.

mod bundle;
mod dialog;
mod embed;
mod link;
mod report;
mod save;
mod site_text;

pub use dialog::ShareDialog;
