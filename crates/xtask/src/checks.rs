//! The formatters, linters and test suites of `cargo xtask test`.

use std::fs;

use anyhow::Result;
use serde_json::json;

use crate::command::CommandExt;
use crate::editors;
use crate::integration;
use crate::site;
use crate::tools::{Tools, WASM_TARGET};

/// The output of [`build_cli`], relative to the workspace root.
pub const CLI_PATH: &str = "target/release/gresmap";

const CLIPPY_OPTIONS: [&str; 5] = ["--all-targets", "--locked", "--", "-D", "warnings"];

/// Runs every check, the fastest first, and stops at the first failure.
pub fn run_all(tools: &Tools) -> Result<()> {
    lint_javascript(tools)?;
    lint_python(tools)?;
    editors::lint_and_package(tools)?;
    lint_workspace(tools)?;
    lint_fuzz_targets(tools)?;

    // The test that needs Neovim is ignored by default.
    tools.ensure_neovim()?;
    tools
        .cargo()
        .args(["test", "--workspace", "--locked", "--", "--include-ignored"])
        .run()?;
    build_cli(tools)?;
    tools.lab()?.args(["replay", CLI_PATH]).run()?;
    integration::run_tests(tools)?;
    run_component_tests(tools)?;
    run_browser_tests(tools, &[])
}

/// Builds the command line in release mode, at [`CLI_PATH`].
pub fn build_cli(tools: &Tools) -> Result<()> {
    tools
        .cargo()
        .args(["build", "--release", "--locked"])
        .args(["--package", "gresmap-cli", "--target-dir", "target"])
        .run()
}

/// Builds the site and tests it. `files` are relative to tests/browser; if empty, all tests run.
pub fn run_browser_tests(tools: &Tools, files: &[&str]) -> Result<()> {
    let mut tests = tools.npm_script("test")?;
    tests.env("FIREFOX", tools.ensure_firefox()?);
    // The embed tests build MkDocs and Sphinx sites, with a data file from `gresmap bundle`.
    tools.ensure_python_packages("tests/browser/sites/requirements.txt")?;
    build_cli(tools)?;
    site::build(tools)?;
    tests.args(files).run()
}

fn lint_javascript(tools: &Tools) -> Result<()> {
    // The type checker reads the declarations of the page's libraries.
    tools.ensure_npm_packages("web")?;
    tools.npm_script("lint")?.run()
}

fn lint_python(tools: &Tools) -> Result<()> {
    tools.ensure_python_packages("tests/lab/requirements.txt")?;
    integration::install_python_packages(tools)?;
    let run_linter = |directory: &str, program: &str, arguments: &[&str]| {
        tools
            .command(program)
            .current_dir(tools.root.join(directory))
            .args(arguments)
            .run()
    };
    for directory in ["tests/lab", "tests/integration"] {
        run_linter(directory, "ruff", &["check", "--no-cache"])?;
        run_linter(directory, "ruff", &["format", "--check", "--no-cache"])?;
        run_linter(directory, "mypy", &[])?;
    }
    run_linter(
        "tests/lab",
        "ruff",
        &["check", "--no-cache", "../browser/sites"],
    )
}

fn lint_workspace(tools: &Tools) -> Result<()> {
    tools.ensure_rust_linters()?;
    tools.ensure_wasm_target()?;
    tools.cargo().args(["fmt", "--all", "--check"]).run()?;
    tools
        .cargo()
        .args(["clippy", "--workspace"])
        .args(CLIPPY_OPTIONS)
        .run()?;
    tools
        .cargo()
        .args([
            "clippy",
            "--package",
            "gresmap-web",
            "--target",
            WASM_TARGET,
        ])
        .args(CLIPPY_OPTIONS)
        .run()
}

/// The fuzz crate is a workspace of its own, so `--workspace` does not include it.
fn lint_fuzz_targets(tools: &Tools) -> Result<()> {
    let manifest_option = ["--manifest-path", "crates/gresmap/fuzz/Cargo.toml"];
    tools
        .cargo()
        .args(["fmt", "--check"])
        .args(manifest_option)
        .run()?;
    tools
        .cargo()
        .args(["clippy", "--no-default-features", "--target-dir", "target"])
        .args(manifest_option)
        .args(CLIPPY_OPTIONS)
        .run()
}

/// Runs the wasm-bindgen tests of web/tests in Chromium.
fn run_component_tests(tools: &Tools) -> Result<()> {
    tools.ensure_wasm_target()?;
    tools.ensure_wasm_bindgen()?;

    let mut chromium_flags = vec![
        "--disable-background-networking",
        "--disable-component-update",
    ];
    if tools.is_root_user() {
        // Chromium refuses to start as root with its sandbox enabled.
        chromium_flags.push("--no-sandbox");
    }
    let capabilities = json!({
        "goog:chromeOptions": { "binary": tools.ensure_chromium()?, "args": chromium_flags }
    });
    let capabilities_path = tools.root.join("target/webdriver.json");
    fs::write(&capabilities_path, capabilities.to_string())?;

    tools
        .cargo()
        .args(["test", "--locked", "--package", "gresmap-web"])
        .args(["--target", WASM_TARGET, "--test", "*"])
        .env(
            "CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER",
            "wasm-bindgen-test-runner",
        )
        .env("CHROMEDRIVER", tools.ensure_chromedriver()?)
        .env("WASM_BINDGEN_TEST_WEBDRIVER_JSON", capabilities_path)
        .env("WASM_BINDGEN_TEST_TIMEOUT", "120")
        .run()
}
