//! Neovim, which is the real client of the language server's test, and the linter of that test.

use std::process::Command;

use anyhow::{Result, ensure};

use super::environment::{NEOVIM_PREFIX, Tools};
use crate::command::CommandExt;

/// The first version with `vim.lsp.config`. Debian's and Ubuntu's are older.
const MIN_VERSION: &str = "0.11";

impl Tools {
    pub fn ensure_neovim(&self) -> Result<()> {
        if !self.has_neovim() {
            self.install_conda_package(&format!("nvim>={MIN_VERSION}"), NEOVIM_PREFIX)?;
        }
        ensure!(
            self.has_neovim(),
            "this task requires Neovim {MIN_VERSION} or later: put `nvim` or micromamba on PATH"
        );
        Ok(())
    }

    pub fn luacheck(&self) -> Result<Command> {
        self.ensure_program(&["luacheck"], "lua-check")?;
        Ok(self.command("luacheck"))
    }

    fn has_neovim(&self) -> bool {
        let exit_command = format!("+execute has('nvim-{MIN_VERSION}') ? 'quit' : 'cquit'");
        self.command("nvim")
            .args(["--clean", "--headless", &exit_command])
            .succeeds()
    }
}
