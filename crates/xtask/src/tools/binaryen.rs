//! Binaryen's wasm-split, which its npm package lacks.

use anyhow::{Result, ensure};

use super::environment::{BINARYEN_PREFIX, Tools};
use crate::command::CommandExt;

/// Debian's and Ubuntu's version 108 has no `--no-placeholders`.
const MIN_VERSION: u32 = 121;

impl Tools {
    pub fn has_wasm_split(&self) -> bool {
        let output = self.command("wasm-split").arg("--version").read_stdout();
        let version = output.and_then(|text| text.split(' ').find_map(|word| word.parse().ok()));
        version.is_some_and(|version: u32| version >= MIN_VERSION)
    }

    pub fn ensure_wasm_split(&self) -> Result<()> {
        if !self.has_wasm_split() {
            self.install_conda_package(&format!("binaryen>={MIN_VERSION}"), BINARYEN_PREFIX)?;
        }
        ensure!(
            self.has_wasm_split(),
            "this task requires `wasm-split` of Binaryen {MIN_VERSION} or later: put it or \
             micromamba on PATH"
        );
        Ok(())
    }
}
