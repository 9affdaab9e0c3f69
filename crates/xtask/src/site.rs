//! Builds the site in dist/: Trunk's output, plus the modules, the styles, the manual,
//! the offline file and the licences.

use std::path::Path;
use std::{env, fs};

use anyhow::Result;

use crate::command::CommandExt;
use crate::tools::Tools;
use crate::{deferred_code, download_size, manual, offline};

pub fn build(tools: &Tools) -> Result<()> {
    tools.ensure_wasm_split()?;
    tools.trunk()?.args(["build", "--release"]).run()?;
    download_size::check_first_load(&tools.root.join("dist"))
}

pub fn serve(tools: &Tools, trunk_options: &[&str]) -> Result<()> {
    let mut trunk = tools.trunk()?;
    // The variable sets only the default, so `--open false` in `trunk_options` overrides it.
    if has_display() && env::var_os("TRUNK_SERVE_OPEN").is_none() {
        trunk.env("TRUNK_SERVE_OPEN", "true");
    }
    trunk.args(["serve", "--release"]).args(trunk_options).run()
}

/// Without a display, opening a URL either fails or starts a text browser in the terminal.
fn has_display() -> bool {
    !cfg!(target_os = "linux")
        || env::var_os("DISPLAY").is_some()
        || env::var_os("WAYLAND_DISPLAY").is_some()
}

/// Trunk's post-build hook. `staging_directory` holds Trunk's output, and becomes dist/.
pub fn write_generated_files(tools: &Tools, staging_directory: &Path) -> Result<()> {
    let root = &tools.root;
    tools
        .npm_script_in("web", "build")?
        .arg(staging_directory)
        .run()?;
    let is_release = env::var_os("TRUNK_PROFILE").is_some_and(|profile| profile == "release");
    deferred_code::write_modules(tools, staging_directory, is_release)?;
    manual::write_pages(root, &staging_directory.join("manual"))?;
    let offline_page = offline::build_page(staging_directory)?;
    fs::write(staging_directory.join("gresmap-offline.html"), offline_page)?;
    fs::remove_file(staging_directory.join(offline::INLINE_MODULES_FILE))?;
    for name in ["LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root.join(name), staging_directory.join(name))?;
    }
    Ok(())
}
