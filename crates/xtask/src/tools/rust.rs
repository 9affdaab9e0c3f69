//! Tools from rustup and `cargo install`.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::environment::{RUST_PREFIX, Tools};
use crate::command::CommandExt;

pub const WASM_TARGET: &str = "wasm32-unknown-unknown";

const TRUNK_VERSION: &str = "0.22.1";

impl Tools {
    pub fn cargo(&self) -> Command {
        self.command("cargo")
    }

    pub fn trunk(&self) -> Result<Command> {
        self.ensure_wasm_target()?;
        self.ensure_wasm_bindgen()?;
        if !self.has_program("trunk") {
            self.install_crate("trunk", TRUNK_VERSION)?;
        }
        let mut trunk = self.command("trunk");
        trunk.env("TRUNK_SKIP_VERSION_CHECK", "true");
        // Trunk before 0.22 rejects every value of NO_COLOR except `true` and `false`.
        if let Some(value) = env::var_os("NO_COLOR") {
            trunk.env("NO_COLOR", if value.is_empty() { "false" } else { "true" });
        }
        Ok(trunk)
    }

    /// Adds rustfmt and clippy, which rustup's minimal profile lacks.
    pub fn ensure_rust_linters(&self) -> Result<()> {
        for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
            if !self.cargo().args([subcommand, "--version"]).succeeds() {
                self.command("rustup")
                    .args(["component", "add", component])
                    .run()?;
            }
        }
        Ok(())
    }

    pub fn ensure_wasm_target(&self) -> Result<()> {
        let library_directory = self
            .command("rustc")
            .args(["--print", "target-libdir", "--target", WASM_TARGET])
            .read_stdout()
            .context("cannot run rustc")?;
        if Path::new(&library_directory).is_dir() {
            return Ok(());
        }
        self.command("rustup")
            .args(["target", "add", WASM_TARGET])
            .run()
    }

    /// Installs the wasm-bindgen CLI, whose version must equal that of the library in Cargo.lock.
    pub fn ensure_wasm_bindgen(&self) -> Result<()> {
        let package_id = self
            .cargo()
            .args(["pkgid", "wasm-bindgen"])
            .read_stdout()
            .context("`cargo pkgid wasm-bindgen` failed")?;
        let (_, required_version) = package_id
            .rsplit_once('@')
            .with_context(|| format!("the package id `{package_id}` has no version"))?;
        let installed_version = self.command("wasm-bindgen").arg("--version").read_stdout();
        if installed_version == Some(format!("wasm-bindgen {required_version}")) {
            return Ok(());
        }
        self.install_crate("wasm-bindgen-cli", required_version)
    }

    fn install_crate(&self, name: &str, version: &str) -> Result<()> {
        // An unoptimised build takes a fraction of the time, and runs fast enough.
        self.cargo()
            .args(["install", name, "--version", version, "--locked", "--debug"])
            .arg("--root")
            .arg(self.install_directory.join(RUST_PREFIX))
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .run()
    }
}
