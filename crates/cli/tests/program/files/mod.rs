//! Which files the command line reads, and how it writes.
#![cfg(unix)]

mod changes;
mod ci_reports;
mod clusters;
mod discovery;
mod generation;
mod properties;
mod tree;
mod writes;
