//! Builds the Python wheel, and tests it with pip, pre-commit, Ansible and the SARIF schema.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::command::CommandExt;
use crate::tools::Tools;

const TEST_DIRECTORY: &str = "tests/integration";
const WHEEL_DIRECTORY: &str = "target/test-wheel";

pub fn install_python_packages(tools: &Tools) -> Result<()> {
    tools.ensure_python_packages(&format!("{TEST_DIRECTORY}/requirements.txt"))
}

pub fn run_tests(tools: &Tools) -> Result<()> {
    install_python_packages(tools)?;
    tools.ensure_npm_packages(TEST_DIRECTORY)?;
    tools.ensure_git()?;
    let wheel_path = build_wheel(tools)?;
    tools
        .command("python3")
        .args(["-B", "-m", "unittest", "discover", TEST_DIRECTORY])
        .env("GRESMAP_WHEEL", wheel_path)
        .run()
}

/// Builds a wheel for this machine only, which reuses the release build of the command line.
fn build_wheel(tools: &Tools) -> Result<PathBuf> {
    let directory = tools.root.join(WHEEL_DIRECTORY);
    if directory.exists() {
        fs::remove_dir_all(&directory)?;
    }
    tools
        .command("maturin")
        .args(["build", "--release", "--locked", "--target-dir", "target"])
        .args(["--auditwheel", "skip", "--out", WHEEL_DIRECTORY])
        .run()?;
    let entry = fs::read_dir(&directory)?.next();
    let entry = entry.with_context(|| format!("maturin wrote no wheel to {WHEEL_DIRECTORY}"))?;
    Ok(entry?.path())
}
