//! Node.js, and the npm packages of web and tests/browser.

use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::environment::{NODE_PREFIX, Tools};
use crate::command::CommandExt;

/// Equals `engines.node` in each package.json.
const MIN_MAJOR_VERSION: u32 = 26;

impl Tools {
    /// Returns `npm run SCRIPT --` in tests/browser, with `$CHROMIUM` set.
    pub fn npm_script(&self, script: &str) -> Result<Command> {
        let mut npm = self.npm_script_in("tests/browser", script)?;
        npm.env("CHROMIUM", self.ensure_chromium()?);
        Ok(npm)
    }

    /// Returns `npm run SCRIPT --` in `package_directory`, which is relative to the workspace root.
    pub fn npm_script_in(&self, package_directory: &str, script: &str) -> Result<Command> {
        self.ensure_npm_packages(package_directory)?;
        let mut npm = self.npm_command(package_directory);
        npm.args(["run", "--silent", script, "--"]);
        Ok(npm)
    }

    pub fn ensure_npm_packages(&self, package_directory: &str) -> Result<()> {
        self.ensure_node()?;
        if self.npm_command(package_directory).arg("ls").succeeds() {
            return Ok(());
        }
        self.npm_command(package_directory)
            .args(["ci", "--no-audit", "--no-fund"])
            .run()
    }

    fn npm_command(&self, package_directory: &str) -> Command {
        let mut npm = self.command("npm");
        npm.current_dir(self.root.join(package_directory));
        npm
    }

    fn ensure_node(&self) -> Result<()> {
        if !self.has_program("node") {
            self.install_conda_package(&format!("nodejs>={MIN_MAJOR_VERSION}"), NODE_PREFIX)?;
        }
        let Some(version) = self.command("node").arg("--version").read_stdout() else {
            bail!("this task requires Node.js {MIN_MAJOR_VERSION} or later: `node` is not on PATH");
        };
        check_node_version(&version)
    }
}

/// `version` is the output of `node --version`, such as `v26.1.0`.
fn check_node_version(version: &str) -> Result<()> {
    let major_version = parse_major_version(version)
        .with_context(|| format!("cannot parse the Node.js version `{version}`"))?;
    ensure!(
        major_version >= MIN_MAJOR_VERSION,
        "this task requires Node.js {MIN_MAJOR_VERSION} or later: `node --version` is {version}"
    );
    Ok(())
}

fn parse_major_version(version: &str) -> Option<u32> {
    let (major, _) = version.strip_prefix('v')?.split_once('.')?;
    major.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_node_26_and_later() {
        check_node_version("v26.0.0").unwrap();
        check_node_version("v100.1.0").unwrap();
    }

    #[test]
    fn rejects_older_node_and_names_both_versions() {
        assert_eq!(
            check_node_version("v24.11.0").unwrap_err().to_string(),
            "this task requires Node.js 26 or later: `node --version` is v24.11.0"
        );
    }
}
