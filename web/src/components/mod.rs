//! The Yew components. Each section of the page has a module, and `common` has the generic ones.

mod app;
mod changes;
mod common;
mod debounce;
mod editor;
mod findings;
mod fix_button;
mod generated_edits;
mod generated_files;
mod header;
mod input;
mod map;
mod mig;
mod notices;
mod page;
mod result_tabs;
mod sharing;
mod splitter;
mod status;
mod tickets;
mod usage;
mod user_view;
mod what_if;
mod workspaces;

pub use app::App;
