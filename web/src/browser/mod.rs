//! Everything that uses a browser API other than rendering.

pub mod address;
pub mod database;
pub mod deferred;
pub mod export;
pub mod files;
pub mod highlight;
mod journal;
pub mod modules;
pub mod persistence;
pub mod shortcuts;
mod tab_storage;
pub mod tasks;
