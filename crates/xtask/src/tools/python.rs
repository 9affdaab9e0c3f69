//! Python, and a virtual environment for the linters and the site generators.

use std::process::Command;

use anyhow::Result;

use super::environment::{PYTHON_PREFIX, Tools};
use crate::command::CommandExt;

impl Tools {
    /// Returns the Slurm lab's command line, which needs only Python's standard library.
    pub fn lab(&self) -> Result<Command> {
        if !self.has_program("python3") {
            self.install_apt_packages(&["python3"])?;
        }
        let mut python = self.command("python3");
        python.args(["-B", "tests/lab/slurmlab.py"]);
        Ok(python)
    }

    /// Installs the packages of `requirements_path`. pip skips those that are already installed.
    pub fn ensure_python_packages(&self, requirements_path: &str) -> Result<()> {
        self.ensure_virtual_environment()?;
        self.command("python3")
            .args([
                "-m",
                "pip",
                "install",
                "--quiet",
                "--disable-pip-version-check",
            ])
            .args(["--requirement", requirements_path])
            .run()
    }

    fn ensure_virtual_environment(&self) -> Result<()> {
        let directory = self.install_directory.join(PYTHON_PREFIX);
        if directory.join("bin/pip").exists() {
            return Ok(());
        }
        // Debian packages ensurepip separately from Python.
        if !self
            .command("python3")
            .args(["-c", "import ensurepip"])
            .succeeds()
        {
            self.install_apt_packages(&["python3", "python3-venv"])?;
        }
        self.command("python3")
            .args(["-m", "venv"])
            .arg(directory)
            .run()
    }
}
