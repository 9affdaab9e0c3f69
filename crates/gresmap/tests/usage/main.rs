//! Stranded GPUs, and the replay of the jobs that sacct recorded.

#[path = "../common/mod.rs"]
mod common;
mod replay;
mod sacct;
mod stranded;
