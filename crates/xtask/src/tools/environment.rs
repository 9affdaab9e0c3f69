//! The directories of the tools, and the environment of the commands that run them.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

/// The root of `cargo install`, relative to the install directory.
pub(super) const RUST_PREFIX: &str = "cargo";

/// The conda environment of Node.js, relative to the install directory.
pub(super) const NODE_PREFIX: &str = "nodejs";

/// The conda environment of Binaryen, relative to the install directory.
pub(super) const BINARYEN_PREFIX: &str = "binaryen";

/// The conda environment of Neovim, relative to the install directory.
pub(super) const NEOVIM_PREFIX: &str = "neovim";

/// The virtual environment, relative to the install directory.
pub(super) const PYTHON_PREFIX: &str = "python";

pub struct Tools {
    /// The workspace root, which is the default working directory of every command.
    pub root: PathBuf,
    pub(super) install_directory: PathBuf,
    /// `PATH` for child processes: the installed tools, and then the user's own `PATH`.
    search_path: OsString,
}

impl Tools {
    pub fn new() -> Result<Self> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"))
            .ancestors()
            .nth(2)
            .context("CARGO_MANIFEST_DIR is not ROOT/crates/xtask")?
            .to_owned();
        let install_directory = match env::var_os("GRESMAP_TOOLS") {
            Some(directory) => std::path::absolute(directory)?,
            None => root.join("target/tools"),
        };

        let mut directories = Vec::new();
        for prefix in [
            RUST_PREFIX,
            NODE_PREFIX,
            BINARYEN_PREFIX,
            NEOVIM_PREFIX,
            PYTHON_PREFIX,
        ] {
            directories.push(install_directory.join(prefix).join("bin"));
        }
        directories.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        let search_path = env::join_paths(directories)?;

        Ok(Self {
            root,
            install_directory,
            search_path,
        })
    }

    /// Returns a command for `program` that sees the installed tools. It installs nothing.
    pub fn command(&self, program: &str) -> Command {
        let path = self.find_program(program).unwrap_or_else(|| program.into());
        let mut command = Command::new(path);
        command
            .current_dir(&self.root)
            .env("PATH", &self.search_path);
        command
    }

    pub(super) fn find_program(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, Some(&self.search_path), &self.root).ok()
    }

    pub(super) fn has_program(&self, program: &str) -> bool {
        self.find_program(program).is_some()
    }
}
