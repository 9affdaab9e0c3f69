//! The checks of the editor integrations.

use anyhow::Result;

use crate::command::CommandExt;
use crate::tools::Tools;

const EXTENSION_DIRECTORY: &str = "editors/vscode";

/// Lints the Neovim test, and lints and packages the VS Code extension.
pub fn lint_and_package(tools: &Tools) -> Result<()> {
    tools
        .luacheck()?
        .args(["--no-config", "--std", "luajit", "--globals", "vim"])
        .args(["--", "crates/cli/tests/neovim"])
        .run()?;
    tools.npm_script_in(EXTENSION_DIRECTORY, "lint")?.run()?;
    tools.npm_script_in(EXTENSION_DIRECTORY, "package")?.run()
}
