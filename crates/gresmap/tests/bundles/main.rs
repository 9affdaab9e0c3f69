//! A bundle has the results of its input, and none of its private data.

#[path = "../common/mod.rs"]
mod common;
mod devices;
mod equivalence;
mod listings;
mod policy;
mod privacy;
mod requests;
mod results;
mod sharing;
