//! Tools from apt and conda-forge.

use std::env;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::environment::Tools;
use crate::command::CommandExt;

impl Tools {
    /// Returns the path of Chromium. `$CHROMIUM` overrides it.
    pub fn ensure_chromium(&self) -> Result<PathBuf> {
        if let Some(path) = env::var_os("CHROMIUM") {
            return Ok(path.into());
        }
        self.ensure_program(
            &["chromium", "chromium-browser", "google-chrome"],
            "chromium",
        )
        .context("install Chromium, or set CHROMIUM to its path")
    }

    /// Returns the path of chromedriver.
    pub fn ensure_chromedriver(&self) -> Result<PathBuf> {
        self.ensure_program(&["chromedriver"], "chromium-driver")
            .context("install the chromedriver that matches Chromium's version")
    }

    /// Returns the path of Firefox. `$FIREFOX` overrides it.
    pub fn ensure_firefox(&self) -> Result<PathBuf> {
        if let Some(path) = env::var_os("FIREFOX") {
            return Ok(path.into());
        }
        self.ensure_program(&["firefox-esr", "firefox"], "firefox-esr")
            .context("install Firefox, or set FIREFOX to its path")
    }

    pub fn ensure_git(&self) -> Result<()> {
        self.ensure_program(&["git"], "git")?;
        Ok(())
    }

    pub fn ensure_gnu_time(&self) -> Result<()> {
        self.ensure_program(&["time"], "time")?;
        Ok(())
    }

    pub fn is_root_user(&self) -> bool {
        self.command("id").arg("-u").read_stdout().as_deref() == Some("0")
    }

    /// Returns the first of `names` on `PATH`, and installs `apt_package` if there is none.
    pub(super) fn ensure_program(&self, names: &[&str], apt_package: &str) -> Result<PathBuf> {
        let find_first = || names.iter().find_map(|name| self.find_program(name));
        if let Some(path) = find_first() {
            return Ok(path);
        }
        self.install_apt_packages(&[apt_package])?;
        find_first().with_context(|| format!("{apt_package} installed none of {names:?} on PATH"))
    }

    /// Installs `package` from conda-forge under `prefix`. Without micromamba, it does nothing.
    pub(super) fn install_conda_package(&self, package: &str, prefix: &str) -> Result<()> {
        if !self.has_program("micromamba") {
            return Ok(());
        }
        self.command("micromamba")
            .args(["create", "--yes", "--quiet"])
            .args(["--channel", "conda-forge", "--prefix"])
            .arg(self.install_directory.join(prefix))
            .arg(package)
            .run()
    }

    pub(super) fn install_apt_packages(&self, packages: &[&str]) -> Result<()> {
        ensure!(
            self.has_program("apt-get"),
            "apt-get is not on PATH: install {} with your system's package manager",
            packages.join(" and ")
        );
        let launcher = if self.is_root_user() { "env" } else { "sudo" };
        let apt_get = ["DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet"];
        self.command(launcher).args(apt_get).arg("update").run()?;
        self.command(launcher)
            .args(apt_get)
            .args(["install", "--yes", "--no-install-recommends"])
            .args(packages)
            .run()
    }
}
