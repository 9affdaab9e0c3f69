//! Splits the page's wasm module in two: what the first screen needs, and the rest.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use sha2::{Digest, Sha256};

use crate::call_graph::CallGraph;
use crate::command::CommandExt;
use crate::data_segments::move_data;
use crate::linked_module::{LinkedModule, remove_relocations};
use crate::tools::{Tools, WASM_TARGET};

pub const MAIN_MODULE_FILE: &str = "gresmap-web_bg.wasm";
pub const DEFERRED_MODULE_FILE: &str = "gresmap-deferred.wasm";

/// A function of web/src/browser/deferred.rs.
const ENTRY_FUNCTION_NAME: &str = "enter_deferred_code";

/// A valid wasm module without content.
const EMPTY_MODULE: &[u8] = b"\0asm\x01\0\0\0";

/// Optimises the main module in `directory`, and writes the deferred one. That is empty in a debug
/// build and without wasm-split, and the main module then has all code.
pub fn write_modules(tools: &Tools, directory: &Path, is_release: bool) -> Result<()> {
    fs::write(directory.join(DEFERRED_MODULE_FILE), EMPTY_MODULE)?;
    if !is_release {
        return Ok(());
    }
    let module_path = directory.join(MAIN_MODULE_FILE);
    fs::write(&module_path, remove_relocations(&fs::read(&module_path)?)?)?;
    let symbol_map = reorder_functions(tools, directory)?;
    if tools.has_wasm_split() {
        split_module(tools, directory, &symbol_map)?;
    }
    Ok(())
}

/// Sorts the module's functions by name, and then removes the names. Similar functions become
/// adjacent, which gzip exploits. wasm-opt's other optimisations make the gzipped file no smaller.
///
/// Returns a line `INDEX:NAME` for each function.
fn reorder_functions(tools: &Tools, directory: &Path) -> Result<String> {
    let module_path = directory.join(MAIN_MODULE_FILE);
    let map_path = directory.join("symbols.txt");
    tools
        .npm_script_in("web", "reorder-wasm")?
        .arg(format!("--symbolmap={}", map_path.display()))
        .arg("--strip-debug")
        .arg(&module_path)
        .arg("--output")
        .arg(&module_path)
        .run()?;
    let symbol_map = fs::read_to_string(&map_path)?;
    fs::remove_file(map_path)?;
    Ok(symbol_map)
}

fn split_module(tools: &Tools, directory: &Path, symbol_map: &str) -> Result<()> {
    let module_path = directory.join(MAIN_MODULE_FILE);
    let module = fs::read(&module_path)?;
    let linker_output = fs::read(find_linker_output(tools)?)?;
    let usage = LinkedModule::parse(&linker_output)?.find_initial_usage(ENTRY_FUNCTION_NAME);
    let graph = CallGraph::parse(&module)?;
    let functions = graph.list_dominated_functions(&find_entries(symbol_map)?, &usage.table_slots);
    // Binaryen numbers the defined functions of a module without names from 0.
    let mut names = functions.iter().map(|index| index - graph.import_count);
    let list_path = directory.join("deferred-functions.txt");
    fs::write(&list_path, names.join("\n"))?;

    // With this prefix, the modules of two builds fail to link.
    let digest = Sha256::digest(&module);
    let export_prefix = format!("{:02x}-", digest[..4].iter().format(""));
    let deferred_path = directory.join(DEFERRED_MODULE_FILE);
    tools
        .command("wasm-split")
        .arg(&module_path)
        .args(["--no-placeholders", "--export-prefix", &export_prefix])
        .arg("--split-funcs")
        .arg(format!("@{}", list_path.display()))
        .arg("--primary-output")
        .arg(&module_path)
        .arg("--secondary-output")
        .arg(&deferred_path)
        .run()?;
    fs::remove_file(list_path)?;

    let mut main_module = fs::read(&module_path)?;
    let mut deferred_module = fs::read(&deferred_path)?;
    move_data(
        &usage.deferred_addresses,
        &mut main_module,
        &mut deferred_module,
    )?;
    fs::write(module_path, main_module)?;
    Ok(fs::write(deferred_path, deferred_module)?)
}

/// Returns the path of the module as it was before wasm-bindgen, when its relocations were valid.
fn find_linker_output(tools: &Tools) -> Result<PathBuf> {
    let json = tools
        .cargo()
        .args(["metadata", "--no-deps", "--format-version", "1"])
        .read_stdout()
        .context("`cargo metadata` failed")?;
    let metadata: serde_json::Value = serde_json::from_str(&json)?;
    let directory = metadata["target_directory"].as_str();
    let directory = Path::new(directory.context("`cargo metadata` gave no `target_directory`")?);
    Ok(directory.join(WASM_TARGET).join("page/gresmap-web.wasm"))
}

fn find_entries(symbol_map: &str) -> Result<BTreeSet<u32>> {
    let mut entries = BTreeSet::new();
    for (index, name) in symbol_map.lines().filter_map(|line| line.split_once(':')) {
        if name.contains(ENTRY_FUNCTION_NAME) {
            entries.insert(index.parse()?);
        }
    }
    ensure!(
        !entries.is_empty(),
        "the module has no function `{ENTRY_FUNCTION_NAME}`"
    );
    Ok(entries)
}
