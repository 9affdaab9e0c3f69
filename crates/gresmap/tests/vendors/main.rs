//! The output of AMD's and Intel's tools and of lstopo, and text that only resembles such output.

mod amd;
#[path = "../common/mod.rs"]
mod common;
mod detectors;
mod helpers;
mod intel;
mod lstopo;
mod other_text;
