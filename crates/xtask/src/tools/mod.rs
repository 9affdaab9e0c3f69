//! Finds or installs the programs that the tasks need.
//!
//! A program that is already on `PATH` is used. Others are installed under `target/tools`, or
//! under `$GRESMAP_TOOLS` if that is set. Only apt and rustup install outside that directory.
//!
//! A method named after a program returns a `Command` for it, and installs it first if needed.

mod binaryen;
mod environment;
mod neovim;
mod node;
mod python;
mod rust;
mod system;

pub use environment::Tools;
pub use rust::WASM_TARGET;
