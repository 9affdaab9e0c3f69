//! The page's state: the user's input, its undo history, and the results derived from it.

pub mod action;
pub mod examples;
pub mod file_list;
pub mod files;
pub mod history;
pub mod input;
pub mod job_view;
pub mod map_view;
pub mod results;
mod scripts;
pub mod shared;
pub mod simulation;
pub mod store;
pub mod view_state;
pub mod workspace;

#[cfg(test)]
mod workspace_tests;
